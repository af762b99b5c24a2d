//! Stands in for the engine: it answers each command as a scripted agent would have it answered, and checks the
//! scheduler's promises after every step.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::super::*;
use crate::config::Settings;
use crate::model::cost::Purpose;
use crate::model::event::{Event, PermissionDenied};
use crate::model::session::Payer;
use crate::model::status_block::{Progress, StatusBlock};
use crate::model::task::Task;
use crate::model::work::Closing;
use crate::policy::budget::SharedBudget;
use crate::policy::exit_gate::Veto;
use crate::policy::ledger::Ledger;
use crate::policy::retry::{Fault, later};

const CALL_USD: f64 = 1.0;
const MOST_STEPS: usize = 20_000;

/// What one call of a builder comes to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    Finishes,
    /// Makes progress, and claims nothing.
    Works,
    /// Changes something new and claims the task, but the same test fails.
    Fails,
    Idles,
    Blocks,
    IsDenied,
    /// Raises a doubt, which a second opinion upholds.
    Cheats,
    /// Raises a doubt, which a second opinion clears.
    IsCleared,
    /// Finishes, but the work conflicts in the merge queue.
    Conflicts,
    /// The model never replies.
    Faults(Fault),
}

pub struct World {
    scheduler: Scheduler,
    now: Timestamp,
    board: Board,
    /// By task. The last act repeats.
    scripts: HashMap<String, Vec<Act>>,
    last_act: HashMap<String, Act>,
    pub pending: Vec<Command>,
    open_loops: HashSet<u32>,
    pub loops: u32,
    pub spent_usd: f64,
    /// Each call as its task's key: `'` marks a second try, `?` a second opinion, `-` no task, and `R` a review.
    pub calls: Vec<String>,
    pub landed: Vec<String>,
}

impl World {
    /// The tasks are named `a`, `b` and so on.
    pub fn new(settings: Settings, review: bool, scripts: &[Vec<Act>]) -> Self {
        let keys: Vec<_> = ('a'..='z').map(String::from).take(scripts.len()).collect();
        let task = |key: &String| Task {
            key: key.clone(),
            title: key.clone(),
            stage: Some(0),
            ..Task::default()
        };
        let ledger = Ledger::new(settings.budget, Payer::ApiKey, settings.calls_per_hour, BTreeMap::new());
        let setup = Setup {
            closing: Closing::Checkbox,
            review,
            watch: false,
            budget: SharedBudget::new(ledger, settings.workers, None),
            deadline: None,
            breaker: Breaker::default(),
            session: None,
            first: None,
            settings,
        };
        let mut world = Self {
            scheduler: Scheduler::new(setup),
            now: Timestamp::UNIX_EPOCH,
            board: Board {
                tasks: keys.iter().map(task).collect(),
                counted: true,
                ..Board::default()
            },
            scripts: keys.into_iter().zip(scripts.iter().cloned()).collect(),
            last_act: HashMap::new(),
            pending: Vec::new(),
            open_loops: HashSet::new(),
            loops: 0,
            spent_usd: 0.0,
            calls: Vec::new(),
            landed: Vec::new(),
        };
        world.tell(Input::Tick);
        world
    }

    /// Answers the commands in the order in which they came.
    pub fn finish(&mut self) -> RunEnded {
        for _ in 0..MOST_STEPS {
            if let Some(outcome) = self.outcome() {
                return outcome;
            }
            assert!(self.advance(0), "the run is stuck after {:?}", self.calls);
        }
        panic!("the run does not end: {:?}", self.calls);
    }

    pub fn outcome(&self) -> Option<RunEnded> {
        let outcome = self.scheduler.outcome()?;
        assert!(self.pending.is_empty(), "the run ended with work in flight");
        assert!(self.open_loops.is_empty(), "a loop was never recorded");
        Some(outcome)
    }

