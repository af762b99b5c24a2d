//! The parts of the report that say what was done, task by task, and what is left.

use std::collections::HashSet;

use super::Morning;
use super::markup::{MOST_ITEMS, PROSE, Page, TITLE, commit, link, nested, with_reason};
use crate::model::event::Reviewed;
use crate::model::text::{count, dollars};
use crate::report::line::error_text;
use crate::report::markdown::{code, inline};
use crate::report::tasks::row::{Standing, TaskRow};

const MOST_COMMITS_A_TASK: usize = 10;

impl Morning {
    pub(super) fn results(&self, page: &mut Page) {
        let work = &self.work;
        page.list("Landed", &self.landed, landed_item);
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
        let of_tasks = self.landed.iter().flat_map(|task| &task.commits);
        let listed: HashSet<_> = of_tasks.map(|commit| &commit.id).collect();
        let others = work
            .commits
            .iter()
            .map(|made| &made.commit)
            .filter(|commit| !listed.contains(&commit.id));
        page.list(
            if listed.is_empty() { "Commits" } else { "Other commits" },
            others,
            commit,
        );
        page.list("Reviews", &work.reviews, review_item);
    }

    pub(super) fn remainder(&self, page: &mut Page) {
        let counts = self.tasks.unwrap_or_default();
        // The plan may still count a task as open that the agent set aside.
        let set_aside = (self.set_aside.len() + self.work.marked_blocked.len()).saturating_sub(counts.blocked);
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
}

fn landed_item(task: &TaskRow) -> String {
    let mut facts = Vec::new();
    match task.state {
        Standing::Landed => facts.extend(task.proof.map(|proof| format!("**{proof}**"))),
        Standing::Undone => facts.push("**since undone**".to_owned()),
        _ => facts.push("**since opened again**".to_owned()),
    }
    if task.loops > 0 {
        facts.push(count(task.loops, "loop"));
        facts.push(task.cost.in_full());
    }
    if task.errors > 0 {
        facts.push(count(task.errors, "error"));
    }
    if task.refusals > 0 {
        facts.push(format!("{} by a second opinion", count(task.refusals, "refusal")));
    }
    facts.push(format!("id {}", code(&task.id, TITLE)));
    let mut item = format!("{} · {}", inline(&task.title, TITLE), facts.join(", "));
    for own in task.commits.iter().take(MOST_COMMITS_A_TASK) {
        item += &nested(commit(own));
    }
    if task.commits.len() > MOST_COMMITS_A_TASK {
        item += &nested(format!("and {} more", task.commits.len() - MOST_COMMITS_A_TASK));
    }
    item
}

fn review_item(review: &Reviewed) -> String {
    if review.findings.is_empty() {
        return format!("Round {}: nothing to fix", review.round);
    }
    let mut item = format!("Round {}: {}", review.round, count(review.findings.len(), "finding"));
    for finding in review.findings.iter().take(MOST_ITEMS) {
        item += &nested(inline(finding, PROSE));
    }
    item
}
