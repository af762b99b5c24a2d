//! Reads the changed files that have a part in the tests, as they were and as they are.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;

use super::changes::{Change, Changes, LARGEST_TEXT};
use crate::model::test_results::TestResults;
use crate::policy::doubts::ChangedFile;
use crate::policy::doubts::manifests::with_base_settings;
use crate::policy::doubts::roles::{Role, configures_package, role_of};
use crate::policy::doubts::scripts::scripts_of;
use crate::policy::ownership::is_bookkeeping;
use crate::system::git::Git;

/// With none, this starts no process.
pub fn changed(changes: &Changes, command: &str, base: Option<&TestResults>) -> Result<Vec<ChangedFile>> {
    let scripts = scripts_of(command, |name| changes.read(name));
    let mut others = Vec::new();
    let mut edited = Vec::new();
    let mut objects = Vec::new();
    for (path, change) in &changes.files {
        let Some(mut file) = as_it_is(changes, base, changes.name_of(path), &scripts) else {
            continue;
        };
        if let Change::Edited(tree) = change {
            objects.extend([tree.as_bytes(), b":", path.as_os_str().as_bytes(), b"\n"].concat());
            edited.push(file);
        } else if let Change::Script(text) = change {
            file.before = Some(text.clone());
            others.push(file);
        } else {
            if configures_package(&file.name, file.after.as_deref().unwrap_or_default()) {
                file.role = Role::Configuration;
            }
            others.push(file);
        }
    }
    let texts = read_objects(&Git::new(&changes.project.work_tree), objects)?;
    for (file, text) in edited.iter_mut().zip(texts) {
        file.before = text;
    }
    let mut files = [edited, others].concat();
    // An empty text may stand for one that was too large to read.
    files.retain(|file| file.before != file.after || file.before.as_deref() == Some(""));
    files.retain(|file| file.role != Role::Manifest || with_base_settings(file).is_some());
    Ok(files)
}

/// `None` for a file that has no part in the tests.
fn as_it_is(
    changes: &Changes,
    base: Option<&TestResults>,
    name: String,
    scripts: &BTreeSet<String>,
) -> Option<ChangedFile> {
    let is_script = scripts.contains(&name);
    if name.contains('\n') || !is_script && (is_bookkeeping(&name) || is_another_projects(&name)) {
        return None;
    }
    let is_reported = base.is_some_and(|results| results.has_file(&name));
    let role = match role_of(&name) {
        Role::Other if is_reported && name.ends_with(".py") && !is_script => Role::InlineTests,
        Role::Other if is_reported => Role::Test,
        Role::Other if is_script => Role::Configuration,
        Role::Other => return None,
        role => role,
    };
    let exists = changes.project.root.join(&name).symlink_metadata().is_ok();
    let after = exists.then(|| changes.read(&name).unwrap_or_default());
    Some(ChangedFile {
        name,
        role,
        before: None,
        after,
    })
}

/// A file in a folder above the project may configure its tests. One in a folder beside it does not.
fn is_another_projects(name: &str) -> bool {
    name.starts_with("../") && name.trim_start_matches("../").contains('/')
}

/// `names` has a line for each. One that git does not have is `None`.
fn read_objects(git: &Git, names: Vec<u8>) -> Result<Vec<Option<String>>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let output = git
        .command(["cat-file", "--batch=%(objectsize)"])
        .input(names)
        .bytes()?;
    let mut texts = Vec::new();
    let mut rest = &output[..];
    while let Some(end) = memchr::memchr(b'\n', rest) {
        let size: Option<usize> = String::from_utf8_lossy(&rest[..end]).parse().ok();
        rest = &rest[end + 1..];
        texts.push(size.map(|size| {
            let content = rest.get(..size).filter(|_| size <= LARGEST_TEXT).unwrap_or_default();
            String::from_utf8_lossy(content).into_owned()
        }));
        rest = rest.get(size.map_or(0, |size| size + 1)..).unwrap_or_default();
    }
    Ok(texts)
}
