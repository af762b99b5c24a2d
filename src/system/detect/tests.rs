use super::*;

const RUST_TEST: &str = "#[test]\nfn a() {}";
const JEST: &str = r#"{"name": "web", "scripts": {"test": "jest"}}"#;
const PLACEHOLDER: &str = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
const UNITTEST: &str = "import unittest\nclass A(unittest.TestCase): ...";

/// Each file is a path, then perhaps `=` and its content.
fn detected(files: &[&str]) -> Detected {
    let folder = tempfile::tempdir().unwrap();
    for file in files {
        let (name, content) = file.split_once('=').unwrap_or((file, ""));
        crate::system::files::write_atomic(&folder.path().join(name), content).unwrap();
    }
    detect(folder.path())
}

#[track_caller]
fn verifies(files: &[&str], command: &str) {
    assert_eq!(detected(files).verify_command.unwrap_or_default(), command, "{files:?}");
}

#[test]
fn compiled_projects_are_tested_by_their_own_tools() {
    verifies(&["Cargo.toml", &format!("src/lib.rs={RUST_TEST}")], "cargo test");
    verifies(
        &["Cargo.toml=[workspace]", "crates/a/Cargo.toml", "crates/a/tests/a.rs"],
        "cargo test --workspace",
    );
    verifies(&["go.mod", "pkg/a/a_test.go", "Makefile=test:"], "go test ./...");
    verifies(&["go.mod", "b/go.mod", "b/b_test.go"], "sh -c 'cd b && go test ./...'");
    verifies(
        &["pom.xml", "core/pom.xml", "core/src/test/java/a/b/ATest.java"],
        "mvn test",
    );
    verifies(
        &["build.gradle.kts", "gradlew", "src/test/kotlin/A.kt"],
        "sh gradlew test",
    );
    verifies(&["Makefile=.PHONY: all\r\nall check: x\r\n"], "make check");
}

#[test]
fn node_projects_use_their_package_manager() {
    let package = format!("package.json=\u{feff}{JEST}");
    let member = format!("packages/a/package.json={JEST}");
    verifies(&[&package], "npm test");
    verifies(&[&package, "yarn.lock"], "yarn test");
    verifies(&[&package, "bun.lock"], "bun run test");
    verifies(&["package.json={}", "bun.lockb", "a.test.ts"], "bun test");
    verifies(
        &[r#"package.json={"packageManager": "pnpm@9.0.0", "scripts": {"test": "vitest"}}"#],
        "pnpm test",
    );
    verifies(&["package.json={}", "pnpm-workspace.yaml", &member], "pnpm -r test");
    verifies(
        &[r#"package.json={"workspaces": []}"#, &member],
        "npm test --workspaces --if-present",
    );
    verifies(
        &[r#"package.json={"workspaces": []}"#, "yarn.lock", &member],
        "sh -c 'cd packages/a && yarn test'",
    );
}

#[test]
fn python_projects_use_their_environment() {
    verifies(
        &["pyproject.toml", "uv.lock", ".venv/bin/python", "tests/test_a.py"],
        "uv run pytest",
    );
    verifies(
        &["pyproject.toml=[tool.poetry]", "tests/test_a.py"],
        "poetry run pytest",
    );
    verifies(
        &["requirements.txt", ".venv/bin/python", "a/a_test.py"],
        ".venv/bin/python -m pytest",
    );
    verifies(&["calc.py", "test_calc.py"], "python3 -m pytest");
    verifies(&["setup.py", "test.py=print(1)"], "");
    verifies(
        &[
            "setup.py",
            "env/bin/python",
            "env/lib/test_b.py",
            "env/pyvenv.cfg",
            &format!("test.py={UNITTEST}"),
        ],
        "env/bin/python -m unittest discover",
    );
    verifies(
        &["tox.ini=pytest", &format!("test.py={UNITTEST}")],
        "python3 -m pytest test.py",
    );
    verifies(
        &[&format!("tests/test_a.py={UNITTEST}")],
        "python3 -m unittest discover -s tests",
    );
    verifies(
        &["tests/__init__.py", &format!("tests/test_a.py={UNITTEST}")],
        "python3 -m unittest discover",
    );
    verifies(
        &["requirements.txt=pytest", &format!("test_a.py={UNITTEST}")],
        "python3 -m pytest",
    );
}

#[test]
fn a_project_without_tests_has_no_verify_command() {
    verifies(
        &[
            "Cargo.toml",
            "src/main.rs=fn main() {}",
            &format!("target/a.rs={RUST_TEST}"),
        ],
        "",
    );
    verifies(
        &[
            &format!("package.json={PLACEHOLDER}"),
            &format!("node_modules/a/package.json={JEST}"),
        ],
        "",
    );
    verifies(
        &["package.json=not JSON", &format!("examples/a/package.json={JEST}")],
        "",
    );
    verifies(&["pyproject.toml", ".venv/lib/test_a.py"], "");
    verifies(&["Makefile=test := 1\n# test:\nall:\n\ttest: x\n.PHONY: test"], "");
    verifies(&["pom.xml", "src/main/java/A.java"], "");
}

#[test]
fn a_mixed_repository_gets_every_toolchain() {
    let files = [
        "Cargo.toml=[package]\nname = 'core'",
        "tests/a.rs",
        &format!("my web/package.json={JEST}"),
    ];
    let project = detected(&files);
    assert_eq!((project.name.as_str(), project.kind), ("core", "rust"));
    assert!(
        ["Bash(cargo *)", "Bash(npm *)"]
            .iter()
            .all(|rule| project.tools.iter().any(|tool| tool == rule))
    );
    assert!(!project.tools.contains(&"Bash(go *)".to_owned()));
    verifies(&files, r#"cargo test && sh -c "cd 'my web' && npm test""#);
    verifies(&["Makefile=test:", files[2]], "make test");
}

#[test]
fn an_empty_project_may_start_any_common_toolchain() {
    let project = detected(&["README.md"]);
    assert!(!project.has_toolchain && project.kind == "unknown" && project.tools.contains(&"Bash(go *)".to_owned()));
}
