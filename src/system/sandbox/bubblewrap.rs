//! Confines a command on Linux.

use std::path::Path;
use std::process::Command;

use super::layout::{Access, Layout};

const ISOLATION: &str =
    "--die-with-parent --unshare-user --unshare-pid --cap-drop ALL --ro-bind / / --dev /dev --proc /proc";
/// A socket in the file system needs no network, and these would run any command outside the sandbox.
const SYSTEM_SOCKETS: [&str; 4] = [
    "docker.sock",
    "podman/podman.sock",
    "dbus/system_bus_socket",
    "systemd/private",
];
const SESSION_SOCKET: &str = "bus";

/// The command to run follows its arguments.
pub fn command(layout: &Layout) -> Command {
    let mut command = Command::new("bwrap");
    command.args(ISOLATION.split(' '));
    for (path, access) in layout.paths() {
        let flag = if *access == Access::Write {
            "--bind-try"
        } else {
            "--ro-bind-try"
        };
        command.arg(flag).args([path, path]);
    }
    if !layout.has_network {
        command.arg("--unshare-net");
        let users_own = format!("/run/user/{}", rustix::process::getuid().as_raw());
        for folder in [Path::new("/run"), Path::new(&users_own)] {
            let sockets = SYSTEM_SOCKETS.iter().chain(&[SESSION_SOCKET]);
            for socket in sockets.filter_map(|name| folder.join(name).canonicalize().ok()) {
                command.args(["--ro-bind", "/dev/null"]).arg(socket);
            }
        }
    }
    command.arg("--");
    command
}
