fn main() -> std::process::ExitCode {
    hank::run(std::env::args_os().collect())
}
