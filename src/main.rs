fn main() {
    keep_freed_memory();
    gradus::main();
}

/// glibc gives each large vector back to the system when it is freed, so a solver would fault in its pages afresh at
/// every step. That is a sixth of the time on 200,000 variables.
fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const M_TRIM_THRESHOLD: i32 = -1;
        const M_TOP_PAD: i32 = -2;
        const M_MMAP_THRESHOLD: i32 = -3;
        unsafe extern "C" {
            safe fn mallopt(parameter: i32, value: i32) -> i32;
        }
        mallopt(M_MMAP_THRESHOLD, 32 << 20);
        mallopt(M_TRIM_THRESHOLD, 256 << 20);
        // Statements run off the main thread, where a free heap of 64 MB is unmapped unless the padding covers it.
        mallopt(M_TOP_PAD, 64 << 20);
    }
}
