//! `--report`: what one run did, and what is left for its user to do.

mod agents;
mod markup;
mod needs;
mod next;
mod page;
mod results;
mod work;

use std::path::Path;

use anyhow::Result;
use indexmap::IndexSet;
use jiff::Timestamp;
use serde::Serialize;

use self::agents::AgentLoops;
use self::work::Work;
use super::errors::tally::{KnownError, Place, Tally};
use super::logs::{Damage, costs, events};
use super::plan::PlanChoice;
use super::run::Run;
use super::runs::Runs;
use super::spend::{Cost, Spend};
use super::status::{Status, advice};
use super::tasks::forget_deleted_branches;
use super::tasks::history::Histories;
use super::tasks::join::Present;
use super::tasks::row::{Standing, TaskRow};
use crate::model::cost::Tokens;
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::event::Event;
use crate::model::record::Record;
use crate::model::state::{Payer, RunState};
use crate::model::task::{Board, Counts, TaskState};
use crate::system::project::{Project, settings};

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
    /// Tasks, cost, whether the branch passes and what is uncommitted, on one line.
    pub outcome: String,
    pub started_at: Option<Timestamp>,
    pub duration_ms: u64,
    pub branch: String,
    pub head_before: String,
    pub loops: u32,
    #[serde(flatten)]
    pub cost: Cost,
    pub idle_cost_usd: f64,
    pub review_cost_usd: f64,
    pub second_opinion_cost_usd: f64,
    pub budget_usd: Option<f64>,
    pub payer: Payer,
    #[serde(skip_serializing_if = "AgentLoops::is_empty")]
    pub agents: AgentLoops,
    pub tokens: Tokens,
    /// As the plan has them now, or as the run left them if a later one followed.
    pub tasks: Option<Counts>,
    /// With the cost and the loops of this run alone.
    pub landed: Vec<TaskRow>,
    pub set_aside: Vec<TaskRow>,
    pub passes: Option<bool>,
    pub known_failures: Vec<String>,
    pub uncommitted: Vec<String>,
    /// What would allow the denied tool calls, and is not in the settings yet.
    pub missing_rules: Vec<String>,
    #[serde(flatten)]
    pub work: Work,
    pub errors: Vec<KnownError>,
    #[serde(skip)]
    is_latest: bool,
    #[serde(skip)]
    why: String,
    #[serde(skip)]
    cost_notes: Vec<String>,
    #[serde(skip)]
    pub damage: Damage,
}

impl Morning {
    /// The run with this id or unique prefix, or else the latest. `plan` is the file given with `--plan`.
    pub fn load(project: &Project, id: Option<&str>, plan: Option<&Path>) -> Result<Self> {
        let settings = settings::load(&project.root, &[]).ok().map(|config| config.settings);
        let mut this = Self {
            project: settings
                .as_ref()
                .map_or_else(|| project.name(), |settings| project.title(settings)),
            ..Self::default()
        };
        let Some(run) = Runs::find(project, id)? else {
            return Ok(this);
        };
        let state = this.read_events(project, &run)?;
        let plan = PlanChoice::new(project, &state.start, plan)?;
        let holder = (run.status == RunStatus::Running).then_some(state.start.pid);
        let is_latest = run.bytes.end == u64::MAX;
        let status = if is_latest && !run.bash_hank {
            Status::current(project, &state, holder, &plan)
        } else {
            Status::of(project, &state, holder, Timestamp::now())
        };
        this.add_figures(&run, &state, status);
        let rules = this.work.denials.iter().map(|denial| &denial.rule);
        let missing = rules.filter(|rule| !rule.is_empty() && !advice::is_allowed(rule, settings.as_ref()));
        this.missing_rules = IndexSet::<_>::from_iter(missing).into_iter().cloned().collect();
        if !is_latest {
            this.next = "A later run followed: see `hank --report`.".to_owned();
        }
        if run.bash_hank {
            this.add_cost_rows(project, run)?;
        } else if is_latest {
            forget_deleted_branches(project, this.set_aside.iter_mut());
            let present = Present::new(project, None);
            this.set_aside
                .retain(|task| task.state == Standing::SetAside && !present.is_retried(&task.key));
            if !plan.is_remote()
                && let Ok(board) = plan.board(project)
            {
                this.follow_the_plan(&state.without_claim(&board));
            }
        }
        this.is_latest = is_latest;
        Ok(this)
    }

