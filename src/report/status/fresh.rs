//! Adds to a status what is not in the journal: the plan as it is now, bash Hank's costs, and a hub's repositories.

use anyhow::Result;
use jiff::Timestamp;

use super::Status;
use crate::model::cost::tidy;
use crate::model::ending::RunStatus;
use crate::model::state::RunState;
use crate::model::task::TaskState;
use crate::report::logs::costs;
use crate::report::runs::{bash_hank_id, cost_period};
use crate::report::spend::Spend;
use crate::sources::read_board;
use crate::system::project::Project;
use crate::system::project::repos;
use crate::system::project::settings;
use crate::system::records::journal;

/// More cost rows than a run has whose start is near enough the journal's end to be found.
const MOST_COST_ROWS: usize = journal::CHECKPOINT_EVERY * 8;

impl Status {
    /// The `--status --json` object, for a viewer that follows the journal itself. A file that cannot be read leaves
    /// the journal's word in place.
    pub fn current(project: &Project, state: &RunState, holder: Option<u32>, now: Timestamp) -> Self {
        let mut status = Self::of(project, state, holder, now);
        let recorded = state.start.format > 0;
        if !recorded && let Ok(config) = settings::load(&project.root, &[]) {
            status.max_calls_per_hour = config.settings.calls_per_hour;
            if state.started_at.is_none() {
                status.source = config.settings.source.to_string();
            }
        }
        if status.mode == "orchestrate" {
            status.add_repositories(project, state);
        } else if status.source != "github" || state.started_at.is_some() && !recorded {
            match read_board(project, &status.source, &state.start.plan) {
                Ok(mut board) => {
                    let open = board.tasks.iter_mut().filter(|task| task.state == TaskState::Open);
                    open.filter(|task| state.has_set_aside(task))
                        .for_each(|task| task.state = TaskState::Blocked);
                    status.tasks = board.counts();
                }
                Err(error) => status.unreadable_plan = Some(format!("{error:#}")),
            }
        }
        if !recorded {
            let _ = status.add_bash_hank_run(project, state);
        }
        status
    }

    fn add_bash_hank_run(&mut self, project: &Project, state: &RunState) -> Result<()> {
        let Some((started_at, last_event)) = state.started_at.zip(state.updated_at) else {
            return Ok(());
        };
        if self.run_id.is_empty() {
            self.run_id = bash_hank_id(started_at);
        }
        // It starts one loop more than it runs, to find that it is done.
        if state.ending.is_some() && !state.workers.is_empty() {
            self.loop_count = self.loop_count.saturating_sub(1);
        }
        let (period, mut spend) = (cost_period(started_at, last_event), Spend::default());
        self.unknown_cost_calls = self.loop_count;
        self.damage.cost_log = costs::during(project, period, MOST_COST_ROWS, |call| {
            spend.add(&Spend::of(call, true))
        })?;
        if spend.calls > 0 {
            (self.cost_usd, self.tokens) = (tidy(spend.cost.cost_usd), spend.tokens);
            (self.unknown_cost_calls, self.estimated) = (spend.cost.unknown_cost_calls, spend.cost.estimated);
        }
        Ok(())
    }

    /// A hub's journal has a repository's loops and cost only once it has finished, and its other figures never.
    fn add_repositories(&mut self, hub: &Project, state: &RunState) {
        let mut doing = Vec::new();
        for repo in repos::list(hub).unwrap_or_default() {
            let Ok(own) = repos::locate(hub, &repo).and_then(|project| journal::latest_state(&project.journal()))
            else {
                continue;
            };
            let active = state.active_repos.contains(&repo.name);
            // A repository's run takes place in the hub's process.
            if own.start.pid != state.start.pid || own.started_at < state.started_at {
                continue;
            }
            if active {
                doing.push((own.status(), own.waits.values().next().cloned()));
                self.loop_count += own.loop_count;
                self.cost_usd = tidy(self.cost_usd + own.cost_usd);
            }
            self.review_cost_usd = tidy(self.review_cost_usd + own.review_cost_usd);
            self.unknown_cost_calls += own.unknown_cost_calls;
            self.tokens = self.tokens.plus(own.tokens);
            self.tasks_closed += own.tasks_closed;
            self.commits += own.commits;
        }
        // It makes no call itself, so it is paused or waiting when all that it is working in are.
        if let Some((idle @ (RunStatus::Paused | RunStatus::Waiting), wait)) = doing.pop()
            && self.status == RunStatus::Running
            && doing.iter().all(|(status, _)| *status == idle)
        {
            (self.status, self.wait) = (idle, wait);
        }
    }
}
