//! Finds test configuration that git does not show, as when `.git/info/exclude` names it.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use crate::model::test_results::TestResults;
use crate::policy::doubts::roles::{Role, role_of};
use crate::system::git::snapshot::Snapshot;
use crate::system::project::Project;

/// It looks where the runners do: beside the `tests` and above them. The paths are from the top of the work tree.
pub fn hidden_configuration(
    project: &Project,
    tests: Option<&TestResults>,
    now: &Snapshot,
    is_wanted: impl Fn(&Metadata) -> bool,
) -> Vec<PathBuf> {
    let test_files = tests.into_iter().flat_map(TestResults::files).map(Path::new);
    let mut folders: BTreeSet<_> = test_files.flat_map(|file| file.ancestors().skip(1)).collect();
    folders.insert(Path::new(""));
    let listings = folders
        .iter()
        .flat_map(|folder| std::fs::read_dir(project.root.join(folder)));
    let mut hidden = Vec::new();
    for entry in listings.flatten().flatten() {
        if role_of(&entry.file_name().to_string_lossy()) == Role::Configuration
            && entry.metadata().is_ok_and(|file| !file.is_dir() && is_wanted(&file))
            && let Ok(path) = entry.path().strip_prefix(&project.work_tree)
            && now.paths().all(|known| known != path)
        {
            hidden.push(path.to_owned());
        }
    }
    hidden
}
