//! Records a finished loop, then decides in this order: gate, blocked, denial, breaker. Limits come with the next call.

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::feedback::{allow_hint, notes, reasons};
use super::{Dispatcher, open_breaker};
use crate::engine::attempt::{Attempt, note_error};
use crate::engine::context::Run;
use crate::engine::lane::{Lane, OpenLoop, Seat, title_of};
use crate::model::cost::{Purpose, tidy};
use crate::model::ending::{Ending, ExitReason};
use crate::model::error_category::ErrorCategory;
use crate::model::event::{BreakerUpdated, CircuitChanged, CompletionRefused, LoopCompleted, TaskClosed};
use crate::model::state::{Breaker, Circuit};
use crate::model::text::listing;
use crate::policy::circuit_breaker::{self, Observation};
use crate::policy::exit_gate::{self, Evidence, Verdict, Veto};
use crate::policy::failure::signature;
use crate::policy::plan_change::{self, PlanChange};
use crate::policy::retry::Fault;
use crate::policy::schedule::Order;

impl Dispatcher<'_, '_> {
    pub(super) fn judge(&mut self, lane: &mut Lane, attempt: Attempt) -> Result<()> {
        let open = lane.seat.open_loop.take().context("a lane reported on no loop")?;
        let work = &mut lane.seat.work;
        (work.loop_number, work.loops, work.cost_usd) =
            (open.number, work.loops + 1, tidy(work.cost_usd + open.cost_usd));
        if lane.seat.purpose != Purpose::Build {
            self.record(lane, &open, &attempt, None)?;
            return self.judge_one_off(lane, attempt);
        }
        work.commits.extend(attempt.commits.iter().cloned());
        (work.summary, work.verified) = (attempt.status.recommendation.clone(), attempt.verified());
        // In the checkout the agent ticks the plan, and the gate is the whole run's. Elsewhere it is one task's.
        let whole_run = lane.worktree.is_none() && self.closes_by_checkbox();
        if lane.worktree.is_none() {
            self.green = attempt.verified().unwrap_or(self.green && !attempt.cut_short);
            self.crew.note_checkout_loop(&attempt);
        }
        let change = if whole_run {
            self.follow_plan(lane)?
        } else {
            PlanChange::default()
        };
        let closed = change
            .ticked
            .iter()
            .map(|task| (task, false))
            .chain(change.removed.iter().map(|task| (task, true)));
        let closed: Vec<_> = closed
            .filter(|(task, _)| self.tasks.closed.insert(task.key.clone()))
            .collect();
        let evidence = self.evidence(lane, &attempt, whole_run, &change)?;
        let verdict = match whole_run {
            _ if attempt.cut_short => Verdict::Continue,
            true => exit_gate::judge(&evidence),
            false => exit_gate::judge_task(&evidence),
        };
        let task_closed = !closed.is_empty() || !whole_run && verdict == Verdict::Complete;
        self.record(lane, &open, &attempt, Some(task_closed || attempt.change.novel))?;
        for (task, removed) in closed {
            self.run.recorder.emit_in(
                open.number,
                TaskClosed {
                    task: title_of(task),
                    removed,
                    failing: attempt.verified() == Some(false),
                    ..Default::default()
                },
            )?;
        }
        for task in change.turned_optional.iter().chain(&change.turned_blocked) {
            let why = if change.turned_optional.contains(task) {
                "it was marked optional during a loop"
            } else {
                &attempt.status.recommendation
            };
            self.tasks.set_aside(task, why, open.number)?;
        }
        if let Some(task) = lane.seat.key().and_then(|key| change.reworded.get(key)) {
            lane.seat.task = Some(task.clone());
        }
        if attempt.cut_short {
            return Ok(());
        }
        let seen = observation(&mut lane.seat, &open, &attempt, task_closed, self.tasks.board.counted);
        if lane.worktree.is_some() && attempt.change.novel {
            self.note_progress(open.number)?;
        }
        lane.seat.signalled = attempt.status.exit_signal;
        lane.seat.notes = notes(lane, &attempt, &evidence, &verdict);
        self.decide(lane, attempt, verdict, seen, whole_run)
    }

