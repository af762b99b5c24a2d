//! The ways in which a request to GitHub fails.

/// What kind of failure it is decides what is done next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A rate limit turned the request away.
    Limited,
    /// A network or server error. A write may have landed all the same.
    Unavailable,
    /// No such thing, or none that the token can see.
    Missing,
    Forbidden,
    /// GitHub would not take this content.
    Invalid,
    Other,
}

#[derive(Debug)]
pub struct Failure {
    pub fault: Fault,
    pub message: String,
}

impl Fault {
    pub(super) fn of_status(status: u16) -> Self {
        match status {
            403 => Self::Forbidden,
            // A redirect that is not a renamed repository leads to an issue that has left this one.
            301 | 307 | 404 | 410 => Self::Missing,
            422 => Self::Invalid,
            408 | 500.. => Self::Unavailable,
            _ => Self::Other,
        }
    }

    /// `None` for an error that did not come from GitHub.
    pub fn of(error: &anyhow::Error) -> Option<Self> {
        error.downcast_ref::<Failure>().map(|failure| failure.fault)
    }

    /// Whether the error may go away by itself.
    pub fn will_pass(error: &anyhow::Error) -> bool {
        matches!(Self::of(error), Some(Self::Limited | Self::Unavailable))
    }

    pub fn error(self, message: impl Into<String>) -> anyhow::Error {
        Failure {
            fault: self,
            message: message.into(),
        }
        .into()
    }

    /// Turns a failure of this kind into `None`.
    pub fn tolerate<T>(self, result: anyhow::Result<T>) -> anyhow::Result<Option<T>> {
        match result {
            Err(error) if Self::of(&error) == Some(self) => Ok(None),
            result => result.map(Some),
        }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
