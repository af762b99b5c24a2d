//! A change that hank itself made to a file, kept apart from anything else that is uncommitted there.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub struct FileEdit {
    pub path: PathBuf,
    /// Empty for a new file.
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}
