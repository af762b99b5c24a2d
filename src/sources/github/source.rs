//! What each step of the dispatcher means for an issue.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};

use super::claims::Seal;
use super::ledger::Outcome;
use super::posts::{self, Standing};
use super::{InHand, Issues};
use crate::model::event::Topic;
use crate::model::task::{Board, Task, TaskState};
use crate::model::text::count;
use crate::policy::issue_queue::{self, IN_PROGRESS, QUEUED};
use crate::sources::{Brief, Claim, Closing, Source, Work};
use crate::system::github::Fault;

const INSTRUCTIONS: &str = include_str!("../../../templates/github-issue.md");
/// Bounds on a description of the whole queue: the issues whose comments are fetched, and bytes.
const MOST_IN_FULL: usize = 20;
const ROOM_FOR_QUEUE: usize = 200_000;

impl Source for Issues {
    fn closing(&self) -> Closing {
        if self.options.pull_requests {
            Closing::PullRequest
        } else {
            Closing::ByHank
        }
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.options.plan.clone()]
    }

    fn sync(&mut self) -> Result<Board> {
        match self.refresh() {
            Err(error) if self.listing.is_some() && Fault::will_pass(&error) => {
                let message = format!("Going on with the issues as last read: {error}");
                self.say_once(Topic::Warning, "stale".to_owned(), message)?;
            }
            result => result?,
        }
        Ok(self.board())
    }

    fn brief(&mut self, task: Option<&Task>) -> Result<Brief> {
        let Some(number) = task.and_then(|task| task.issue) else {
            return Ok(Brief {
                standing: Vec::new(),
                task: self.describe_queue()?,
            });
        };
        let issue = self.ready().iter().find(|issue| issue.number == number).cloned();
        let known = self.in_hand.get(&number).and_then(|held| held.description.clone());
        let description = match (issue, known) {
            (Some(issue), None) => self.persist(|this| this.queue.describe(&issue))?,
            (Some(issue), Some(known)) => Fault::Unavailable
                .tolerate(self.queue.describe(&issue))?
                .unwrap_or(known),
            (None, known) => known.with_context(|| format!("issue #{number} is not in the queue"))?,
        };
        self.in_hand
            .entry(number)
            .and_modify(|held| held.description = Some(description.clone()));
        Ok(Brief {
            standing: vec![INSTRUCTIONS.to_owned()],
            task: description,
        })
    }

    fn claim(&mut self, task: &Task) -> Result<Claim> {
        let Some(number) = task.issue.filter(|_| !self.options.read_only) else {
            return Ok(Claim::Ours);
        };
        let claim = self.persist(|this| match this.options.pull_requests {
            true => this.take_branch(number),
            false => Ok(if this.is_still_queued(number)? {
                Claim::Ours
            } else {
                Claim::Elsewhere
            }),
        })?;
        if claim == Claim::Elsewhere {
            self.pass_over(number);
            return Ok(claim);
        }
        self.reconsider_others();
        self.settled.remove(&number);
        let earlier = self.queue.ledger.entry(number).progress.clone();
        self.in_hand.insert(
            number,
            InHand {
                earlier,
                description: None,
            },
        );
        // A token that may not write is found out here, before anything is spent.
        if let Err(error) = Fault::Unavailable.tolerate(self.set_label(number, IN_PROGRESS, true)) {
            self.release(task, &Work::default())?;
            return Err(error);
        }
        Ok(claim)
    }

    fn report(&mut self, task: &Task, work: &Work) -> Result<()> {
        let Some(number) = self.note(task, work)? else {
            return Ok(());
        };
        if let Some(commit) = self
            .options
            .pull_requests
            .then(|| self.claims.local_work(number))
            .flatten()
        {
            match self.push(number, Some(&commit), Seal::Claimed) {
                Ok(true) => {}
                Ok(false) => return self.concede(number),
                Err(error) => self.shrug(number, "its work in progress was not pushed", error)?,
            }
        }
        let updated = self
            .current(number)
            .and_then(|issue| issue.map_or(Ok(()), |_| self.comment(number, &Standing::Working)));
        updated.or_else(|error| self.shrug(number, "its progress comment was not updated", error))
    }

    fn finish(&mut self, task: &Task, work: &Work) -> Result<Vec<crate::model::file_edit::FileEdit>> {
        let Some(number) = self.note(task, work)? else {
            return Ok(Vec::new());
        };
        let outcome = match self.options.pull_requests.then(|| self.new_work(number)) {
            None => Outcome::Close,
            Some(Some(commit)) => Outcome::Propose(commit),
            Some(None) => {
                let reason = format!("Done without a change, so there is no pull request. {}", work.summary);
                self.recorder.notice(Topic::Warning, format!("#{number}: {reason}"))?;
                Outcome::Block(reason)
            }
        };
        self.conclude(number, task, outcome)?;
        Ok(Vec::new())
    }

    fn is_finished(&self, task: &Task) -> bool {
        task.issue
            .and_then(|number| self.settled.get(&number))
            .is_some_and(|task| task.state == TaskState::Done)
    }

    fn block(&mut self, task: &Task, work: &Work, reason: &str) -> Result<()> {
        let Some(number) = self.note(task, work)? else {
            return Ok(());
        };
        self.conclude(number, task, Outcome::Block(reason.to_owned()))
    }

    fn release(&mut self, task: &Task, work: &Work) -> Result<()> {
        let Some(number) = self.note(task, work)? else {
            return Ok(());
        };
        self.in_hand.remove(&number);
        self.hurriedly(|this| {
            // The label goes first: once the claim is free, it may be the next runner's.
            let told = this.is_still_queued(number).and_then(|is_queued| {
                if is_queued && work.loops > 0 {
                    this.comment(number, &Standing::Interrupted)?;
                }
                this.set_label(number, IN_PROGRESS, false)
            });
            told.or_else(|error| this.shrug(number, "it may still be labelled as in progress", error))?;
            this.free_claim(number)
        })
    }

    fn await_more(&mut self) -> Result<bool> {
        if self.options.watch && !self.options.read_only {
            self.watch()
        } else {
            self.catch_up()
        }
    }
}

