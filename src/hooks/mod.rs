//! The planning hooks that Claude Code calls.

pub fn run(_args: &[std::ffi::OsString]) -> std::process::ExitCode {
    std::process::ExitCode::SUCCESS
}
