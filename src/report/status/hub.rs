//! A hub makes no call itself, so its status takes in those of its repositories.

use jiff::Timestamp;

use super::left_task::LeftTask;
use super::{Status, last_action};
use crate::model::cost::tidy;
use crate::model::ending::RunStatus;
use crate::model::state::RunState;
use crate::system::git::Git;
use crate::system::project::{Project, repos};
use crate::system::records::journal;

impl Status {
    /// The hub's journal has a repository's loops and cost only once it has finished, and its other figures never.
    pub(super) fn add_repositories(&mut self, hub: &Project, state: &RunState) {
        let mut at_work = Vec::new();
        let mut verdicts = Vec::new();
        for (name, project) in repos::found(hub) {
            let Ok(own) = journal::latest_state(&project.journal()) else {
                continue;
            };
            for (&second, calls) in &own.carry.calls {
                *self.calls.entry(second).or_default() += calls;
            }
            // A repository's run takes place in the hub's process.
            if own.start.pid != state.start.pid || start_second(&own) < start_second(state) {
                continue;
            }
            let mut status = Self::of(&project, &own, self.pid, Timestamp::now());
            status.follow_checkout(&Git::new(&project.root), &own);
            if own.loop_count > 0 {
                verdicts.push(status.passes);
            }
            self.add_figures_of(&own);
            self.add_leftovers_of(&name, status);
            if state.active_repos.contains(&name) {
                self.loop_count += own.loop_count;
                self.cost_usd = tidy(self.cost_usd + own.cost_usd);
                self.count_loops_in_hand(&own);
                at_work.push(own);
            }
        }
        if verdicts.contains(&Some(false)) {
            self.passes = Some(false);
        } else if state.ending.is_some() && !verdicts.is_empty() && !verdicts.contains(&None) {
            self.passes = Some(true);
        }
        self.advance_to(Timestamp::now());
        // It is paused or waiting when all that it is working in are.
        if let Some(last) = at_work.last()
            && self.status == RunStatus::Running
            && matches!(last.status(), RunStatus::Paused | RunStatus::Waiting)
            && at_work.iter().all(|own| own.status() == last.status())
        {
            self.status = last.status();
            self.last_action = last_action(self.status, state);
            self.wait = last.waits.values().next().cloned();
        }
    }

    fn add_leftovers_of(&mut self, repo: &str, own: Self) {
        let named = |text: &String| format!("{repo}: {text}");
        let named_task = |left: LeftTask| LeftTask {
            task: named(&left.task),
            ..left
        };
        self.set_aside.extend(own.set_aside.into_iter().map(named_task));
        self.more_set_aside += own.more_set_aside;
        self.not_landed.extend(own.not_landed.into_iter().map(named_task));
        self.landed_reviewed.extend(own.landed_reviewed.iter().map(named));
        self.landed_unverified.extend(own.landed_unverified.iter().map(named));
        self.known_failures.extend(own.known_failures.iter().map(named));
        self.uncommitted.extend(own.uncommitted.iter().map(named));
    }

    fn add_figures_of(&mut self, own: &RunState) {
        self.repo_runs.push(own.run_id.clone());
        self.review_cost_usd = tidy(self.review_cost_usd + own.review_cost_usd);
        self.second_opinion_cost_usd = tidy(self.second_opinion_cost_usd + own.second_opinion_cost_usd);
        self.unknown_cost_calls += own.unknown_cost_calls;
        self.tokens = self.tokens.plus(own.tokens);
        self.tasks_closed += own.tasks_closed;
        self.commits += own.commits;
        if let Some(counts) = own.tasks {
            let all = self.tasks.get_or_insert_default();
            all.open += counts.open;
            all.done += counts.done;
            all.optional += counts.optional;
            all.blocked += counts.blocked;
        }
        // One repository that fails is not made up for by a later one that passes.
        if own.last_verification.is_some() && self.last_verification.as_ref().is_none_or(|last| last.passed) {
            self.last_verification.clone_from(&own.last_verification);
        }
    }
}

/// The journal counts in whole seconds, and a run's own state does not.
fn start_second(state: &RunState) -> Option<i64> {
    state.started_at.map(Timestamp::as_second)
}