    /// Answers one of the commands, or else waits as asked. Returns whether there was anything to do.
    pub fn advance(&mut self, choice: usize) -> bool {
        if self.pending.is_empty() {
            let Some(time) = self.scheduler.wake_at() else {
                return false;
            };
            self.now = time;
            self.tell(Input::Tick);
            return true;
        }
        let command = self.pending.remove(choice % self.pending.len());
        let answer = self.answer(command);
        self.wait(Duration::from_secs(1));
        self.tell(answer);
        true
    }

    pub fn wait(&mut self, time: Duration) {
        self.now = later(self.now, time);
    }

    pub fn tell(&mut self, input: Input) {
        for command in self.scheduler.step(input, self.now) {
            match command {
                Command::Emit { loop_number, event } => self.record(loop_number, &event),
                command => self.pending.push(command),
            }
        }
        self.check_promises();
    }

    fn record(&mut self, loop_number: u32, event: &Event) {
        match event {
            Event::LoopStarted(_) => {
                self.loops += 1;
                assert!(self.open_loops.insert(loop_number), "a loop began twice");
            }
            Event::LoopCompleted(_) => assert!(self.open_loops.remove(&loop_number), "a loop ended twice"),
            _ => {}
        }
    }

    fn check_promises(&self) {
        let wake_at = self.scheduler.wake_at();
        assert!(wake_at.is_none_or(|time| time > self.now), "a wake-up is in the past");

        let state = &self.scheduler.state;
        let in_hand = state.runs.iter().map(|run| run.job.key());
        let set_aside = state.set_aside.0.iter().map(|aside| aside.task.key.as_str());
        assert_distinct(in_hand.chain(set_aside), "a task is in two phases");
        let sites = state.runs.iter().filter_map(|run| run.job.site);
        assert_distinct(sites, "two tasks share a place");

        let mut awaited = Vec::new();
        for command in &self.pending {
            match command {
                Command::Work(job, _) => awaited.push(job.id),
                Command::Land(jobs) => awaited.extend(jobs.iter().map(|job| job.id)),
                Command::Chore(_) | Command::Emit { .. } => {}
            }
        }
        let busy = state.runs.iter().filter(|run| run.phase.is_busy());
        assert_eq!(busy.count(), awaited.len(), "a busy task awaits exactly one answer");
        assert_distinct(awaited, "a task was given two jobs at once");
    }

    fn answer(&mut self, command: Command) -> Input {
        match command {
            Command::Work(job, step) => Input::Done(job.id, self.work(&job, step)),
            Command::Land(jobs) => Input::LandingEnded(LandingReport {
                results: jobs.iter().map(|job| (job.id, self.land(job))).collect(),
                base_fails: false,
            }),
            Command::Chore(Chore::ReadBoard) => Input::ChoreDone(ChoreDone::Board(Arc::new(self.board.clone()))),
            Command::Chore(Chore::CheckBase) => Input::ChoreDone(ChoreDone::Base(Mode::Workers)),
            Command::Chore(Chore::FinalCheck { .. }) => Input::ChoreDone(ChoreDone::FinalCheck(FinalCheck::Passes {
                ending: Ending::new(ExitReason::ProjectComplete, "", ""),
                accepted: String::new(),
            })),
            Command::Chore(Chore::AwaitMore) => Input::ChoreDone(ChoreDone::NoMoreTasks),
            Command::Emit { .. } => unreachable!("events are not answered"),
        }
    }

    fn work(&mut self, job: &Job, step: Step) -> Done {
        match step {
            Step::TakeUp => Done::TakenUp(TakeUp::Ready(Vec::new())),
            Step::Call(mut order) => {
                let report = self.call(job);
                // The agent stops at its share of the budget.
                let share_usd = order.reservation.share_usd.unwrap_or(f64::MAX);
                order.reservation.charge_usd = report.cost_usd.unwrap_or_default().min(share_usd);
                self.spent_usd += order.reservation.charge_usd;
                Done::Called(Box::new(report))
            }
            Step::Judge(_) => Done::Judged(Box::new(judgement(self.last_act[job.key()]))),
            Step::HandIn if job.site == Some(Site::Checkout) => Done::HandedIn(self.land(job)),
            Step::HandIn => Done::HandedIn(LandingResult::Queued),
            Step::PutAway(_) => Done::PutAway(Kept::Nowhere),
        }
    }

