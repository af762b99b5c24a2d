//! Copies of the prompts, specs, plan and settings, kept in the git directory so that what an agent deletes can be put
//! back, even after a crash.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::system::files::{locate, write_atomic};
use crate::system::git::exclude::RECORDS;
use crate::system::git::snapshot::{LARGE_FILE, stamp};
use crate::system::project::Project;

/// The store's folder for a plan or prompt outside the work tree. No file of the work tree can be under this name.
const ELSEWHERE: &str = ".git";

pub struct Backup {
    project: Project,
    roots: Vec<PathBuf>,
    /// Each guarded file's stamp and the hash of its content, when it was last copied.
    kept: HashMap<PathBuf, (u64, u64)>,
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
        };
        backup.refresh()?;
        fs_err::write(project.guard_marker(), "")?;
        Ok(backup)
    }

    /// Copies what is new or changed. The copy of a file that is missing or has been emptied stays.
    pub fn refresh(&mut self) -> Result<()> {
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
            if self.kept.get(path).is_none_or(|kept| kept.0 != stamp)
                && let Ok(content) = std::fs::read(path)
            {
                if !content.is_empty() || !self.kept.contains_key(path) {
                    keep(&copy_of(&self.project, path), &content, metadata.permissions())?;
                }
                self.kept.insert(path.to_owned(), (stamp, xxh3_64(&content)));
            }
        }
        Ok(())
    }

    /// Lets go of files that went while no agent was at work: the user deleted those.
    pub fn forget_missing(&mut self) {
        for path in self.missing(true) {
            self.kept.remove(&path);
            let _ = std::fs::remove_file(copy_of(&self.project, &path));
        }
    }

    /// A writer that is cut off leaves its file empty, so after that an emptied file counts too.
    pub fn missing(&self, emptied_too: bool) -> Vec<PathBuf> {
        let is_missing = |path: &&PathBuf| is_lost(path, emptied_too.then(|| copy_of(&self.project, path)).as_deref());
        let mut missing: Vec<_> = self.files().filter(is_missing).cloned().collect();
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
        self.kept.iter().map(|(path, kept)| (path.clone(), kept.1)).collect()
    }

    /// A hash of every guarded file's name and content.
    pub fn fingerprint(&self) -> u64 {
        let files = self
            .kept
            .iter()
            .map(|(path, kept)| (self.project.relative(path).as_os_str().as_bytes(), kept.1));
        files
            .map(|(name, content)| xxh3_64_with_seed(name, content))
            .fold(0, u64::wrapping_add)
    }
}

/// The run has ended in good order, and from now on the files are the user's to delete.
pub fn close(project: &Project) {
    let _ = std::fs::remove_file(project.guard_marker());
    let _ = std::fs::remove_dir_all(store(project));
}

/// After a crash, puts back the files that are missing or emptied, and returns them.
pub fn recover(project: &Project) -> Result<Vec<PathBuf>> {
    let mut restored = Vec::new();
    if project.guard_marker().exists() {
        let copies = WalkDir::new(store(project)).sort_by_file_name().into_iter().flatten();
        for copy in copies.filter(|entry| entry.file_type().is_file() && !is_temporary(entry)) {
            let name = copy.path().strip_prefix(store(project))?;
            let path = name
                .strip_prefix(ELSEWHERE)
                .map_or_else(|_| project.work_tree.join(name), |name| Path::new("/").join(name));
            if is_lost(&path, Some(copy.path())) {
                put_back(&path, &fs_err::read(copy.path())?, copy.path())?;
                restored.push(path);
            }
        }
    }
    Ok(restored)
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
