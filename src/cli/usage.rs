//! The error for a command line that makes no sense.

use std::fmt::{self, Display};

/// Exits 2, and is shown as the argument parser shows its own.
#[derive(Debug)]
pub struct WrongUsage(String);

impl Display for WrongUsage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for WrongUsage {}

pub fn usage_error(message: impl Display) -> anyhow::Error {
    WrongUsage(message.to_string()).into()
}
