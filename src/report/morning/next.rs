//! The part of the report that says what to type.

use super::Morning;
use super::markup::{ENDING, MOST_ITEMS, PROSE, TITLE, short};
use crate::config::hankrc::assignment;
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::text::count;
use crate::report::markdown::{code, inline};
use crate::report::tasks::row::TaskRow;

impl Morning {
    pub(super) fn next_steps(&self) -> Vec<String> {
        let mut steps = Vec::new();
        // The run's own advice may be to read this very page.
        let sentences = self.next.split_inclusive(". ");
        let advice: String = sentences
            .filter(|it| !it.trim_end().ends_with("with `hank --report`."))
            .collect();
        if !advice.is_empty() {
            steps.push(inline(&advice, ENDING));
        }
        if matches!(self.status, RunStatus::Running | RunStatus::Waiting | RunStatus::Paused) {
            steps.push("The run has not ended. Watch it with `hank --monitor`.".to_owned());
        }
        let mid_task = self.status != RunStatus::Completed && self.exit_reason != Some(ExitReason::Blocked);
        if mid_task && !self.work.recommendation.is_empty() {
            steps.push(format!(
                "The agent's last recommendation: {}",
                inline(&self.work.recommendation, PROSE)
            ));
        }
        steps.extend(self.allowing_step());
        if self.landed.iter().any(TaskRow::can_undo) {
            steps.push(
                "Read a task's changes with `hank --diff ID`, or take them back with `hank --undo ID`.".to_owned(),
            );
        }
        steps.extend(self.reading_step());
        steps.push(format!(
            "See every step: {}",
            code(&format!("hank --replay {}", self.run_id), TITLE)
        ));
        steps
    }

    fn allowing_step(&self) -> Option<String> {
        if self.missing_rules.iter().all(|rule| self.next.contains(rule)) {
            return None;
        }
        let rules: Vec<_> = self.missing_rules.iter().take(MOST_ITEMS).map(String::as_str).collect();
        let setting = assignment("EXTRA_TOOLS", &rules.join(","));
        let mut step = format!(
            "To allow what was denied, add this to `.hankrc`, or to its line there: {}",
            code(&setting, usize::MAX)
        );
        if self.missing_rules.len() > rules.len() {
            let more = count(self.missing_rules.len() - rules.len(), "more rule");
            step += &format!(". `hank --report --json` has {more}, in `missing_rules`.");
        }
        Some(step)
    }

    fn reading_step(&self) -> Option<String> {
        let work = &self.work;
        if work.commits.is_empty() || self.head_before.is_empty() || !work.pull_requests.is_empty() {
            return None;
        }
        let after = if work.head_after.is_empty() {
            "HEAD"
        } else {
            short(&work.head_after)
        };
        let command = format!("git log --stat {}..{after}", short(&self.head_before));
        Some(format!("Read the changes: {}", code(&command, TITLE)))
    }
}
