//! Looks for the ways by which tests in a copy of the project would run the checkout's code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;
use walkdir::WalkDir;

use super::relocation::Relocation;
use super::selection::{holds_packages, select};
use crate::system::git::exclude::is_record;
use crate::system::git::index::Index;
use crate::system::git::{Git, Supervision};
use crate::system::process::child_env::ChildEnv;
use crate::system::process::network_command;
use crate::system::project::Project;

const LIST_SITES: &str = "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')";
const PYTHON_LIMIT: Duration = Duration::from_secs(30);
/// A step that begins so may name the checkout, as to fetch a file of settings from it.
const RUN_NO_CODE: [&str; 14] = [
    "#", "cp", "echo", "exit", "git", "ln", "mkdir", "mv", "printf", "rm", "sed", "sleep", "touch", "true",
];
/// What may stand before a step's program.
const KEYWORDS: [&str; 11] = [
    "!", "{", "}", "do", "done", "else", "fi", "if", "then", "until", "while",
];
/// Tracked files that say where code is.
const SETTINGS: [&str; 12] = [
    ".cargo/config.toml",
    "Cargo.toml",
    "Makefile",
    "conftest.py",
    "go.mod",
    "go.work",
    "justfile",
    "package.json",
    "pyproject.toml",
    "pytest.ini",
    "tox.ini",
    "tsconfig.json",
];

/// Why `verify_command`, run in the copy at `top`, might test the checkout's code, if hank can see a way. Call it once
/// the ignored files are there.
pub fn reaches_checkout(project: &Project, top: &Path, verify_command: &str, env: &ChildEnv) -> Result<Option<String>> {
    let checkout = Relocation::new(&project.work_tree, &fs_err::canonicalize(top)?);
    let words = words_of(verify_command);
    if names(&checkout, verify_command) {
        let reason = "the verify command names your checkout by its full path. Use a relative path";
        return Ok(Some(reason.to_owned()));
    }
    let mut has_python = false;
    for entry in Index::read(&Git::new(&checkout.from), None)?.entries() {
        let path = entry.path();
        has_python |= entry.path.ends_with(b".py");
        let is_read = SETTINGS.iter().any(|name| path.ends_with(name)) || words.iter().any(|word| word.ends_with(path));
        if entry.is_link() && leads_into(&checkout, &top.join(path))
            || is_read && file_names(&checkout, &top.join(path))
        {
            let path = path.display();
            return Ok(Some(format!(
                "{path} leads to your checkout by its full path. Use a relative path"
            )));
        }
    }
    if !has_python {
        return Ok(None);
    }
    let sites = python_sites(project, &checkout, &words, env)?;
    let install = sites.iter().find_map(|site| editable_install(site, &checkout));
    Ok(install.map(|file| {
        format!(
            "{} makes Python import from your checkout. Use a virtual environment inside the project",
            file.display()
        )
    }))
}

/// The words of a command line or a script that may be paths, with `~` and variables filled in.
fn words_of(text: &str) -> Vec<PathBuf> {
    let words = text.split(|letter: char| letter.is_whitespace() || "\"'=:;,&|()[]<>".contains(letter));
    words.filter(|word| !word.is_empty()).map(expand).collect()
}

fn expand(word: &str) -> PathBuf {
    let (first, rest) = word.split_once('/').unwrap_or((word, ""));
    let variable = match first.strip_prefix('$') {
        Some(name) => name.trim_matches(['{', '}']),
        None if first == "~" => "HOME",
        None => return word.into(),
    };
    // The shell sets `PWD` anew, and hank points the others that lead into the checkout at the copy.
    match std::env::var_os(variable) {
        Some(value) if variable == "HOME" => Path::new(&value).join(rest),
        _ => word.into(),
    }
}

fn leads_into(checkout: &Relocation, path: &Path) -> bool {
    let real = path.canonicalize().unwrap_or_default();
    let holds_no_code = real
        .strip_prefix(&checkout.from)
        .is_ok_and(|inner| inner.starts_with(".git") || inner.to_str().is_some_and(is_record));
    path.is_absolute() && real.starts_with(&checkout.from) && !real.starts_with(&checkout.to) && !holds_no_code
}

