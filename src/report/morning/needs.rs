//! The part of the report that lists what needs the user.

use indexmap::IndexSet;

use super::Morning;
use super::markup::{ENDING, PROSE, Page, TITLE, nested, with_reason};
use crate::model::event::{TaskReturned, Topic};
use crate::model::proof::Proof;
use crate::report::markdown::{code, inline};
use crate::report::repeats::merge_notices;
use crate::report::tasks::row::{TaskRow, key_or_guess, short_id};

const MOST_DOUBTS: usize = 5;

impl Morning {
    pub(super) fn needs(&self, page: &mut Page) {
        if self.passes == Some(false) && self.known_failures.is_empty() {
            let last = self
                .work
                .verification
                .last
                .as_ref()
                .filter(|last| !last.passed && !last.log.is_empty());
            let log = last.map(|last| format!(" See {}.", code(&last.log, PROSE)));
            page.paragraph(format!(
                "**The checkout fails verification.**{}",
                log.unwrap_or_default()
            ));
        }
        self.tasks_that_need_you(page);
        page.list("Left uncommitted", &self.uncommitted, |path| code(path, TITLE));
        page.list("Known failures", &self.known_failures, |test| code(test, TITLE));
        page.list("Blocked repositories", &self.work.repos_blocked, |repo| {
            with_reason(&repo.repo, &repo.reason)
        });
        for (heading, topic) in [
            ("Tests deleted or changed", Topic::Tests),
            ("Your uncommitted changes", Topic::UserChanges),
            ("Files put back", Topic::Restored),
            ("Warnings", Topic::Warning),
        ] {
            let notices = self.work.notices.iter().filter(|notice| notice.topic == topic);
            let messages = merge_notices(notices.map(|notice| notice.message.as_str()));
            page.list(heading, messages, |message| inline(&message, ENDING));
        }
        let denials: IndexSet<_> = self
            .work
            .denials
            .iter()
            .map(|denial| (&denial.tool, &denial.input))
            .collect();
        page.list("Denied", denials, |(tool, input)| {
            format!("{} {}", inline(tool, TITLE), code(input, TITLE))
        });
    }

    fn tasks_that_need_you(&self, page: &mut Page) {
        let work = &self.work;
        page.list("Set aside", &self.set_aside, |task| self.set_aside_item(task));
        // A loop with no task in hand can be blocked too.
        page.list("Blocked", work.blocked.get(""), |blocked| {
            inline(&blocked.reason, PROSE)
        });
        page.list("Blocked in the plan", &work.marked_blocked, |task| inline(task, TITLE));
        let reviewed = self.landed.iter().filter(|task| !task.doubts.is_empty());
        page.list("Landed on a second opinion", reviewed, reviewed_item);
        let unverified = self.landed.iter().filter(|task| task.proof == Some(Proof::Unverified));
        page.list("Landed without verification", unverified, |task| {
            inline(&task.title, TITLE)
        });
        page.list("Ticked, but verification fails", &work.unverified, |task| {
            inline(task, TITLE)
        });
        page.list("Not landed", work.unlanded.values(), not_landed_item);
    }

    fn set_aside_item(&self, task: &TaskRow) -> String {
        let mut item = with_reason(&task.title, task.reason.as_deref().unwrap_or_default());
        if let Some(failure) = &task.last_failure {
            item += &nested(inline(failure, PROSE));
        }
        if let Some(branch) = &task.branch {
            item += &nested(format!(
                "Its work is on {}: {}",
                code(branch, TITLE),
                diff_command(&task.id)
            ));
        }
        if self.is_latest {
            let retry = format!("hank --retry {} --say \"…\"", task.id);
            item += &nested(format!("To try it again with a note: {}", code(&retry, TITLE)));
        }
        item
    }
}

fn reviewed_item(task: &TaskRow) -> String {
    let mut item = inline(&task.title, TITLE);
    for doubt in task.doubts.iter().take(MOST_DOUBTS) {
        item += &nested(format!("`{}`: {}", doubt.kind, inline(&doubt.detail, PROSE)));
    }
    if task.doubts.len() > MOST_DOUBTS {
        item += &nested(format!("and {} more", task.doubts.len() - MOST_DOUBTS));
    }
    if task.has_changes() {
        item += &nested(format!("Check it yourself: {}", diff_command(&task.id)));
    }
    item
}

fn not_landed_item(task: &TaskReturned) -> String {
    let mut place = format!("Its work is on {}", code(&task.branch, TITLE));
    if !task.task.is_empty() {
        place += &format!(": {}", diff_command(&short_id(&key_or_guess(&task.key, &task.task))));
    }
    with_reason(&task.task, &task.reason) + &nested(place)
}

fn diff_command(id: &str) -> String {
    code(&format!("hank --diff {id}"), TITLE)
}
