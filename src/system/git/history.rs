//! Lists commits and changed files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;

use super::{Git, Invocation};
use crate::model::event::Commit;
use crate::model::text::one_line;
use crate::policy::authorship::ReflogEntry;
use crate::system::secrets;

/// An agent that switches branches could otherwise bring a whole history into one event.
const MOST_COMMITS: &str = "--max-count=100";

#[derive(Clone, Debug, Default)]
pub struct History {
    /// Oldest first.
    pub commits: Vec<Commit>,
    pub paths: BTreeSet<String>,
}

/// One file's share of a diff.
#[derive(Clone, Debug, PartialEq)]
struct FileChange {
    path: String,
    added: u64,
    removed: u64,
}

impl Git {
    /// The commits that `to` has and `from` has not. None if either is unknown, as before the first commit.
    pub fn history(&self, from: Option<&str>, to: &str) -> History {
        let range = from.map_or(to.to_owned(), |from| format!("{from}..{to}"));
        let log = self.command([
            "log",
            "--no-show-signature",
            "--no-renames",
            "--numstat",
            "-z",
            "--format=%x01%H %s",
        ]);
        let log = log
            .args([MOST_COMMITS, "--reverse", &range, "--"])
            .never_prompts()
            .text()
            .unwrap_or_default();
        let mut history = History::default();
        for entry in log.split('\0').map(|entry| entry.trim_start_matches('\n')) {
            if let Some((id, subject)) = entry.strip_prefix('\x01').and_then(|title| title.split_once(' ')) {
                history.commits.push(Commit {
                    id: id.to_owned(),
                    subject: one_line(&secrets::hide(subject), 200),
                    ..Commit::default()
                });
            } else if let Some((commit, change)) = history.commits.last_mut().zip(parse_numstat(entry)) {
                commit.files += 1;
                commit.added += change.added;
                commit.removed += change.removed;
                history.paths.insert(change.path);
            }
        }
        history
    }

    /// The local and remote branches that have any of these commits. With none given, all of them.
    pub fn branches_holding(&self, commits: &[&str]) -> Result<Vec<String>> {
        let list = self.command(["for-each-ref", "--format=%(refname:lstrip=2)"]);
        let filters = commits.iter().map(|commit| format!("--contains={commit}"));
        let listed = list.args(filters).args(["refs/heads", "refs/remotes"]).text()?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// How the index differs from `base`: a status letter and then its path, for each file.
    pub fn staged_since(&self, base: &str) -> Result<Vec<PathBuf>> {
        let diff = self.command(["diff-index", "--cached", "--name-status", "-z"]);
        let diff = diff.args(["--no-renames", "--ignore-submodules", base, "--"]);
        diff.never_prompts().paths()
    }

    /// What has moved `HEAD`, oldest first. git counts in seconds, so the list may begin a little early.
    pub fn reflog_since(&self, since: Timestamp) -> Vec<ReflogEntry> {
        let log = self.command([
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%H%x00%at %s%x00%gs",
        ]);
        let log = log.args([&format!("--since=@{} +0000", since.as_second()), "HEAD", "--"]);
        let listed = log.never_prompts().text().unwrap_or_default();
        let entry = |line: &str| {
            let mut fields = line.split('\0').map(str::to_owned);
            Some(ReflogEntry {
                commit: fields.next()?,
                identity: fields.next()?,
                action: fields.next()?,
            })
        };
        listed.lines().rev().filter_map(entry).collect()
    }

    /// The names that a command prints, which must have been given `-z`.
    pub fn names<S: AsRef<std::ffi::OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<Vec<String>> {
        let listed = self.literal(args).text()?;
        Ok(listed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// For a command whose paths are names, not patterns.
    pub fn literal<S: AsRef<std::ffi::OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Invocation {
        self.command(args).env("GIT_LITERAL_PATHSPECS", "1")
    }

    /// What to diff against when there was no commit yet.
    pub fn empty_tree(&self) -> Result<String> {
        self.run(["hash-object", "-t", "tree", "--stdin"])
    }
}

fn parse_numstat(entry: &str) -> Option<FileChange> {
    let mut fields = entry.splitn(3, '\t');
    // A binary file has dashes for its counts.
    let mut number = || fields.next().map(|field| field.parse().unwrap_or_default());
    Some(FileChange {
        added: number()?,
        removed: number()?,
        path: fields.next()?.to_owned(),
    })
}
