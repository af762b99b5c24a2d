//! Follows a plan that a commit moves, as when a finished one is filed away.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::system::git::Git;
use crate::system::project::Project;
use crate::system::project::plan_tree::OVERVIEW;

/// How far back a report looks for a move.
const LATELY: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Follows the moves that are made during a run.
pub struct Follower {
    project: Project,
    since: Timestamp,
    moved_from: Option<PathBuf>,
}

impl Follower {
    pub fn from_now_on(project: &Project) -> Self {
        Self {
            project: project.clone(),
            since: Timestamp::now(),
            moved_from: None,
        }
    }

    /// Where the plan is now. It is moved back if the commit that moved it has left the branch, with its task.
    pub fn follow(&mut self, plan: &Path) -> PathBuf {
        if let Some(new) = destination(&self.project, plan, self.since) {
            self.moved_from = Some(plan.to_owned());
            return new;
        }
        let project = &self.project;
        let is_moved_back = |old: &mut PathBuf| !is_there(old) && is_committed(project, old) && move_back(plan, old);
        self.moved_from
            .take_if(is_moved_back)
            .unwrap_or_else(|| plan.to_owned())
    }
}

/// Where a recent commit has moved a plan that is missing.
pub fn lately(project: &Project, plan: &Path) -> Option<PathBuf> {
    destination(project, plan, Timestamp::now() - LATELY)
}

fn destination(project: &Project, plan: &Path, since: Timestamp) -> Option<PathBuf> {
    if is_there(plan) {
        return None;
    }
    let git = Git::new(&project.work_tree);
    let name = name_of(project, plan)?;
    let since = format!("--max-age={}", since.as_second());
    let log = git.literal(["log", "-1", "--no-show-signature", "--format=%H", &since, "--", name]);
    let commit = log.text().ok().filter(|commit| !commit.is_empty())?;
    let new = git.plan_destination(name, &format!("{commit}^"), &commit)?;
    Some(project.work_tree.join(new)).filter(|new| is_there(new))
}

fn move_back(plan: &Path, old: &Path) -> bool {
    let has_folder = old
        .parent()
        .is_some_and(|folder| std::fs::create_dir_all(folder).is_ok());
    has_folder && std::fs::rename(plan, old).is_ok()
}

fn is_there(plan: &Path) -> bool {
    plan.is_file() || plan.join(OVERVIEW).is_file()
}

fn is_committed(project: &Project, plan: &Path) -> bool {
    name_of(project, plan).is_some_and(|name| Git::new(&project.work_tree).has_path("HEAD", name))
}

fn name_of<'a>(project: &Project, plan: &'a Path) -> Option<&'a str> {
    plan.strip_prefix(&project.work_tree).ok()?.to_str()
}
