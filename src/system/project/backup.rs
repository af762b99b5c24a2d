//! Copies of the prompts, specs, plan and settings, kept in the git directory so that what an agent deletes can be put
//! back, even after a crash.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::system::files::{locate, write_atomic};
use crate::system::git::departure::left_with;
use crate::system::git::exclude::RECORDS;
use crate::system::git::head::checked_out;
use crate::system::git::snapshot::{LARGE_FILE, stamp};
use crate::system::project::{Project, lock};

/// The store's folder for a plan or prompt outside the work tree. No file of the work tree can be under this name.
const ELSEWHERE: &str = ".git";

pub struct Backup {
    project: Project,
    roots: Vec<PathBuf>,
    kept: HashMap<PathBuf, Version>,
    /// What was checked out when the copies were made.
    checked_out: String,
}

/// A guarded file when it was last copied.
struct Version {
    stamp: u64,
    hash: u64,
}

impl Backup {
    /// Starts afresh, guarding `.hankrc`, `.hank/`, `.plan/` and the `others`. Call [`recover`] first.
    pub fn open(project: &Project, others: Vec<PathBuf>) -> Result<Self> {
        let _ = std::fs::remove_dir_all(store(project));
        let mut roots = [".hankrc", ".hank", ".plan"]
            .map(|name| project.root.join(name))
            .to_vec();
        // A `..` in its name would lead its copy out of the store.
        roots.extend(others.into_iter().map(|path| {
            if path.components().any(|part| part == Component::ParentDir) {
                locate(&path).unwrap_or(path)
            } else {
                path
            }
        }));
        let mut backup = Self {
            project: project.clone(),
            roots,
            kept: HashMap::new(),
            checked_out: String::new(),
        };
        backup.refresh()?;
        fs_err::write(project.guard_marker(), project.root.as_os_str().as_bytes())?;
        Ok(backup)
    }

    /// Copies what is new or changed. The copy of a file that is missing or has been emptied stays.
    pub fn refresh(&mut self) -> Result<()> {
        self.follow_switch()?;
        let records = RECORDS.map(|name| self.project.hank_dir().join(name));
        let wanted =
            |entry: &walkdir::DirEntry| !records.iter().any(|record| record == entry.path()) && !is_temporary(entry);
        for entry in self
            .roots
            .iter()
            .flat_map(|root| WalkDir::new(root).into_iter().filter_entry(wanted))
            .flatten()
        {
            let path = entry.path();
            let Some(metadata) = path
                .metadata()
                .ok()
                .filter(|found| found.is_file() && found.len() <= LARGE_FILE)
            else {
                continue;
            };
            let stamp = stamp(&[], &metadata);
            if self.kept.get(path).is_none_or(|kept| kept.stamp != stamp)
                && let Ok(content) = std::fs::read(path)
            {
                if !content.is_empty() || !self.kept.contains_key(path) {
                    keep(&copy_of(&self.project, path), &content, metadata.permissions())?;
                }
                let hash = xxh3_64(&content);
                self.kept.insert(path.to_owned(), Version { stamp, hash });
            }
        }
        Ok(())
    }

    /// Lets go of the files that belong to a branch which is no longer checked out.
    fn follow_switch(&mut self) -> Result<()> {
        let now = checked_out(&self.project);
        if now != self.checked_out {
            let gone = self.files().filter(|path| self.left_with_branch(path));
            self.forget(gone.cloned().collect());
            keep(
                &branch_note(&self.project),
                now.as_bytes(),
                PermissionsExt::from_mode(0o644),
            )?;
            self.checked_out = now;
        }
        Ok(())
    }

    fn left_with_branch(&self, path: &Path) -> bool {
        !path.exists() && left_with(&self.project, &self.checked_out, path)
    }