    fn decide(
        &mut self,
        lane: &mut Lane,
        attempt: Attempt,
        verdict: Verdict,
        seen: Observation,
        whole_run: bool,
    ) -> Result<()> {
        let number = lane.seat.loop_number();
        if let Some(halt) = attempt.halt.clone().filter(|_| verdict != Verdict::Complete) {
            self.end(halt);
            return Ok(());
        }
        match verdict {
            Verdict::Complete if !whole_run => {
                // Offering the same work again is no progress. Only the merge queue can still send it back.
                let progress = lane.worktree.is_none() || attempt.change.novel;
                lane.seat.offering_loop = Observation { progress, ..seen };
                return self.hand_in(lane, false);
            }
            Verdict::Complete if !self.tasks.any_unfinished() => {
                self.set_breaker(lane, Breaker::default())?;
                return self.complete(lane, false);
            }
            Verdict::Refuse(vetoes) => {
                if vetoes.iter().any(|veto| matches!(veto, Veto::Vanished(_))) {
                    lane.seat.vanished.clear();
                }
                self.run.recorder.emit_in(
                    number,
                    CompletionRefused {
                        reason: reasons(&vetoes),
                    },
                )?;
            }
            Verdict::Complete | Verdict::Continue => {}
        }
        if attempt.blocked() {
            let reason = Some(attempt.status.recommendation.as_str()).filter(|reason| !reason.is_empty());
            self.block(lane, reason.unwrap_or("the agent gave no reason"))?;
        } else if let Some(task) = lane.seat.task.as_ref().filter(|_| !whole_run) {
            self.tasks.source.report(task, &lane.seat.work)?;
            self.tasks.stale = true;
        }
        if whole_run && self.green && self.tasks.any_unfinished() && self.tasks.ready(Order::Serial).is_empty() {
            let mut ending = self.tasks.blocked_ending();
            ending
                .next
                .insert_str(0, &allow_hint(&attempt, &self.run.settings.extra_tools));
            self.end(ending);
        }
        self.check_denials(lane, &attempt, &seen)?;
        // A blocked task is no stall, and nor is a call that hank cut at its share of the budget.
        if attempt.blocked() || attempt.fault == Some(Fault::BudgetShare) && !seen.progress {
            return Ok(());
        }
        self.check_breaker(lane, &seen)
    }

    /// Reads the plan as the loop left it.
    fn follow_plan(&mut self, lane: &mut Lane) -> Result<PlanChange> {
        lane.outdated |= self.settle()?;
        let before = self.tasks.sync()?;
        let change = plan_change::compare(&before, &self.tasks.board);
        self.tasks.follow(&change.reworded);
        Ok(change)
    }

    fn evidence(&self, lane: &mut Lane, attempt: &Attempt, whole_run: bool, change: &PlanChange) -> Result<Evidence> {
        if !attempt.change.content && change.vanished.len() > 1 {
            lane.seat.vanished.extend(change.vanished.iter().map(title_of));
        }
        // An offer has no verdict yet, and will get one as it lands.
        let pending = attempt.verdict.is_none() && self.run.verify_command().is_some();
        let mut status = attempt.status.clone();
        status.tests_failing &= !pending;
        Ok(Evidence {
            status,
            closing_prose: attempt.closing_prose.clone(),
            signalled_before: lane.seat.signalled,
            open_tasks: self.tasks.counts().map(|counts| counts.open).filter(|_| whole_run),
            verified: attempt.verified(),
            uncommitted: lane
                .workspace
                .as_ref()
                .map(|workspace| workspace.uncommitted())
                .unwrap_or_default(),
            unfinished: lane.workspace.as_ref().and_then(|workspace| workspace.unfinished()),
            vanished: lane.seat.vanished.clone(),
        })
    }

    fn record(&self, lane: &Lane, open: &OpenLoop, attempt: &Attempt, progress: Option<bool>) -> Result<()> {
        let on_users_branch = lane.worktree.is_none() || self.run.switches.pull_requests;
        let done = LoopCompleted {
            worker: lane.number,
            task: lane.seat.title(),
            issue_number: lane.seat.issue_number(),
            purpose: lane.seat.purpose,
            files_changed: attempt.files.len(),
            cost_usd: tidy(open.cost_usd),
            duration_ms: open.started.elapsed().as_millis() as u64,
            exit_signal: attempt.status.exit_signal,
            has_errors: attempt.error.is_some(),
            progress,
            verified: attempt.verified(),
            recommendation: attempt.status.recommendation.clone(),
            commits: if on_users_branch {
                attempt.commits.clone()
            } else {
                Vec::new()
            },
            ..Default::default()
        };
        self.run.recorder.emit_in(open.number, done)
    }

