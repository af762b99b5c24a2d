//! Finds the projects that a hub's `.repos.json` lists.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use crate::model::repos::{Repo, parse};
use crate::system::files::{DOCUMENT_LIMIT, read_text};
use crate::system::project::Project;

/// Every repository in the order to run them, or an error that names the first one that cannot be run.
pub fn load(hub: &Project) -> Result<Vec<(Repo, Project)>> {
    let mut names = HashMap::new();
    let mut with_project = |repo: Repo| {
        let project = locate(hub, &repo)?;
        if let Some(other) = names.insert(project.root.clone(), repo.name.clone()) {
            bail!(
                "`{other}` and `{}` are both {}. List it once.",
                repo.name,
                project.root.display()
            );
        }
        Ok((repo, project))
    };
    list(hub)?
        .into_iter()
        .map(|repo| with_project(repo).with_context(|| file_name(hub)))
        .collect()
}

/// The list alone, whether or not its folders are there.
pub fn list(hub: &Project) -> Result<Vec<Repo>> {
    let text = read_text(&hub.repos_file(), DOCUMENT_LIMIT)?.with_context(|| {
        let example = r#"[{"name": "core", "path": "../core", "deps": []}]"#;
        format!(
            "there is no {}. Create it with a list such as {example}",
            file_name(hub)
        )
    })?;
    parse(&text).with_context(|| file_name(hub))
}

/// The names and projects of those that are there. None if this project is no hub.
pub fn found(hub: &Project) -> Vec<(String, Project)> {
    let with_project = |repo: Repo| Some((repo.name.clone(), locate(hub, &repo).ok()?));
    list(hub)
        .unwrap_or_default()
        .into_iter()
        .filter_map(with_project)
        .collect()
}

pub fn locate(hub: &Project, Repo { name, path, .. }: &Repo) -> Result<Project> {
    let (folder, path) = (hub.root.join(path), path.display());
    ensure!(
        folder.is_dir(),
        "the path of `{name}`, {path}, does not exist or is no folder. Correct it."
    );
    let root = fs_err::canonicalize(&folder)?;
    ensure!(
        root != hub.root,
        "`{name}` is this project itself. Keep the list in a project of its own."
    );
    let found = Project::find_optional(&root).with_context(|| format!("`{name}`"))?;
    found
        .filter(|project| project.root == root)
        .with_context(|| format!("`{name}`, at {path}, is no hank project. Run `hank-enable` there."))
}

fn file_name(hub: &Project) -> String {
    hub.relative(&hub.repos_file()).display().to_string()
}
