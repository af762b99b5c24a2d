//! Sets up an existing repository, for `hank-enable` and `hank-enable-ci`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::changes::{Applied, Changes};
use super::interrupts::Interrupts;
use super::notifications::{self, Notify};
use super::scaffold::{self, Choices};
use super::tasks::{self, Document, Imported, beads};
use super::{actions, github};
use crate::config::{Budget, Settings};
use crate::hooks::install::{self, Installation};
use crate::model::text::listing;
use crate::system::detect::{Detected, detect};
use crate::system::git::exclude::ignore_records;
use crate::system::project::lock;
use crate::system::project::settings;
use crate::system::project::{PLAN_FILES, Project};

/// For each runner of the Actions workflow, unless the project has a budget.
const RUNNER_BUDGET_USD: f64 = 20.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Origin {
    Beads,
    Github,
    Prd,
    #[strum(serialize = "none", serialize = "local")]
    None,
}

/// What to import when neither a flag nor `TASK_SOURCES` says.
#[derive(Clone, Copy, Debug)]
pub enum Guess {
    /// Beads and GitHub, whichever are there.
    Trackers,
    FirstWithTasks,
}

/// The answers to the wizard's questions. What is left open is detected.
#[derive(Debug, Default)]
pub struct Request {
    pub from: Option<Origin>,
    pub prd: Option<PathBuf>,
    pub label: Option<String>,
    pub choices: Choices,
    pub notify: Option<Notify>,
    pub sandbox: Option<bool>,
    pub hooks: Option<bool>,
    pub runners: Option<u32>,
    pub force: bool,
}

/// The failures that have exit codes of their own, as in bash Hank.
#[derive(Debug)]
pub enum Refusal {
    AlreadyEnabled,
    NoDocument(String),
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::AlreadyEnabled => "hank is already enabled here. Add --force to start afresh; it keeps a copy.",
            Self::NoDocument(message) => message,
        })
    }
}

impl std::error::Error for Refusal {}

#[derive(Debug, Default)]
pub struct Outcome {
    pub applied: Applied,
    pub tasks_imported: usize,
    pub warnings: Vec<String>,
}

/// A repository as set-up finds it.
pub struct Site {
    pub project: Project,
    pub detected: Detected,
    pub settings: Settings,
    pub is_enabled: bool,
}

impl Site {
    /// With `force`, a `.hankrc` that cannot be read is no obstacle: it is about to be replaced.
    pub fn inspect(project: Project, force: bool) -> Result<Self> {
        let root = &project.root;
        if let Some(pid) = lock::holder(&project) {
            bail!("hank is running here (process {pid}). End it with `hank --stop .` first.");
        }
        let config = settings::load(root, &[]).or_else(|error| {
            if force {
                settings::load_with(root, "", &[])
            } else {
                Err(error)
            }
        });
        let has = |files: &[&str]| files.iter().any(|file| root.join(file).is_file());
        let is_enabled = has(&[".hank/PROMPT.md"]) && has(&[".hank/AGENTS.md", ".hank/AGENT.md"]) && has(&PLAN_FILES);
        Ok(Self {
            detected: detect(root),
            settings: config?.settings,
            is_enabled,
            project,
        })
    }

    /// The sources that are there to be read.
    pub fn origins(&self) -> Vec<Origin> {
        let root = &self.project.root;
        let is_there = |origin: &Origin| match origin {
            Origin::Beads => beads::available(root),
            Origin::Github => github::available(&self.project),
            _ => !tasks::candidates(root).is_empty(),
        };
        [Origin::Beads, Origin::Github, Origin::Prd]
            .into_iter()
            .filter(is_there)
            .collect()
    }

    /// Everything is read and checked before the first write.
    pub fn enable(&self, mut request: Request, guess: Guess, interrupts: &Interrupts) -> Result<Outcome> {
        let claude_dir = self.project.root.join(".claude");
        if let (Some(true), Installation::Unreadable(why)) = (request.hooks, install::inspect(&claude_dir)) {
            bail!(why);
        }
        let mut outcome = Outcome::default();
        // Adding the workflow to a project must not start it afresh, even with the --force that replaces a workflow.
        let only_adds = self.is_enabled && request.from.is_none() && (request.runners.is_some() || !request.force);
        match request.from {
            Some(origin) => self.import_chosen(origin, &mut request, &mut outcome.warnings)?,
            None if only_adds => {}
            None => self.import_guessed(guess, &mut request, &mut outcome.warnings),
        }
        if let Some(Notify::Command(command)) = &request.notify {
            request.choices.set("NOTIFY_COMMAND", command);
        }
        if request.sandbox.is_some_and(|wanted| wanted || self.settings.sandbox) {
            request
                .choices
                .set("HANK_SANDBOX", (request.sandbox == Some(true)).to_string());
        }
        outcome.tasks_imported = request.choices.tasks.len();
        let changes = if only_adds {
            Changes::new(&self.project.root)
        } else {
            scaffold::draft(&self.project.root, &self.detected, &request.choices, request.force)?
        };

        interrupts.commit();
        let write_workflow =
            |runners| actions::write(&self.project, runners, self.runner_budget(&request), request.force);
        let mut extras = Vec::from_iter(request.runners.map(write_workflow).transpose()?);
        outcome.applied = changes.apply()?;
        if let Some(Notify::Webhook(address)) = &request.notify {
            let file = notifications::save_webhook(address)?;
            outcome.applied.changed.push(file.display().to_string());
        }
        if request.hooks == Some(true) {
            extras.extend(install::install(&claude_dir)?.files);
        }
        outcome.applied.created.extend(
            extras
                .iter()
                .map(|path| self.project.relative(path).display().to_string()),
        );
        outcome
            .warnings
            .extend(ignore_records(&self.project).err().map(|error| format!("{error:#}")));
        Ok(outcome)
    }

