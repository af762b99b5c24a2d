//! Keeps the machine from going to sleep while a run is going on.

use std::process::{Command, Stdio};

use process_wrap::std::{ChildWrapper, CommandWrap, ProcessSession};

/// Each holds off sleep while `cat` runs, and that ends with hank however hank ends, since its stdin closes.
const INHIBITOR: &[&str] = if cfg!(target_os = "macos") {
    &["caffeinate", "-i", "cat"]
} else {
    // Desktops suspend by themselves when idle, and heed only `sleep`.
    &[
        "systemd-inhibit",
        "--what=idle:sleep",
        "--who=hank",
        "--why=A run is going on",
        "cat",
    ]
};

/// In force until it is dropped.
pub struct Awake(Box<dyn ChildWrapper>);

impl Awake {
    /// `None` where the system offers no way.
    pub fn keep() -> Option<Self> {
        let mut command = Command::new(INHIBITOR[0]);
        command.args(&INHIBITOR[1..]).current_dir("/");
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // With no terminal, it cannot ask for a password.
        CommandWrap::from(command).wrap(ProcessSession).spawn().ok().map(Self)
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        let _ = self.0.kill();
    }
}
