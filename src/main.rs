// Over thousands of objects, glibc's allocator doubles a sweep's CPU time and gives little back.
// jemalloc fixes the page size when it is built, and on ARM that varies between kernels.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

fn main() -> std::process::ExitCode {
    stayput::cli::main()
}