    fn import_chosen(&self, origin: Origin, request: &mut Request, warnings: &mut Vec<String>) -> Result<()> {
        if origin == Origin::Github {
            request.choices.set("HANK_TASK_SOURCE", "github");
        }
        self.import(origin, request, warnings)?;
        if request.choices.tasks.is_empty() && origin != Origin::None {
            warnings.push("there were no tasks to import.".into());
        }
        Ok(())
    }

    /// Nobody asked for these sources just now, so one that fails is only a warning.
    fn import_guessed(&self, guess: Guess, request: &mut Request, warnings: &mut Vec<String>) {
        let named = self.settings.import.sources.iter().filter_map(|name| name.parse().ok());
        let named: Vec<_> = named.filter(|&origin| origin != Origin::None).collect();
        let guess = named.is_empty().then_some(guess);
        for origin in if guess.is_some() { self.origins() } else { named } {
            let is_wanted = match guess {
                None => true,
                Some(Guess::Trackers) => origin != Origin::Prd,
                Some(Guess::FirstWithTasks) => request.choices.tasks.is_empty(),
            };
            if is_wanted && let Err(error) = self.import(origin, request, warnings) {
                warnings.push(format!("nothing was imported from {origin:?}: {error:#}"));
            }
        }
    }

    fn import(&self, origin: Origin, request: &mut Request, warnings: &mut Vec<String>) -> Result<()> {
        let tasks = match origin {
            Origin::None => Vec::new(),
            Origin::Beads => beads::tasks(&self.project.root, &self.settings.import.beads_filter)?,
            Origin::Github => self.issues(request.label.as_deref(), warnings)?,
            Origin::Prd => {
                let found = || Some(self.project.root.join(tasks::candidates(&self.project.root).first()?));
                let path = request.prd.clone().or_else(found);
                let path = path.context(Refusal::NoDocument(
                    "no requirements document was found. Name one with --prd FILE.".into(),
                ))?;
                if !path.exists() {
                    bail!(Refusal::NoDocument(format!(
                        "{} does not exist. Check the path.",
                        path.display()
                    )));
                }
                let document = Document::read(&path)?;
                let tasks = document.tasks()?;
                request.choices.document = Some(document);
                tasks
            }
        };
        request.choices.tasks.extend(tasks);
        Ok(())
    }

    /// The loop works on the label `hank`, while bash Hank imported `hank-task`. Unless one is named, both are read.
    fn issues(&self, label: Option<&str>, warnings: &mut Vec<String>) -> Result<Vec<Imported>> {
        let queue = github::enable(&self.project, None)?;
        let labelled = match label.unwrap_or(&self.settings.import.github_label) {
            "hank" => queue.clone(),
            label => github::enable(&self.project, Some(label))?,
        };
        let queued: HashSet<_> = queue.iter().collect();
        let outside: Vec<_> = labelled
            .iter()
            .filter(|title| !queued.contains(title))
            .cloned()
            .collect();
        if !outside.is_empty() {
            let outside = listing(&outside, 3);
            warnings.push(format!(
                "`hank --source github` works only on issues labelled `hank`. Add it to {outside}."
            ));
        }
        let titles = if label.is_some() {
            labelled
        } else {
            [queue, outside].concat()
        };
        Ok(titles.iter().map(|title| Imported::titled(title)).collect())
    }

    fn runner_budget(&self, request: &Request) -> f64 {
        let chosen = request
            .choices
            .get("MAX_COST_USD")
            .and_then(|dollars| dollars.parse().ok());
        chosen.unwrap_or(if let Budget::Usd(dollars) = self.settings.budget {
            dollars
        } else {
            RUNNER_BUDGET_USD
        })
    }
}
