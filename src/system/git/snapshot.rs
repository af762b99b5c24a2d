//! What a work tree holds at one moment: the index, overlaid with the hashes of the files that differ from it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Git;
use super::index::{Index, readable};
use crate::system::files::MIB;
use crate::system::project::git_dir_of;

/// A larger file is told by its size and times, as reading it after every call would cost too much.
pub const LARGE_FILE: u64 = 64 * MIB;

#[derive(Clone, Debug, PartialEq)]
pub struct Dirty {
    /// The exact name; the key of [`Snapshot::dirty`] is its readable form.
    pub path: PathBuf,
    /// The same value that the file would have once committed. 0 if it is deleted.
    pub hash: u64,
    pub untracked: bool,
    /// It is marked `assume-unchanged` or `skip-worktree`, so `git status` does not show it.
    pub unwatched: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// `None` on a detached `HEAD`.
    pub branch: Option<String>,
    /// By path from the top of the work tree.
    pub dirty: BTreeMap<String, Dirty>,
    pub(super) index: Arc<Index>,
}

impl Snapshot {
    /// Of every file that git tracks or would offer to. Some come twice.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let dirty = self.dirty.values().map(|file| file.path.as_path());
        self.index.entries().map(|entry| entry.path()).chain(dirty)
    }

    /// A hash of the files that `counts` accepts, which is the same whether or not they are committed.
    pub fn fingerprint(&self, counts: impl Fn(&str) -> bool) -> u64 {
        let indexed = self.index.entries().filter_map(|entry| {
            let name = readable(entry.path);
            (counts(&name) && !self.dirty.contains_key(&*name)).then(|| file_hash(entry.path, entry.mode_and_object))
        });
        let dirty = self
            .dirty
            .iter()
            .filter(|(name, _)| counts(name))
            .map(|(_, file)| file.hash);
        indexed.chain(dirty).fold(0, u64::wrapping_add)
    }

    /// The index's entries for these files, as input for `git update-index -z --index-info`.
    pub fn staged(&self, names: &BTreeSet<String>) -> Vec<u8> {
        if names.is_empty() {
            return Vec::new();
        }
        let entries = self.index.entries();
        let named = entries.filter(|entry| names.contains(&*readable(entry.path)));
        named
            .flat_map(|entry| [entry.mode_and_object, b"\t", entry.path, b"\0"].concat())
            .collect()
    }
}

/// Takes snapshots of one work tree, hashing only the files that have changed since the last.
pub struct Scanner {
    git: Git,
    /// A file's hash, by the hash of its name, size and times.
    known: HashMap<u64, u64>,
    /// The hash of the index file, and its listing. A verify command seldom changes it.
    listed: Option<(u64, Arc<Index>)>,
}

impl Scanner {
    pub fn new(work_tree: &Path) -> Self {
        Self {
            git: Git::new(work_tree),
            known: HashMap::new(),
            listed: None,
        }
    }

    /// Files that `matters` rejects are told by their size and times alone.
    pub fn scan(&mut self, matters: &(impl Fn(&str) -> bool + Sync)) -> Result<Snapshot> {
        let (status, index) = std::thread::scope(|scope| {
            let index = scope.spawn(|| list_index(&self.git, &mut self.listed));
            let status = self
                .git
                .command(["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"]);
            (
                status
                    .args(["--untracked-files=all", "--no-renames", "--ignore-submodules=none"])
                    .never_prompts()
                    .bytes(),
                index.join(),
            )
        });
        let mut snapshot = parse_status(&status?);
        snapshot.index = index.map_err(|_| anyhow!("cannot read git's index"))??;
        let unwatched = self.add_unwatched(&mut snapshot, matters);
        self.hash_dirty(&mut snapshot.dirty, matters)?;
        snapshot
            .dirty
            .retain(|name, file| unwatched.get(name) != Some(&file.hash));
        Ok(snapshot)
    }

    /// Counts as dirty the files that `git status` does not look at. Returns the hash that each has if it is unchanged.
    fn add_unwatched(&self, snapshot: &mut Snapshot, matters: &impl Fn(&str) -> bool) -> HashMap<String, u64> {
        let mut unchanged = HashMap::new();
        for (path, mode_and_object) in &snapshot.index.unwatched {
            let bytes = path.as_os_str().as_bytes();
            let name = readable(bytes).into_owned();
            let metadata = self.git.dir.join(path).symlink_metadata();
            if metadata.is_ok_and(|found| can_hash(bytes, &found))
                && matters(&name)
                && !snapshot.dirty.contains_key(&name)
            {
                let file = Dirty {
                    path: path.clone(),
                    hash: 0,
                    untracked: false,
                    unwatched: true,
                };
                unchanged.insert(name.clone(), file_hash(bytes, mode_and_object));
                snapshot.dirty.insert(name, file);
            }
        }
        unchanged
    }

