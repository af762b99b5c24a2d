//! Works on the files of a large folder side by side, since the time goes on waiting for the disk.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use walkdir::WalkDir;

const THREADS: usize = 16;
/// So few files are not worth starting a thread for.
const FEW: usize = 32;

/// Does `work` on every item, in no particular order. After an error it begins no more.
pub fn side_by_side<T, E: Send>(
    mut items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> Result<(), E> + Sync,
) -> Result<(), E> {
    for _ in 0..FEW {
        let Some(item) = items.next() else { return Ok(()) };
        work(item)?;
    }
    let items = Mutex::new(items.fuse());
    let failure = Mutex::new(None);
    let next = || items.lock().next();
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                while failure.lock().is_none() {
                    let Some(item) = next() else { break };
                    if let Err(error) = work(item) {
                        failure.lock().get_or_insert(error);
                    }
                }
            });
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// Removes a folder and all that is in it, following no link. A disk that discards freed blocks waits for each file.
pub fn remove(folder: &Path) -> io::Result<()> {
    let mut folders_by_depth = BTreeMap::<usize, Vec<PathBuf>>::new();
    let entries = WalkDir::new(folder).follow_root_links(false).into_iter().flatten();
    let files = entries.filter_map(|entry| {
        if !entry.file_type().is_dir() {
            return Some(entry.into_path());
        }
        // Some tools, such as Go's, make their folders read-only.
        if entry.metadata().is_ok_and(|found| found.permissions().readonly()) {
            let _ = std::fs::set_permissions(entry.path(), PermissionsExt::from_mode(0o700));
        }
        folders_by_depth
            .entry(entry.depth())
            .or_default()
            .push(entry.into_path());
        None
    });
    side_by_side(files, fs_err::remove_file)?;
    for folders in folders_by_depth.into_values().rev() {
        side_by_side(folders.into_iter(), fs_err::remove_dir_all)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_tree_goes_and_what_it_links_to_stays() {
        let base = tempfile::tempdir().unwrap();
        let [tree, outside] = ["tree", "outside"].map(|name| base.path().join(name));
        std::fs::create_dir_all(outside.join("kept")).unwrap();
        for number in 0..3 * FEW {
            let folder = tree.join(format!("{number}/inner"));
            std::fs::create_dir_all(&folder).unwrap();
            std::os::unix::fs::symlink(&outside, folder.join("link")).unwrap();
            std::fs::set_permissions(folder, PermissionsExt::from_mode(0o500)).unwrap();
        }
        remove(&tree).unwrap();
        assert!(!tree.exists() && outside.join("kept").exists());
    }

    #[test]
    fn a_late_error_is_returned() {
        let fails_late = |number| if number == 10 * FEW { Err(number) } else { Ok(()) };
        assert_eq!(side_by_side(0..100 * FEW, fails_late), Err(10 * FEW));
    }
}
