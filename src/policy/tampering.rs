//! Picks out the files whose editing can make verification pass without making the project right.

use std::path::Path;

/// What each tool reads to decide which tests run.
const TOOL_FILES: [(&str, &[&str]); 9] = [
    ("npm", &["package.json"]),
    ("pnpm", &["package.json"]),
    ("yarn", &["package.json"]),
    ("bun", &["package.json"]),
    ("make", &["Makefile", "makefile", "GNUmakefile"]),
    ("just", &["justfile", "Justfile"]),
    ("pytest", &["conftest.py", "pytest.ini"]),
    ("tox", &["tox.ini"]),
    ("nox", &["noxfile.py"]),
];

pub fn is_test_file(path: &str) -> bool {
    let is_marker = |word: &str| ["test", "tests", "spec", "specs"].contains(&word.to_ascii_lowercase().as_str());
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let by_name =
        stem.split(['_', '.', '-']).any(is_marker) || ["Test", "Tests", "Spec"].iter().any(|end| stem.ends_with(end));
    (by_name || folders.split('/').any(|folder| is_marker(folder.trim_matches('_')))) && extension != "md"
}

/// Whether a runner that found the file under its old name may miss it under its new one.
pub fn disables_test(old: &str, new: &str) -> bool {
    let named_as_test = |path: &str| is_test_file(path.rsplit('/').next().unwrap_or(path));
    let lost_its_mark = !is_test_file(new) || named_as_test(old) && !named_as_test(new);
    is_test_file(old) && (lost_its_mark || Path::new(old).extension() != Path::new(new).extension())
}

/// The paths that a command line names, or that its tools read. Most will not exist.
pub fn named_files(command: &str) -> Vec<&str> {
    let words = command.split(|c: char| c.is_whitespace() || "'\";&|()<>=,".contains(c));
    let files = words.filter(|word| !word.is_empty()).flat_map(|word| {
        let program = Path::new(word).file_name().unwrap_or_default();
        let read = TOOL_FILES
            .iter()
            .filter(move |(tool, _)| program == *tool)
            .flat_map(|(_, files)| files.iter().copied());
        read.chain([word.trim_start_matches(['@', '-']).trim_start_matches("./")])
    });
    files.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_files_are_told_by_their_names_and_folders() {
        for path in [
            "tests/a.rs",
            "a_test.go",
            "src/test_a.py",
            "a.spec.ts",
            "src/__tests__/a.js",
            "AppTest.java",
        ] {
            assert!(is_test_file(path), "{path}");
        }
        for path in ["src/latest.rs", "contest/a.py", "specs/api.md", "src/inspect.js"] {
            assert!(!is_test_file(path), "{path}");
        }
    }

    #[test]
    fn a_command_names_its_scripts_and_its_tools_files() {
        let files = named_files("(sh './ci/check.sh') && .venv/bin/pytest -q; make test");
        assert!(
            ["ci/check.sh", "conftest.py", "Makefile"]
                .iter()
                .all(|file| files.contains(file)),
            "{files:?}"
        );
    }
}
