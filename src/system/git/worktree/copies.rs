//! The user's uncommitted prompts, specs and plan: copied into a worktree, with the workers' notes carried back.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use parking_lot::Mutex;
use walkdir::WalkDir;

use super::Worktree;
use crate::system::files::write_atomic;
use crate::system::git::Git;
use crate::system::git::exclude::{is_record, pattern_for, real_records};

/// Where the user's prompts, specs and phases are.
const OWN_FOLDERS: [&str; 2] = [".hank", ".plan"];
/// Claude Code's own files for a project, which are often kept out of git. Their rules must hold for workers too.
const CLAUDE_FILES: [&str; 4] = [
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/settings.json",
    ".claude/settings.local.json",
];
/// Beside a worktree: each copied note as it was, to tell what the worker added.
const ORIGINALS: &str = "notes";

/// Two workers may add to one file at once.
static WRITING_NOTES: Mutex<()> = Mutex::new(());

impl Worktree {
    /// The files to copy, from the top.
    pub(super) fn list_copies(&self) -> Result<Vec<String>> {
        let project = &self.project;
        let mut paths: Vec<OsString> = Vec::new();
        for folder in OWN_FOLDERS.map(|name| project.root.join(name)) {
            let real = folder.canonicalize().ok();
            paths.extend(real.filter(|real| real.starts_with(&project.work_tree)).map(Into::into));
            paths.push(folder.into());
        }
        // A pull request starts from the remote's files, and gets only those of the user's that it lacks.
        let mut own = vec!["ls-files", "-z", "--others"];
        let mut claudes = vec!["ls-files", "-z", "--others", "--full-name"];
        if self.publishes {
            own.push("--cached");
            claudes.extend(["--ignored", "--exclude-standard"]);
        } else {
            own.push("--modified");
            paths.extend(self.plan_paths.list().into_iter().map(Into::into));
        }
        let own = own.into_iter().chain(["--"]).map(OsString::from).chain(paths);
        let mut listed = Git::new(&project.work_tree).names(own)?;
        if CLAUDE_FILES.iter().any(|name| project.root.join(name).exists()) {
            listed.extend(Git::new(&project.root).names(claudes.into_iter().chain(CLAUDE_FILES))?);
        }
        let records = real_records(project);
        let mut copies: Vec<_> = listed.into_iter().flat_map(|path| self.behind_link(path)).collect();
        copies.retain(|path| !is_record(path) && !records.iter().any(|record| Path::new(path).starts_with(record)));
        copies.retain(|path| !(self.publishes && self.git.dir.join(path).exists()));
        Ok(copies)
    }

    /// git lists a link to a folder as one file.
    fn behind_link(&self, path: String) -> Vec<String> {
        let top = &self.project.work_tree;
        if !top.join(&path).is_symlink() || !top.join(&path).is_dir() {
            return vec![path];
        }
        let files = WalkDir::new(top.join(path)).into_iter().flatten();
        let files = files.filter(|entry| entry.path().is_file());
        files
            .filter_map(|file| Some(file.path().strip_prefix(top).ok()?.to_str()?.to_owned()))
            .collect()
    }

    pub(super) fn make_copies(&mut self) -> Result<()> {
        for path in &self.copied {
            let original = self.project.work_tree.join(path);
            if !original.is_file() {
                continue;
            }
            let copy = self.git.dir.join(path);
            copy_file(&original, &copy)?;
            if self.is_note(path) {
                copy_file(&copy, &self.beside(ORIGINALS).join(path))?;
            }
        }
        if self.publishes {
            for folder in OWN_FOLDERS {
                self.ignore_copies_in(folder)?;
            }
        }
        Ok(())
    }

    pub(super) fn remove_copies(&mut self) {
        for path in self.copied.drain(..) {
            let _ = std::fs::remove_file(self.git.dir.join(path));
        }
        let _ = std::fs::remove_dir_all(self.beside(ORIGINALS));
    }

