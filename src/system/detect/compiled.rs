//! Rust, Go, Maven, Gradle and Make.

use std::os::unix::fs::PermissionsExt;

use super::folder::{Folder, read};
use super::part::{Part, words};

/// Rust's tests are inside its sources, so files must be read. This many is enough to meet one.
const SOURCES_READ: usize = 500;
const RUST_TEST_MARKS: [&str; 6] = ["#[test]", "::test]", "::test(", "#[rstest", "/// ```", "//! ```"];

pub fn rust(folder: &Folder) -> Option<Part> {
    folder.has("Cargo.toml").then_some(())?;
    let manifest: toml::Table = folder.read("Cargo.toml").parse().unwrap_or_default();
    let scope = if manifest.contains_key("workspace") {
        " --workspace"
    } else {
        ""
    };
    let has_tests = folder
        .find(|name| name.ends_with(".rs"))
        .take(SOURCES_READ)
        .any(|path| {
            let source = read(&path);
            path.parent()
                .is_some_and(|parent| parent != folder.path && parent.ends_with("tests"))
                || RUST_TEST_MARKS.iter().any(|mark| source.contains(mark))
        });
    Some(Part {
        kind: "rust",
        name: manifest
            .get("package")
            .and_then(|package| package.get("name")?.as_str())
            .map(str::to_owned),
        programs: words("cargo rustc rustfmt"),
        test: has_tests.then(|| format!("cargo test{scope}")),
        build: Some(format!("cargo build{scope}")),
        stands_alone: false,
    })
}

pub fn go(folder: &Folder) -> Option<Part> {
    folder.has("go.mod").then_some(())?;
    let manifest = folder.read("go.mod");
    let module = manifest
        .lines()
        .find_map(|line| line.trim().strip_prefix("module")?.split_whitespace().next());
    // `./...` stops at another module, and fails if that leaves it no package.
    let is_own =
        |test: &std::path::Path| test.ancestors().find(|above| above.join("go.mod").is_file()) == Some(&folder.path);
    let has_tests = folder.find(|name| name.ends_with("_test.go")).any(|test| is_own(&test));
    Some(Part {
        kind: "go",
        name: module.map(|module| module.trim_matches('"').to_owned()),
        programs: words("go gofmt"),
        test: has_tests.then(|| "go test ./...".into()),
        build: Some("go build ./...".into()),
        stands_alone: true,
    })
}

pub fn maven(folder: &Folder) -> Option<Part> {
    folder.has("pom.xml").then(|| jvm(folder, "mvn", "mvnw", "compile"))
}

pub fn gradle(folder: &Folder) -> Option<Part> {
    let scripts = [
        "build.gradle",
        "build.gradle.kts",
        "settings.gradle",
        "settings.gradle.kts",
    ];
    scripts
        .iter()
        .any(|name| folder.has(name))
        .then(|| jvm(folder, "gradle", "gradlew", "assemble"))
}

fn jvm(folder: &Folder, installed: &str, wrapper: &str, build: &str) -> Part {
    let program = match folder.path.join(wrapper).metadata() {
        Ok(file) if file.permissions().mode() & 0o111 != 0 => format!("./{wrapper}"),
        Ok(_) => format!("sh {wrapper}"),
        Err(_) => installed.to_owned(),
    };
    let is_source = |name: &str| {
        [".java", ".kt", ".groovy", ".scala"]
            .iter()
            .any(|ending| name.ends_with(ending))
    };
    let in_tests = |path: std::path::PathBuf| {
        path.strip_prefix(&folder.path)
            .is_ok_and(|inner| inner.ancestors().any(|above| above.ends_with("src/test")))
    };
    Part {
        kind: "java",
        test: folder.find(is_source).any(in_tests).then(|| format!("{program} test")),
        build: Some(format!("{program} {build}")),
        programs: vec![program, installed.into(), "java".into(), "javac".into()],
        ..Part::default()
    }
}

pub fn make(folder: &Folder) -> Option<Part> {
    let makefile = folder.read(
        ["GNUmakefile", "makefile", "Makefile"]
            .into_iter()
            .find(|name| folder.has(name))?,
    );
    let targets: Vec<_> = makefile
        .lines()
        .filter(|line| !line.starts_with(['\t', '#']))
        .filter_map(|line| line.split_once(':'))
        .filter(|(targets, rest)| !targets.contains('=') && !rest.trim_start_matches(':').starts_with('='))
        .flat_map(|(targets, _)| targets.split_whitespace())
        .collect();
    let target = ["test", "tests", "check"]
        .into_iter()
        .find(|target| targets.contains(target));
    Some(Part {
        kind: "make",
        programs: words("make"),
        test: target.map(|target| format!("make {target}")),
        build: Some("make".into()),
        ..Part::default()
    })
}
