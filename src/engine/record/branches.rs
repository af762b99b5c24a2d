//! The branches that hold tasks' work until it lands. A branch is named after its task, so the next run finds it.

use std::collections::BTreeSet;

use anyhow::Result;
use parking_lot::Mutex;

use crate::model::text::digest;
use crate::system::git::Git;
use crate::system::project::Project;

const PREFIX: &str = "hank/task-";
/// git cannot have both a branch `hank` and one under `hank/`.
const FLAT_PREFIX: &str = "hank-task-";
const FIRST_TRY: &str = "-first-try";
/// Beside a branch whose work has been accepted, at the commit that was.
const OFFERED: &str = "refs/hank/offered/";

pub struct Branches {
    git: Git,
    prefix: &'static str,
    /// Ends every name, since several projects may share one repository.
    suffix: String,
    /// Those that may exist, so that a task without one costs no git command.
    known: Mutex<BTreeSet<String>>,
}

impl Branches {
    pub fn open(project: &Project) -> Result<Self> {
        let git = Git::new(&project.work_tree);
        let within_repository = project.private_dir.strip_prefix(project.common_git_dir());
        let folder = within_repository.unwrap_or(&project.private_dir);
        let suffix = digest(folder.as_os_str().as_encoded_bytes())[..4].to_owned();
        let list = [
            "for-each-ref",
            "--format=%(refname:lstrip=2)",
            "refs/heads/hank",
            "refs/heads/hank-task-*",
        ];
        let listed = git.run(list)?;
        let is_ours = |name: &&str| {
            let is_task = name.starts_with(PREFIX) || name.starts_with(FLAT_PREFIX);
            is_task && name.trim_end_matches(FIRST_TRY).ends_with(&suffix)
        };
        Ok(Self {
            prefix: if listed.lines().any(|name| name == "hank") {
                FLAT_PREFIX
            } else {
                PREFIX
            },
            known: Mutex::new(listed.lines().filter(is_ours).map(str::to_owned).collect()),
            suffix,
            git,
        })
    }

    /// The branch that the task has, or would get.
    pub fn name(&self, key: &str, title: &str) -> String {
        let id = format!("-{}{}", &digest(key)[..8], self.suffix);
        if let Some(existing) = self.known.lock().iter().find(|name| name.ends_with(&id)) {
            return existing.clone();
        }
        let title = if key.is_empty() {
            "open-ended".to_owned()
        } else {
            title.to_ascii_lowercase()
        };
        let words = title
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let slug: String = words.take(5).collect::<Vec<_>>().join("-").chars().take(40).collect();
        format!("{}{slug}{id}", self.prefix)
    }

    /// `None` if there is no such task branch.
    pub fn tip(&self, branch: &str) -> Option<String> {
        let is_known = self.known.lock().contains(branch);
        is_known.then(|| self.git.branch_tip(branch))?
    }

    /// Loses no commit that the branch held before.
    pub fn set(&self, branch: &str, commit: &str) -> Result<()> {
        self.retire(branch)?;
        self.known.lock().insert(branch.to_owned());
        self.git
            .run(["update-ref", "--create-reflog", &format!("refs/heads/{branch}"), commit])
            .map(drop)
    }

    /// Where the task's own commits begin: at `base`, or wherever on `target` the agent has since rebased them.
    pub fn fork_point(&self, target: &str, branch: &str, base: Option<&str>) -> Option<String> {
        let fork = self.git.merge_base(target, branch).ok();
        let Some(base) = base.filter(|&base| fork.as_deref() != Some(base)) else {
            return fork;
        };
        let has_moved_on = fork.as_ref().is_some_and(|fork| self.git.is_ancestor(base, fork));
        if has_moved_on || !self.git.is_ancestor(base, branch) {
            fork
        } else {
            Some(base.to_owned())
        }
    }

    pub fn mark_offered(&self, branch: &str) -> Result<()> {
        let (offered, head) = (format!("{OFFERED}{branch}"), format!("refs/heads/{branch}"));
        self.git.run(["update-ref", &offered, &head]).map(drop)
    }

    pub fn unmark_offered(&self, branch: &str) -> Result<()> {
        self.git
            .run(["update-ref", "-d", &format!("{OFFERED}{branch}")])
            .map(drop)
    }

    /// Whether it stands as it was accepted, so that it may land without a call.
    pub fn is_offered(&self, branch: &str, tip: &str) -> bool {
        self.git
            .resolve(&format!("{OFFERED}{branch}"))
            .is_some_and(|offered| offered == tip)
    }

    /// Makes way for a second try. Returns where the first is, if it did any work.
    pub fn keep_first_try(&self, branch: &str) -> Result<Option<String>> {
        let Some(tip) = self.tip(branch) else { return Ok(None) };
        let first_try = first_try_of(branch);
        self.set(&first_try, &tip)?;
        self.delete(branch)?;
        Ok(Some(first_try))
    }

    /// For a second try that did no work. Returns whether the first had done any.
    pub fn restore_first_try(&self, branch: &str) -> Result<bool> {
        let first_try = first_try_of(branch);
        let Some(tip) = self.tip(&first_try) else {
            return Ok(false);
        };
        self.set(branch, &tip)?;
        self.delete(&first_try)?;
        Ok(true)
    }

    /// For a task that has closed.
    pub fn retire_first_try(&self, branch: &str) -> Result<()> {
        self.retire(&first_try_of(branch)).map(drop)
    }

    /// For a branch whose commits are all somewhere else.
    pub fn delete(&self, branch: &str) -> Result<()> {
        if self.known.lock().remove(branch) {
            let commands = format!("delete refs/heads/{branch}\ndelete {OFFERED}{branch}\n");
            self.git.command(["update-ref", "--stdin"]).input(commands).text()?;
        }
        Ok(())
    }

    /// Deletes the branch and keeps its commits. Returns the ref that has them.
    pub fn retire(&self, branch: &str) -> Result<Option<String>> {
        let Some(tip) = self.tip(branch) else { return Ok(None) };
        let kept = self.git.keep(&tip)?;
        self.delete(branch)?;
        Ok(Some(kept))
    }

    /// Deletes the branches that hold nothing beyond the user's own, rebased or not, and returns the others.
    pub fn delete_empty(&self) -> Result<Vec<String>> {
        let mut kept = Vec::new();
        let known = self.known.lock().clone();
        for branch in known {
            let list = [
                "rev-list",
                "--max-count=1",
                "--cherry-pick",
                "--right-only",
                &format!("HEAD...{branch}"),
                "--",
            ];
            if self.tip(&branch).is_none() || self.git.run(list).is_ok_and(|unlanded| unlanded.is_empty()) {
                self.delete(&branch)?;
            } else {
                kept.push(branch);
            }
        }
        Ok(kept)
    }
}

/// The branch that holds a task's first try during its second.
pub fn first_try_of(branch: &str) -> String {
    format!("{branch}{FIRST_TRY}")
}
