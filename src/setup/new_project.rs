//! Makes a project in a new folder, for `hank-setup` and `hank-import`.

use std::path::Path;

use anyhow::{Result, ensure};

use super::changes::Applied;
use super::scaffold::{self, Choices};
use super::tasks::Document;
use crate::model::plan;
use crate::model::text::one_line;
use crate::system::console;
use crate::system::detect::detect;
use crate::system::files::read_document;
use crate::system::git::Git;
use crate::system::git::exclude::ignore_records;
use crate::system::project::{PLAN_FILES, Project};

pub struct Created {
    pub project: Project,
    pub applied: Applied,
    /// False for a repository that was there before, whose history is the user's to write.
    owns_repository: bool,
}

/// The folder must be missing, empty or left by a failed import of the same document, unless `force` is given.
pub fn create(folder: &Path, choices: &Choices, force: bool) -> Result<Created> {
    let name = folder.display();
    ensure!(
        !folder.exists() || folder.is_dir(),
        "{name} is a file. Choose another name for the project."
    );
    let is_empty = !folder.exists() || fs_err::read_dir(folder)?.next().is_none();
    ensure!(
        is_empty || force || holds_failed_import(folder, choices),
        "{name} is not empty. Choose another name, run `hank-enable` in it, or add --force, which keeps a copy of \
         what it replaces."
    );
    let outermost_new = folder
        .ancestors()
        .take_while(|it| !it.as_os_str().is_empty() && !it.exists())
        .last();
    fs_err::create_dir_all(folder)?;
    let created = fill(&fs_err::canonicalize(folder)?, choices, is_empty, force);
    if let (Err(_), Some(new)) = (&created, outermost_new) {
        let _ = std::fs::remove_dir_all(new);
    }
    created
}

fn holds_failed_import(folder: &Path, choices: &Choices) -> bool {
    let has_copy =
        |document: &Document| std::fs::read(folder.join(document.place())).is_ok_and(|copy| copy == document.bytes);
    let has_no_task = || read_document(&folder.join(PLAN_FILES[0])).is_ok_and(|text| !plan::parse(&text).counted);
    choices.document.as_ref().is_some_and(has_copy) && has_no_task()
}

fn fill(root: &Path, choices: &Choices, is_empty: bool, force: bool) -> Result<Created> {
    let detected = detect(root);
    let mut changes = scaffold::draft(root, &detected, choices, force)?;
    changes.offer("README.md", format!("# {}\n", one_line(&detected.name, 200)), false);
    if is_empty {
        changes.folder("src");
    }
    if choices.document.is_none() {
        // git keeps no empty folder.
        changes.offer(".hank/specs/.gitkeep", "", false);
    }
    let owns_repository = !root.join(".git").exists();
    if owns_repository {
        Git::new(root).run(["init", "--quiet"])?;
    }
    let project = Project::at(root)?;
    ignore_records(&project)?;
    Ok(Created {
        applied: changes.apply()?,
        project,
        owns_repository,
    })
}

impl Created {
    /// Commits hank's files. A commit that git refuses is a warning: the project works without it.
    pub fn commit(&self, message: &str) {
        let git = Git::new(&self.project.root);
        let readme = self
            .applied
            .created
            .iter()
            .map(String::as_str)
            .filter(|file| *file == "README.md");
        let commit = || {
            git.require_identity()?;
            git.command(["add", "--", ".hank", ".hankrc"]).args(readme).text()?;
            match git.run(["diff", "--cached", "--name-only"])?.as_str() {
                "" => Ok(()),
                _ => git
                    .with_hooks(["commit", "--quiet", "--message", message])
                    .text()
                    .map(drop),
            }
        };
        if let Some(Err(error)) = self.owns_repository.then(commit) {
            console::warn(format_args!("the new files are not committed: {error:#}"));
        }
    }
}
