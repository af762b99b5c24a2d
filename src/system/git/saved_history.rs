//! Holds on to the user's branches and stash entries while an agent is at work, and finds what was dropped from them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::Result;
use jiff::Timestamp;

use super::Git;
use crate::model::text::{digest, one_line};
use crate::policy::authorship::{AGENT_ACTION, ReflogEntry};
use crate::system::project::Project;

/// The most recently used, in a repository that has very many.
const BRANCHES_SAVED: &str = "--count=100";
/// Commits that hank has moved to a task's branch, or has kept and named before, are not dropped.
const TASK_BRANCHES: [&str; 3] = ["--branches=hank/*", "--branches=hank-task-*", KEPT];
const KEPT: &str = "--glob=refs/hank/kept/*";

/// Its refs outlive a run that is killed, so the next run can still tell.
pub struct SavedHistory {
    git: Git,
    common_dir: PathBuf,
    prefix: String,
}

#[derive(Debug, PartialEq)]
pub struct Dropped {
    /// `None` for a stash entry.
    pub branch: Option<String>,
    /// Newest first.
    pub subjects: Vec<String>,
    /// Where it is kept from now on.
    pub reference: String,
}

impl Git {
    /// Newest first.
    pub fn stash_entries(&self) -> Vec<String> {
        let list = self.command(["rev-list", "--walk-reflogs", "refs/stash", "--"]);
        list.never_prompts()
            .text()
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }
}

impl SavedHistory {
    pub fn of(project: &Project) -> Self {
        Self {
            git: Git::new(&project.work_tree),
            common_dir: project.common_git_dir(),
            prefix: format!(
                "refs/hank/before/{}/",
                digest(project.root.as_os_str().as_encoded_bytes())
            ),
        }
    }

    /// Saves the branches and stash entries as they are now. First it lets go of the last saving, and returns what has
    /// been dropped since then.
    pub fn renew(&self) -> Result<Vec<Dropped>> {
        let now = self.present()?;
        let saved = self.saved()?;
        let dropped = self.dropped(&saved, &now)?;
        self.replace(&saved, &now)?;
        Ok(dropped)
    }

    /// Lets go of the last saving, and returns what has been dropped since then.
    pub fn close(&self) -> Result<Vec<Dropped>> {
        let saved = self.saved()?;
        let dropped = self.dropped(&saved, &self.present()?)?;
        self.replace(&saved, &BTreeMap::new())?;
        Ok(dropped)
    }

    /// Saves the stash entries that have been made since [`Self::renew`].
    pub fn add_new_stash_entries(&self) -> Result<()> {
        self.replace(&BTreeMap::new(), &self.stash_entries())
    }

    /// The commits that were made in the checkout since then by someone else than an agent, and that an agent dropped.
    pub fn made_and_dropped(&self, since: Timestamp) -> Result<Vec<Dropped>> {
        let reflog = self.git.reflog_since(since);
        let is_agents = |entry: &ReflogEntry| entry.action.starts_with(AGENT_ACTION);
        let is_users = |commit: &str| {
            let first = reflog.iter().find(|entry| entry.commit == commit);
            first.is_some_and(|entry| !is_agents(entry))
        };
        // Where the user left `HEAD`, each time that an agent was the next to move it.
        let handovers = reflog
            .windows(2)
            .filter(|pair| !is_agents(&pair[0]) && is_agents(&pair[1]));
        let tips: String = handovers.map(|pair| format!("{}\n", pair[0].commit)).collect();
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let log = self
            .git
            .command(["log", "--no-show-signature", "--format=%H %s", "--stdin"]);
        let log = log.args(["--not", "--branches", "--remotes", "HEAD", KEPT, "--"]);
        let listed = log.input(tips).text()?;
        let mut dropped = Vec::new();
        for (commit, subject) in listed.lines().filter_map(|line| line.split_once(' ')) {
            if is_users(commit) {
                dropped.push(Dropped {
                    branch: Some(self.git.branch().unwrap_or_else(|| "any branch".to_owned())),
                    subjects: vec![one_line(subject, 100)],
                    reference: self.git.keep(commit)?,
                });
            }
        }
        Ok(dropped)
    }

    /// Commits by name: `heads/BRANCH`, or `stash/COMMIT`.
    fn present(&self) -> Result<BTreeMap<String, String>> {
        let mut present = self.list("refs/", &["--sort=-committerdate", BRANCHES_SAVED, "refs/heads"])?;
        present.retain(|name, _| !name.starts_with("heads/hank/") && !name.starts_with("heads/hank-task-"));
        present.extend(self.stash_entries());
        Ok(present)
    }

