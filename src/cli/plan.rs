//! `hank plan`: creates, checks and advances a `.plan/`, and installs its hooks.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use crate::hooks::install::{self, Changes};
use crate::hooks::{scaffold, validate};
use crate::model::phases::Phases;
use crate::model::text::{count, listing, plain};
use crate::report::phases as report;
use crate::system::console;
use crate::system::files;
use crate::system::project::Project;
use crate::system::project::plan_tree::{CHECKLIST, PlanTree, shown};

#[derive(Debug, clap::Args)]
pub struct PlanArgs {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Create .plan/ with an overview and a folder for each phase
    Init {
        /// The plan's title
        name: String,
        /// The phases in order, each as ID or "ID: title"
        #[arg(required = true, value_name = "PHASE")]
        phases: Vec<String>,
    },
    /// Check that the overview, the folders and the checklists agree
    Validate,
    /// Mark the current phase complete and start the next
    Advance {
        /// Even if its checklist has open items, which then become optional
        #[arg(long)]
        force: bool,
    },
    /// Show each phase's progress
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Add the hooks and the /hplan skill to .claude/
    Install {
        /// To ~/.claude, for all your projects
        #[arg(long)]
        user: bool,
    },
    /// Remove what `install` added
    Uninstall {
        /// From ~/.claude
        #[arg(long)]
        user: bool,
    },
}

pub fn run(args: PlanArgs) -> Result<ExitCode> {
    let here = std::env::current_dir()?;
    let claude_dir = |user| {
        if user {
            install::user_claude_dir()
        } else {
            Ok(project_root(&here).join(".claude"))
        }
    };
    match args.action {
        Action::Init { name, phases } => init(&here, &name, &phases)?,
        Action::Validate => return check(&here),
        Action::Advance { force } => advance(&here, force)?,
        Action::Status { json: true } => console::print_json(&report::json(&open(&here)?.1))?,
        Action::Status { json: false } => console::print(report::text(&open(&here)?.1)),
        Action::Install { user } => {
            tell(
                &here,
                &install::install(&claude_dir(user)?)?,
                "Installed",
                "The hooks are already installed.",
            );
            if which::which("hank").is_err() {
                console::warn("`hank` is not on PATH, so the hooks will do nothing until it is.");
            }
        }
        Action::Uninstall { user } => {
            tell(
                &here,
                &install::uninstall(&claude_dir(user)?)?,
                "Uninstalled",
                "The hooks were not installed there.",
            );
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The hank project, else the top of the repository, else this folder: the hooks need neither hank's files nor git.
fn project_root(here: &Path) -> PathBuf {
    let project = Project::find_optional(here).ok().flatten().map(|project| project.root);
    project
        .or_else(|| Some(Project::at(here).ok()?.work_tree))
        .unwrap_or_else(|| here.to_owned())
}

fn open(here: &Path) -> Result<(PlanTree, Phases)> {
    let (tree, overview) = PlanTree::find(here, None)?.context(
        "there is no plan here: no .plan/overview.md with a `current_phase:` line. \
         Create one with `hank plan init NAME PHASE…`.",
    )?;
    let plan = tree.phases(overview)?;
    Ok((tree, plan))
}

fn init(here: &Path, name: &str, phases: &[String]) -> Result<()> {
    let root = project_root(here);
    let tree = PlanTree::at(&root);
    let nearer = PlanTree::find(here, None)?
        .map(|(found, _)| found)
        .filter(|found| found.dir.starts_with(&root));
    if let Some(existing) = nearer
        .iter()
        .chain([&tree])
        .find(|tree| tree.overview_file().symlink_metadata().is_ok())
    {
        let folder = shown(&existing.dir, here);
        bail!("{folder} already has an overview.md. Add phases to it, or set it aside: mv {folder} {folder}.archived");
    }
    scaffold::create(&tree, name, phases)?;
    console::say(format_args!(
        "Created {} with {}. Write the goal in overview.md and each phase's spec.md and checklist.md, \
         then run `hank plan validate`.",
        shown(&tree.dir, here),
        count(phases.len(), "phase")
    ));
    Ok(())
}

fn check(here: &Path) -> Result<ExitCode> {
    let (tree, plan) = open(here)?;
    let problems = validate::problems(&tree, &plan)?;
    for problem in &problems {
        console::print(plain(&format!(
            "{}:{}: {}",
            shown(&problem.file, here),
            problem.line,
            problem.message
        )));
    }
    if problems.is_empty() {
        let unwritten: Vec<_> = plan
            .all()
            .filter(|&phase| !plan.checklists[phase].board.counted && !plan.is_complete(phase))
            .collect();
        if unwritten.is_empty() {
            console::print(format_args!("The plan is valid: {}.", count(plan.all().len(), "phase")));
        } else {
            console::print(format_args!(
                "The plan's files agree, but {} of its {} to be written: {}. Fill in each one's spec.md and {CHECKLIST}.",
                unwritten.len(),
                count(plan.all().len(), "phase") + if unwritten.len() == 1 { " has yet" } else { " have yet" },
                listing(unwritten.iter().map(|&phase| plan.id(phase)), 10)
            ));
        }
        return Ok(ExitCode::SUCCESS);
    }
    console::say(format_args!("Found {}.", count(problems.len(), "problem")));
    Ok(ExitCode::FAILURE)
}

fn advance(here: &Path, force: bool) -> Result<()> {
    let (tree, plan) = open(here)?;
    if plan.is_finished() {
        console::say("Every phase is already complete.");
        return Ok(());
    }
    let (overview, file) = (&plan.overview, tree.overview_file());
    let current = overview.current().with_context(|| {
        let (file, line, name) = (shown(&file, here), overview.current_line(), overview.current_name());
        format!("{file}:{line}: current_phase `{name}` is not listed. Run `hank plan validate`.")
    })?;
    let (id, checklist) = (plan.id(current), &plan.checklists[current]);
    let path = tree.phase_file(id, CHECKLIST)?;
    let path = shown(&path, here);
    ensure!(
        force || checklist.text.is_some(),
        "{path} is missing. Write it, or add --force to advance without it."
    );
    ensure!(
        force || !checklist.is_open(),
        "{path} still has {}: {}. Finish the phase, or add --force to leave the rest undone.",
        count(checklist.unfinished().count(), "open item"),
        listing(checklist.unfinished().map(|task| &task.title), 10)
    );
    let next = plan.from(current).skip(1).find(|&phase| !plan.is_complete(phase));
    let closed = if plan.is_complete(current) { &[][..] } else { &[current] };
    files::write_atomic(&file, plan.settled(closed, next))?;
    console::say(plain(&match next {
        Some(next) => format!("{id} is complete. The current phase is now {}.", plan.id(next)),
        None => format!("{id} is complete, and with it the whole plan."),
    }));
    Ok(())
}

fn tell(here: &Path, changes: &Changes, verb: &str, unchanged: &str) {
    if changes.files.is_empty() {
        console::say(unchanged);
    } else {
        let files = listing(changes.files.iter().map(|file| shown(file, here).to_string()), 2);
        console::say(format_args!(
            "{verb}: {files}. This takes effect in new Claude Code sessions."
        ));
    }
    if let Some(skill) = &changes.foreign_skill {
        console::say(format_args!(
            "Left {} alone: it is not as hank wrote it.",
            shown(skill, here)
        ));
    }
}
