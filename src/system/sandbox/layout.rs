//! What a confined command may do, whichever system confines it.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Write,
    Read,
}

#[derive(Debug, Default)]
pub struct Layout {
    /// Everything else can only be read. Outer paths come first, so that an inner one overrides them.
    paths: Vec<(PathBuf, Access)>,
    pub has_network: bool,
}

impl Layout {
    /// A path that does not exist is left out. Of two rules for one path, `Read` stands.
    pub fn set(&mut self, path: impl AsRef<Path>, access: Access) {
        if let Ok(real) = path.as_ref().canonicalize()
            && real.parent().is_some()
        {
            self.paths.push((real, access));
            self.paths.sort();
            self.paths.dedup();
        }
    }

    pub fn paths(&self) -> &[(PathBuf, Access)] {
        &self.paths
    }
}
