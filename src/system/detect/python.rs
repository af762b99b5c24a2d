//! Python, with uv, poetry, a virtual environment or nothing.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::folder::{Folder, read};
use super::part::{Part, words};

const MANIFESTS: [&str; 9] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "requirements-dev.txt",
    "Pipfile",
    "tox.ini",
    "pytest.ini",
    "manage.py",
];
const TESTS_READ: usize = 50;

pub fn detect(folder: &Folder) -> Option<Part> {
    if !MANIFESTS.iter().any(|name| folder.has(name)) && !is_bare_project(folder) {
        return None;
    }
    let project: toml::Table = folder.read("pyproject.toml").parse().unwrap_or_default();
    let tool = |name: &str| project.get("tool").and_then(|tools| tools.get(name));
    let environment = [".venv", "venv", "env"]
        .into_iter()
        .find(|name| folder.path.join(name).join("bin/python").symlink_metadata().is_ok());
    let manager = match () {
        () if folder.inherited("uv.lock").is_some() => Some("uv"),
        () if folder.has("poetry.lock") || tool("poetry").is_some() => Some("poetry"),
        () if tool("uv").is_some() => Some("uv"),
        () => folder.has("Pipfile").then_some("pipenv"),
    };
    let python = match (manager, environment) {
        (Some(manager), _) => format!("{manager} run python"),
        (None, Some(environment)) => format!("{environment}/bin/python"),
        (None, None) => "python3".to_owned(),
    };
    let pytest = manager.map_or_else(
        || format!("{python} -m pytest"),
        |manager| format!("{manager} run pytest"),
    );
    let mut programs = words("python python3 pytest pip ruff mypy");
    programs.splice(..0, manager.map(str::to_owned));
    programs.extend(
        environment
            .iter()
            .flat_map(|name| [format!("{name}/bin/"), format!("source {name}/bin/activate")]),
    );
    let name = project
        .get("project")
        .or(tool("poetry"))
        .and_then(|table| table.get("name")?.as_str());
    Some(Part {
        kind: "python",
        name: name.map(str::to_owned),
        programs,
        test: test_command(folder, &python, pytest),
        build: manager.map(|manager| format!("{manager} {}", if manager == "uv" { "sync" } else { "install" })),
        stands_alone: false,
    })
}

fn is_test_file(name: &str) -> bool {
    is_collected_by_pytest(name) || name == "tests.py"
}

fn is_collected_by_pytest(name: &str) -> bool {
    name.ends_with(".py") && (name.starts_with("test_") || name.ends_with("_test.py"))
}

/// A `test.py` is as often a script for trying things out, so it counts only if it holds tests.
fn test_files(folder: &Folder) -> Vec<PathBuf> {
    let holds_tests = |path: &PathBuf| {
        if !path.ends_with("test.py") {
            return true;
        }
        let source = read(path);
        source.contains("TestCase") || source.contains("\ndef test_")
    };
    let named = folder.find(|name| is_test_file(name) || name == "test.py");
    named.filter(holds_tests).take(TESTS_READ).collect()
}

/// Where pytest would find none of the files by itself, it is given their names.
fn pytest_command(folder: &Folder, pytest: String, tests: &[PathBuf]) -> Option<String> {
    let is_collected = |path: &PathBuf| {
        path.file_name()
            .and_then(OsStr::to_str)
            .is_some_and(is_collected_by_pytest)
    };
    if tests.iter().any(is_collected) || MANIFESTS.iter().any(|name| folder.read(name).contains("python_files")) {
        return Some(pytest);
    }
    let mut command = pytest;
    for path in tests {
        let name = path.strip_prefix(&folder.path).ok()?.to_str()?;
        command += &format!(" {}", shlex::try_quote(name).ok()?);
    }
    Some(command)
}

/// Tests and no manifest, as a small project starts. Beside another toolchain's manifest they are only its scripts.
fn is_bare_project(folder: &Folder) -> bool {
    let has_tests = |name: &str| {
        let files = std::fs::read_dir(folder.path.join(name))
            .into_iter()
            .flatten()
            .flatten();
        files
            .take(1000)
            .any(|file| file.file_name().to_str().is_some_and(is_test_file))
    };
    folder.depth == 0
        && !["Cargo.toml", "go.mod", "package.json", "pom.xml"]
            .iter()
            .any(|name| folder.has(name))
        && (folder.files.iter().any(|name| is_test_file(name)) || has_tests("tests") || has_tests("test"))
}

/// pytest runs every kind of test, but may not be installed where nothing asks for it.
fn test_command(folder: &Folder, python: &str, pytest: String) -> Option<String> {
    let tests = test_files(folder);
    let first = tests.first()?.parent()?.strip_prefix(&folder.path).ok()?;
    let is_unittest = |path: &PathBuf| {
        let source = read(path);
        let is_discovered = path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"test"));
        is_discovered && source.contains("TestCase") && !source.contains("pytest") && !source.contains("\ndef test")
    };
    let asks_for_pytest = folder.has("pytest.ini")
        || folder.has("conftest.py")
        || MANIFESTS.iter().any(|name| folder.read(name).contains("pytest"));
    if asks_for_pytest || !tests.iter().all(is_unittest) {
        return pytest_command(folder, pytest, &tests);
    }
    // Discovery enters only packages, and passes when it finds nothing.
    let is_reached = |path: &PathBuf| {
        let mut between = path.ancestors().skip(1).take_while(|above| *above != folder.path);
        between.all(|above: &Path| above.join("__init__.py").is_file())
    };
    Some(if folder.has("manage.py") {
        format!("{python} manage.py test")
    } else if tests.iter().all(is_reached) {
        format!("{python} -m unittest discover")
    } else if tests.iter().all(|path| path.parent() == tests[0].parent()) {
        format!(
            "{python} -m unittest discover -s {}",
            shlex::try_quote(first.to_str()?).ok()?
        )
    } else {
        pytest_command(folder, pytest, &tests)?
    })
}
