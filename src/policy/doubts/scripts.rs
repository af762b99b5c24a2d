//! Finds the scripts that a verify command runs: editing one can make it pass without making the project right.

use std::collections::BTreeSet;

use serde_json::Value;

const INTERPRETERS: [&str; 9] = ["sh", "bash", "zsh", ".", "source", "python", "python3", "node", "ruby"];
const CHECKING_WORDS: [&str; 8] = [
    "test",
    "tests",
    "check",
    "checks",
    "verify",
    "ci",
    "accept",
    "acceptance",
];
/// Each program, and the file in which it finds the commands that it runs.
const RECIPES: [(&str, &str); 7] = [
    ("make", "Makefile"),
    ("make", "GNUmakefile"),
    ("just", "justfile"),
    ("npm", "package.json"),
    ("pnpm", "package.json"),
    ("yarn", "package.json"),
    ("bun", "package.json"),
];

/// The paths, from the project's root, of what the command runs and what that runs in turn. Some will not exist.
/// `read` gives a file's text.
pub fn scripts_of(command_line: &str, read: impl Fn(&str) -> Option<String>) -> BTreeSet<String> {
    let mut scripts = BTreeSet::new();
    let mut unread: Vec<String> = programs(command_line).chain(checking_files(command_line)).collect();
    while let Some(name) = unread.pop() {
        if !scripts.insert(name.clone()) {
            continue;
        }
        let recipes = RECIPES.iter().filter(|(program, _)| *program == name);
        unread.extend(recipes.map(|(_, file)| (*file).to_owned()));
        if let Some(text) = read(&name) {
            let commands = if name == "package.json" {
                package_scripts(&text)
            } else {
                text
            };
            unread.extend(checking_files(&commands));
        }
    }
    scripts
}

/// Any of these may name a file.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || "'\";&|()<>=,".contains(c));
    words
        .filter(|word| !word.is_empty())
        .map(|word| word.trim_start_matches('@').trim_start_matches("./"))
}

/// The first word of each command, or the script that an interpreter is given.
fn programs(command_line: &str) -> impl Iterator<Item = String> {
    command_line.split([';', '&', '|', '(', '\n']).filter_map(|command| {
        let spaced = command
            .split_whitespace()
            .filter(|word| !word.contains('=') && !word.starts_with('-'));
        let mut words = spaced.flat_map(words);
        words.find(|word| !INTERPRETERS.contains(word)).map(str::to_owned)
    })
}

/// A script also names the code that it checks, so only what is named like a check counts.
fn checking_files(text: &str) -> Vec<String> {
    let checks = words(text).filter(|path| is_named_as_check(path));
    checks.map(str::to_owned).collect()
}

pub fn is_named_as_check(path: &str) -> bool {
    let is_path = path.contains(['/', '.']) && !path.ends_with(".md");
    let mut parts = path.split(['/', '.', '_', '-']);
    path.ends_with(".mk") || is_path && parts.any(|part| CHECKING_WORDS.contains(&part))
}

fn package_scripts(manifest: &str) -> String {
    let manifest: Value = serde_json::from_str(manifest).unwrap_or_default();
    manifest["scripts"].to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_runs_its_scripts_and_their_checks_but_not_the_code_that_they_name() {
        let read = |name: &str| match name {
            "Makefile" => Some("include rules.mk\ntest:\n\t@./ci/unit.sh app.sh\n".to_owned()),
            "package.json" => Some(r#"{"main": "check.js", "scripts": {"test": "node run-tests.js"}}"#.to_owned()),
            _ => None,
        };
        let scripts = scripts_of("A=1 sh -e './gate' && make test; npm test && grep -q x calc.py", read);
        for script in ["gate", "rules.mk", "ci/unit.sh", "run-tests.js"] {
            assert!(scripts.contains(script), "{script} is not in {scripts:?}");
        }
        for code in ["app.sh", "check.js", "calc.py"] {
            assert!(!scripts.contains(code), "{code}");
        }
    }
}
