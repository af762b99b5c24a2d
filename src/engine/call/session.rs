//! Which session a call continues, and what becomes of it.

use anyhow::Result;
use jiff::Timestamp;

use crate::agent::Reply;
use crate::engine::context::Run;
use crate::engine::lane::Lane;
use crate::model::cost::Purpose;
use crate::model::event::{CallStarted, SessionReset};
use crate::model::spend::Spend;
use crate::model::state::Session;
use crate::policy::retry::later;

impl Lane {
    /// Whether this seat's session is the one that outlives the run.
    pub fn has_project_session(&self, run: &Run) -> bool {
        self.worktree.is_none() && self.seat.purpose == Purpose::Build && run.settings.session_continuity
    }

    pub(super) fn session_to_resume(&mut self, run: &Run) -> Result<Option<Session>> {
        let Some(session) = self
            .seat
            .session
            .clone()
            .filter(|_| self.seat.purpose != Purpose::Review)
        else {
            return Ok(None);
        };
        let reason = if later(session.last_used, run.settings.session_expiry) <= Timestamp::now() {
            "the last one expired"
        } else if session.context_tokens > run.settings.session_max_tokens && run.settings.session_max_tokens > 0 {
            "the last one's context was full"
        } else if session.named_model.is_some() && self.named_model(run).is_none() {
            "the last one was on another model"
        } else {
            return Ok(Some(session));
        };
        self.drop_session(run, reason).map(|()| None)
    }

    pub(super) fn named_model(&self, run: &Run) -> Option<String> {
        let planning = matches!(self.seat.purpose, Purpose::Plan | Purpose::Import);
        run.settings
            .plan_model
            .clone()
            .filter(|_| planning)
            .or(run.settings.model.clone())
    }

    pub fn drop_session(&mut self, run: &Run, reason: &str) -> Result<()> {
        self.seat.session = None;
        if self.has_project_session(run) && run.recorder.state(|state| state.carry.session.is_some()) {
            run.recorder.emit(SessionReset {
                reason: reason.to_owned(),
            })?;
        }
        Ok(())
    }
}

/// The session after a call. One in which the model never answered is not worth resuming.
pub(super) fn carry_on(
    start: &CallStarted,
    transcript: &Reply,
    total: Option<Spend>,
    told: Vec<String>,
) -> Option<Session> {
    let mut session = Session {
        last_used: Timestamp::now(),
        ..start.session.clone()
    };
    if let Some(total) = total {
        (session.total_cost_usd, session.total_tokens) = (total.cost_usd, total.tokens);
    }
    if !transcript.session_id.is_empty() {
        session.id.clone_from(&transcript.session_id);
    }
    if transcript.replied {
        // Compaction may have dropped what it was told.
        session.told = if transcript.compacted { Vec::new() } else { told };
        session.context_tokens = transcript.context_tokens;
    }
    (start.resumed || transcript.replied).then_some(session)
}