    fn stash_entries(&self) -> BTreeMap<String, String> {
        let entries = if self.stash_stamp().is_some() {
            self.git.stash_entries()
        } else {
            Vec::new()
        };
        entries
            .into_iter()
            .map(|commit| (format!("stash/{commit}"), commit))
            .collect()
    }

    /// Changes when the stash does, without starting git. With a reftable it changes with any ref.
    pub fn stash_stamp(&self) -> Option<SystemTime> {
        let files = ["logs/refs/stash", "reftable/tables.list"].map(|name| self.common_dir.join(name));
        files.iter().find_map(|file| file.metadata().ok()?.modified().ok())
    }

    fn saved(&self) -> Result<BTreeMap<String, String>> {
        self.list(&self.prefix, &[&self.prefix])
    }

    fn list(&self, prefix: &str, which: &[&str]) -> Result<BTreeMap<String, String>> {
        let list = self.git.command(["for-each-ref", "--format=%(refname) %(objectname)"]);
        let listed = list.args(which).never_prompts().text()?;
        let refs = listed
            .lines()
            .filter_map(|line| line.strip_prefix(prefix)?.split_once(' '));
        Ok(refs
            .map(|(name, commit)| (name.to_owned(), commit.to_owned()))
            .collect())
    }

    fn dropped(&self, saved: &BTreeMap<String, String>, now: &BTreeMap<String, String>) -> Result<Vec<Dropped>> {
        let mut dropped = Vec::new();
        for (name, commit) in saved.iter().filter(|(name, commit)| now.get(*name) != Some(commit)) {
            let branch = name.strip_prefix("heads/");
            let log = self.git.command(["log", "--no-show-signature", "--format=%s", commit]);
            let log = match (branch, now.get(name)) {
                (None, _) => log.args(["-1"]),
                (Some(_), Some(tip)) => log.args(["--not", tip]).args(TASK_BRANCHES),
                (Some(_), None) => log.args(["--not", "--branches", "--remotes"]),
            };
            let subjects: Vec<_> = log
                .args(["--"])
                .text()?
                .lines()
                .map(|line| one_line(line, 100))
                .collect();
            if !subjects.is_empty() {
                dropped.push(Dropped {
                    branch: branch.map(str::to_owned),
                    subjects,
                    reference: self.git.keep(commit)?,
                });
            }
        }
        Ok(dropped)
    }

    /// Deleting goes first and alone, as `a/b` may take the place of `a`.
    fn replace(&self, saved: &BTreeMap<String, String>, now: &BTreeMap<String, String>) -> Result<()> {
        let prefix = &self.prefix;
        let gone = saved.keys().filter(|name| !now.contains_key(*name));
        let moved = now.iter().filter(|(name, commit)| saved.get(*name) != Some(commit));
        let deletions: String = gone.map(|name| format!("delete {prefix}{name}\n")).collect();
        let updates: String = moved
            .map(|(name, commit)| format!("update {prefix}{name} {commit}\n"))
            .collect();
        for commands in [deletions, updates] {
            if !commands.is_empty() {
                self.git.command(["update-ref", "--stdin"]).input(commands).text()?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::git::scratch::Scratch;

    const HISTORY: &str = "git checkout -qb side; git commit -q --allow-empty -m aside; git checkout -q main
        git commit -q --allow-empty -m mine; echo 2 > file; git stash push -qm older; echo 3 > file; git stash push -qm newer";

    #[test]
    fn what_is_dropped_is_named_and_outlives_pruning() {
        let cases = [
            ("git commit -q --allow-empty -m more; git branch -m side other", ""),
            ("git branch hank/task-a; git reset -q HEAD^", ""),
            ("git commit -q --allow-empty --amend -m theirs", "mine"),
            ("git branch -qD side", "aside"),
            ("git stash drop -q 'stash@{1}'", "On main: older"),
        ];
        for (agent, named) in cases {
            let repo = Scratch::with("echo 1 > file");
            repo.sh(HISTORY);
            let history = SavedHistory::of(&Project::at(&repo.git.dir).unwrap());
            assert_eq!(history.renew().unwrap(), []);
            repo.sh(agent);
            repo.sh("git reflog expire --expire=now HEAD main; git prune");
            let dropped = history.close().unwrap();
            let subjects: Vec<_> = dropped.iter().flat_map(|it| it.subjects.clone()).collect();
            assert_eq!(subjects.join(","), named, "{agent}");
            assert_eq!(repo.sh("git for-each-ref --format='%(subject)' refs/hank"), named);
        }
    }
}
