//! The variables that must differ for a command in a copy of the project.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::relocation::Relocation;
use crate::system::process::child_env::ChildEnv;

/// These say where the user's own things are, even if that is inside the checkout.
const LEFT_ALONE: [&str; 9] = [
    "CLAUDE", "GIT_", "HANK_", "HOME", "OLDPWD", "PWD", "TMPDIR", "XDG_", "_",
];
/// cargo's settings for where it builds, and their variables.
const CARGO_FOLDERS: [(&str, &str); 2] = [
    ("target-dir", "CARGO_TARGET_DIR"),
    ("build-dir", "CARGO_BUILD_BUILD_DIR"),
];

/// Points whatever leads into the checkout, such as an activated virtual environment or `PYTHONPATH`, at the copy in
/// `top`. Call it once the ignored files are there.
pub fn environment_for(checkout: &Path, top: &Path) -> Vec<(OsString, OsString)> {
    let mut changed = relocate(std::env::vars_os(), &Relocation::new(checkout, top));
    changed.extend(own_cargo_folders(top));
    changed
}

/// The same for a command that has the project's exports too. It changes nothing for the checkout itself.
pub fn point_at(env: &mut ChildEnv, checkout: &Path, top: &Path) {
    if top == checkout {
        return;
    }
    let exports = env.set.iter().map(|(name, value)| (name.into(), value.into()));
    let mut changed = environment_for(checkout, top);
    changed.retain(|(name, _)| !env.set.iter().any(|(exported, _)| name == exported.as_str()));
    changed.extend(relocate(exports, &Relocation::new(checkout, top)));
    let text = |text: OsString| text.to_string_lossy().into_owned();
    env.set
        .extend(changed.into_iter().map(|(name, value)| (text(name), text(value))));
}

pub fn relocate(
    variables: impl Iterator<Item = (OsString, OsString)>,
    relocation: &Relocation,
) -> Vec<(OsString, OsString)> {
    let mut changed = Vec::new();
    for (name, value) in variables {
        if LEFT_ALONE.iter().any(|start| name.to_string_lossy().starts_with(start)) {
            continue;
        }
        let parts: Vec<_> = std::env::split_paths(&value).collect();
        let moved: Vec<_> = parts.iter().map(|part| counterpart(part, relocation)).collect();
        if moved != parts
            && let Ok(value) = std::env::join_paths(moved)
        {
            changed.push((name, value));
        }
    }
    changed
}

fn counterpart(path: &Path, relocation: &Relocation) -> PathBuf {
    let moved = path.is_absolute().then(|| relocation.path(path)).flatten();
    moved.filter(|moved| moved.exists()).unwrap_or_else(|| path.to_owned())
}

/// Copies that build in one folder take each other's output for their own, as cargo goes by file times.
fn own_cargo_folders(top: &Path) -> Vec<(OsString, OsString)> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let folders = top.ancestors().map(|above| above.join(".cargo")).chain(home);
    let configs: Vec<toml::Table> = folders
        .flat_map(|folder| [folder.join("config.toml"), folder.join("config")])
        .filter_map(|file| std::fs::read_to_string(file).ok()?.parse().ok())
        .collect();
    let is_set = |key: &str, variable: &str| {
        let other_name = format!("CARGO_BUILD_{}", key.replace('-', "_").to_uppercase());
        let in_config = |config: &toml::Table| config.get("build").is_some_and(|build| build.get(key).is_some());
        std::env::var_os(variable).or(std::env::var_os(other_name)).is_some() || configs.iter().any(in_config)
    };
    let mut shared = CARGO_FOLDERS.to_vec();
    shared.retain(|(key, variable)| is_set(key, variable));
    if shared.is_empty() || !has_crate(top) {
        return Vec::new();
    }
    let own = top.join("target");
    if std::fs::create_dir(&own).is_ok() {
        let _ = std::fs::write(own.join(".gitignore"), "*\n");
    }
    let variables = shared
        .into_iter()
        .map(|(_, variable)| (variable.into(), own.clone().into()));
    variables.collect()
}

fn has_crate(top: &Path) -> bool {
    let mut near_the_top = walkdir::WalkDir::new(top).max_depth(3).into_iter().flatten();
    top.join("Cargo.toml").exists() || near_the_top.any(|entry| entry.file_name() == "Cargo.toml")
}