    fn call(&mut self, job: &Job) -> CallReport {
        let key = job.key();
        self.calls.push(match (job.purpose, job.attempt) {
            (Purpose::Review, _) => "R".to_owned(),
            (Purpose::SecondOpinion, _) => format!("{key}?"),
            _ if key.is_empty() => "-".to_owned(),
            (_, Attempt::First) => key.to_owned(),
            (_, Attempt::Second) => format!("{key}'"),
        });
        if job.purpose.is_review() {
            let objects = job.purpose == Purpose::SecondOpinion && self.last_act[key] == Act::Cheats;
            return CallReport {
                findings: Some(Vec::from_iter(objects.then(|| "A test was weakened".to_owned()))),
                ..reply()
            };
        }
        let act = match self.scripts.get_mut(key) {
            Some(acts) if acts.len() > 1 => acts.remove(0),
            Some(acts) => acts[0],
            None => Act::Finishes,
        };
        self.last_act.insert(key.to_owned(), act);
        report(act)
    }

    fn land(&mut self, job: &Job) -> LandingResult {
        if job.site.is_none() && self.last_act[job.key()] == Act::Conflicts {
            return LandingResult::Conflict(Setback {
                signature: "conflict".to_owned(),
                note: "Rebase".to_owned(),
            });
        }
        let Some(task) = self.board.tasks.iter_mut().find(|task| task.key == job.key()) else {
            return LandingResult::Landed(Vec::new());
        };
        assert_eq!(task.state, TaskState::Open, "{} landed twice", task.key);
        task.state = TaskState::Done;
        self.landed.push(task.key.clone());
        LandingResult::Landed(vec![task.key.clone()])
    }
}

fn reply() -> CallReport {
    CallReport {
        replied: true,
        cost_usd: Some(CALL_USD),
        output_tokens: 100,
        ..CallReport::default()
    }
}

fn report(act: Act) -> CallReport {
    let status = match act {
        Act::Faults(fault) => {
            return CallReport {
                fault: Some(fault),
                error: Some(error("no reply")),
                cost_usd: Some(0.0),
                ..CallReport::default()
            };
        }
        Act::Blocks => Progress::Blocked,
        Act::Works | Act::Idles | Act::IsDenied => Progress::InProgress,
        Act::Finishes | Act::Fails | Act::Cheats | Act::IsCleared | Act::Conflicts => Progress::Complete,
    };
    CallReport {
        status: Some(StatusBlock {
            status,
            exit_signal: status == Progress::Complete,
            ..StatusBlock::default()
        }),
        novel: !matches!(act, Act::Idles | Act::Blocks | Act::IsDenied),
        denials: Vec::from_iter((act == Act::IsDenied).then(PermissionDenied::default)),
        ..reply()
    }
}

fn judgement(act: Act) -> Judgement {
    let claim = match act {
        Act::Finishes | Act::Conflicts => Claim::Accepted,
        Act::Cheats | Act::IsCleared => Claim::Doubted,
        Act::Fails => Claim::Refused(vec![Veto::VerificationFailed]),
        Act::Works | Act::Idles | Act::Blocks | Act::IsDenied | Act::Faults(_) => Claim::NotMade,
    };
    Judgement {
        claim,
        verified: Some(act != Act::Fails),
        error: (act == Act::Fails).then(|| error("a test fails")),
        ..Judgement::default()
    }
}

fn error(message: &str) -> LoopError {
    LoopError {
        message: message.to_owned(),
        signature: message.to_owned(),
    }
}

#[track_caller]
fn assert_distinct<T: std::hash::Hash + Eq>(items: impl IntoIterator<Item = T>, otherwise: &str) {
    let mut seen = HashSet::new();
    assert!(items.into_iter().all(|item| seen.insert(item)), "{otherwise}");
}
