//! Confines a command on macOS.

use std::ffi::OsString;
use std::process::Command;

use super::layout::{Access, Layout};

/// Of the rules that match, the last one stands.
const NO_WRITES: &str = r#"(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))"#;
/// Test suites start servers and talk to them.
const LOOPBACK_ONLY: &str = r#"(deny network*) (allow network-bind network-inbound (local ip "localhost:*")) (allow network-outbound (remote ip "localhost:*"))"#;

/// The command to run follows its arguments.
pub fn command(layout: &Layout) -> Command {
    let mut command = Command::new("/usr/bin/sandbox-exec");
    let mut profile = vec![NO_WRITES.to_owned()];
    if !layout.has_network {
        profile.push(LOOPBACK_ONLY.to_owned());
    }
    // Paths go as parameters, so that none needs quoting.
    for (number, (path, access)) in layout.paths().iter().enumerate() {
        let mut parameter = OsString::from(format!("PATH{number}="));
        parameter.push(path);
        command.arg("-D").arg(parameter);
        let rule = match access {
            Access::Write => "allow file-write* network-bind network-outbound",
            Access::Read => "deny file-write*",
        };
        profile.push(format!(r#"({rule} (subpath (param "PATH{number}")))"#));
    }
    command.args(["-p", &profile.join(" ")]);
    command
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inner_path_is_ruled_on_after_the_one_that_holds_it() {
        let outer = tempfile::tempdir().unwrap();
        let inner = outer.path().join("a \"b\"");
        std::fs::create_dir(&inner).unwrap();
        let mut layout = Layout::default();
        layout.set(&inner, Access::Read);
        layout.set(outer.path(), Access::Write);
        let command = command(&layout);
        let args: Vec<_> = command.get_args().map(|word| word.to_str().unwrap()).collect();
        assert!(
            args[3].starts_with("PATH1=") && args[3].ends_with("/a \"b\""),
            "{args:?}"
        );
        assert!(
            args[5].contains("(deny network*)") && args[5].ends_with(r#"(deny file-write* (subpath (param "PATH1")))"#)
        );
    }
}
