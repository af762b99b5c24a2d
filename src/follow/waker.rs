//! Wakes a viewer when a file changes.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// How often a viewer looks unprompted. A killed run changes no file, and some file systems report no changes.
pub const TICK: Duration = Duration::from_secs(1);

pub struct Waker {
    /// `None` when the system has no watch to spare, which leaves the ticks.
    watcher: Option<RecommendedWatcher>,
    /// With each folder's inode: a watch ends with its folder, and does not pass to one made in its place.
    watched: BTreeMap<PathBuf, u64>,
    /// What was removed or renamed, since a new folder can be given the old one's inode.
    gone: Receiver<PathBuf>,
}

impl Waker {
    /// `wake` is called on another thread, and must not block.
    pub fn new(wake: impl Fn() + Send + 'static) -> Self {
        let (went, gone) = mpsc::channel();
        let handler = move |event: notify::Result<Event>| {
            let Ok(event) = event else { return wake() };
            if matches!(
                event.kind,
                EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
            ) {
                for path in &event.paths {
                    let _ = went.send(path.clone());
                }
            }
            if event.paths.is_empty() || event.paths.iter().any(|path| matters(path)) {
                wake();
            }
        };
        // Without this mask, the viewer's own reads would wake it.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        Self {
            watcher: RecommendedWatcher::new(handler, config).ok(),
            watched: BTreeMap::new(),
            gone,
        }
    }

    /// Watches those of the folders that exist, and no others. True if any is new: it may have changed unseen.
    pub fn watch(&mut self, folders: Vec<PathBuf>) -> bool {
        let Some(watcher) = &mut self.watcher else { return false };
        let with_inode = |folder: PathBuf| folder.metadata().ok().map(|metadata| (folder, metadata.ino()));
        let wanted: BTreeMap<_, _> = folders.into_iter().filter_map(with_inode).collect();
        let lost = self
            .gone
            .try_iter()
            .filter(|path| self.watched.contains_key(path))
            .count();
        if wanted == self.watched && lost == 0 {
            return false;
        }
        for folder in self.watched.keys() {
            let _ = watcher.unwatch(folder);
        }
        for folder in wanted.keys() {
            let _ = watcher.watch(folder, RecursiveMode::NonRecursive);
        }
        self.watched = wanted;
        true
    }
}

/// The agent's transcript and the verify command's output grow all the time, and no viewer shows them. Nor
/// does the project's code matter. A plan with an unusual name is seen at the next tick.
fn matters(path: &Path) -> bool {
    if path.parent().is_some_and(|folder| folder.ends_with(".hank/logs")) {
        return path.ends_with("live.jsonl");
    }
    path.extension()
        .is_none_or(|extension| ["jsonl", "json", "md"].iter().any(|known| extension == *known))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_that_is_deleted_and_made_again_is_still_watched() {
        let base = tempfile::tempdir().unwrap();
        let folder = base.path().canonicalize().unwrap().join(".hank");
        let (sender, woken) = std::sync::mpsc::channel();
        let mut waker = Waker::new(move || _ = sender.send(()));
        let wait = Duration::from_secs(30);
        for _ in 0..3 {
            std::fs::create_dir(&folder).unwrap();
            // Lets the removal's events arrive, so that only the write below can give the next.
            while woken.recv_timeout(Duration::from_millis(200)).is_ok() {}
            waker.watch(vec![folder.clone()]);
            std::fs::write(folder.join("audit_log.jsonl"), "row").unwrap();
            woken.recv_timeout(wait).unwrap();
            std::fs::remove_dir_all(&folder).unwrap();
        }
    }
}
