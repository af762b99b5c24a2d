//! Tells whether any of some files has changed, without reading them.

use std::path::PathBuf;
use std::time::SystemTime;

#[derive(Default, PartialEq)]
pub struct Stamp(Vec<(PathBuf, u64, Option<SystemTime>)>);

impl Stamp {
    /// Of those paths that are files.
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let stamp = |path: PathBuf| {
            let metadata = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
            Some((path, metadata.len(), metadata.modified().ok()))
        };
        Self(paths.into_iter().filter_map(stamp).collect())
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.0.iter().filter_map(|(path, ..)| Some(path.parent()?.to_owned()))
    }
}
