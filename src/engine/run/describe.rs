//! Says how a run leaves the user's checkout: what is uncommitted, whether it passes, and what became of their work.

use std::collections::BTreeSet;

use anyhow::Result;

use super::edited_tests;
use crate::engine::check::Verifier;
use crate::engine::place::Checkout;
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::event::{RunEnded, Topic};
use crate::model::text::listing;
use crate::policy::ownership::Actor;

/// How many files or tests of each kind the run's last event names.
const NAMES_KEPT: usize = 50;

/// How the checkout was before the first loop.
pub struct Before {
    head: Option<String>,
    branch: Option<String>,
    dirty: BTreeSet<String>,
}

impl Before {
    pub fn of(workspace: &Workspace) -> Self {
        Self {
            head: workspace.now.head.clone(),
            branch: workspace.now.branch.clone(),
            dirty: workspace.ownership.users.clone(),
        }
    }
}

pub fn describe(services: Services, checkout: &mut Checkout, before: &Before, outcome: &mut RunEnded) -> Result<()> {
    let Services { context, verifier, .. } = services;
    let Checkout {
        workspace, user_work, ..
    } = checkout;
    if context
        .recorder
        .state(|state| state.loop_count == 0 && state.tasks_closed == 0)
    {
        return user_work.report(workspace);
    }
    workspace.look(Actor::User)?;
    if workspace.now.branch != before.branch {
        let name = |branch: &Option<String>| branch.clone().unwrap_or_else(|| "a detached HEAD".to_owned());
        let message = format!(
            "The checkout went from {} to {} during the run.",
            name(&before.branch),
            name(&workspace.now.branch)
        );
        context.recorder.notice(Topic::Warning, message)?;
    }
    let appeared: Vec<_> = workspace.ownership.users.difference(&before.dirty).collect();
    if !appeared.is_empty() && (context.settings.workers > 1 || context.switches.pull_requests) {
        let names = listing(appeared, 10);
        let message = format!(
            "These changed in your checkout during the run, by your hand or a worker's, and are uncommitted: {names}"
        );
        context.recorder.notice(Topic::UserChanges, message)?;
    }
    outcome.uncommitted = workspace.uncommitted().into_iter().take(NAMES_KEPT).collect();
    if context.mission.builds() {
        describe_verdict(verifier, workspace, outcome);
    }
    let reported = user_work.report(workspace);
    if let Err(error) = reported.and_then(|()| edited_tests::report(services, workspace, before.head.as_deref())) {
        let message = format!("Cannot tell what became of your changes and tests: {error:#}");
        context.recorder.notice(Topic::Warning, message)?;
    }
    Ok(())
}

/// From what is known already. With workers, that may be only the merge queue's verdict on the same commit.
fn describe_verdict(verifier: &Verifier, workspace: &Workspace, outcome: &mut RunEnded) {
    let is_clean = workspace.ownership.users.is_empty() && workspace.ownership.left.is_empty();
    let of_commit = workspace.now.head.as_ref().and_then(|head| verifier.baseline_of(head));
    let tests = match (verifier.known(workspace, &verifier.start()), of_commit) {
        (Some(assessment), _) => {
            outcome.passes = assessment.verified();
            assessment.result.tests
        }
        (None, Some(landed)) if is_clean && landed.command.is_some() && !landed.result.failed => {
            outcome.passes = Some(true);
            landed.result.tests
        }
        (None, _) => return,
    };
    if outcome.passes == Some(true) {
        let failing = tests.iter().flat_map(|tests| tests.failed());
        outcome.known_failures = failing.take(NAMES_KEPT).collect();
    }
}