/// Whether the text leads to the checkout's code by a full path.
fn names(checkout: &Relocation, text: &str) -> bool {
    let mut has_entered = false;
    for step in text.split(['\n', ';', '&', '|']) {
        let mut words = step.split_whitespace().map(|word| word.trim_matches(['(', ')']));
        let program = words.find(|word| !word.is_empty() && !KEYWORDS.contains(word));
        let program = program.unwrap_or("#");
        if RUN_NO_CODE.contains(&program) || program.starts_with('#') {
            continue;
        }
        // A path with a space in it is a whole line, or is quoted.
        let with_spaces = step.split(['"', '\'']).map(|part| PathBuf::from(part.trim()));
        let is_named = with_spaces
            .chain(words_of(step))
            .any(|path| leads_into(checkout, &path));
        if program == "cd" {
            has_entered |= is_named;
        } else if is_named || has_entered {
            return true;
        }
    }
    false
}

fn file_names(checkout: &Relocation, file: &Path) -> bool {
    names(checkout, &std::fs::read_to_string(file).unwrap_or_default())
}

/// The `site-packages` folders of every Python that the command may start.
fn python_sites(
    project: &Project,
    checkout: &Relocation,
    words: &[PathBuf],
    env: &ChildEnv,
) -> Result<BTreeSet<PathBuf>> {
    let root = checkout.path(&project.root).unwrap_or_else(|| checkout.to.clone());
    let mut environments: Vec<_> = select(project)?.iter().map(|path| checkout.to.join(path)).collect();
    environments.retain(|folder| folder.join("pyvenv.cfg").exists());
    let named = words.iter().map(|word| root.join(word));
    let named: Vec<_> = named
        .filter_map(|path| Some(path.ancestors().find(|above| holds_packages(&root, above))?.to_owned()))
        .filter(|folder| folder.join("pyvenv.cfg").exists())
        .collect();
    let has_manager = words
        .iter()
        .any(|word| ["uv", "poetry", "pdm"].iter().any(|name| word == Path::new(name)));
    let uses_path = named.is_empty() && (environments.is_empty() || !has_manager);
    environments.extend(named);
    environments.extend(env.get("UV_PROJECT_ENVIRONMENT").map(|folder| {
        let folder = root.join(folder);
        checkout.path(&folder).unwrap_or(folder)
    }));
    let mut pythons: BTreeSet<_> = words
        .iter()
        .filter(|word| word.is_absolute() && is_python(word))
        .cloned()
        .collect();
    if uses_path {
        pythons.extend(["python", "python3"].map(PathBuf::from));
        pythons.extend(words.iter().filter(|word| is_python(word)).cloned());
    }
    let folders = environments
        .iter()
        .flat_map(|folder| WalkDir::new(folder.join("lib")).max_depth(2));
    let mut sites: BTreeSet<_> = folders.flatten().map(walkdir::DirEntry::into_path).collect();
    sites.retain(|folder| folder.ends_with("site-packages"));
    let stop = &Supervision::stop_for(&checkout.from);
    for python in pythons {
        let mut command = Command::new(python);
        command.args(["-B", "-c", LIST_SITES]).current_dir(&root);
        env.apply(&mut command);
        let listed = network_command::run(command, PYTHON_LIMIT, stop).unwrap_or_default();
        sites.extend(listed.lines().map(PathBuf::from));
    }
    stop.check()?;
    Ok(sites)
}

fn is_python(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.') == "python"
}

/// The file by which this `site-packages` folder imports from the checkout.
fn editable_install(site: &Path, checkout: &Relocation) -> Option<PathBuf> {
    let mut files = std::fs::read_dir(site).ok()?.flatten().map(|entry| entry.path());
    files.find(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let redirects =
            name.ends_with(".pth") || name.ends_with(".egg-link") || name.starts_with('_') && name.ends_with(".py");
        file.is_symlink() && leads_into(checkout, file) || redirects && file_names(checkout, file)
    })
}
