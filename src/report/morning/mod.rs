//! `--report`: what one run did, and what is left for its user to do.

mod page;
mod work;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

pub use self::work::Work;
use super::errors::{KnownError, Tally};
use super::logs::{Damage, costs, events};
use super::runs::{Run, Runs};
use super::spend::{Cost, Spend};
use super::status::Status;
use crate::model::cost::Tokens;
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::event::{Event, RunStarted};
use crate::model::record::Record;
use crate::model::state::{Payer, RunState};
use crate::model::task::{Counts, TaskState};
use crate::sources::read_board;
use crate::system::project::Project;

#[derive(Debug, Default, Serialize)]
pub struct Morning {
    pub project: String,
    /// Empty before the first run.
    pub run_id: String,
    pub status: RunStatus,
    pub exit_reason: Option<ExitReason>,
    /// Why it stopped, and what to do next.
    pub message: String,
    pub next: String,
    pub started_at: Option<Timestamp>,
    pub duration_ms: u64,
    pub branch: String,
    pub head_before: String,
    pub loops: u32,
    #[serde(flatten)]
    pub cost: Cost,
    pub idle_cost_usd: f64,
    pub review_cost_usd: f64,
    pub budget_usd: Option<f64>,
    pub payer: Payer,
    pub tokens: Tokens,
    /// As the run left them.
    pub tasks: Option<Counts>,
    #[serde(flatten)]
    pub work: Work,
    pub errors: Vec<KnownError>,
    #[serde(skip)]
    pub damage: Damage,
}

impl Morning {
    /// The run with this id or unique prefix, or else the latest.
    pub fn load(project: &Project, id: Option<&str>) -> Result<Self> {
        let mut this = Self {
            project: project.name(),
            ..Self::default()
        };
        let Some(run) = Runs::find(project, id)? else {
            return Ok(this);
        };
        let state = this.read_events(project, &run)?;
        let holder = (run.status == RunStatus::Running).then_some(state.start.pid);
        let is_latest = run.bytes.end == u64::MAX;
        let read = if is_latest && !run.bash_hank {
            Status::current
        } else {
            Status::of
        };
        let status = read(project, &state, holder, Timestamp::now());
        let mut this = Self {
            run_id: run.id.clone(),
            status: status.status,
            exit_reason: status.exit_reason,
            started_at: status.started_at,
            duration_ms: run.duration_ms,
            branch: state.start.branch.clone(),
            head_before: state.start.head.clone(),
            loops: status.loop_count,
            cost: status.cost(),
            idle_cost_usd: state.idle_cost_usd,
            review_cost_usd: status.review_cost_usd,
            budget_usd: status.budget_usd,
            payer: status.payer,
            tokens: status.tokens,
            tasks: if state.ending.is_some() {
                state.tasks
            } else {
                status.tasks
            },
            message: status.message,
            next: if is_latest {
                status.next
            } else {
                "A later run followed: see `hank --report`.".to_owned()
            },
            ..this
        };
        if run.bash_hank {
            this.add_cost_rows(project, run)?;
        } else if is_latest && state.ending.is_none() {
            this.add_open_tasks(project, &state.start);
        }
        Ok(this)
    }

    fn read_events(&mut self, project: &Project, run: &Run) -> Result<RunState> {
        let (mut state, mut errors) = (RunState::default(), Tally::default());
        let visit = |_: &events::Glance, record: Record| {
            if run.owns(&record.run_id) {
                state.apply(&record);
                match record.event {
                    Event::ErrorDetected(error) => errors.add(record.timestamp, &record.run_id, error),
                    event => self.work.add(event),
                }
            }
        };
        self.damage.journal = events::forwards(project, run.bytes.clone(), |glance| glance.record(), visit)?;
        self.errors = errors.finish();
        Ok(state)
    }

    /// Bash Hank's journal has no costs.
    fn add_cost_rows(&mut self, project: &Project, mut run: Run) -> Result<()> {
        let mut spend = Spend::default();
        self.damage.cost_log = costs::during(project, run.cost_period(), usize::MAX, |call| {
            spend.add(&Spend::of(call, true))
        })?;
        run.set_cost((spend.calls > 0).then_some(spend.cost));
        (self.loops, self.cost, self.tokens) = (run.loops, run.cost, spend.tokens);
        Ok(())
    }

    /// A run that has not ended has not said what is left.
    fn add_open_tasks(&mut self, project: &Project, start: &RunStarted) {
        if let Some(board) = read_board(project, &start.source, &start.plan)
            .ok()
            .filter(|_| start.source != "github")
        {
            self.work
                .set_left(board.in_state(TaskState::Open).map(|task| task.title.clone()));
        }
    }
}
