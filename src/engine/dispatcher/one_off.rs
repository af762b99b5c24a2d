//! What follows from the loops that do not build: planning, an import, a dry run and a review.

use anyhow::Result;

use super::Dispatcher;
use super::feedback::allow_hint;
use crate::engine::Mission;
use crate::engine::attempt::Attempt;
use crate::engine::lane::Lane;
use crate::engine::start::review_base_file;
use crate::model::cost::Purpose;
use crate::model::ending::{Ending, ExitReason};
use crate::model::event::{Reviewed, Topic};
use crate::model::plan::is_stub;
use crate::model::text::{count, listing, one_line, plain};
use crate::policy::retry::Fault;
use crate::report::line::counts_text;

use crate::system::files::read_document;

const REVIEW_ROUNDS: u32 = 2;
/// Calls that a review has to give a verdict that can be read.
const REVIEW_TRIES: u32 = 2;
const FINDINGS_KEPT: usize = 50;

impl Dispatcher<'_, '_> {
    pub(super) fn judge_one_off(&mut self, lane: &mut Lane, attempt: Attempt) -> Result<()> {
        if matches!(lane.seat.purpose, Purpose::Plan | Purpose::Import) && !attempt.files.is_empty() {
            let message = format!(
                "Planning changed code, which it should not: {}",
                listing(&attempt.files, 10)
            );
            self.run.recorder.notice(Topic::Warning, message)?;
        }
        match (&attempt.halt, attempt.fault, lane.seat.purpose) {
            _ if attempt.cut_short => {}
            (Some(halt), ..) => self.end(halt.clone()),
            // The budget decides whether it goes on.
            (_, Some(Fault::BudgetShare), _) if attempt.structured.is_none() && !attempt.has_status => {}
            (_, _, Purpose::Review) => self.judge_review(lane, &attempt)?,
            (_, Some(fault), _) if fault != Fault::BudgetShare => {
                let said = attempt.error.map(|error| error.message).unwrap_or_default();
                self.end(Ending::new(
                    ExitReason::AgentError,
                    format!("The agent did not finish: {said}"),
                    TRY_AGAIN,
                ));
            }
            (_, _, Purpose::DryRun) => {
                self.run.display.print(plain(attempt.closing_prose.trim()));
                self.end(Ending::new(
                    ExitReason::DryRun,
                    "The dry run changed nothing.",
                    "Run `hank` to do the work.",
                ));
            }
            _ => self.judge_plan(lane, &attempt)?,
        }
        Ok(())
    }

    fn judge_plan(&mut self, lane: &mut Lane, attempt: &Attempt) -> Result<()> {
        self.tasks.sync()?;
        let file = self.tasks.source.files().into_iter().next().unwrap_or_default();
        let name = self.run.project.relative(&file).display();
        let has_prose = lane.seat.purpose == Purpose::Plan && read_document(&file).is_ok_and(|text| !is_stub(&text));
        if self.tasks.board.tasks.is_empty() && !has_prose {
            let next = [
                allow_hint(attempt, &self.run.settings.extra_tools),
                TRY_AGAIN.to_owned(),
            ]
            .concat();
            self.end(Ending::new(
                ExitReason::AgentError,
                format!("The agent left no task in {name}."),
                next,
            ));
        } else if matches!(self.run.mission, Mission::Goal(_)) {
            (lane.seat.purpose, lane.seat.session) = (Purpose::Build, None);
            lane.seat.work = Default::default();
        } else {
            let counts = self
                .tasks
                .counts()
                .map_or("no checkboxes to count".to_owned(), counts_text);
            let message = format!("The plan is in {name}: {counts}.");
            self.end(Ending::new(
                ExitReason::PlanWritten,
                message,
                "Read it, then run `hank` to build it.",
            ));
        }
        Ok(())
    }

    fn judge_review(&mut self, lane: &mut Lane, attempt: &Attempt) -> Result<()> {
        let Some(findings) = findings(attempt) else {
            lane.seat.unreadable_reviews += 1;
            if lane.seat.unreadable_reviews >= REVIEW_TRIES {
                let message = "The review gave no verdict that could be read, so the work has not passed it.";
                self.end(Ending::new(ExitReason::AgentError, message, TRY_AGAIN));
            }
            return Ok(());
        };
        let seat = &mut lane.seat;
        (seat.purpose, seat.reviews, seat.unreadable_reviews) = (Purpose::Build, seat.reviews + 1, 0);
        self.run.recorder.emit_in(
            seat.loop_number(),
            Reviewed {
                round: seat.reviews,
                findings: findings.clone(),
            },
        )?;
        let remain = format!(
            "{} left after {REVIEW_ROUNDS} rounds of review",
            count(findings.len(), "finding")
        );
        match (findings.is_empty(), self.closes_by_checkbox()) {
            (true, true) => {
                let _ = std::fs::remove_file(review_base_file(&self.run.project));
                self.complete(lane, true)?;
            }
            (true, false) => {
                seat.reviews = 0;
                self.hand_in(lane, true)?
            }
            (false, true) => {
                let files = self
                    .tasks
                    .source
                    .add(&format!("Review {}", seat.reviews), &findings)?
                    .into_iter()
                    .map(|edit| edit.path)
                    .collect::<Vec<_>>();
                lane.outdated |= self.tasks.commit(&files, "Add the review's findings to the plan")?;
                lane.outdated |= self.settle()?;
                self.tasks.sync()?;
                if lane.seat.reviews >= REVIEW_ROUNDS {
                    let (message, next) = (
                        format!("{remain}: {}", listing(&findings, 5)),
                        "They are in the plan. Read them, then run `hank --review`.",
                    );
                    self.end(Ending::new(ExitReason::Blocked, message, next));
                }
            }
            (false, false) if seat.reviews >= REVIEW_ROUNDS => {
                self.block(lane, &format!("{remain}: {}", listing(&findings, 5)))?
            }
            (false, false) => {
                seat.notes = vec![format!(
                    "A review found these faults. Fix them:\n\n- {}",
                    findings.join("\n- ")
                )]
            }
        }
        Ok(())
    }
}

const TRY_AGAIN: &str = "Its output is in .hank/logs/. Run the same command to try again.";

/// `None` unless the answer has exactly the shape that was asked for.
fn findings(attempt: &Attempt) -> Option<Vec<String>> {
    let listed = attempt.structured.as_ref()?["findings"]
        .as_array()?
        .iter()
        .take(FINDINGS_KEPT);
    listed
        .map(|finding| Some(one_line(finding.as_str()?, 1000)).filter(|text| !text.is_empty()))
        .collect()
}
