//! Works out a project's toolchains and test command from its files. It starts no process, and its walks are bounded.

mod compiled;
mod folder;
mod node;
mod part;
mod python;

use std::path::Path;

use self::folder::Folder;
use self::part::{Part, words};

/// Allowed while a project has no toolchain of its own, so that the agent can start one.
const COMMON_PROGRAMS: &str =
    "cargo go node npm npx pnpm yarn bun python python3 pytest pip uv poetry make mvn ./mvnw gradle ./gradlew";

/// Where a folder has several toolchains, the first names the project.
const TOOLCHAINS: [fn(&Folder) -> Option<Part>; 6] = [
    compiled::go,
    compiled::rust,
    python::detect,
    compiled::gradle,
    compiled::maven,
    node::detect,
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Detected {
    pub name: String,
    /// `rust`, `go`, `javascript`, `typescript`, `python`, `java`, `make` or `unknown`.
    pub kind: &'static str,
    pub has_toolchain: bool,
    /// Permission rules for the project's toolchains, or for the common ones if it has none.
    pub tools: Vec<String>,
    /// `None` unless the project has tests.
    pub verify_command: Option<String>,
    pub build_command: Option<String>,
}

pub fn detect(root: &Path) -> Detected {
    let folders = Folder::survey(root);
    let mut parts: Vec<(&Folder, Part)> = Vec::new();
    for toolchain in TOOLCHAINS {
        let mut covered: Vec<&Path> = Vec::new();
        for folder in &folders {
            if !covered.iter().any(|above| folder.path.starts_with(above))
                && let Some(part) = toolchain(folder)
            {
                covered.extend((part.test.is_some() && !part.stands_alone).then_some(folder.path.as_path()));
                parts.push((folder, part));
            }
        }
    }
    parts.sort_by_key(|(folder, _)| folder.depth);
    if let Some((top, mut make)) = folders.first().and_then(|top| Some((top, compiled::make(top)?))) {
        // `make test` is the way in when the root has no other: it then speaks for the folders below.
        if parts
            .iter()
            .any(|(folder, part)| folder.depth == 0 && part.test.is_some())
        {
            make.test = None;
        } else if make.test.is_some() {
            parts.iter_mut().for_each(|(_, part)| part.test = None);
        }
        make.build = make.build.filter(|_| parts.is_empty());
        parts.push((top, make));
    }
    combine(root, &parts)
}

fn combine(root: &Path, parts: &[(&Folder, Part)]) -> Detected {
    let chain = |command: fn(&Part) -> &Option<String>| {
        let commands: Vec<_> = parts
            .iter()
            .filter_map(|(folder, part)| folder.run(command(part).as_ref()?))
            .collect();
        (!commands.is_empty()).then(|| commands.join(" && "))
    };
    let programs = match parts {
        [] => words(COMMON_PROGRAMS),
        _ => parts.iter().flat_map(|(_, part)| part.programs.clone()).collect(),
    };
    let mut tools = Vec::new();
    for program in programs {
        let rule = if program.ends_with('/') {
            format!("Bash({program}*)")
        } else {
            format!("Bash({program} *)")
        };
        if !tools.contains(&rule) {
            tools.push(rule);
        }
    }
    let named = parts
        .iter()
        .filter(|(folder, _)| folder.depth == 0)
        .find_map(|(_, part)| part.name.clone());
    Detected {
        name: named.unwrap_or_else(|| root.file_name().unwrap_or_default().to_string_lossy().into_owned()),
        kind: parts.first().map_or("unknown", |(_, part)| part.kind),
        has_toolchain: !parts.is_empty(),
        tools,
        verify_command: chain(|part| &part.test),
        build_command: chain(|part| &part.build),
    }
}

#[cfg(test)]
mod tests;
