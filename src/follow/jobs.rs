//! What a run has in hand, and the agent's latest steps on it.

use std::collections::VecDeque;

use jiff::Timestamp;

use super::plan::TEXT_LIMIT;
use super::recent::job_title;
use super::view::{Job, Stage, Step};
use crate::model::activity::Activity;
use crate::model::cost::Purpose;
use crate::model::state::{RunState, Worker};
use crate::model::text::one_line;

pub struct Work<'a> {
    pub state: &'a RunState,
    pub activity: &'a VecDeque<Activity>,
    /// The name that the orchestrating project gives this one.
    pub repo: Option<&'a str>,
}

impl Work<'_> {
    /// The run must be alive.
    pub fn jobs(&self) -> Vec<Job> {
        let state = self.state;
        let mut jobs: Vec<_> = state
            .workers
            .iter()
            .map(|(&number, worker)| self.loop_in_hand(number, worker))
            .collect();
        for queued in &state.queued {
            let stage = if queued.in_verification && state.verifying_since.is_some() {
                Stage::Verifying
            } else {
                Stage::WaitingToLand
            };
            jobs.push(self.outside_a_loop(&queued.task, stage, queued.since));
        }
        if let Some(since) = state.verifying_since
            && !state.queued.iter().any(|queued| queued.in_verification)
        {
            jobs.push(self.outside_a_loop("The branch as it stands", Stage::Verifying, since));
        }
        jobs
    }

    pub fn steps(&self) -> Vec<Step> {
        self.activity.iter().map(|row| self.step(row)).collect()
    }

    fn loop_in_hand(&self, number: u32, worker: &Worker) -> Job {
        let mut task = job_title(&worker.task, worker.purpose);
        if task.is_empty() {
            // In a counted plan, a loop has no task only when the exit gate has something left to be put right.
            let work = if self.state.tasks.is_some() {
                "Finishing up"
            } else {
                "The agent's own choice of work"
            };
            task = work.to_owned();
        }
        if worker
            .call
            .as_ref()
            .is_some_and(|call| call.purpose == Purpose::SecondOpinion)
        {
            task = format!("A second opinion on: {task}");
        }
        let latest = self
            .activity
            .iter()
            .rfind(|row| row.worker == number && row.timestamp >= worker.since);
        Job {
            who: self.who(number),
            agent: one_line(&worker.agent, 40),
            loop_number: worker.loop_number,
            task,
            since: worker.since.max(self.state.started_at.unwrap_or_default()),
            stage: if worker.verifying {
                Stage::Verifying
            } else {
                Stage::Working
            },
            verifying: worker.verifying,
            latest: latest.map(|row| self.step(row)),
        }
    }

    fn outside_a_loop(&self, task: &str, stage: Stage, since: Timestamp) -> Job {
        Job {
            who: self.repo.unwrap_or_default().to_owned(),
            agent: String::new(),
            loop_number: 0,
            task: one_line(task, TEXT_LIMIT),
            since,
            stage,
            verifying: stage == Stage::Verifying,
            latest: None,
        }
    }

    fn step(&self, row: &Activity) -> Step {
        let tool = row.tool.as_deref().map(|tool| one_line(tool, 40));
        Step {
            timestamp: row.timestamp,
            who: self.who(row.worker),
            tool,
            text: one_line(&row.text, TEXT_LIMIT),
        }
    }

    /// Empty for the only worker of a lone project.
    fn who(&self, worker: u32) -> String {
        let worker = (self.state.start.workers > 1).then(|| format!("w{worker}"));
        self.repo
            .map(str::to_owned)
            .into_iter()
            .chain(worker)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// The block is addressed to hank, and its events say what came of it. `None` if the agent said nothing else.
pub fn without_status_block(mut row: Activity) -> Option<Activity> {
    if let (None, Some((words, _))) = (&row.tool, row.text.split_once("---HANK_STATUS")) {
        row.text = words.trim_end().trim_end_matches("```").trim_end().to_owned();
    }
    (row.tool.is_some() || !row.text.is_empty()).then_some(row)
}
