//! Turns paths into the checkout into paths into its copy.

use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

#[derive(Clone)]
pub struct Relocation {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl Relocation {
    pub fn new(from: &Path, to: &Path) -> Self {
        Self {
            from: from.to_owned(),
            to: to.to_owned(),
        }
    }

    /// `None` for a path that does not lead into the checkout, by its name or through links.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        let moved = |path: &Path| Some(self.to.join(path.strip_prefix(&self.from).ok()?).components().collect());
        moved(&without_dots(path)).or_else(|| moved(&path.canonicalize().ok()?))
    }

    /// What the copy of the symbolic link at `link` must hold.
    pub fn link_target(&self, link: &Path, target: &Path) -> PathBuf {
        let absolute = without_dots(&link.with_file_name(target));
        if target.is_relative() && absolute.starts_with(&self.from) {
            return target.to_owned();
        }
        self.path(&absolute).unwrap_or(absolute)
    }

    /// `None` if the text does not name the checkout.
    pub fn text(&self, text: &[u8]) -> Option<Vec<u8>> {
        let from = self.from.as_os_str().as_bytes();
        let mut moved = Vec::new();
        let mut done = 0;
        for start in memchr::memmem::find_iter(text, from) {
            let end = start + from.len();
            if !text[..start].last().is_some_and(is_in_name) && !text.get(end).is_some_and(is_in_name) {
                moved.extend_from_slice(&text[done..start]);
                moved.extend_from_slice(self.to.as_os_str().as_bytes());
                done = end;
            }
        }
        moved.extend_from_slice(&text[done..]);
        (done > 0).then_some(moved)
    }
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-_.+@~".contains(byte)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
