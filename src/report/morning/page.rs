//! The morning report in Markdown, which reads in a terminal and as a GitHub job summary. What needs a person is first.

use indexmap::IndexSet;

use super::Morning;
use crate::config::hankrc::assignment;
use crate::model::ending::{ExitReason, RunStatus};
use crate::model::event::{Commit, Topic};

use crate::model::text::{count, dollars, one_line};
use crate::report::layout::{local_time, rough_time, tokens_text};
use crate::report::line::{counts_text, error_text, joined};
use crate::report::markdown::{code, inline};
use crate::report::runs::NO_RUNS;
use crate::report::spend::cost_notes;
use crate::report::status::result_text;

/// These keep the page within the 1 MiB of a job summary.
const MOST_ITEMS: usize = 100;
const TITLE: usize = 200;
const PROSE: usize = 600;
const ENDING: usize = 2400;

#[derive(Default)]
struct Page(Vec<String>);

impl Page {
    fn paragraph(&mut self, text: impl Into<String>) {
        self.0.extend(Some(text.into()).filter(|text| !text.is_empty()));
    }

    fn bullets(&mut self, items: impl IntoIterator<Item = String>) {
        self.paragraph(
            items
                .into_iter()
                .map(|item| format!("- {item}"))
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }

    /// Each line as a paragraph, and each indented one as a bullet.
    fn lines(&mut self, text: &str) {
        let lines: Vec<_> = text.lines().take(MOST_ITEMS).collect();
        for group in lines.chunk_by(|a, b| a.starts_with(' ') && b.starts_with(' ')) {
            match group {
                [line] if !line.starts_with(' ') => self.paragraph(inline(line, PROSE)),
                items => self.bullets(items.iter().map(|item| inline(item, PROSE))),
            }
        }
    }

    /// A heading with a count over a list; nothing if the list is empty.
    fn list<T>(&mut self, heading: &str, items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) {
        self.first_of(0, heading, items, show);
    }

    /// `total` is for a list of which only the first items are known.
    fn first_of<T>(
        &mut self,
        total: usize,
        heading: &str,
        items: impl IntoIterator<Item = T>,
        show: impl Fn(T) -> String,
    ) {
        let mut items = items.into_iter();
        let shown: Vec<_> = items.by_ref().take(MOST_ITEMS).map(show).collect();
        let total = total.max(shown.len() + items.count());
        if !shown.is_empty() {
            let more = (total > shown.len()).then(|| format!("and {} more", total - shown.len()));
            self.paragraph(format!("## {heading} ({total})"));
            self.bullets(shown.into_iter().chain(more));
        }
    }
}

impl Morning {
    pub fn markdown(&self) -> String {
        let mut page = Page::default();
        page.paragraph(format!(
            "# {}: {}",
            inline(&self.project, TITLE),
            result_text(self.status, self.exit_reason)
        ));
        if self.status == RunStatus::Idle {
            page.paragraph(NO_RUNS);
        } else {
            page.lines(&self.message);
            self.summary(&mut page);
            self.problems(&mut page);
            self.results(&mut page);
            self.remainder(&mut page);
            self.next_steps(&mut page);
        }
        page.0.join("\n\n")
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
            ("Verification", self.verification()),
            ("Cost", self.cost_text()),
            ("Tokens", tokens_text(self.tokens)),
        ];
        page.paragraph("## Summary");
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
        let (command, runs) = (
            code(&last.command, TITLE),
            count(checks.passed + checks.failed, "check"),
        );
        match (last.passed, checks.failed) {
            (true, 0) => format!("{command} passed ({runs})"),
            (true, failed) => format!("{command} passed in the end ({failed} of {runs} failed)"),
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
        let notes = cost_notes(self.review_cost_usd, self.budget_usd, self.payer);
        parts.into_iter().flatten().chain(notes).collect::<Vec<_>>().join(" · ")
    }

    fn problems(&self, page: &mut Page) {
        let work = &self.work;
        page.list("Blocked", work.blocked.values(), |blocked| {
            with_reason(&blocked.task, &blocked.reason)
        });
        page.list("Ticked, but verification fails", &work.unverified, |task| {
            inline(task, TITLE)
        });
        page.list("Blocked repositories", &work.repos_blocked, |repo| {
            with_reason(&repo.repo, &repo.reason)
        });
        page.list("Not landed", work.unlanded.values(), |task| {
            format!(
                "{} (kept on {})",
                with_reason(&task.task, &task.reason),
                code(&task.branch, TITLE)
            )
        });
        for (heading, topic) in [
            ("Tests deleted or changed", Topic::Tests),
            ("Your uncommitted changes", Topic::UserChanges),
            ("Files put back", Topic::Restored),
            ("Warnings", Topic::Warning),
        ] {
            let notices = work
                .notices
                .iter()
                .filter(|notice| notice.topic == topic)
                .map(|notice| &notice.message);
            page.list(heading, notices.collect::<IndexSet<_>>(), |message| {
                inline(message, PROSE)
            });
        }
        let denials: IndexSet<_> = work
            .denials
            .iter()
            .map(|denial| (&denial.tool, &denial.input))
            .collect();
        page.list("Denied", denials, |(tool, input)| {
            format!("{} {}", inline(tool, TITLE), code(input, TITLE))
        });
    }

