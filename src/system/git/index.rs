//! What git's index lists.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::Git;

#[derive(Debug, Default)]
pub struct Index {
    /// The output of `git ls-files --stage -v -z`.
    listing: Vec<u8>,
    /// The files that git has been told not to look at, each with its mode and object.
    pub unwatched: Vec<(PathBuf, Vec<u8>)>,
}

pub struct Entry<'a> {
    pub path: &'a [u8],
    pub mode_and_object: &'a [u8],
    tag: u8,
}

impl Index {
    /// In a sparse checkout, git itself looks again at a skipped file that is present.
    pub fn read(git: &Git, git_dir: Option<&Path>) -> Result<Self> {
        let mut index = Self {
            listing: git
                .command(["ls-files", "--stage", "-v", "-z"])
                .never_prompts()
                .bytes()?,
            unwatched: Vec::new(),
        };
        // git lists an entry without a name first, as the work tree itself. Scanning that would never end.
        ensure!(
            index.entries().next().is_none_or(|entry| entry.path != b"./"),
            "git's index in {} is damaged. Run `git read-tree HEAD` there, which unstages your changes and keeps them.",
            git.dir.display()
        );
        let is_sparse = git_dir.is_some_and(|git_dir| git_dir.join("info/sparse-checkout").exists());
        let is_unwatched = |entry: &Entry| entry.tag.is_ascii_lowercase() || entry.is_skipped() && !is_sparse;
        index.unwatched = index
            .entries()
            .filter(|entry| is_unwatched(entry) && entry.mode_and_object.starts_with(b"100"))
            .map(|entry| (entry.path().to_owned(), entry.mode_and_object.to_vec()))
            .collect();
        Ok(index)
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let mut start = 0;
        memchr::memchr_iter(0, &self.listing).filter_map(move |end| {
            let line = &self.listing[start..end];
            start = end + 1;
            // A line is the tag, the mode, the object and the merge stage, then a tab and the path.
            let tab = memchr::memchr(b'\t', line)?;
            Some(Entry {
                path: &line[tab + 1..],
                mode_and_object: line.get(2..tab.checked_sub(2)?)?,
                tag: line[0],
            })
        })
    }
}

impl<'a> Entry<'a> {
    pub fn path(&self) -> &'a Path {
        Path::new(OsStr::from_bytes(self.path))
    }

    pub fn is_link(&self) -> bool {
        self.mode_and_object.starts_with(b"120000")
    }

    pub fn is_repository(&self) -> bool {
        self.mode_and_object.starts_with(b"160000")
    }

    pub fn is_skipped(&self) -> bool {
        self.tag == b'S'
    }
}

/// A path as text. Bytes that are not UTF-8 are spelled out, so that no two paths read the same.
pub fn readable(path: &[u8]) -> Cow<'_, str> {
    str::from_utf8(path).map_or_else(|_| path.escape_ascii().to_string().into(), Cow::Borrowed)
}

/// Paths as input for `-z --stdin`.
pub fn path_list<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Vec<u8> {
    let ended = paths
        .into_iter()
        .map(|path| [path.as_os_str().as_bytes(), b"\0"].concat());
    ended.flatten().collect()
}