    /// Guards the plan in its new place, and lets go of what has left the old one.
    pub fn follow_move(&mut self, old: &[PathBuf], new: Vec<PathBuf>) -> Result<()> {
        let mut moved = self.missing(false);
        moved.retain(|path| old.iter().any(|root| path.starts_with(root)));
        self.forget(moved);
        self.roots.extend(new);
        self.refresh()
    }

    /// Lets go of files that went while no agent was at work: the user deleted those.
    pub fn forget_missing(&mut self) {
        self.forget(self.missing(true));
    }

    fn forget(&mut self, paths: Vec<PathBuf>) {
        for path in paths {
            self.kept.remove(&path);
            let _ = std::fs::remove_file(copy_of(&self.project, &path));
        }
    }

    /// A writer that is cut off leaves its file empty, so after that an emptied file counts too.
    pub fn missing(&self, emptied_too: bool) -> Vec<PathBuf> {
        let is_missing = |path: &&PathBuf| is_lost(path, emptied_too.then(|| copy_of(&self.project, path)).as_deref());
        let mut missing: Vec<_> = self.files().filter(is_missing).cloned().collect();
        missing.retain(|path| !self.left_with_branch(path));
        missing.sort();
        missing
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.kept.keys()
    }

    pub fn content(&self, path: &Path) -> Result<Vec<u8>> {
        Ok(fs_err::read(copy_of(&self.project, path))?)
    }

    /// Writes a guarded file, with the permissions that it had.
    pub fn put_back(&self, path: &Path, content: &[u8]) -> Result<()> {
        put_back(path, content, &copy_of(&self.project, path))
    }

    /// The hash of each guarded file's content.
    pub fn hashes(&self) -> HashMap<PathBuf, u64> {
        self.kept.iter().map(|(path, kept)| (path.clone(), kept.hash)).collect()
    }

    /// A hash of every guarded file's name and content.
    pub fn fingerprint(&self) -> u64 {
        let files = self
            .kept
            .iter()
            .map(|(path, kept)| (self.project.relative(path).as_os_str().as_bytes(), kept.hash));
        files
            .map(|(name, content)| xxh3_64_with_seed(name, content))
            .fold(0, u64::wrapping_add)
    }
}

/// The run has ended in good order, and from now on the files are the user's to delete.
pub fn close(project: &Project) {
    let _ = std::fs::remove_file(project.guard_marker());
    let _ = std::fs::remove_file(branch_note(project));
    let _ = std::fs::remove_dir_all(store(project));
}

/// Call this when a run has been killed and its agent has gone: whatever is deleted from now on, the user deletes.
/// `marker` is the project's guard marker.
pub fn keep_only_losses(marker: &Path) -> Result<()> {
    let root = fs_err::read(marker)?;
    let project = Project::at(Path::new(OsStr::from_bytes(&root)))?;
    // The next run may have begun meanwhile, and the copies are then its own.
    if lock::holder(&project).is_some() {
        return Ok(());
    }
    for path in stored_files(&project) {
        let copy = copy_of(&project, &path);
        if !is_lost(&path, Some(&copy)) {
            fs_err::remove_file(copy)?;
        }
    }
    Ok(())
}

/// After a crash, puts back the files that are missing or emptied, and returns them.
pub fn recover(project: &Project) -> Result<Vec<PathBuf>> {
    let Ok(gone_at) = project.guard_marker().metadata().and_then(|marker| marker.modified()) else {
        return Ok(Vec::new());
    };
    let checked_out = std::fs::read_to_string(branch_note(project)).unwrap_or_default();
    let mut lost = stored_files(project);
    lost.retain(|path| is_lost(path, Some(&copy_of(project, path))) && !left_with(project, &checked_out, path));
    // After a power cut every copy is still there, and only its folder's time tells when a spec went.
    let changed_since = |folder: &Path| {
        folder
            .metadata()
            .and_then(|it| it.modified())
            .is_ok_and(|at| at > gone_at)
    };
    let has_every_copy = lost.len() < stored_files(project).len();
    lost.retain(|path| {
        !(has_every_copy && path.starts_with(project.specs_dir()) && path.parent().is_some_and(changed_since))
    });
    for path in &lost {
        let copy = copy_of(project, path);
        put_back(path, &fs_err::read(&copy)?, &copy)?;
    }
    Ok(lost)
}

