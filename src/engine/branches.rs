//! The branches that hold workers' tasks until they land. A branch is named after its task, so the next run finds it.

use std::collections::HashSet;

use anyhow::Result;

use crate::model::task::Task;
use crate::model::text::digest;
use crate::system::git::Git;
use crate::system::project::Project;

const PREFIX: &str = "hank/task-";
/// Beside a branch that its agent has offered for landing, at the commit that was offered.
const OFFERED: &str = "refs/hank/offered/";

pub struct Branches {
    git: Git,
    /// Ends every name, since several projects may share one repository.
    suffix: String,
}

pub fn name(project: &Project, task: &Task) -> String {
    let title = task.title.to_ascii_lowercase();
    let words: Vec<_> = title
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(5)
        .collect();
    let slug: String = words.join("-").chars().take(40).collect();
    format!("{PREFIX}{slug}-{}{}", &digest(&task.key)[..8], suffix(project))
}

fn suffix(project: &Project) -> String {
    let within_repository = project
        .private_dir
        .strip_prefix(project.common_git_dir())
        .unwrap_or(&project.private_dir);
    digest(within_repository.as_os_str().as_encoded_bytes())[..4].to_owned()
}

impl Branches {
    pub fn of(project: &Project) -> Self {
        Self {
            git: Git::new(&project.work_tree),
            suffix: suffix(project),
        }
    }

    pub fn head(&self) -> Option<String> {
        self.git.resolve("HEAD")
    }

    /// Makes the branch at the user's `HEAD`, unless an earlier run left it. Returns where it forks from there.
    pub fn start(&self, branch: &str) -> Result<Option<String>> {
        if self.tip(branch).is_none() {
            self.git.run(["branch", "--no-track", branch, "HEAD"])?;
        }
        Ok(self.fork_point("HEAD", branch))
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        self.git.resolve(&format!("refs/heads/{branch}"))
    }

    pub fn fork_point(&self, base: &str, branch: &str) -> Option<String> {
        self.git.run(["merge-base", base, branch]).ok()
    }

    /// This project's task branches, and those of them that stand as they were offered.
    pub fn list(&self) -> Result<(HashSet<String>, HashSet<String>)> {
        let patterns = [
            format!("refs/heads/{PREFIX}*{}", self.suffix),
            format!("{OFFERED}{PREFIX}*{}", self.suffix),
        ];
        let refs = self
            .git
            .command(["for-each-ref", "--format=%(refname) %(objectname)"])
            .args(patterns)
            .text()?;
        let under = |prefix| {
            refs.lines()
                .filter_map(move |line| line.strip_prefix(prefix))
                .collect::<HashSet<_>>()
        };
        let (heads, offered) = (under("refs/heads/"), under(OFFERED));
        let name = |entry: &&str| entry.split(' ').next().unwrap_or_default().to_owned();
        Ok((
            heads.iter().map(name).collect(),
            heads.intersection(&offered).map(name).collect(),
        ))
    }

    pub fn mark_offered(&self, branch: &str) -> Result<()> {
        self.git
            .run([
                "update-ref",
                &format!("{OFFERED}{branch}"),
                &format!("refs/heads/{branch}"),
            ])
            .map(drop)
    }

    pub fn unmark_offered(&self, branch: &str) -> Result<()> {
        self.git
            .run(["update-ref", "-d", &format!("{OFFERED}{branch}")])
            .map(drop)
    }

    /// Whether each of its commits is on the user's branch, rebased or not.
    pub fn has_landed(&self, branch: &str) -> bool {
        let unlanded = self.git.run([
            "rev-list",
            "--cherry-pick",
            "--right-only",
            &format!("HEAD...{branch}"),
            "--",
        ]);
        unlanded.is_ok_and(|commits| commits.is_empty())
    }

    pub fn delete(&self, branch: &str) -> Result<()> {
        let commands = format!("delete refs/heads/{branch}\ndelete {OFFERED}{branch}\n");
        self.git
            .command(["update-ref", "--stdin"])
            .input(commands)
            .text()
            .map(drop)
    }

    /// Deletes the branches that hold nothing beyond the user's own, and returns the others.
    pub fn drop_empty(&self) -> Result<Vec<String>> {
        let (all, offered) = self.list()?;
        let is_empty = |branch: &String| !offered.contains(branch) && self.git.is_ancestor(branch, "HEAD");
        let (empty, mut kept): (Vec<_>, Vec<_>) = all.into_iter().partition(is_empty);
        empty.iter().try_for_each(|branch| self.delete(branch))?;
        kept.sort();
        Ok(kept)
    }
}
