//! What a run takes over from the one before: the breaker, the session, and whether the work was already complete.

use anyhow::Result;
use jiff::Timestamp;

use super::resources::Resources;
use crate::config::Settings;
use crate::engine::context::Marks;
use crate::engine::land;
use crate::engine::request::Mission;
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::breaker::Breaker;
use crate::model::session::Session;
use crate::model::state::RunState;
use crate::model::text::digest;
use crate::policy::circuit_breaker;
use crate::sources::Closing;
use crate::system::git::Git;

pub fn breaker_at_start(resources: &Resources, previous: &RunState) -> Result<Breaker> {
    let context = &resources.context;
    let before = &previous.carry.breaker;
    if !context.mission.builds() {
        return Ok(before.clone());
    }
    let changed = previous.carry.context != Some(breaker_context(resources)) || has_retries(resources);
    let breaker = circuit_breaker::at_start(before, changed, &context.settings.breaker, Timestamp::now());
    for event in circuit_breaker::events(before, &breaker, 0) {
        context.recorder.emit(event)?;
    }
    Ok(breaker)
}

fn has_retries(resources: &Resources) -> bool {
    !resources.controls[0].retries().is_empty()
}

/// A digest of the plan, the settings and `HEAD`. When it changes, an open breaker allows a trial.
pub fn breaker_context(resources: &Resources) -> String {
    let context = &resources.context;
    let mut backup = resources.backup.lock();
    let _ = backup.refresh();
    let settings = Settings {
        verbose: false,
        ..context.settings.clone()
    };
    let head = Git::new(&context.project.root).resolve("HEAD");
    digest(format!("{} {settings:?} {head:?}", backup.fingerprint()))
}

/// Whether the gate has already passed for this very plan, prompt, specs, checks and tree.
pub fn is_already_complete(
    resources: &Resources,
    services: Services,
    workspace: &Workspace,
    previous: &RunState,
) -> Result<bool> {
    let Some(accepted) = &previous.carry.accepted else {
        return Ok(false);
    };
    if services.tasks.closing != Closing::Checkbox {
        return Ok(false);
    }
    let counts = services.tasks.sync()?.board.counts().unwrap_or_default();
    let has_messages = resources.controls.iter().any(|control| !control.messages().is_empty());
    if has_messages
        || has_retries(resources)
        || counts.open + counts.blocked > 0
        || !workspace.ownership.left.is_empty()
    {
        return Ok(false);
    }
    let acceptance = |reviewed| land::acceptance(services, workspace, &resources.backup, reviewed);
    Ok(*accepted == acceptance(true)? || *accepted == acceptance(services.context.switches.review)?)
}

pub fn first_session(resources: &Resources, previous: &RunState) -> Option<Session> {
    let context = &resources.context;
    let carried = previous.carry.session.clone();
    let Some(id) = &context.switches.resume else {
        return carried.filter(|_| context.mission == Mission::Build && context.settings.session_continuity);
    };
    // Its totals so far are not this run's to pay. Asking for it by name overrides its age and size.
    let env = context.child_env(Marks::default());
    let total = resources
        .agents
        .main
        .saved_total(&context.project.root, &env, id)
        .unwrap_or_default();
    Some(Session {
        id: id.clone(),
        total_cost_usd: total.cost_usd,
        total_tokens: total.tokens,
        last_used: Timestamp::now(),
        told: carried.filter(|session| session.id == *id).unwrap_or_default().told,
        ..Session::default()
    })
}