/// The files that the store has copies of.
fn stored_files(project: &Project) -> Vec<PathBuf> {
    let store = store(project);
    let copies = WalkDir::new(&store).sort_by_file_name().into_iter().flatten();
    let copies = copies.filter(|entry| entry.file_type().is_file() && !is_temporary(entry));
    let original = |copy: walkdir::DirEntry| {
        let name = copy.path().strip_prefix(&store).ok()?;
        Some(match name.strip_prefix(ELSEWHERE) {
            Ok(name) => Path::new("/").join(name),
            Err(_) => project.work_tree.join(name),
        })
    };
    copies.filter_map(original).collect()
}

fn branch_note(project: &Project) -> PathBuf {
    project.private_dir.join("guarded-branch")
}

/// Whether the file is gone, or is empty although this copy of it is not.
fn is_lost(path: &Path, copy: Option<&Path>) -> bool {
    let has_content = |copy: &Path| copy.metadata().is_ok_and(|found| found.len() > 0);
    path.symlink_metadata().map_or(true, |found| {
        found.is_file() && found.len() == 0 && copy.is_some_and(has_content)
    })
}

fn put_back(path: &Path, content: &[u8], copy: &Path) -> Result<()> {
    write_atomic(path, content)?;
    Ok(fs_err::set_permissions(path, fs_err::metadata(copy)?.permissions())?)
}

fn store(project: &Project) -> PathBuf {
    project.private_dir.join("vault")
}

fn copy_of(project: &Project, path: &Path) -> PathBuf {
    match path.strip_prefix(&project.work_tree) {
        Ok(name) => store(project).join(name),
        Err(_) => store(project)
            .join(ELSEWHERE)
            .join(path.strip_prefix("/").unwrap_or(path)),
    }
}

/// Whole or not at all if hank is killed. It is not flushed, as this is done between every two calls.
fn keep(copy: &Path, content: &[u8], permissions: std::fs::Permissions) -> Result<()> {
    let folder = copy.parent().unwrap_or(copy);
    fs_err::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .prefix(".hank-tmp-")
        .permissions(permissions)
        .tempfile_in(folder)?;
    std::io::Write::write_all(&mut file, content)?;
    file.persist(copy)?;
    Ok(())
}

fn is_temporary(entry: &walkdir::DirEntry) -> bool {
    entry.file_name().as_bytes().starts_with(b".hank-tmp-")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::git::scratch::Scratch;

    fn guarded() -> (Scratch, Project, Backup) {
        let repo = Scratch::with("mkdir -p .hank/specs; echo text | tee .hank/PROMPT.md .hank/specs/a.md");
        repo.sh("git checkout -qb bare; git rm -qr .hank; git commit -qm bare; git checkout -q main");
        let project = Project::at(&repo.git.dir).unwrap();
        let backup = Backup::open(&project, Vec::new()).unwrap();
        (repo, project, backup)
    }

    #[test]
    fn files_that_went_with_their_branch_are_not_missing() {
        let (repo, project, backup) = guarded();
        repo.sh("git checkout -q bare");
        assert!(backup.missing(true).is_empty() && recover(&project).unwrap().is_empty());
        repo.sh("git checkout -qb agents main; git rm -qr .hank; git commit -qm tidy");
        assert_eq!(backup.missing(true).len(), 2);
    }

    #[test]
    fn after_a_kill_only_what_the_agent_deleted_comes_back() {
        let (repo, project, _) = guarded();
        repo.sh("rm .hank/PROMPT.md");
        keep_only_losses(&project.guard_marker()).unwrap();
        repo.sh("rm .hank/specs/a.md");
        assert_eq!(recover(&project).unwrap(), [project.hank_dir().join("PROMPT.md")]);
    }
}
