//! Finds and reads a `.plan/` folder.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::model::phases::overview::Overview;
use crate::model::phases::{Checklist, Phases, is_folder_name};
use crate::system::files::plan_text;
use crate::system::project::git_dir_of;

pub const FOLDER: &str = ".plan";
pub const SPEC: &str = "spec.md";
pub const CALL_CHAIN: &str = "call_chain.md";
pub const OVERVIEW: &str = "overview.md";
pub const CHECKLIST: &str = "checklist.md";

#[derive(Clone, Debug)]
pub struct PlanTree {
    /// The `.plan` folder itself.
    pub dir: PathBuf,
}

impl PlanTree {
    pub fn at(root: &Path) -> Self {
        Self { dir: root.join(FOLDER) }
    }

    /// The nearest plan up to the repository's root, then in the main checkout if this is a worktree. Outside a
    /// repository the search ends at `outermost`, or at `start`.
    pub fn find(start: &Path, outermost: Option<&Path>) -> Result<Option<(Self, Overview)>> {
        if let Some(found) = Self::first([start])? {
            return Ok(Some(found));
        }
        let Some(top) = start.ancestors().find(|folder| folder.join(".git").exists()) else {
            return Self::first(above(start, outermost.unwrap_or(start)).skip(1));
        };
        if let Some(found) = Self::first(above(start, top).skip(1))? {
            return Ok(Some(found));
        }
        let (Some(main), Ok(inner)) = (main_checkout(top), start.strip_prefix(top)) else {
            return Ok(None);
        };
        Self::first(above(&main.join(inner), &main))
    }

    fn first<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Result<Option<(Self, Overview)>> {
        for tree in folders.into_iter().map(Self::at) {
            if let Some(overview) = tree.overview()? {
                return Ok(Some((tree, overview)));
            }
        }
        Ok(None)
    }

    pub fn overview_file(&self) -> PathBuf {
        self.dir.join(OVERVIEW)
    }

    pub fn phases_dir(&self) -> PathBuf {
        self.dir.join("phases")
    }

    /// `None` if there is none, or it is not an hplan overview.
    pub fn overview(&self) -> Result<Option<Overview>> {
        Ok(read(&self.overview_file())?.and_then(Overview::parse))
    }

    /// The phase's folder, whatever its letter case; `None` if the id would lead out of `phases/`.
    pub fn phase_dir(&self, id: &str) -> Option<PathBuf> {
        let exact = is_folder_name(id).then(|| self.phases_dir().join(id))?;
        if exact.exists() {
            return Some(exact);
        }
        let alike = self
            .folder_names()
            .into_iter()
            .find(|name| name.eq_ignore_ascii_case(id));
        Some(alike.map_or(exact, |name| self.phases_dir().join(name)))
    }

    /// The folders in `phases/`, in order.
    pub fn folder_names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.phases_dir()).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.path().is_dir());
        let mut names: Vec<_> = folders
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    pub fn phase_file(&self, id: &str, name: &str) -> Result<PathBuf> {
        match self.phase_dir(id) {
            Some(dir) => Ok(dir.join(name)),
            None => bail!(
                "{}: the phase id {id:?} is not a folder name. Rename it.",
                self.overview_file().display()
            ),
        }
    }

    pub fn phase_text(&self, id: &str, name: &str) -> Result<Option<String>> {
        self.phase_dir(id).map_or(Ok(None), |dir| read(&dir.join(name)))
    }

    pub fn checklist(&self, overview: &Overview, phase: usize) -> Result<Checklist> {
        let line = &overview.phases[phase];
        Ok(Checklist::parse(self.phase_text(&line.id, CHECKLIST)?, line.standing))
    }

    pub fn phases(&self, overview: Overview) -> Result<Phases> {
        let checklists = (0..overview.phases.len()).map(|phase| self.checklist(&overview, phase));
        Ok(Phases {
            checklists: checklists.collect::<Result<_>>()?,
            overview,
        })
    }
}

/// A path as one would type it in this folder.
pub fn shown<'a>(path: &'a Path, from: &Path) -> std::path::Display<'a> {
    path.strip_prefix(from).unwrap_or(path).display()
}

/// Only a regular file is read: opening a pipe would hang a hook.
fn read(path: &Path) -> Result<Option<String>> {
    if path.is_file() {
        plan_text::read(path)
    } else {
        Ok(None)
    }
}

fn above<'a>(start: &'a Path, top: &'a Path) -> impl Iterator<Item = &'a Path> {
    start.ancestors().take_while(move |folder| folder.starts_with(top))
}

fn main_checkout(top: &Path) -> Option<PathBuf> {
    let git_dir = git_dir_of(top)?;
    let common = git_dir
        .join(std::fs::read_to_string(git_dir.join("commondir")).ok()?.trim())
        .canonicalize()
        .ok()?;
    common.parent().filter(|_| common.ends_with(".git")).map(Path::to_owned)
}
