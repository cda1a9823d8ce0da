#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: allocator::HugePages = allocator::HugePages;

fn main() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::keep_freed_memory();
    gradus::main();
}
