//! Writes to the terminal. Styles are dropped where they do not belong, and a closed pipe is not an error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Prints a line of data on stdout.
pub fn print(text: impl Display) {
    let _ = anstream::stdout().write_all(format!("{text}\n").as_bytes());
}

pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let _ = writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(value)?);
    Ok(())
}

/// Prints a line of progress on stderr.
pub fn say(text: impl Display) {
    let _ = anstream::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn warn(text: impl Display) {
    say(format_args!(
        "{} {}",
        paint(WARN.bold(), "warning:"),
        crate::model::text::plain(&text.to_string())
    ));
}

/// Whether a person is there to answer. A background job that read its terminal would be suspended.
pub fn can_ask() -> bool {
    // A terminal that is not the controlling one, as under `setsid`, has no background.
    let in_background = rustix::termios::tcgetpgrp(std::io::stdin()).is_ok_and(|job| job != rustix::process::getpgrp());
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && !in_background
}

/// A line that has been typed at the terminal, without waiting for one.
pub fn typed_line() -> Option<String> {
    let has_line = can_ask() && rustix::io::ioctl_fionread(std::io::stdin()).is_ok_and(|bytes| bytes > 0);
    has_line.then(|| std::io::stdin().lines().next()?.ok())?
}

pub fn error(text: impl Display) {
    say(format_args!(
        "{} {}",
        paint(BAD.bold(), "error:"),
        crate::model::text::plain(&text.to_string())
    ));
}
