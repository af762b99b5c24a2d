//! `--diff TASK`: a task's changes to project content, file by file.

use std::path::{Component, Path};

use anyhow::{Context, Result};
use serde::Serialize;

use super::row::{Standing, TaskRow};
use crate::model::text::is_control;
use crate::report::plan::PlanChoice;
use crate::system::console::{ACCENT, BAD, BOLD, GOOD, paint};
use crate::system::git::Git;
use crate::system::git::patch::CommitRange;
use crate::system::project::Project;

const FILE_START: &str = "diff --git ";

#[derive(Debug, Serialize)]
pub struct TaskDiff {
    pub id: String,
    pub title: String,
    pub state: Standing,
    /// A file comes twice if someone else's commit lies between two of the task's that changed it.
    pub files: Vec<FileDiff>,
}

#[derive(Debug, Default, Serialize)]
pub struct FileDiff {
    pub path: String,
    pub moved_from: Option<String>,
    pub added: u64,
    pub removed: u64,
    /// Its part of the patch, headers included, with control characters spelt out.
    pub patch: String,
}

impl TaskDiff {
    pub fn load(project: &Project, plan: &PlanChoice, task: &TaskRow) -> Result<Self> {
        let git = Git::new(&project.root);
        let left_out = not_content(plan);
        let mut files = Vec::new();
        for range in ranges(&git, task).with_context(|| format!("cannot show the changes of task {}", task.id))? {
            let output = git.patch(&range, &["--find-renames", "--numstat", "-z", "--patch"], &left_out)?;
            files.extend(parse(&String::from_utf8_lossy(&output)));
        }
        Ok(Self {
            id: task.id.clone(),
            title: task.title.clone(),
            state: task.state,
            files,
        })
    }

    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for file in &self.files {
            let mut in_header = true;
            for line in file.patch.split_terminator('\n') {
                in_header &= !line.starts_with("@@");
                lines.push(match line.as_bytes().first() {
                    _ if in_header => paint(BOLD, line),
                    Some(b'@') => paint(ACCENT, line),
                    Some(b'+') => paint(GOOD, line),
                    Some(b'-') => paint(BAD, line),
                    _ => line.to_owned(),
                });
            }
        }
        lines.join("\n")
    }
}

/// The paths, from the project's root, that are not project content.
pub fn not_content(plan: &PlanChoice) -> Vec<String> {
    let mut paths = vec![".hank".to_owned(), ".plan".to_owned()];
    let is_inside = |file: &str| {
        Path::new(file)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
    };
    if !plan.file.is_empty() && is_inside(&plan.file) {
        paths.push(plan.file.clone());
    }
    paths
}

/// Work on a branch is newer than any that landed, since landing forgets the branch.
fn ranges(git: &Git, task: &TaskRow) -> Result<Vec<CommitRange>> {
    let Some(branch) = &task.branch else {
        if task.commits.is_empty() {
            return Ok(Vec::new());
        }
        return git.ranges(task.commits.iter().map(|commit| commit.id.as_str()));
    };
    let to = format!("refs/heads/{branch}");
    let base = task.base.clone().filter(|base| git.is_ancestor(base, &to));
    let from = base.map_or_else(|| git.merge_base("HEAD", &to), Ok)?;
    Ok(vec![CommitRange { from, to }])
}

/// Reads the output of `--numstat -z --patch`: a record for each file, an empty one, and then the patch.
fn parse(output: &str) -> Vec<FileDiff> {
    let Some((counts, patch)) = output.split_once("\0\0") else {
        return Vec::new();
    };
    let mut records = counts.split('\0');
    let mut files = Vec::new();
    for part in split_by_file(patch) {
        let mut fields = records.next().unwrap_or_default().splitn(3, '\t');
        // A binary file has dashes for its counts.
        let mut file = FileDiff {
            added: fields.next().and_then(|number| number.parse().ok()).unwrap_or_default(),
            removed: fields.next().and_then(|number| number.parse().ok()).unwrap_or_default(),
            path: spelt_out(fields.next().unwrap_or_default()),
            moved_from: None,
            patch: spelt_out(part),
        };
        // A rename has no path of its own, and is followed by the old and the new.
        if file.path.is_empty() {
            file.moved_from = records.next().map(spelt_out);
            file.path = spelt_out(records.next().unwrap_or_default());
        }
        files.push(file);
    }
    files
}

/// A file that became a link, or the reverse, has two parts with one first line. They stay together.
fn split_by_file(patch: &str) -> Vec<&str> {
    let mut starts = Vec::new();
    let mut offset = 0;
    let mut last_header = "";
    for line in patch.split_inclusive('\n') {
        if line.starts_with(FILE_START) && line != last_header {
            starts.push(offset);
            last_header = line;
        }
        offset += line.len();
    }
    starts.push(patch.len());
    starts.windows(2).map(|bounds| &patch[bounds[0]..bounds[1]]).collect()
}

/// A reader must see what could drive a terminal or reorder a line, so it is named rather than dropped.
fn spelt_out(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let ends_a_line = letter == '\n' || letter == '\r' && letters.peek() == Some(&'\n');
        if ends_a_line || letter == '\t' || !is_control(letter) {
            shown.push(letter);
        } else {
            shown += &format!("<U+{:04X}>", u32::from(letter));
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_is_split_by_file_with_renames_links_and_binaries() {
        let output = "1\t1\tlink\0-\t-\tlogo.png\x000\t0\t\0old\0new\0\0\
                      diff --git a/link b/link\n-a\ndiff --git a/link b/link\n+b\n\
                      diff --git a/logo.png b/logo.png\nBinary files differ\ndiff --git a/old b/new\n";
        let files = parse(output);
        let paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
        assert_eq!(paths, ["link", "logo.png", "new"]);
        assert!(files[0].patch.ends_with("+b\n") && files[1].patch.contains("Binary"));
        assert_eq!(files[2].moved_from.as_deref(), Some("old"));
    }

    #[test]
    fn control_characters_are_named_and_line_endings_kept() {
        assert_eq!(
            spelt_out("+\x1b[2J\ta\u{202e}\rb\r\n"),
            "+<U+001B>[2J\ta<U+202E><U+000D>b\r\n"
        );
    }
}
