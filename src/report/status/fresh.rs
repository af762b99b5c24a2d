//! Adds to a status what is not in the journal: the settings and the plan as they are now, and bash Hank's costs.

use anyhow::Result;
use jiff::Timestamp;

use super::Status;
use crate::config::Settings;
use crate::model::cost::tidy;
use crate::model::state::RunState;
use crate::model::task::{Board, TaskState};
use crate::report::logs::costs;
use crate::report::plan::PlanChoice;
use crate::report::run::{bash_hank_id, cost_period};
use crate::report::spend::Spend;
use crate::report::tasks::join::Present;
use crate::system::project::{Project, settings};
use crate::system::records::journal;

/// More cost rows than a run has whose start is near enough the journal's end to be found.
const MOST_COST_ROWS: usize = journal::CHECKPOINT_EVERY * 8;

impl Status {
    /// The `--status --json` object, for a viewer that follows the journal itself. A file that cannot be read leaves
    /// the journal's word in place.
    pub fn current(project: &Project, state: &RunState, holder: Option<u32>, plan: &PlanChoice) -> Self {
        let mut status = Self::of(project, state, holder, Timestamp::now());
        let recorded = state.start.format > 0;
        let settings = settings::load(&project.root, &[]).ok().map(|config| config.settings);
        if let Some(settings) = &settings {
            status.project_name = project.title(settings);
            if !recorded {
                status.max_calls_per_hour = settings.calls_per_hour;
            }
        }
        if state.started_at.is_none() {
            status.source.clone_from(&plan.source);
        }
        let present = Present::new(project, None);
        status.set_aside.retain(|task| !present.is_retried(&task.key));
        if status.mode == "orchestrate" {
            status.add_repositories(project, state);
        } else if !plan.is_remote() || state.started_at.is_some() && !recorded {
            match plan.board(project) {
                Ok(board) => status.count_tasks(state.without_claim(&board).into_owned(), state, &present),
                Err(error) => status.unreadable_plan = Some(format!("{error:#}")),
            }
        }
        if !recorded {
            let _ = status.add_bash_hank_run(project, state);
        }
        status.drop_followed_advice(project, state, settings.as_ref());
        status.sum_up();
        status
    }

    /// What the run itself writes and sends: [`Self::current`], less what only its user can have changed.
    pub fn of_own_run(project: &Project, settings: &Settings, state: &RunState) -> Self {
        let mut status = Self::of(project, state, Some(std::process::id()), Timestamp::now());
        status.project_name = project.title(settings);
        if status.mode == "orchestrate" {
            status.add_repositories(project, state);
            status.sum_up();
        }
        status
    }

    fn count_tasks(&mut self, mut board: Board, state: &RunState, present: &Present) {
        self.plan_format.clone_from(&board.format);
        let is_left = |key: &str| board.find(key).is_some_and(|task| task.state != TaskState::Done);
        self.set_aside.retain(|task| is_left(&task.key));
        self.not_landed
            .retain(|task| task.task.is_empty() || is_left(&task.key));
        for task in &mut board.tasks {
            if present.is_retried(&task.key) {
                task.state = TaskState::Open;
            } else if task.state == TaskState::Open && state.has_set_aside(task) {
                task.state = TaskState::Blocked;
            }
        }
        self.tasks = board.counts();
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
        self.unknown_cost_calls = self.loop_count;
        self.cost_per_loop_usd = None;
        let mut spend = Spend::default();
        self.damage.cost_log = costs::during(project, cost_period(started_at, last_event), MOST_COST_ROWS, |call| {
            spend.add(&Spend::of(call, true))
        })?;
        if spend.calls > 0 {
            self.cost_usd = tidy(spend.cost.cost_usd);
            self.cost_per_loop_usd = Some(tidy(spend.cost.cost_usd / spend.loops as f64));
            self.tokens = spend.tokens;
            self.unknown_cost_calls = spend.cost.unknown_cost_calls;
            self.estimated = spend.cost.estimated;
        }
        Ok(())
    }
}
