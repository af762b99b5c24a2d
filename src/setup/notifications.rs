//! Turns an answer about notifications into a setting.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::config::{hankrc, keys};
use crate::system::files::{read_text, write_atomic};
use crate::system::project::settings::user_config_file;

pub const DESKTOP: &str = "desktop";
const DESKTOP_COMMAND: &str = if cfg!(target_os = "macos") {
    r#"osascript -e 'display notification "See hank --status" with title "hank has news"'"#
} else {
    "notify-send 'hank has news' 'See hank --status'"
};
const WEBHOOK_KEY: &str = "notify_webhook";

#[derive(Clone, Debug, PartialEq)]
pub enum Notify {
    Nobody,
    Command(String),
    Webhook(String),
}

impl Notify {
    /// The error calls the answer `subject`.
    pub fn parse(answer: &str, subject: &str) -> Result<Self, String> {
        match answer.trim() {
            "" | "none" => Ok(Self::Nobody),
            DESKTOP => Ok(Self::Command(DESKTOP_COMMAND.to_owned())),
            address if address.starts_with("http://") || address.starts_with("https://") => {
                keys::tidy("NOTIFY_WEBHOOK", subject, address).map(Self::Webhook)
            }
            command => keys::tidy("NOTIFY_COMMAND", subject, command).map(Self::Command),
        }
    }
}

pub fn has_desktop() -> bool {
    DESKTOP_COMMAND
        .split(' ')
        .next()
        .is_some_and(|program| which::which(program).is_ok())
}

/// A webhook's address is a secret and `.hankrc` gets committed, so it goes in the user's own settings.
pub fn save_webhook(address: &str) -> Result<PathBuf> {
    let path = user_config_file().context("there is no home folder to keep the webhook in. Set NOTIFY_WEBHOOK.")?;
    let old = read_text(&path, hankrc::SIZE_LIMIT)?.unwrap_or_default();
    let sets_it = |line: &str| {
        line.split('=')
            .next()
            .is_some_and(|key| key.trim().eq_ignore_ascii_case(WEBHOOK_KEY))
    };
    let others: String = old
        .trim_start_matches('\u{feff}')
        .split_inclusive('\n')
        .filter(|line| !sets_it(line))
        .collect();
    // Private before the secret is in it.
    write_atomic(&path, &old)?;
    fs_err::set_permissions(&path, PermissionsExt::from_mode(0o600))?;
    write_atomic(
        &path,
        format!("{WEBHOOK_KEY} = {}\n{others}", toml::Value::from(address)),
    )?;
    Ok(path)
}
