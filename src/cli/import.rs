//! `hank-import`: a new project from a requirements document.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::setup::tell;
use crate::agent;
use crate::model::text::count;
use crate::setup::new_project;
use crate::setup::scaffold::Choices;
use crate::setup::tasks::Document;
use crate::system::git::Git;
use crate::system::project::settings;

#[derive(Debug, clap::Args)]
#[command(arg_required_else_help = true)]
pub struct ImportArgs {
    /// The document: text, Markdown or a PDF for the agent to convert, or a Ralph-style prd.json, which needs no model
    file: PathBuf,
    /// The folder to create [default: the file's name without its extension]
    name: Option<PathBuf>,
    /// Use a folder that is not empty, keeping a copy in .hank/backups/ of what is replaced
    #[arg(long)]
    force: bool,
}

pub fn run(args: ImportArgs) -> Result<ExitCode> {
    let document = Document::read(&args.file)?;
    let folder = args
        .name
        .unwrap_or_else(|| args.file.file_stem().unwrap_or_default().into());
    let stories = document.stories()?;
    let needs_agent = stories.is_none();
    if needs_agent {
        let here = std::env::current_dir()?;
        let root = here.join(&folder);
        agent::require(&settings::load_with(&root, "", &[])?.settings, &root)?;
        Git::new(here).require_identity()?;
    }
    let place = document.place();
    let choices = Choices {
        tasks: stories.unwrap_or_default(),
        document: Some(document),
        ..Choices::default()
    };
    let created = new_project::create(&folder, &choices, args.force)?;
    created.commit("Set up hank");
    if needs_agent {
        let ending = super::run::import(&created.project, &created.project.root.join(place))?;
        if ending.exit_code != 0 {
            return Ok(ending.exit_code.into());
        }
        created.commit("Plan the imported requirements");
    }
    let tasks = crate::sources::read_board(&created.project, "", "")?.tasks.len();
    tell(&created, &folder, &format!("Imported {}.", count(tasks, "task")));
    Ok(ExitCode::SUCCESS)
}
