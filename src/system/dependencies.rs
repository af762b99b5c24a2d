//! Names the commands that install a project's dependencies after its manifests have changed. None of them rewrites a
//! lock file. cargo and go need none, as they fetch what they lack.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::system::git::Git;

/// A manifest, and for each lock file that may go with it, the command.
const MANAGERS: [(&str, &[(&str, &str)]); 5] = [
    (
        "package.json",
        &[
            (
                "pnpm-lock.yaml",
                "pnpm install --frozen-lockfile --config.confirmModulesPurge=false",
            ),
            ("yarn.lock", "yarn install --frozen-lockfile"),
            ("bun.lock", "bun install --frozen-lockfile"),
            ("bun.lockb", "bun install --frozen-lockfile"),
            ("package-lock.json", NPM),
        ],
    ),
    (
        "pyproject.toml",
        &[
            ("uv.lock", "uv sync --frozen --inexact"),
            ("poetry.lock", "poetry install --no-interaction"),
        ],
    ),
    ("Gemfile", &[("Gemfile.lock", "BUNDLE_FROZEN=true bundle install")]),
    (
        "composer.json",
        &[("composer.lock", "composer install --no-interaction")],
    ),
    ("mix.exs", &[("mix.lock", "mix deps.get --check-locked")]),
];
const NPM: &str = "npm install --no-save --no-audit --no-fund";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Install {
    pub folder: PathBuf,
    pub command: String,
}

/// What to run in the work tree of `git`, whose dependencies are those of the commit `installed`.
pub fn installs_since(git: &Git, installed: &str) -> Result<BTreeSet<Install>> {
    let diff = git.command([
        "diff-tree",
        "-r",
        "-z",
        "--name-only",
        "--diff-filter=d",
        installed,
        "HEAD",
        "--",
    ]);
    let changed = diff.never_prompts().paths()?;
    Ok(changed.iter().filter_map(|path| install_for(&git.dir, path)).collect())
}

fn install_for(top: &Path, changed: &Path) -> Option<Install> {
    let name = changed.file_name()?.to_str()?;
    let folders: Vec<_> = changed.ancestors().skip(1).map(|folder| top.join(folder)).collect();
    if name == "package.json" && !mentions(&top.join(changed), "ependencies\"") {
        return None;
    }
    let concerns =
        |(manifest, locks): &(&str, &[(&str, &str)])| *manifest == name || locks.iter().any(|lock| lock.0 == name);
    if let Some((_, locks)) = MANAGERS.into_iter().find(concerns) {
        // A member of a workspace has its lock file at the root.
        for folder in &folders {
            if let Some((_, command)) = locks.iter().find(|(lock, _)| folder.join(lock).exists()) {
                return Some(Install::new(folder, command));
            }
        }
    }
    if name == "package.json" {
        let installed = folders.iter().find(|folder| folder.join("node_modules").exists());
        return Some(Install::new(installed.unwrap_or(&folders[0]), NPM));
    }
    pip_install(&top.join(changed), &folders)
}

/// Only into a virtual environment inside the project: any other is not hank's to change.
fn pip_install(changed: &Path, folders: &[PathBuf]) -> Option<Install> {
    let name = changed.file_name()?.to_str()?;
    let folder = changed.parent()?;
    let lists_requirements =
        name.ends_with(".txt") && (name.contains("requirements") || folder.ends_with("requirements"));
    let target = match name {
        "pyproject.toml" if mentions(changed, "dependencies") => ["-e", "."],
        "setup.py" | "setup.cfg" if mentions(changed, "install_requires") => ["-e", "."],
        _ if lists_requirements => ["-r", name],
        _ => return None,
    };
    let mut inside = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
    let environment = inside.find(|entry| entry.path().join("pyvenv.cfg").exists())?.path();
    let python = environment.join("bin/python");
    let python = python.to_str()?;
    let installer = if environment.join("bin/pip").exists() {
        [python, "-m", "pip", "install", "--quiet"]
    } else {
        ["uv", "pip", "install", "--python", python]
    };
    let command = shlex::try_join(installer.into_iter().chain(target)).ok()?;
    Some(Install::new(folder, &command))
}

fn mentions(file: &Path, word: &str) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains(word))
}

impl Install {
    fn new(folder: &Path, command: &str) -> Self {
        Self {
            folder: folder.components().collect(),
            command: command.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::git::scratch::Scratch;

    #[test]
    fn a_changed_manifest_is_installed_by_its_own_manager() {
        let venv = "mkdir -p env/bin; touch env/pyvenv.cfg env/bin/pip";
        // What is there, the file that changes, and the folder and command.
        let cases = [
            ("touch pnpm-lock.yaml", "app/package.json", "TOP pnpm install --frozen"),
            ("", "app/package.json", "TOP/app npm install"),
            ("", "package-lock.json", "TOP npm install"),
            ("touch uv.lock", "pyproject.toml", "TOP uv sync"),
            (
                venv,
                "app/requirements.txt",
                "TOP/app TOP/env/bin/python -m pip install --quiet -r requirements.txt",
            ),
            (
                venv,
                "pyproject.toml",
                "TOP TOP/env/bin/python -m pip install --quiet -e .",
            ),
            ("", "requirements.txt", "nothing"),
            (venv, "Cargo.toml", "nothing"),
        ];
        for (present, changed, expected) in cases {
            let repo = Scratch::with(present);
            repo.sh(&format!(
                "mkdir app; echo '\"dependencies\"' > {changed}; git add -A; git commit -qm change"
            ));
            let install = installs_since(&repo.git, "HEAD^").unwrap().pop_first();
            let found = install.map_or("nothing".to_owned(), |it| {
                format!("{} {}", it.folder.display(), it.command)
            });
            let found = found.replace(repo.git.dir.to_str().unwrap(), "TOP");
            assert!(found.starts_with(expected), "{changed}: {found}");
        }
    }
}