impl Issues {
    /// The list may lag, or be minutes old, so the issue is read again.
    pub(super) fn is_still_queued(&mut self, number: u64) -> Result<bool> {
        Ok(self
            .current(number)?
            .is_some_and(|issue| issue_queue::is_queued(&issue, QUEUED)))
    }

    /// Adds the work to the ledger, and gives the issue's number if it is in hand.
    fn note(&mut self, task: &Task, work: &Work) -> Result<Option<u64>> {
        let Some((&number, held)) = task.issue.and_then(|number| self.in_hand.get_key_value(&number)) else {
            return Ok(None);
        };
        if work.loops > 0 {
            self.queue.ledger.entry(number).progress = held.earlier.plus(work);
            self.queue.ledger.save()?;
        }
        Ok(Some(number))
    }

    fn conclude(&mut self, number: u64, task: &Task, mut outcome: Outcome) -> Result<()> {
        let mut state = TaskState::Done;
        if let Outcome::Block(reason) = &mut outcome {
            (*reason, state) = (posts::without_secrets(reason), TaskState::Blocked);
        }
        self.queue.ledger.entry(number).unsent = Some(outcome);
        self.queue.ledger.save()?;
        self.withdraw(number);
        self.settled.insert(number, Task { state, ..task.clone() });
        self.deliver_or_keep(number)
    }

    pub(super) fn pass_over(&mut self, number: u64) {
        self.withdraw(number);
        self.elsewhere.insert(number, Instant::now());
    }

    fn describe_queue(&mut self) -> Result<String> {
        if self.listing.is_none() {
            self.refresh()?;
        }
        let mut text = String::from("The tasks are these GitHub issues, in order.");
        let mut left_out = self.listing.as_ref().map_or(0, |listing| listing.unchecked);
        let ready = self.ready().to_vec();
        for (place, issue) in ready.iter().enumerate() {
            if text.len() > ROOM_FOR_QUEUE {
                left_out += ready.len() - place;
                break;
            }
            text += "\n\n";
            text += &if place < MOST_IN_FULL {
                self.queue.describe(issue)?
            } else {
                self.queue.describe_alone(issue)
            };
        }
        Ok(match left_out {
            _ if ready.is_empty() => "No GitHub issue is ready.".to_owned(),
            0 => text,
            more => format!("{text}\n\n(And {}.)", count(more, "more issue")),
        })
    }
}