    fn hash_dirty(
        &mut self,
        dirty: &mut BTreeMap<String, Dirty>,
        matters: &(impl Fn(&str) -> bool + Sync),
    ) -> Result<()> {
        let earlier = std::mem::take(&mut self.known);
        let mut unread = Vec::new();
        for (name, file) in dirty {
            let (full, path) = (self.git.dir.join(&file.path), file.path.as_os_str().as_bytes());
            let Ok(metadata) = full.symlink_metadata() else {
                continue;
            };
            let stamp = stamp(path, &metadata);
            file.hash = match earlier.get(&stamp) {
                _ if metadata.is_dir() => nested_fingerprint(&full, path, matters)?,
                Some(&hash) => *self.known.entry(stamp).or_insert(hash),
                None if metadata.is_symlink() => {
                    file_hash(path, full.read_link().unwrap_or_default().as_os_str().as_bytes())
                }
                None => stamp,
            };
            if can_hash(path, &metadata) && !earlier.contains_key(&stamp) && matters(name) {
                let mode = if metadata.mode() & 0o100 == 0 {
                    "100644"
                } else {
                    "100755"
                };
                unread.push((file, stamp, mode));
            }
        }
        if unread.is_empty() {
            return Ok(());
        }
        // git applies the repository's filters, so the hashes agree with the index's. If a file vanishes meanwhile it
        // stops there, and the rest keep their stamps.
        let paths: Vec<_> = unread
            .iter()
            .map(|(file, ..)| file.path.as_os_str().as_bytes())
            .collect();
        let objects = self
            .git
            .command(["hash-object", "--stdin-paths"])
            .never_prompts()
            .input(paths.join(&b'\n'))
            .output()?
            .stdout;
        for ((file, stamp, mode), object) in unread.into_iter().zip(String::from_utf8_lossy(&objects).lines()) {
            file.hash = file_hash(file.path.as_os_str().as_bytes(), format!("{mode} {object}").as_bytes());
            self.known.insert(stamp, file.hash);
        }
        Ok(())
    }
}

/// `git hash-object` takes one name a line, and reads quotes in it.
fn can_hash(path: &[u8], metadata: &Metadata) -> bool {
    metadata.is_file() && metadata.len() <= LARGE_FILE && memchr::memchr3(b'\n', b'\r', b'"', path).is_none()
}

/// Hashing the index file is far quicker than having git list it, and unlike its times cannot miss a change.
fn list_index(git: &Git, listed: &mut Option<(u64, Arc<Index>)>) -> Result<Arc<Index>> {
    let git_dir = git_dir_of(&git.dir);
    let now = git_dir
        .as_ref()
        .and_then(|git_dir| Some(xxh3_64(&std::fs::read(git_dir.join("index")).ok()?)));
    let listing = match listed.take() {
        Some((then, listing)) if Some(then) == now => listing,
        _ => Arc::new(Index::read(git, git_dir.as_deref())?),
    };
    *listed = now.map(|now| (now, Arc::clone(&listing)));
    Ok(listing)
}

/// Work inside a submodule, or any nested repository, changes the fingerprint of the whole.
fn nested_fingerprint(folder: &Path, path: &[u8], matters: &(impl Fn(&str) -> bool + Sync)) -> Result<u64> {
    if !folder.join(".git").exists() {
        return Ok(0);
    }
    let inner = Scanner::new(folder)
        .scan(matters)
        .map_or(0, |snapshot| snapshot.fingerprint(matters));
    Ok(file_hash(path, &inner.to_le_bytes()))
}

fn parse_status(status: &[u8]) -> Snapshot {
    let mut snapshot = Snapshot::default();
    for entry in status.split(|&byte| byte == 0) {
        let header = |name: &[u8]| {
            entry
                .strip_prefix(name)
                .map(|value| String::from_utf8_lossy(value).into_owned())
        };
        let fields_before_path = match entry.first() {
            Some(b'1') => 8,
            Some(b'u') => 10,
            Some(b'?') => 1,
            _ => {
                snapshot.head = header(b"# branch.oid ")
                    .filter(|id| id != "(initial)")
                    .or(snapshot.head);
                snapshot.branch = header(b"# branch.head ")
                    .filter(|name| name != "(detached)")
                    .or(snapshot.branch);
                continue;
            }
        };
        let Some(path) = entry.splitn(fields_before_path + 1, |&byte| byte == b' ').last() else {
            continue;
        };
        let file = Dirty {
            path: OsStr::from_bytes(path).into(),
            hash: 0,
            untracked: entry[0] == b'?',
            unwatched: false,
        };
        snapshot.dirty.insert(readable(path).into_owned(), file);
    }
    snapshot
}

fn file_hash(path: &[u8], content: &[u8]) -> u64 {
    xxh3_64_with_seed(content, xxh3_64(path))
}

/// Changes whenever the file does, without reading it.
pub fn stamp(path: &[u8], metadata: &Metadata) -> u64 {
    let times = [
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    ];
    let numbers = times
        .map(i64::cast_unsigned)
        .into_iter()
        .chain([metadata.len(), metadata.ino()]);
    numbers.fold(xxh3_64(path), |seed, number| {
        xxh3_64_with_seed(&number.to_le_bytes(), seed)
    })
}
