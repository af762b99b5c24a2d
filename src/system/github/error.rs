//! The ways in which a request to GitHub fails.

use serde_json::Value;

use super::access::Access;
use crate::model::text::one_line;
use crate::system::secrets;

/// How the tokens of a GitHub App's installations begin.
const APP_TOKEN: &str = "ghs_";

/// The cause of a failure decides what is done next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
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
struct GitHubError {
    cause: Cause,
    message: String,
}

impl Cause {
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
        error.downcast_ref::<GitHubError>().map(|error| error.cause)
    }

    /// Whether the error may go away by itself.
    pub fn will_pass(error: &anyhow::Error) -> bool {
        matches!(Self::of(error), Some(Self::Limited | Self::Unavailable))
    }

    /// Whether GitHub understood a write, and will not have it.
    pub fn is_refusal(error: &anyhow::Error) -> bool {
        matches!(Self::of(error), Some(Self::Forbidden | Self::Invalid))
    }

    pub fn error(self, message: impl Into<String>) -> anyhow::Error {
        GitHubError {
            cause: self,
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

impl std::fmt::Display for GitHubError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for GitHubError {}

/// GitHub's own words for an error, with its details.
pub(super) fn complaint(body: &str) -> String {
    let body: Value = serde_json::from_str(body).unwrap_or_default();
    let details = body["errors"].as_array().into_iter().flatten();
    let mut words = vec![body["message"].as_str().unwrap_or("no reason given")];
    words.extend(details.filter_map(|detail| detail["message"].as_str().or(detail["code"].as_str())));
    one_line(&secrets::hide(&words.join(": ")), 300)
}

/// What the user can do about a refusal.
pub(super) fn advice(status: u16, complaint: &str, access: &Access) -> Option<String> {
    let source = access.token_source;
    Some(match status {
        401 if access.token.starts_with(APP_TOKEN) => format!(
            "The token from {source} is an app's, and those expire after an hour. Use a personal access token, or \
             keep runs shorter with `--max-time 50m`."
        ),
        401 => format!("Put a valid token in GH_TOKEN; this one came from {source}."),
        403 if complaint.contains("Actions is not permitted") => {
            "In the repository's settings, under Actions, General, allow GitHub Actions to create pull requests."
                .to_owned()
        }
        403 => format!("Check what the token from {source} is allowed to do."),
        _ => return None,
    })
}
