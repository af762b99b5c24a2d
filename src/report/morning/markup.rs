//! The paragraphs and lists that the report is made of.

use crate::model::event::Commit;
use crate::model::text::{count, one_line};
use crate::report::line::{is_web_address, joined};
use crate::report::markdown::{code, inline};

/// These keep the page within the 1 MiB of a job summary.
pub const MOST_ITEMS: usize = 100;
pub const TITLE: usize = 200;
pub const PROSE: usize = 600;
pub const ENDING: usize = 2400;

pub struct Page {
    blocks: Vec<String>,
    /// What a list's heading starts with.
    hashes: &'static str,
}

impl Page {
    pub fn new() -> Self {
        Self {
            blocks: Vec::new(),
            hashes: "##",
        }
    }

    pub fn finish(self) -> String {
        self.blocks.join("\n\n")
    }

    /// A heading over whatever `fill` adds; nothing if that is nothing.
    pub fn section(&mut self, heading: &str, fill: impl FnOnce(&mut Page)) {
        let mut inner = Page {
            blocks: Vec::new(),
            hashes: "###",
        };
        fill(&mut inner);
        if !inner.blocks.is_empty() {
            self.paragraph(format!("## {heading}"));
            self.blocks.extend(inner.blocks);
        }
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.blocks.extend(Some(text.into()).filter(|text| !text.is_empty()));
    }

    pub fn bullets(&mut self, items: impl IntoIterator<Item = String>) {
        self.paragraph(
            items
                .into_iter()
                .map(|item| format!("- {item}"))
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }

    /// Each line as a paragraph, and each indented one as a bullet.
    pub fn lines(&mut self, text: &str) {
        let lines: Vec<_> = text.lines().take(MOST_ITEMS).collect();
        for group in lines.chunk_by(|a, b| a.starts_with(' ') && b.starts_with(' ')) {
            match group {
                [line] if !line.starts_with(' ') => self.paragraph(inline(line, PROSE)),
                items => self.bullets(items.iter().map(|item| inline(item, PROSE))),
            }
        }
    }

    /// A heading with a count over a list; nothing if the list is empty.
    pub fn list<T>(&mut self, heading: &str, items: impl IntoIterator<Item = T>, show: impl Fn(T) -> String) {
        self.first_of(0, heading, items, show);
    }

    /// `total` is for a list of which only the first items are known.
    pub fn first_of<T>(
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
            self.paragraph(format!("{} {heading} ({total})", self.hashes));
            self.bullets(shown.into_iter().chain(more));
        }
    }
}

pub fn with_reason(name: &str, reason: &str) -> String {
    inline(
        &if name.is_empty() {
            reason.to_owned()
        } else {
            joined(one_line(name, TITLE), reason)
        },
        TITLE + PROSE,
    )
}

pub fn commit(commit: &Commit) -> String {
    let size = format!("{}, +{} −{}", count(commit.files, "file"), commit.added, commit.removed);
    format!(
        "{} {} ({size})",
        code(short(&commit.id), TITLE),
        inline(&commit.subject, TITLE)
    )
}

pub fn short(commit_id: &str) -> &str {
    commit_id.get(..7).unwrap_or(commit_id)
}

/// The address came from GitHub, not from the agent, and is there to be followed.
pub fn link(url: &str) -> String {
    if is_web_address(url) {
        format!("<{url}>")
    } else {
        code(url, PROSE)
    }
}

/// A line under an item of a list.
pub fn nested(text: impl std::fmt::Display) -> String {
    format!("\n  - {text}")
}
