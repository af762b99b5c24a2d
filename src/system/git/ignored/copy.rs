//! Copies one file or folder. Nothing is hard-linked, so a change to the copy never reaches the original.

use std::fs::Metadata;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, utimensat};
use walkdir::{DirEntry, WalkDir};

use super::relocation::Relocation;
use super::selection::holds_packages;
use crate::system::files::{MIB, tree};
use crate::system::process::stop::Stop;

/// Installers write absolute paths into the files of these folders, and into files whose names begin so.
const FOLDERS_WITH_PATHS: [&str; 3] = ["bin", ".bin", "site-packages"];
const FILES_WITH_PATHS: [&str; 8] = [
    ".env",
    ".modules.yaml",
    ".pnp.",
    ".pnpm-workspace-state",
    "config.toml",
    "direct_url.json",
    "go.work",
    "pyvenv.cfg",
];

/// `path` is from the top of the checkout.
pub fn copy(path: &Path, relocation: &Relocation, stop: &Stop) -> Result<()> {
    let original = relocation.from.join(path);
    let copy = relocation.to.join(path);
    fs_err::create_dir_all(copy.parent().unwrap_or(&copy))?;
    let mut relocations = vec![relocation.clone()];
    if original.is_symlink() {
        let real = fs_err::canonicalize(&original)?;
        // A link to a folder of data stays a link. Packages and settings that are kept elsewhere are copied.
        if real.is_dir() && !holds_packages(&relocation.from, path) {
            return Ok(copy_link(&original, &copy, relocation)?);
        }
        relocations.insert(0, Relocation::new(&real, &copy));
    }
    let source = fs_err::canonicalize(&original)?;
    let copy_of = |entry: &DirEntry| -> PathBuf {
        let inner = entry.path().strip_prefix(&source).unwrap_or(entry.path());
        copy.join(inner).components().collect()
    };
    let entries = WalkDir::new(&source).into_iter();
    let entries = entries.filter_entry(|entry| !entry.path().ends_with("node_modules/.cache"));
    // A folder is made as the walk comes to it, and so before anything in it.
    let entries = entries.map(|entry| {
        let entry = entry?;
        if entry.file_type().is_dir() {
            fs_err::create_dir(copy_of(&entry))?;
        }
        Ok::<_, io::Error>(entry)
    });
    tree::side_by_side(entries, |entry| {
        stop.check()?;
        match entry.and_then(|entry| copy_entry(entry.path(), &copy_of(&entry), &relocations)) {
            // The user's tools may be at work in the folder.
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            copied => Ok(copied?),
        }
    })
}

/// Copies a file or a link.
fn copy_entry(original: &Path, copy: &Path, relocations: &[Relocation]) -> io::Result<()> {
    let metadata = fs_err::symlink_metadata(original)?;
    if metadata.is_symlink() {
        let target = fs_err::read_link(original)?;
        let mut moved = relocations[0].link_target(original, &target);
        if let Some(checkout) = relocations.get(1).filter(|_| moved.is_absolute()) {
            moved = checkout.path(&moved).unwrap_or(moved);
        }
        return fs_err::os::unix::fs::symlink(moved, copy);
    }
    if !metadata.is_file() {
        return Ok(());
    }
    if let Some(text) = relocated_text(original, copy, &metadata, relocations)? {
        fs_err::write(copy, text)?;
        return fs_err::set_permissions(copy, metadata.permissions());
    }
    // This makes a copy-on-write clone where the file system can.
    fs_err::copy(original, copy)?;
    keep_time(copy, &metadata)
}

fn copy_link(original: &Path, copy: &Path, relocation: &Relocation) -> io::Result<()> {
    copy_entry(original, copy, std::slice::from_ref(relocation))
}

fn relocated_text(
    original: &Path,
    copy: &Path,
    metadata: &Metadata,
    relocations: &[Relocation],
) -> io::Result<Option<Vec<u8>>> {
    let name = copy.file_name().unwrap_or_default().to_string_lossy();
    let folder = copy.parent().unwrap_or(copy);
    let may_hold_paths = FOLDERS_WITH_PATHS.iter().any(|name| folder.ends_with(name))
        || FILES_WITH_PATHS.iter().any(|start| name.starts_with(start));
    if !may_hold_paths || metadata.len() > MIB {
        return Ok(None);
    }
    let text = fs_err::read(original)?;
    if text.contains(&0) {
        return Ok(None);
    }
    let mut moved: Option<Vec<u8>> = None;
    for relocation in relocations {
        moved = relocation.text(moved.as_deref().unwrap_or(&text)).or(moved);
    }
    Ok(moved)
}

/// Python compiles a module again if its time has changed.
fn keep_time(copy: &Path, original: &Metadata) -> io::Result<()> {
    let time = Timespec {
        tv_sec: original.mtime(),
        tv_nsec: original.mtime_nsec() as _,
    };
    let times = Timestamps {
        last_access: time,
        last_modification: time,
    };
    Ok(utimensat(CWD, copy, &times, AtFlags::empty())?)
}