    fn read_events(&mut self, project: &Project, run: &Run) -> Result<RunState> {
        let mut state = RunState::default();
        let mut errors = Tally::default();
        let mut histories = Histories::default();
        let visit = |_: &events::Glance, record: Record| {
            if !run.owns(&record.run_id) {
                return;
            }
            state.apply(&record);
            histories.apply(&record);
            if let Event::ErrorDetected(error) = &record.event {
                let task = histories.of_loop(error.number);
                let place = Place {
                    repo: "",
                    run_id: &record.run_id,
                    task: task.map_or("", |task| &task.title),
                    key: task.map_or("", |task| &task.key),
                };
                errors.add(record.timestamp, &place, error);
            }
            if let Event::LoopCompleted(done) = &record.event {
                self.agents.add(&done.agent, record.loop_number);
            }
            self.work.add(record.event);
        };
        self.damage.journal = events::forwards(project, run.bytes.clone(), |glance| glance.record(), visit)?;
        self.errors = errors.finish();
        for history in histories.all() {
            let row = TaskRow::from_journal(history);
            if row.state == Standing::SetAside {
                self.set_aside.push(row);
            } else if history.has_closed && !self.work.unverified.contains(&row.title) {
                self.landed.push(row);
            }
        }
        Ok(state)
    }

    fn add_figures(&mut self, run: &Run, state: &RunState, status: Status) {
        self.run_id.clone_from(&run.id);
        self.duration_ms = run.duration_ms;
        self.head_before.clone_from(&state.start.head);
        self.idle_cost_usd = state.idle_cost_usd;
        self.cost = status.cost();
        self.why = status.why();
        self.cost_notes = status.cost_notes();
        self.outcome = status.outcome;
        let is_kept = |branch: &String| status.not_landed.iter().any(|task| task.branch == *branch);
        self.work.unlanded.retain(|_, task| is_kept(&task.branch));
        self.status = status.status;
        self.exit_reason = status.exit_reason;
        self.started_at = status.started_at;
        self.loops = status.loop_count;
        self.review_cost_usd = status.review_cost_usd;
        self.second_opinion_cost_usd = status.second_opinion_cost_usd;
        self.budget_usd = status.budget_usd;
        self.payer = status.payer;
        self.tokens = status.tokens;
        self.tasks = status.tasks;
        self.passes = status.passes;
        self.branch = status.branch;
        self.known_failures = status.known_failures;
        self.uncommitted = status.uncommitted;
        self.message = status.message;
        self.next = status.next;
    }

    /// Bash Hank's journal has no costs.
    fn add_cost_rows(&mut self, project: &Project, mut run: Run) -> Result<()> {
        let mut spend = Spend::default();
        self.damage.cost_log = costs::during(project, run.cost_period(), usize::MAX, |call| {
            spend.add(&Spend::of(call, true))
        })?;
        run.set_cost((spend.calls > 0).then_some(spend.cost));
        self.loops = run.loops;
        self.cost = run.cost;
        self.outcome = run.cost.in_full();
        self.tokens = spend.tokens;
        Ok(())
    }

    /// What is left is what the plan says now: the user may have ticked, freed or removed a task since.
    fn follow_the_plan(&mut self, board: &Board) {
        if !board.counted {
            return;
        }
        let is_left = |key: &str| board.find(key).is_some_and(|task| task.state != TaskState::Done);
        self.set_aside.retain(|task| is_left(&task.key));
        let not_set_aside = board
            .tasks
            .iter()
            .filter(|task| self.set_aside.iter().all(|row| row.key != task.key));
        let titles = |state: TaskState| {
            let tasks = not_set_aside.clone().filter(|task| task.state == state);
            tasks.map(|task| task.title.clone()).collect()
        };
        self.work.left = titles(TaskState::Open);
        self.work.optional = titles(TaskState::Optional);
        self.work.marked_blocked = titles(TaskState::Blocked);
    }
}
