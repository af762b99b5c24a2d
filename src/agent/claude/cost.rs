//! What a call cost, even if its stream ended without saying.

use std::process::Command;
use std::time::Duration;

use super::process::{self, Launch};
use super::transcript::Transcript;
use crate::model::spend::Spend;
use crate::model::state::Session;
use crate::system::process::in_a_hurry;

const QUERY_LIMIT: Duration = Duration::from_secs(15);

pub struct Cost {
    pub own: Option<Spend>,
    /// The session's running total.
    pub total: Option<Spend>,
}

pub fn find(transcript: &Transcript, before: &Session, saved_total: impl FnOnce() -> Option<Spend>) -> Cost {
    if let Some(spend) = transcript.spend(before) {
        return Cost {
            own: Some(spend),
            total: transcript.total.clone(),
        };
    }
    if !transcript.started && !transcript.replied {
        return Cost {
            own: Some(Spend::default()),
            total: None,
        };
    }
    let last_known = transcript
        .total
        .as_ref()
        .map_or(before.total_cost_usd, |total| total.cost_usd);
    // A total that has not moved since the last result, although the model replied, was saved too early.
    let is_current = |total: &Spend| total.cost_usd > last_known || !transcript.replied && total.cost_usd == last_known;
    let total = if in_a_hurry() {
        None
    } else {
        saved_total().filter(is_current)
    };
    Cost {
        own: total.as_ref().map(|total| total.since(before)),
        total,
    }
}

/// `command` resumes the session.
pub fn saved_total(command: Command) -> Option<Spend> {
    let query = Launch {
        command,
        prompt: "/usage",
        timeout: QUERY_LIMIT,
        stop: None,
        raw_log: None,
        least_version: "",
    };
    let transcript = process::run(query, |_, _| {}).ok()?.transcript;
    // A session that was never opened has spent nothing.
    let answered = transcript.error.is_none_or(|error| error.is_lost_session());
    transcript.total.filter(|_| answered)
}
