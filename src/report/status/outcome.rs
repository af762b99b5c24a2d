//! What a run came to, in the words that its summary, its report and its notification share.

use super::Status;
use super::left_task::LeftTask;
use crate::model::ending::{ONLY_BLOCKED_TASKS, RunStatus};
use crate::model::state::Payer;
use crate::model::text::{count, dollars, listing};
use crate::report::layout::Facts;

const MOST_NAMED: usize = 10;

impl Status {
    /// "2 tasks landed, 1 set aside · $0.05 · main passes verification · nothing left uncommitted".
    pub(super) fn sum_up(&mut self) {
        self.outcome = with_dots([self.landed_text(), self.cost().in_full(), self.checkout_text()]);
    }

    /// Why it ended, for a page that lists the blocked tasks itself.
    pub fn why(&self) -> String {
        let left = self.tasks_at_end.unwrap_or_default();
        if !self.message.starts_with(ONLY_BLOCKED_TASKS) || left.blocked == 0 {
            return self.message.clone();
        }
        let mut why = match left.open {
            0 => format!("{ONLY_BLOCKED_TASKS}."),
            waiting => format!(
                "{ONLY_BLOCKED_TASKS}, and {} that must wait for them.",
                count(waiting, "task")
            ),
        };
        for line in self.message.lines().skip(1).filter(|line| !line.starts_with(' ')) {
            why += &format!("\n{line}");
        }
        why
    }

    /// The outcome is first, since a chat service cuts a long message short.
    pub fn notification(&self) -> String {
        format!("{}\n{}\n{}", self.outcome, self.message, self.next)
    }

    /// Empty for a run that works on no tasks.
    pub fn landed_text(&self) -> String {
        let landed = format!("{} landed", count(self.tasks_closed, "task"));
        match self.set_aside.len() + self.more_set_aside {
            0 if self.tasks_closed == 0 && !(self.builds() && self.tasks.is_some()) => String::new(),
            0 => landed,
            set_aside => format!("{landed}, {set_aside} set aside"),
        }
    }

    /// The tasks that need the user.
    pub fn add_task_facts(&self, facts: &mut Facts) {
        let set_aside = self.set_aside.len() + self.more_set_aside;
        facts.add("Set aside", task_lines(&self.set_aside, set_aside));
        facts.add("Not landed", task_lines(&self.not_landed, self.not_landed.len()));
        if !self.landed_reviewed.is_empty() {
            let titles = listing(&self.landed_reviewed, MOST_NAMED);
            facts.add("To read", format!("landed on a second opinion: {titles}"));
        }
        facts.add("Unverified", listing(&self.landed_unverified, MOST_NAMED));
    }

    /// Whether it passes, and what is uncommitted. Empty until a run that builds has ended.
    pub fn checkout_text(&self) -> String {
        with_dots([self.passes_text(), self.uncommitted_text()])
    }

    /// The parts of the cost that went on no task's own work.
    pub fn cost_shares(&self) -> Vec<String> {
        let mut shares = Vec::new();
        for (amount, purpose) in [
            (self.second_opinion_cost_usd, "second opinions"),
            (self.review_cost_usd, "the review"),
        ] {
            if amount > 0.0 {
                shares.push(format!("{} of it for {purpose}", dollars(amount)));
            }
        }
        shares
    }

    /// All that is worth saying beside the cost.
    pub fn cost_notes(&self) -> Vec<String> {
        let mut notes = self.cost_shares();
        notes.extend(self.budget_usd.map(|budget| format!("budget {}", dollars(budget))));
        if self.payer == Payer::Subscription {
            notes.push("at API prices; a subscription pays".to_owned());
        }
        notes
    }

    fn passes_text(&self) -> String {
        let branch = match self.passes {
            Some(true) if self.mode == "orchestrate" => "each repository",
            _ if self.mode == "orchestrate" => "a repository",
            _ if self.branch.is_empty() => "the checkout",
            _ => &self.branch,
        };
        let known_failures = listing(&self.known_failures, MOST_NAMED);
        match self.passes {
            Some(true) if known_failures.is_empty() => format!("{branch} passes verification"),
            Some(true) => format!("{branch} passes verification, but for the known failures: {known_failures}"),
            Some(false) => format!("{branch} fails verification"),
            None if self.has_moved_on => format!("{branch} failed verification, and has changed since"),
            None if self.knows_the_checkout() => format!("{branch} is not verified as the run left it"),
            None => String::new(),
        }
    }

    fn uncommitted_text(&self) -> String {
        if !self.uncommitted.is_empty() {
            format!("uncommitted: {}", listing(&self.uncommitted, MOST_NAMED))
        } else if self.knows_the_checkout() {
            "nothing left uncommitted".to_owned()
        } else {
            String::new()
        }
    }

    fn builds(&self) -> bool {
        self.mode == "build" && !self.dry_run
    }

    /// Only an ending of format 2 or later says how the checkout was left.
    fn knows_the_checkout(&self) -> bool {
        let has_ended = matches!(
            self.status,
            RunStatus::Completed | RunStatus::Halted | RunStatus::Stopped
        );
        self.builds() && has_ended && self.format >= 2 && (self.loop_count > 0 || self.tasks_closed > 0)
    }
}

fn task_lines(tasks: &[LeftTask], total: usize) -> String {
    let mut lines: Vec<_> = tasks.iter().take(MOST_NAMED).map(LeftTask::text).collect();
    if total > lines.len() {
        lines.push(format!("and {} more, which `hank --tasks` lists", total - lines.len()));
    }
    lines.join("\n")
}

fn with_dots<const N: usize>(parts: [String; N]) -> String {
    let known: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    known.join(" · ")
}
