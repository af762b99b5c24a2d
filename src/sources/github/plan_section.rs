//! Keeps a copy of the queue in a marked section of the plan file, between runs.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;

use super::queue::Listing;
use crate::model::plan::splice::Splice;
use crate::model::text::count;
use crate::system::files::plan_text;

const BEGIN: &str = "<!-- hank:issues:begin (hank rewrites everything up to the end marker) -->";
const END: &str = "<!-- hank:issues:end -->";
const MOST_LISTED: usize = 1000;

pub fn write(plan: &Path, listing: &Listing) -> Result<()> {
    let section = section(listing);
    plan_text::edit(plan, "", |text| vec![splice(text, &section)])?;
    Ok(())
}

pub fn remove(plan: &Path) -> Result<()> {
    write(plan, &Listing::default())
}

/// The list is in a code block, so that a run with `--source plan` takes none of it for tasks.
fn section(listing: &Listing) -> String {
    if listing.ready.is_empty() {
        return String::new();
    }
    let listed = listing.ready.iter().take(MOST_LISTED);
    let mut lines: String = listed
        .map(|issue| format!("- [#{}] {}\n", issue.number, issue.headline()))
        .collect();
    match listing.unchecked + listing.ready.len().saturating_sub(MOST_LISTED) {
        0 => {}
        more => lines += &format!("and {}\n", count(more, "more issue")),
    }
    format!("{BEGIN}\nGitHub issues that are ready, in order:\n\n```text\n{lines}```\n{END}\n")
}

/// Changes no byte of the user's text, except to end its last line before a new section.
fn splice(text: &str, section: &str) -> Splice {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut section = section.replace('\n', newline);
    if let Some(old) = find(text) {
        return Splice::replace(old, section);
    }
    if !(section.is_empty() || text.is_empty() || text.ends_with('\n')) {
        section.insert_str(0, newline);
    }
    Splice::insert(text.len(), section)
}

/// The first whole section. What follows a marker that has lost its partner is the user's.
fn find(text: &str) -> Option<Range<usize>> {
    let mut offset = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut start = None;
    for line in text[offset..].split_inclusive('\n') {
        match (line.trim(), start) {
            (BEGIN, _) => start = Some(offset),
            (END, Some(start)) => return Some(start..offset + line.len()),
            _ => {}
        }
        offset += line.len();
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::issue::Issue;

    fn splice(text: &str, section: &str) -> String {
        crate::model::plan::splice::apply_to_text(text, vec![super::splice(text, section)])
    }

    fn of(title: &str) -> String {
        section(&Listing {
            ready: vec![Issue {
                number: 7,
                title: title.into(),
                ..Issue::default()
            }],
            ..Listing::default()
        })
    }

    #[test]
    fn the_users_text_is_as_it_was_once_the_queue_is_empty() {
        let lone_marker = format!("{BEGIN}\nMine\n");
        for text in ["", "# Plan\n\nNotes\n", "\u{feff}# Plan\r\n\r\nNotes\r\n", &lone_marker] {
            let synced = splice(&splice(text, &of(&format!("First\n```\n{END}\n"))), &of("Second"));
            assert!(synced.starts_with(text) && synced.contains("- [#7] Second") && !synced.contains("First"));
            assert_eq!(synced.contains("Second\r\n"), text.contains('\r'));
            assert_eq!(splice(&synced, ""), text);
        }
    }

    #[test]
    fn a_section_stays_where_the_user_moved_it() {
        let moved = format!("\u{feff}{}Below", of("Old"));
        assert_eq!(splice(&moved, &of("New")), format!("\u{feff}{}Below", of("New")));
        assert_eq!(splice("No newline", &of("New")), format!("No newline\n{}", of("New")));
    }
}
