//! The last word on a run: whether the user's checkout, as it now stands, passes.

use anyhow::Result;
use parking_lot::Mutex;

use crate::engine::check::{Passed, Rerun};
use crate::engine::context::Marks;
use crate::engine::services::Services;
use crate::engine::tasks::Edited;
use crate::engine::worker::main_prompt;
use crate::engine::workspace::Workspace;
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::text::{count, digest};
use crate::policy::blame::Standing;
use crate::policy::ownership::Actor;
use crate::policy::scheduler::{FinalCheck, READ_THE_REPORT};
use crate::system::project::backup::Backup;

pub fn final_check(
    services: Services,
    workspace: &mut Workspace,
    backup: &Mutex<Backup>,
    reviewed: bool,
) -> Result<FinalCheck> {
    let verifier = services.verifier;
    workspace.look(Actor::User)?;
    // As a base is verified, so that no failure is believed at its first showing.
    let (_, failed) = verifier.baseline(workspace, Marks::in_checkout())?;
    verifier.refuse_unproven_command(failed.as_ref())?;
    let assessment = verifier.assess(workspace, &verifier.start(), Rerun::Never, Marks::in_checkout())?;
    let standing = assessment.standing();
    let passed = match assessment.into_pass() {
        Ok((passed, _)) if workspace.ownership.left.is_empty() => passed,
        _ if standing == Standing::FailsAsBefore => return Ok(FinalCheck::FailsAsBefore),
        _ => return Ok(FinalCheck::Fails),
    };
    if services.tasks.settle(true)? == Edited::Yes {
        workspace.mark_outdated();
    }
    Ok(FinalCheck::Passes {
        ending: complete(&passed),
        accepted: acceptance(services, workspace, backup, reviewed)?,
    })
}

fn complete(passed: &Passed) -> Ending {
    let known_failures = passed.tests().map_or(0, |tests| tests.failed);
    let message = match passed.command() {
        Some(command) if known_failures > 0 => format!(
            "The work is done and committed, and `{command}` passes but for {}.",
            count(known_failures, "known failure")
        ),
        Some(command) => format!("The work is done and committed, and `{command}` passes."),
        None => "The work is done and committed. There is no verify command, so hank ran no tests.".to_owned(),
    };
    Ending::new(ExitReason::ProjectComplete, message, READ_THE_REPORT)
}

/// A digest of all that a run's being complete rests on.
pub fn acceptance(services: Services, workspace: &Workspace, backup: &Mutex<Backup>, reviewed: bool) -> Result<String> {
    let context = services.context;
    let mut backup = backup.lock();
    backup.refresh()?;
    let files = backup.fingerprint();
    let tree = workspace.fingerprint;
    let checks = context.verify_command();
    let plan = services.tasks.files();
    let prompt = main_prompt(context, Purpose::Build)?;
    let excuse = if context.settings.known_failures {
        " with known failures"
    } else {
        ""
    };
    Ok(digest(format!(
        "{files} {tree} {reviewed} {checks:?}{excuse} {plan:?} {prompt}"
    )))
}
