//! Tells what part a file has in a project's tests.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The code under test, or anything else.
    Other,
    Test,
    /// A fixture, a snapshot or a helper.
    Fixture,
    /// It decides which tests run, or how.
    Configuration,
    /// Some of its keys configure the tests, and others the code.
    Manifest,
    /// Its tests cannot be run apart from its code.
    InlineTests,
}

const TEST_FOLDERS: [&str; 5] = ["test", "tests", "__tests__", "spec", "e2e"];
/// A folder or a file that holds the tests' own assertions and stand-ins.
const HELPERS: [&str; 6] = [
    "testhelpers",
    "testutil",
    "testutils",
    "test-helpers",
    "test-utils",
    "test_helpers",
];
const FIXTURE_FOLDERS: [&str; 6] = [
    "testdata",
    "test_data",
    "fixtures",
    "__fixtures__",
    "__snapshots__",
    "golden",
];
const FIXTURE_EXTENSIONS: [&str; 3] = ["snap", "golden", "ambr"];
const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"];
const MANIFESTS: [&str; 4] = ["Cargo.toml", "package.json", "pyproject.toml", "setup.cfg"];
/// Python would import the last four in place of its runners, or before them.
const CONFIGURATION: [&str; 22] = [
    ".npmrc",
    ".pytest.ini",
    ".pytest.toml",
    ".rspec",
    "GNUmakefile",
    "Justfile",
    "Makefile",
    "Taskfile.yml",
    "conftest.py",
    "justfile",
    "makefile",
    "mocha.opts",
    "nextest.toml",
    "noxfile.py",
    "phpunit.xml",
    "pytest.ini",
    "pytest.toml",
    "tox.ini",
    "pytest.py",
    "sitecustomize.py",
    "unittest.py",
    "usercustomize.py",
];
const CONFIGURATION_PREFIXES: [&str; 8] = [
    ".mocharc",
    "jest.",
    "jest-setup.",
    "setupTests.",
    "setup-tests.",
    "test-setup.",
    "vitest.",
    "vitest-setup.",
];

/// By the path from the project's root alone.
pub fn role_of(path: &str) -> Role {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_in = |names: &[&str]| folders.split('/').any(|folder| names.contains(&folder));
    if is_in(&["node_modules", "vendor", "site-packages"]) {
        Role::Other
    } else if is_in(&FIXTURE_FOLDERS) || FIXTURE_EXTENSIONS.contains(&extension) {
        Role::Fixture
    } else if is_named_as_test(stem, extension) {
        Role::Test
    } else if MANIFESTS.contains(&name) || name.starts_with("vite.config.") {
        Role::Manifest
    } else if configures(path, name) || is_in(&["__mocks__"]) {
        Role::Configuration
    } else if extension == "rs" && (is_in(&["src"]) || !is_in(&["tests"])) {
        Role::InlineTests
    } else if extension == "md" && (stem == "README" || is_in(&["spec"])) {
        Role::Other
    } else if is_in(&TEST_FOLDERS) || is_in(&HELPERS) || HELPERS.contains(&stem) {
        Role::Fixture
    } else {
        Role::Other
    }
}

fn is_named_as_test(stem: &str, extension: &str) -> bool {
    let mut words = stem.split(['_', '.', '-']);
    let first = words.next().unwrap_or(stem);
    match extension {
        "go" => stem.ends_with("_test"),
        "rb" => stem.ends_with("_test") || stem.ends_with("_spec"),
        "py" | "sh" | "bats" => matches!(first, "test" | "tests") || stem.ends_with("_test"),
        _ if SCRIPT_EXTENSIONS.contains(&extension) => {
            stem == "test" || matches!(words.next_back(), Some("test" | "spec"))
        }
        _ => false,
    }
}

fn configures(path: &str, name: &str) -> bool {
    CONFIGURATION.contains(&name)
        || CONFIGURATION_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || path.ends_with(".cargo/config.toml")
        || path.ends_with(".cargo/config")
}

/// Whether a file that is added among the tests has code that runs before the others of its package.
pub fn configures_package(path: &str, text: &str) -> bool {
    if path.ends_with("_test.go") {
        return text.contains("func TestMain(") || text.contains("func init(");
    }
    role_of(path) == Role::Fixture && path.ends_with("/__init__.py") && text.contains("import")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_known_by_its_name_and_its_folders() {
        for (role, paths) in [
            (
                Role::Test,
                "a_test.go src/test_a.py a.spec.ts lib/a.test.jsx test.js tests/test_jest.py",
            ),
            (
                Role::Fixture,
                "tests/api.rs test/a.js pkg/testdata/a.go src/a.snap src/test/java/A.java internal/testutil/a.go",
            ),
            (
                Role::Configuration,
                "tests/conftest.py web/jest.config.ts GNUmakefile __mocks__/fs.js",
            ),
            (Role::Manifest, "package.json api/pyproject.toml vite.config.ts"),
            (Role::InlineTests, "src/test_results.rs src/tests/a.rs"),
            (
                Role::Other,
                "contest/a.py spec/api.md src/latest.js src/spec.js tests/README.md vendor/a_test.go",
            ),
        ] {
            for path in paths.split(' ') {
                assert_eq!(role_of(path), role, "{path}");
            }
        }
    }
}
