//! A hub makes no call itself, so its status takes in those of its repositories.

use jiff::Timestamp;

use super::{SetAside, Status};
use crate::model::cost::tidy;
use crate::model::ending::RunStatus;
use crate::model::state::RunState;
use crate::system::project::{Project, repos};
use crate::system::records::journal;

impl Status {
    /// The hub's journal has a repository's loops and cost only once it has finished, and its other figures never.
    pub(super) fn add_repositories(&mut self, hub: &Project, state: &RunState) {
        let mut at_work = Vec::new();
        for (name, project) in repos::found(hub) {
            let Ok(own) = journal::latest_state(&project.journal()) else {
                continue;
            };
            for (&second, calls) in &own.carry.calls {
                *self.calls.entry(second).or_default() += calls;
            }
            // A repository's run takes place in the hub's process.
            if own.start.pid != state.start.pid || own.started_at < state.started_at {
                continue;
            }
            self.add_repository(&name, &own);
            if state.active_repos.contains(&name) {
                self.loop_count += own.loop_count;
                self.cost_usd = tidy(self.cost_usd + own.cost_usd);
                self.count_loops_in_hand(&own);
                at_work.push(own);
            }
        }
        self.advance_to(Timestamp::now());
        // It is paused or waiting when all that it is working in are.
        if let Some(last) = at_work.last()
            && self.status == RunStatus::Running
            && matches!(last.status(), RunStatus::Paused | RunStatus::Waiting)
            && at_work.iter().all(|own| own.status() == last.status())
        {
            self.status = last.status();
            self.wait = last.waits.values().next().cloned();
        }
    }

    fn add_repository(&mut self, name: &str, own: &RunState) {
        self.repo_runs.push(own.run_id.clone());
        self.review_cost_usd = tidy(self.review_cost_usd + own.review_cost_usd);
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
        for blocked in &own.leftovers.set_aside {
            self.set_aside.push(SetAside {
                task: format!("{name}: {}", blocked.task),
                ..SetAside::of(blocked)
            });
        }
        // One repository that fails is not made up for by a later one that passes.
        if own.last_verification.is_some() && self.last_verification.as_ref().is_none_or(|last| last.passed) {
            self.last_verification.clone_from(&own.last_verification);
        }
    }
}
