//! What a run came to, in the words that its summary, its report and its notification share.

use super::Status;
use crate::model::ending::RunStatus;
use crate::model::text::{count, listing};

const MOST_NAMED: usize = 10;

impl Status {
    /// "2 tasks landed, 1 set aside · $0.05 · main passes verification · nothing uncommitted".
    pub fn outcome(&self) -> String {
        let parts = [
            self.landed_text(),
            self.cost().in_full(),
            self.passes_text(),
            self.uncommitted_text(),
        ];
        let known: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        known.join(" · ")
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

    /// Empty until a run that builds has ended.
    pub fn passes_text(&self) -> String {
        let branch = if self.branch.is_empty() {
            "the checkout"
        } else {
            &self.branch
        };
        if !self.known_failures.is_empty() {
            let tests = listing(&self.known_failures, MOST_NAMED);
            let verdict = if self.passes == Some(false) {
                "still fails"
            } else {
                "passes verification, but for"
            };
            return format!("{branch} {verdict} the known failures: {tests}");
        }
        match self.passes {
            Some(true) => format!("{branch} passes verification"),
            Some(false) => format!("{branch} fails verification"),
            None if self.knows_the_checkout() => format!("{branch} is not verified as the run left it"),
            None => String::new(),
        }
    }

    pub fn uncommitted_text(&self) -> String {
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
        self.builds() && has_ended && self.format >= 2 && self.loop_count > 0
    }
}
