//! Checks everything that a run needs. It writes nothing, and calls no model.

mod agent;
mod project;

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::agent::Options;
use crate::config::Settings;
use crate::system::git::Git;
use crate::system::project::Project;
use crate::system::project::settings;
use crate::system::project::settings_guard;
use crate::system::sandbox;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Ok,
    /// A run would start, but perhaps not do what was meant.
    Warning,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Verdict,
    pub detail: String,
    pub fix: Option<String>,
}

impl Check {
    /// hank's messages say what is wrong and then what to do, so the first sentence is the detail and the rest the fix.
    fn new(name: &'static str, status: Verdict, message: &str) -> Self {
        match message.split_once(". ").filter(|_| status != Verdict::Ok) {
            Some((detail, fix)) => Self {
                name,
                status,
                detail: format!("{detail}."),
                fix: Some(fix.to_owned()),
            },
            None => Self {
                name,
                status,
                detail: message.to_owned(),
                fix: None,
            },
        }
    }

    fn ok(name: &'static str, detail: &str) -> Self {
        Self::new(name, Verdict::Ok, detail)
    }

    fn warning(name: &'static str, message: &str) -> Self {
        Self::new(name, Verdict::Warning, message)
    }

    fn problem(name: &'static str, message: impl std::fmt::Display) -> Self {
        Self::new(name, Verdict::Problem, &format!("{message:#}"))
    }

    fn of(name: &'static str, finding: Result<String>) -> Self {
        finding.map_or_else(|error| Self::problem(name, error), |detail| Self::ok(name, &detail))
    }
}

/// One problem hides no other, where the other can still be checked.
pub fn examine(here: &Path, flags: &[(&'static str, String)], plan: Option<&Path>, sandboxed: bool) -> Vec<Check> {
    let found = Project::find(here);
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
    let mut checks = if is_trusted {
        agent::checks(&settings, root, Options { sandbox: sandboxed })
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
            checks.extend(project::setup(project, &settings, sandboxed));
        }
        checks.push(project::hooks(project));
        checks.extend(project::history(project));
    }
    checks.extend(sandboxed.then(|| Check::of("sandbox", sandbox::check().map(|()| "can start".into()))));
    checks
}

fn git(root: &Path) -> Result<String> {
    let git = Git::new(root);
    let version = git.run(["--version"])?;
    git.require_identity()?;
    let identity = git.run(["var", "GIT_COMMITTER_IDENT"])?;
    let person = identity.split_inclusive('>').next().unwrap_or_default();
    Ok(format!(
        "{}, committing as {person}",
        version.trim_start_matches("git version ")
    ))
}