    /// Sets the lane's task aside for the run. With no task, it is the run that is blocked.
    pub(super) fn block(&mut self, lane: &mut Lane, reason: &str) -> Result<()> {
        let number = lane.seat.loop_number();
        let Some((task, work)) = self.unseat(lane)? else {
            let next = "Answer with `hank --say \"…\"` or in the specs, then run `hank`.";
            self.end(Ending::new(
                ExitReason::Blocked,
                format!("The agent is blocked: {reason}"),
                next,
            ));
            return Ok(());
        };
        self.tasks.block(&task, &work, reason, number)
    }

    fn check_denials(&mut self, lane: &mut Lane, attempt: &Attempt, seen: &Observation) -> Result<()> {
        let (denied, limit) = (
            &mut lane.seat.breaker.denied,
            self.run.settings.breaker.permission_denials,
        );
        *denied = if attempt.denials.is_empty() || seen.progress {
            0
        } else {
            *denied + 1
        };
        if limit == 0 || *denied < limit {
            return Ok(());
        }
        let denials = listing(
            attempt
                .denials
                .iter()
                .map(|denial| format!("{} `{}`", denial.tool, denial.input)),
            3,
        );
        let message = format!("The agent made no progress, and was denied {denials}.");
        note_error(
            self.run,
            lane.seat.loop_number(),
            ErrorCategory::PermissionDenied,
            &message,
            signature(&message),
        )?;
        let next = Some(allow_hint(attempt, &self.run.settings.extra_tools)).filter(|hint| !hint.is_empty());
        let next = next
            .unwrap_or_else(|| "No rule should allow that. Do it yourself or change the task, then run `hank`.".into());
        self.end(Ending::new(ExitReason::PermissionDenied, message, next));
        Ok(())
    }

    pub(super) fn check_breaker(&mut self, lane: &mut Lane, seen: &Observation) -> Result<()> {
        let limits = &self.run.settings.breaker;
        let breaker = circuit_breaker::observe(&lane.seat.breaker, seen, limits, Timestamp::now());
        self.set_breaker(lane, breaker.clone())?;
        match (breaker.state, &lane.worktree) {
            (Circuit::Open, Some(_)) => {
                self.block(lane, &breaker.reason)?;
                self.note_stall(breaker)
            }
            (Circuit::Open, None) => {
                self.end(open_breaker(&breaker, limits));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The checkout's breaker is the project's. A worker's is its task's alone, and is not recorded.
    fn set_breaker(&self, lane: &mut Lane, breaker: Breaker) -> Result<()> {
        if lane.worktree.is_none() {
            record_breaker(self.run, &breaker, lane.seat.loop_number())?;
        }
        lane.seat.breaker = breaker;
        Ok(())
    }
}

pub fn record_breaker(run: &Run, breaker: &Breaker, number: u32) -> Result<()> {
    let before = run.recorder.state(|state| state.carry.breaker.clone());
    if before.state != breaker.state {
        let reason = if breaker.reason.is_empty() {
            "the work is moving again".into()
        } else {
            breaker.reason.clone()
        };
        run.recorder.emit_in(
            number,
            CircuitChanged {
                from_state: before.state,
                to_state: breaker.state,
                reason,
                number,
            },
        )?;
    }
    if before != *breaker {
        run.recorder.emit_in(
            number,
            BreakerUpdated {
                breaker: breaker.clone(),
            },
        )?;
    }
    Ok(())
}

fn observation(
    seat: &mut Seat,
    open: &OpenLoop,
    attempt: &Attempt,
    task_closed: bool,
    counted_plan: bool,
) -> Observation {
    let (progress, (loops, tokens)) = (task_closed || attempt.change.novel, seat.productive);
    if progress {
        seat.productive = (loops + 1, tokens + open.output_tokens);
    }
    Observation {
        progress,
        task_closed,
        counted_plan,
        error_signature: attempt.error.as_ref().map(|error| error.signature.clone()),
        outage: attempt.fault.is_some_and(Fault::is_outage),
        output_tokens: attempt.fault.is_none().then_some(open.output_tokens),
        usual_output_tokens: tokens.checked_div(loops),
    }
}
