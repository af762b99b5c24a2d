//! Whether workers could work side by side. It tries a worktree as a run would, and removes it again.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::Check;
use crate::config::Settings;
use crate::model::text::one_line;
use crate::proof::runner::verify_command;
use crate::system::git::Git;
use crate::system::git::ignored::{self, Uncopyable};
use crate::system::git::plan_paths::PlanPaths;
use crate::system::git::worktree::{HOW_TO_COMPLETE, SETUP_LIMIT, Worktree};
use crate::system::process::child_env::ChildEnv;
use crate::system::process::cleaner::Cleaner;
use crate::system::process::{self, TimeLimit};
use crate::system::project::Project;
use crate::system::sandbox::{Job, ProjectCommand};

struct Trial<'a> {
    project: &'a Project,
    settings: &'a Settings,
}

pub fn check(project: &Project, settings: &Settings) -> Check {
    let Some(head) = Git::new(&project.work_tree).resolve("HEAD") else {
        return Check::warning(
            "workers",
            "there is no commit yet, so one worker would go on alone until there is.",
        );
    };
    let mut worktree = Worktree::named(
        project,
        &format!("doctor-{}", std::process::id()),
        &PlanPaths::default(),
    );
    let obstacle = Trial { project, settings }.obstacle(&mut worktree, &head);
    let removed = worktree.remove(project);
    let alone = |why: &str| Check::warning("workers", &format!("one worker would go on alone, as {why}."));
    match obstacle.and_then(|obstacle| removed.map(|()| obstacle)) {
        Ok(None) => Check::ok("workers", &format!("{} can work side by side", settings.workers)),
        Ok(Some(why)) => alone(&why),
        Err(error) if error.is::<Uncopyable>() => alone(&format!("{error:#}")),
        Err(error) => Check::problem("workers", error),
    }
}

impl Trial<'_> {
    fn obstacle(&self, worktree: &mut Worktree, head: &str) -> Result<Option<String>> {
        let Self { project, settings } = *self;
        worktree.switch(project, head)?;
        worktree.complete(project)?;
        let top = worktree.git.dir.clone();
        if let Some(line) = &settings.worktree_setup_command {
            let set_up = worktree.set_up(|| self.run(line, Job::Prepare, &top, SETUP_LIMIT));
            set_up.context("WORKTREE_SETUP_COMMAND failed")?;
        }
        let command = verify_command(settings, &project.root).unwrap_or_default();
        if let Some(why) = worktree.obstacle(&command, &self.env(&top))? {
            return Ok(Some(why));
        }
        let verify = |top: &Path| self.run(&command, Job::Verify, top, settings.verify_timeout);
        let Err(failure) = verify(&top) else { return Ok(None) };
        let failure = one_line(&failure.to_string(), 300).replace(". ", "; ");
        Ok(match verify(&project.work_tree) {
            Ok(()) => Some(format!(
                "the base fails in a worktree ({failure}) but passes in your checkout. {HOW_TO_COMPLETE}"
            )),
            Err(_) if settings.known_failures => None,
            Err(_) => Some(format!("the base fails ({failure})")),
        })
    }

    fn env(&self, top: &Path) -> ChildEnv {
        let mut env = ChildEnv::default();
        env.set.push(("HANK_WORKER".to_owned(), "0".to_owned()));
        env.set.extend(self.settings.exports.clone());
        if env.get("CI").is_none() {
            env.set.push(("CI".to_owned(), "true".to_owned()));
        }
        ignored::point_at(&mut env, &self.project.work_tree, top);
        env
    }

    /// In the project's root under `top`.
    fn run(&self, line: &str, job: Job, top: &Path, limit: Duration) -> Result<()> {
        let root = top.join(self.project.root.strip_prefix(&self.project.work_tree)?);
        let output = tempfile::tempfile()?;
        let command = ProjectCommand {
            line,
            job,
            root: &root,
            env: self.env(top),
            output: &output,
        };
        let command = command.build(self.project, self.settings)?;
        let run = |command| process::supervise(command, &[], &mut TimeLimit::new(limit, None));
        let status = Cleaner::start()?.clean_up_after(command, run)?;
        if !status.success() {
            bail!("{status}: {}", process::last_words(&output));
        }
        Ok(())
    }
}
