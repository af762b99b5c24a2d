//! The morning report in Markdown, which reads in a terminal and as a GitHub job summary. What needs a person is first.

use super::Morning;
use super::markup::{ENDING, PROSE, Page, TITLE};
use crate::model::ending::RunStatus;
use crate::model::text::{count, dollars};
use crate::report::layout::{local_time, rough_time, tokens_text};
use crate::report::line::{counts_text, result_text};
use crate::report::markdown::{code, inline};
use crate::report::runs::NO_RUNS;

impl Morning {
    pub fn markdown(&self) -> String {
        let mut page = Page::new();
        let result = result_text(self.status, self.exit_reason);
        page.paragraph(format!("# {}: {result}", inline(&self.project, TITLE)));
        if self.status == RunStatus::Idle {
            page.paragraph(NO_RUNS);
            return page.finish();
        }
        page.lines(&self.why);
        page.paragraph(inline(&self.outcome, ENDING));
        page.section("Needs you", |page| self.needs(page));
        self.results(&mut page);
        self.remainder(&mut page);
        page.section("Summary", |page| self.summary(page));
        page.section("Next", |page| page.bullets(self.next_steps()));
        page.finish()
    }

    fn summary(&self, page: &mut Page) {
        let branch = if self.branch.is_empty() {
            String::new()
        } else {
            format!(" on {}", code(&self.branch, TITLE))
        };
        let started = self.started_at.map(local_time).unwrap_or_default();
        let facts = [
            (
                "Run",
                format!("{}{branch}, started {started}", code(&self.run_id, TITLE)),
            ),
            (
                "Time",
                format!("{}, {}", rough_time(self.duration_ms), count(self.loops, "loop")),
            ),
            ("Tasks", self.tasks.map(counts_text).unwrap_or_default()),
            ("Agents", self.agents.text()),
            ("Verification", self.verification()),
            ("Cost", self.cost_text()),
            ("Tokens", tokens_text(self.tokens)),
        ];
        let known = facts.into_iter().filter(|(_, text)| !text.is_empty());
        page.bullets(known.map(|(label, text)| format!("**{label}:** {text}")));
    }

    fn verification(&self) -> String {
        let checks = &self.work.verification;
        let Some(last) = &checks.last else {
            return if self.work.commits.is_empty() {
                ""
            } else {
                "none ran, so this work is not verified"
            }
            .to_owned();
        };
        let command = code(&last.command, TITLE);
        let runs = count(checks.passed + checks.failed, "run");
        match (last.passed, checks.failed) {
            (true, 0) => format!("{command} passed ({runs})"),
            (true, failed) => format!("{command} passed in the end ({failed} of {runs} failed)"),
            // That was the verdict on work which has left the checkout since.
            (false, failed) if self.passes == Some(true) => {
                format!("{command} passes on what landed ({failed} of {runs} failed)")
            }
            (false, failed) => format!(
                "{command} **failed** ({failed} of {runs}); see {}",
                code(&last.log, PROSE)
            ),
        }
    }

    fn cost_text(&self) -> String {
        let closed = self.work.done.len() + self.work.removed.len();
        let share = |amount: f64, what: &str| (amount > 0.0).then(|| format!("{} {what}", dollars(amount)));
        let parts = [
            Some(self.cost.in_full()),
            share(self.cost.cost_usd / closed.max(1) as f64, "a task").filter(|_| closed > 1),
            share(self.idle_cost_usd, "on loops without progress"),
        ];
        let notes = self.cost_notes.iter().cloned();
        parts.into_iter().flatten().chain(notes).collect::<Vec<_>>().join(" · ")
    }
}
