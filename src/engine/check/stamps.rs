//! Tells by the files' times what a fingerprint cannot: that a file was changed and changed back, or that one which git
//! ignores has gone. A suite that runs beside an agent may have passed only thanks to that.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::engine::workspace::Workspace;
use crate::policy::doubts::roles::{Role, role_of};
use crate::system::git::snapshot::stamp;

/// git, hank and the agent change these all the time.
const OWN_FOLDERS: [&str; 3] = [".git", ".hank", ".claude"];

/// Paths are from the top of the work tree.
pub struct Stamps {
    top: PathBuf,
    files: HashMap<PathBuf, Option<u64>>,
    /// Those that hold the files.
    folders: HashMap<PathBuf, Option<u64>>,
    /// Whatever else those folders hold.
    others: HashMap<PathBuf, Other>,
}

struct Other {
    stamp: u64,
    kind: OtherKind,
}

#[derive(PartialEq)]
enum OtherKind {
    /// It holds nothing that a suite could rely on, and a sandbox makes and removes such files.
    Empty,
    /// A suite may rewrite it, as it does a report or a cache.
    Output,
    Input,
}

impl Stamps {
    /// Of the project content, and of `scripts`.
    pub fn of(workspace: &Workspace, scripts: &[PathBuf]) -> Self {
        let top = workspace.git.dir.clone();
        let scripts = scripts.iter().filter_map(|path| path.strip_prefix(&top).ok());
        let files: HashSet<&Path> = workspace.content_paths().chain(scripts).collect();
        let folders: HashSet<&Path> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
        let stamped = |paths: &HashSet<&Path>| {
            let stamps = paths.iter().map(|path| (path.to_path_buf(), stamp_of(&top, path)));
            stamps.collect()
        };
        let mut stamps = Self {
            files: stamped(&files),
            folders: stamped(&folders),
            others: HashMap::new(),
            top: top.clone(),
        };
        for (path, metadata) in folders.iter().flat_map(|folder| entries(&top, folder)) {
            if !files.contains(&*path) && !folders.contains(&*path) {
                let other = Other::new(&path, &metadata);
                stamps.others.insert(path, other);
            }
        }
        stamps
    }

    /// The suite may rely on these too, if they are in the work tree.
    pub fn add_inputs(&mut self, workspace: &Workspace, paths: &[PathBuf]) {
        let inside = paths.iter().filter_map(|path| path.strip_prefix(&self.top).ok());
        for path in inside.filter(|path| workspace.is_content(&path.to_string_lossy())) {
            if let Some(stamp) = stamp_of(&self.top, path)
                && !self.files.contains_key(path)
            {
                let kind = OtherKind::Input;
                self.others.insert(path.to_owned(), Other { stamp, kind });
            }
        }
    }

    /// The files that have been written since, and the folders in which something has come and gone.
    fn touched(&self) -> HashSet<PathBuf> {
        let has_changed = |(path, then): &(&PathBuf, &Option<u64>)| stamp_of(&self.top, path) != **then;
        let files = self.files.iter().filter(has_changed);
        let folders = self.folders.iter().filter(has_changed);
        let folders = folders.filter(|(folder, _)| !self.has_new_output(folder));
        files.chain(folders).map(|(path, _)| path.clone()).collect()
    }

    fn has_new_output(&self, folder: &Path) -> bool {
        entries(&self.top, folder).any(|(path, metadata)| match self.others.get(&path) {
            Some(other) => other.stamp != stamp(b"", &metadata),
            None => !self.files.contains_key(&path) && !self.folders.contains_key(&path),
        })
    }

    /// Whether all that the suite may have relied on, beside the project content, is still there.
    pub fn others_remain(&self) -> bool {
        self.others.iter().all(|(path, other)| match other.kind {
            OtherKind::Empty => true,
            OtherKind::Output => stamp_of(&self.top, path).is_some(),
            OtherKind::Input => stamp_of(&self.top, path) == Some(other.stamp),
        })
    }
}

impl Other {
    fn new(path: &Path, metadata: &Metadata) -> Self {
        let kind = if metadata.len() == 0 {
            OtherKind::Empty
        } else if !metadata.is_dir() && role_of(&path.to_string_lossy()) == Role::Configuration {
            OtherKind::Input
        } else {
            OtherKind::Output
        };
        let stamp = stamp(b"", metadata);
        Self { stamp, kind }
    }
}

fn stamp_of(top: &Path, path: &Path) -> Option<u64> {
    Some(stamp(b"", &top.join(path).symlink_metadata().ok()?))
}

fn entries(top: &Path, folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> {
    let entries = std::fs::read_dir(top.join(folder)).into_iter().flatten().flatten();
    let entries = entries.filter(|entry| OWN_FOLDERS.iter().all(|name| entry.file_name() != *name));
    entries.filter_map(|entry| Some((folder.join(entry.file_name()), entry.metadata().ok()?)))
}

/// What the suite itself touches, as one that generates code does. It is learnt when no agent is at work.
#[derive(Default)]
pub struct SuiteTouches(Mutex<Learnt>);

#[derive(Default)]
struct Learnt {
    paths: HashSet<PathBuf>,
    has_gaps: bool,
}

impl SuiteTouches {
    /// Whether the suite alone accounts for what has been touched since `before`.
    pub fn explain(&self, before: &Stamps) -> bool {
        let touched = before.touched();
        let mut learnt = self.0.lock();
        let is_explained = touched.is_subset(&learnt.paths);
        learnt.has_gaps |= !is_explained;
        is_explained
    }

    /// Looks at the files only if something could not be explained.
    pub fn learn_from<T>(&self, workspace: &Workspace, run_suite: impl FnOnce() -> T) -> T {
        if !std::mem::take(&mut self.0.lock().has_gaps) {
            return run_suite();
        }
        let before = Stamps::of(workspace, &[]);
        let result = run_suite();
        let touched = before.touched();
        self.0.lock().paths.extend(touched);
        result
    }
}
