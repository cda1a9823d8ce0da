fn main() {
    // The binary holds the example scripts, so one that is added must cause a rebuild.
    println!("cargo::rerun-if-changed=scripts");
}
