fn main() -> std::process::ExitCode {
    stayput::cli::main()
}