    fn results(&self, page: &mut Page) {
        let work = &self.work;
        page.list("Done", &work.done, |task| inline(task, TITLE));
        page.list("Removed from the plan, not ticked", &work.removed, |task| {
            inline(task, TITLE)
        });
        page.list("Completed repositories", &work.repos_completed, |repo| {
            match repo.loops {
                0 => with_reason(&repo.repo, "nothing to do"),
                loops => with_reason(
                    &repo.repo,
                    &format!("{}, {}", count(loops, "loop"), dollars(repo.cost_usd)),
                ),
            }
        });
        page.list("Issues closed", &work.issues_closed, |issue| {
            with_reason(&format!("#{}", issue.issue_number), &issue.summary)
        });
        page.list("Pull requests", &work.pull_requests, |pull| {
            format!(
                "{} {}",
                inline(&format!("#{}:", pull.issue_number), TITLE),
                link(&pull.url)
            )
        });
        page.list("Commits", &work.commits, commit);
        page.list("Reviews", &work.reviews, |review| {
            let findings = review
                .findings
                .iter()
                .take(MOST_ITEMS)
                .map(|finding| format!("\n  - {}", inline(finding, PROSE)));
            let verdict = if review.findings.is_empty() {
                "nothing to fix".to_owned()
            } else {
                count(review.findings.len(), "finding")
            };
            format!("Round {}: {verdict}{}", review.round, findings.collect::<String>())
        });
    }

    fn remainder(&self, page: &mut Page) {
        let counts = self.tasks.unwrap_or_default();
        // The plan may still count a task as open that the agent set aside.
        let set_aside = self.work.blocked.len().saturating_sub(counts.blocked);
        page.first_of(counts.open.saturating_sub(set_aside), "Left", &self.work.left, |task| {
            inline(task, TITLE)
        });
        page.first_of(counts.optional, "Optional, not started", &self.work.optional, |task| {
            inline(task, TITLE)
        });
        page.list("Errors on the way", &self.errors, |error| {
            let times = if error.count > 1 {
                format!(" ({} times)", error.count)
            } else {
                String::new()
            };
            inline(&error_text(&error.category, &error.sample_message), TITLE) + &times
        });
    }

    fn next_steps(&self, page: &mut Page) {
        let work = &self.work;
        let rules: IndexSet<_> = work
            .denials
            .iter()
            .map(|it| it.rule.as_str())
            .filter(|rule| !rule.is_empty())
            .collect();
        let setting = assignment("EXTRA_TOOLS", &Vec::from_iter(rules.iter().copied().take(20)).join(","));
        let after = if work.head_after.is_empty() {
            "HEAD"
        } else {
            short(&work.head_after)
        };
        let changes = format!("git log --stat {}..{after}", short(&self.head_before));
        // The run's own advice may be to read this very page.
        let next: String = self
            .next
            .split_inclusive(". ")
            .filter(|it| !it.trim_end().ends_with("with `hank --report`."))
            .collect();
        let mid_task = self.status != RunStatus::Completed && self.exit_reason != Some(ExitReason::Blocked);
        let steps = [
            (!next.is_empty()).then(|| inline(&next, ENDING)),
            matches!(self.status, RunStatus::Running | RunStatus::Waiting | RunStatus::Paused)
                .then(|| "The run has not ended. Watch it with `hank --monitor`.".to_owned()),
            (mid_task && !work.recommendation.is_empty()).then(|| {
                format!(
                    "The agent's last recommendation: {}",
                    inline(&work.recommendation, PROSE)
                )
            }),
            (!rules.is_empty() && !self.next.contains("EXTRA_TOOLS")).then(|| {
                format!(
                    "To allow what was denied, add this to `.hankrc`, or to its line there: {}",
                    code(&setting, ENDING)
                )
            }),
            (!work.commits.is_empty() && !self.head_before.is_empty() && work.pull_requests.is_empty())
                .then(|| format!("Read the changes: {}", code(&changes, TITLE))),
            Some(format!(
                "See every step: {}",
                code(&format!("hank --replay {}", self.run_id), TITLE)
            )),
        ];
        page.paragraph("## Next");
        page.bullets(steps.into_iter().flatten());
    }
}

fn with_reason(name: &str, reason: &str) -> String {
    inline(
        &if name.is_empty() {
            reason.to_owned()
        } else {
            joined(one_line(name, TITLE), reason)
        },
        TITLE + PROSE,
    )
}

fn commit(commit: &Commit) -> String {
    let size = format!("{}, +{} −{}", count(commit.files, "file"), commit.added, commit.removed);
    format!(
        "{} {} ({size})",
        code(short(&commit.id), TITLE),
        inline(&commit.subject, TITLE)
    )
}

fn short(commit_id: &str) -> &str {
    commit_id.get(..7).unwrap_or(commit_id)
}

/// The address came from GitHub, not from the agent, and is there to be followed.
fn link(url: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || ":/.-_".contains(letter);
    if url.starts_with("https://") && url.chars().all(is_plain) {
        format!("<{url}>")
    } else {
        code(url, PROSE)
    }
}
