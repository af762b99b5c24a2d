//! Which session a call continues, and what becomes of it.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use crate::agent::Reply;
use crate::engine::context::Context;
use crate::model::cost::Purpose;
use crate::model::event::{CallStarted, SessionReset};
use crate::model::session::{Role, Session};
use crate::policy::retry::{Fault, later};
use crate::policy::roles;
use crate::policy::scheduler::{Attempt, Job, Site};

/// The call's first event, with the session that it resumes or a new one. `root` is where the agent will work.
pub fn start(context: &Context, job: &Job, role: Role, earlier: Option<Session>, root: &Path) -> Result<CallStarted> {
    let mut fresh = Session {
        id: new_id(),
        named_model: match role {
            Role::Main => named_model(context, job),
            Role::Fallback => context.settings.fallback_model.clone(),
        },
        ..Session::default()
    };
    if let Some(name) = roles::other_agent(&context.settings, role) {
        fresh.other_agent = Some(name.to_owned());
        fresh.folder = Some(root.display().to_string());
    }
    let mut earlier = earlier.filter(|_| !job.purpose.is_review());
    if let Some(reason) = earlier
        .as_ref()
        .and_then(|session| reason_to_leave(context, session, &fresh))
    {
        earlier = None;
        record_reset(context, job, reason)?;
    }
    Ok(CallStarted {
        agent: roles::recorded_name(&context.settings, role),
        call_id: new_id(),
        worker: job.worker(),
        purpose: job.purpose,
        task: job.title(),
        issue_number: job.issue_number(),
        resumed: earlier.is_some(),
        session: match earlier {
            Some(session) => Session {
                named_model: fresh.named_model,
                ..session
            },
            None => fresh,
        },
    })
}

fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The session after a call. One in which the model never answered is not worth resuming.
pub fn after(start: &CallStarted, reply: &Reply, told: Vec<String>) -> Option<Session> {
    // A request that is refused outright may be refused for the history in it, and then would be every time.
    let is_spoilt =
        reply.fault.is_some_and(Fault::spoils_session) || reply.fault == Some(Fault::Other) && !reply.replied;
    if is_spoilt || !reply.resumable || !start.resumed && !reply.replied {
        return None;
    }
    let mut session = start.session.clone();
    session.last_used = Timestamp::now();
    if let Some(total) = &reply.total {
        session.total_cost_usd = total.cost_usd;
        session.total_tokens = total.tokens;
    }
    if !reply.session_id.is_empty() {
        session.id.clone_from(&reply.session_id);
    }
    if reply.replied {
        // Compaction may have dropped what it was told.
        session.told = if reply.compacted { Vec::new() } else { told };
        session.context_tokens = reply.context_tokens;
    }
    Some(session)
}

/// Whether the job's session is the one that outlives the run.
pub fn is_projects(context: &Context, job: &Job) -> bool {
    job.site == Some(Site::Checkout) && job.purpose == Purpose::Build && context.settings.session_continuity
}

pub fn record_reset(context: &Context, job: &Job, reason: &str) -> Result<()> {
    if is_projects(context, job) && context.recorder.state(|state| state.carry.session.is_some()) {
        let reason = reason.to_owned();
        context.recorder.emit(SessionReset { reason })?;
    }
    Ok(())
}

fn named_model(context: &Context, job: &Job) -> Option<String> {
    let settings = &context.settings;
    let special = match job.purpose {
        Purpose::Plan | Purpose::Import => settings.plan_model.clone(),
        Purpose::Build if job.attempt == Attempt::Second => settings.retry_model.clone(),
        _ => None,
    };
    special.or_else(|| settings.model.clone())
}

/// `fresh` is the session that would take its place.
fn reason_to_leave(context: &Context, session: &Session, fresh: &Session) -> Option<&'static str> {
    let settings = &context.settings;
    if session.other_agent != fresh.other_agent {
        Some("the last one was another agent's")
    } else if session.folder != fresh.folder {
        Some("the last one was in another folder")
    } else if later(session.last_used, settings.session_expiry) <= Timestamp::now() {
        Some("the last one expired")
    } else if settings.session_max_tokens > 0 && session.context_tokens > settings.session_max_tokens {
        Some("the last one's context was full")
    } else if session.named_model.is_some() && fresh.named_model.is_none() {
        Some("the last one was on another model")
    } else {
        None
    }
}