    /// `info/exclude` is shared with the user's checkout, so this takes a `.gitignore`, which names itself too.
    fn ignore_copies_in(&mut self, folder: &str) -> Result<()> {
        let folder = self.root.strip_prefix(&self.git.dir)?.join(folder);
        let file = folder.join(".gitignore").to_string_lossy().into_owned();
        let copies: Vec<_> = self
            .copied
            .iter()
            .filter_map(|path| Path::new(path).strip_prefix(&folder).ok())
            .collect();
        let is_tracked = self.git.dir.join(&file).exists() && !self.copied.contains(&file);
        if copies.is_empty() || is_tracked {
            return Ok(());
        }
        let mut patterns = std::fs::read_to_string(self.git.dir.join(&file)).unwrap_or_default() + "\n/.gitignore\n";
        for copy in copies {
            patterns += &format!("{}\n", pattern_for(copy));
        }
        fs_err::create_dir_all(self.git.dir.join(folder))?;
        fs_err::write(self.git.dir.join(&file), patterns)?;
        self.copied.push(file);
        Ok(())
    }

    /// Adds to the checkout what the worker wrote in notes that cannot land as a commit. Returns those notes.
    pub(super) fn return_notes(&self) -> Result<Vec<String>> {
        let folders = OWN_FOLDERS.map(|name| self.root.join(name).into_os_string());
        let list = ["ls-files", "-z", "--others", "--"].map(OsString::from);
        let mut notes = self.git.names(list.into_iter().chain(folders))?;
        let originals = self.beside(ORIGINALS);
        for file in WalkDir::new(&originals).into_iter().flatten() {
            notes.extend(file.path().strip_prefix(&originals)?.to_str().map(str::to_owned));
        }
        notes.sort();
        notes.dedup();
        let mut returned = Vec::new();
        for note in notes {
            if self.is_note(&note) && self.return_note(&note)? {
                returned.push(note);
            }
        }
        Ok(returned)
    }

    fn return_note(&self, note: &str) -> Result<bool> {
        let Ok(written) = std::fs::read(self.git.dir.join(note)) else {
            return Ok(false);
        };
        let original = std::fs::read(self.beside(ORIGINALS).join(note)).ok();
        if original.as_ref() == Some(&written) {
            return Ok(true);
        }
        let _alone = WRITING_NOTES.lock();
        let users = self.project.work_tree.join(note);
        let merged = match (std::fs::read(&users), &original) {
            // The user has deleted it, or has left the branch that has it.
            (Err(_), Some(_)) => return Ok(false),
            (Err(_), None) => written.clone(),
            (Ok(now), _) => match self.git.merge_texts(now, original.unwrap_or_default(), &written) {
                Ok(merged) => merged,
                Err(_) => return Ok(false),
            },
        };
        write_atomic(&users, merged)?;
        fs_err::remove_file(self.git.dir.join(note))?;
        Ok(true)
    }

    /// Whether this is a file in which agents keep notes, as opposed to one that instructs them or lists their tasks.
    fn is_note(&self, path: &str) -> bool {
        let full: PathBuf = self.git.dir.join(path);
        let inner = full.strip_prefix(&self.root).unwrap_or(&full).to_string_lossy();
        let instructs = |name: &str| {
            ["PROMPT", "IMPLEMENTATION_PLAN", "fix_plan", "specs/", "."]
                .iter()
                .any(|start| name.starts_with(start))
        };
        let is_free_text = inner.strip_prefix(".hank/").is_some_and(|name| !instructs(name));
        let is_shared = [".plan/decisions.md", ".plan/errors.md"].contains(&&*inner);
        (is_free_text || is_shared) && !is_record(path) && !self.holds_ticks(path)
    }
}

fn copy_file(original: &Path, copy: &Path) -> Result<()> {
    // Through a link, the two may be one file, which copying would empty.
    if copy
        .canonicalize()
        .is_ok_and(|real| original.canonicalize().is_ok_and(|other| other == real))
    {
        return Ok(());
    }
    fs_err::create_dir_all(copy.parent().unwrap_or(copy))?;
    fs_err::copy(original, copy)?;
    Ok(())
}
