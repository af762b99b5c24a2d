//! Turns an error into a run's ending.

use std::io::ErrorKind;

use crate::model::ending::{Ending, ExitReason};

/// An error that knows what the user should do next.
#[derive(Debug)]
pub struct Refusal {
    pub message: String,
    pub next: String,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

pub fn ending_of(error: &anyhow::Error) -> Ending {
    if let Some(refusal) = error.downcast_ref::<Refusal>() {
        return Ending::new(ExitReason::Error, &refusal.message, &refusal.next);
    }
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<std::io::Error>());
    let disk_is_full = causes.any(|cause| {
        matches!(
            cause.kind(),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge
        )
    });
    let remedy = if disk_is_full {
        "The disk is full. Free some space"
    } else {
        "Put that right"
    };
    Ending::new(
        ExitReason::Error,
        format!("{error:#}"),
        format!("{remedy}, then run `hank`."),
    )
}
