//! Checks everything that a run needs. It changes nothing in the project, and calls no model.

mod agent;
mod check;
mod project;
mod workers;

use std::path::Path;

use anyhow::Result;

pub use self::check::{Check, Health};
use crate::agent::Options;
use crate::config::Settings;
use crate::system::files::require_temp_dir;
use crate::system::git::{Git, locks};
use crate::system::process::stop::Stop;
use crate::system::project::Project;
use crate::system::project::settings;
use crate::system::project::settings_guard;
use crate::system::sandbox;

/// One problem hides no other, where the other can still be checked.
pub fn examine(here: &Path, flags: &[(&'static str, String)], plan: Option<&Path>) -> Vec<Check> {
    let found = match plan {
        Some(_) => Project::find_or_top(here),
        None => Project::find(here),
    };
    let root = found.as_ref().map_or(here, |project| &project.root);
    let config = settings::load(root, flags);
    let fallback =
        || settings::load_with(root, "", flags).map_or_else(|_| Settings::default(), |config| config.settings);
    let settings = config
        .as_ref()
        .map_or_else(|_| fallback(), |config| config.settings.clone());

    // Nothing is run with settings that an agent may have written.
    let is_trusted = !found
        .as_ref()
        .is_ok_and(|project| settings_guard::changes(project).is_ok_and(|it| !it.is_empty()));
    let no_temp_dir = require_temp_dir().err();
    let mut checks = if let Some(error) = &no_temp_dir {
        vec![Check::problem("temp", error)]
    } else if is_trusted {
        agent::checks(
            &settings,
            root,
            Options {
                sandbox: settings.sandbox,
            },
        )
    } else {
        Vec::new()
    };
    checks.push(Check::of("git", git(root)));
    checks.push(match &found {
        Ok(project) => Check::ok("project", &project.root.to_string_lossy()),
        Err(error) => Check::problem("project", error),
    });
    match &config {
        Ok(config) if config.warnings.is_empty() => checks.push(Check::ok("settings", "valid")),
        Ok(config) => checks.extend(
            config
                .warnings
                .iter()
                .map(|warning| Check::warning("settings", warning)),
        ),
        Err(error) => checks.push(Check::problem("settings", error)),
    }
    if let Ok(project) = &found {
        checks.push(project::tasks(project, &settings, plan));
        if config.is_ok() && is_trusted {
            checks.extend(project::setup(project, &settings));
            if settings.workers > 1 && !settings.orchestrate {
                checks.push(workers::check(project, &settings));
            }
        }
        checks.push(project::hooks(project));
        checks.extend(project::history(project));
    }
    checks.extend(
        settings
            .sandbox
            .then(|| Check::of("sandbox", sandbox::check().map(|()| "can start".into()))),
    );
    checks
}

fn git(root: &Path) -> Result<String> {
    let git = Git::new(root);
    let version = git.require_version()?;
    git.require_identity()?;
    git.try_signing(&Stop::default())?;
    if let Ok(project) = Project::at(root) {
        for lock in locks::held(&project) {
            locks::wait_for(&lock, &project.work_tree)?;
        }
    }
    let identity = git.run(["var", "GIT_COMMITTER_IDENT"])?;
    let person = identity.split_inclusive('>').next().unwrap_or_default();
    Ok(format!("{version}, committing as {person}"))
}
