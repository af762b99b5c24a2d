//! A run's advice is written as it ends. What the user has done since is taken out of it here.

use jiff::Timestamp;

use super::Status;
use super::left_task::LeftTask;
use crate::config::Settings;
use crate::model::ending::ExitReason;
use crate::model::state::{Circuit, RunState};
use crate::model::text::count;
use crate::policy::circuit_breaker;
use crate::system::git::Git;
use crate::system::project::Project;

impl Status {
    pub(super) fn drop_followed_advice(&mut self, project: &Project, state: &RunState, settings: Option<&Settings>) {
        let Some(reason) = self.exit_reason else { return };
        let git = Git::new(&project.root);
        if self.mode != "orchestrate" {
            self.follow_checkout(&git, state);
        }
        if self.mode != "orchestrate" && self.source != "github" {
            self.drop_discarded_tasks(&git, state);
        }
        let open = self.tasks.map_or(0, |tasks| tasks.open);
        let has_more_open = open > state.tasks.map_or(0, |tasks| tasks.open);
        let is_all_unblocked = self.tasks.is_some_and(|tasks| tasks.blocked == 0 && tasks.open > 0);
        let is_answered = is_all_unblocked || has_more_open && self.set_aside.is_empty();
        let is_followed = match reason {
            ExitReason::CircuitOpen => state.was_reset || is_due_a_trial(&git, state, settings),
            ExitReason::PermissionDenied => {
                let rules = &state.denied_rules;
                !rules.is_empty() && rules.iter().all(|rule| is_allowed(rule, settings))
            }
            ExitReason::Blocked => self.mode != "orchestrate" && self.source != "github" && is_answered,
            ExitReason::ProjectComplete | ExitReason::NothingToDo => has_more_open,
            _ => false,
        };
        if !is_followed || state.start.format == 0 {
            return;
        }
        if reason == ExitReason::CircuitOpen && state.was_reset {
            self.message = "The circuit breaker ended the run, and has been closed since.".to_owned();
        }
        let command = state.command();
        self.next = match open {
            0 => format!("Run `{command}` to carry on."),
            open => format!("Run `{command}` to carry on with {}.", count(open, "open task")),
        };
    }

    pub(super) fn follow_checkout(&mut self, git: &Git, state: &RunState) {
        self.keep_what_is_still_uncommitted(git);
        if self.passes == Some(false) && git.resolve("HEAD").unwrap_or_default() != state.leftovers.head {
            self.passes = None;
            self.has_moved_on = true;
        }
    }

    fn keep_what_is_still_uncommitted(&mut self, git: &Git) {
        if self.uncommitted.is_empty() {
            return;
        }
        let Ok(entries) = git.names(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]) else {
            return;
        };
        let paths: Vec<_> = entries
            .iter()
            .filter_map(|entry| entry.get(3..))
            .map(std::path::Path::new)
            .collect();
        self.uncommitted
            .retain(|name| paths.iter().any(|path| path.ends_with(name)));
    }

    /// Deleting a task's branch discards that work and its failure.
    fn drop_discarded_tasks(&mut self, git: &Git, state: &RunState) {
        if self.not_landed.is_empty() && self.set_aside.iter().all(|task| task.branch.is_empty()) {
            return;
        }
        let Ok(branches) = git.branch_names() else { return };
        self.not_landed.retain(|task| branches.contains(&task.branch));
        let is_discarded = |task: &mut LeftTask| !task.branch.is_empty() && !branches.contains(&task.branch);
        for task in self.set_aside.extract_if(.., is_discarded) {
            if let Some(counts) = &mut self.tasks
                && counts.blocked > 0
                && state.set_aside.contains(&task.key)
            {
                counts.blocked -= 1;
                counts.open += 1;
            }
        }
    }
}

/// A retry, a commit or the end of the cool-down each lets a run past an open breaker.
fn is_due_a_trial(git: &Git, state: &RunState, settings: Option<&Settings>) -> bool {
    let has_changed = state.carry.context.is_none() || git.resolve("HEAD").unwrap_or_default() != state.leftovers.head;
    settings.is_some_and(|settings| {
        let breaker = circuit_breaker::at_start(&state.carry.breaker, has_changed, &settings.breaker, Timestamp::now());
        breaker.state != Circuit::Open
    })
}

/// Whether the user has put this very rule in their settings.
pub fn is_allowed(rule: &str, settings: Option<&Settings>) -> bool {
    let (Some(settings), Ok(wanted)) = (settings, crate::config::rules::parse_list(rule)) else {
        return false;
    };
    let given: Vec<_> = settings
        .allowed_tools
        .iter()
        .flatten()
        .chain(&settings.extra_tools)
        .collect();
    wanted.iter().all(|rule| given.contains(&rule))
}
