//! Three workers, with no settings, on projects that the real package managers have set up.

use crate::support::*;

/// Waits until all three agents have got this far.
const MEET: &str = "echo >> ~/met && n=0 && until [ $(wc -l < ~/met) -ge 3 ]; do [ $((n += 1)) -lt 900 ] || exit 1; \
                    sleep 0.1; done";
const PYPROJECT: &str = "[project]\nname = 'calc'\nversion = '1'\ndependencies = []\n\
                         [build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n";
const PYTHON: [(&str, &str); 2] = [
    ("src/calc/__init__.py", "def add(a, b):\n    return a + b\n"),
    (
        "tests/test_calc.py",
        "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n",
    ),
];
const USES_SIX: &str = "printf 'import six\\n\\ndef test_six():\\n    assert six.PY3\\n' > tests/test_six.py";
const NODE: [(&str, &str); 3] = [
    ("packages/calc/package.json", r#"{"name": "calc", "version": "1.0.0"}"#),
    ("packages/calc/index.js", "exports.add = (a, b) => a + b;\n"),
    (
        "packages/app/add.test.js",
        "require('node:test')('adds', () => require('assert').equal(require('calc').add(2, 3), 5));\n",
    ),
];
const USES_MS: &str = "echo \"require('node:test')('ms', () => { require('ms'); });\" > packages/app/ms.test.js";

fn project(files: &[(&str, &str)], install: &str) -> Scratch {
    let mut p = super::with_runners();
    let is_for_registries = |name: &str| {
        ["CERT", "CA_BUNDLE", "PROXY", "INDEX", "REGISTRY"]
            .iter()
            .any(|part| name.to_uppercase().contains(part))
    };
    p.env
        .extend(std::env::vars().filter(|(name, _)| is_for_registries(name)));
    p.write(
        ".gitignore",
        "node_modules/\n.venv/\n__pycache__/\n.pytest_cache/\n*.egg-info/\ntarget/\n",
    );
    for (name, text) in files {
        p.write(name, text);
    }
    p.sh(install);
    p.enable(".", "- [ ] Add a file\n- [ ] Break add\n- [ ] Use a library\n");
    p.sh("git rm -q .hankrc && git commit -qm defaults");
    p
}

/// One task breaks `source`, and one adds a dependency. `test` must pass in the checkout afterwards.
fn work_on(p: &Scratch, source: &str, add_dependency: &str, test: &str) {
    let work = format!(
        "case $HANK_TASK in Add*) touch made;; Use*) {add_dependency};; \
         *) sed -i.old 's/a + b/a * b/' {source} && rm {source}.old && {{ {test} || touch ~/saw-it-fail; }};; esac"
    );
    p.script(&[vec![bash(&[MEET, &work, COMMIT]), finished()]]);
    p.hank(&["--doctor", "--workers", "3"]).says("3 can work side by side");
    p.hank(&["--workers", "3", "--max-loops", "3"]).exits(4);
    assert_eq!(p.read(PLAN), "- [x] Add a file\n- [ ] Break add\n- [x] Use a library\n");
    assert!(p.read(source).contains("a + b") && p.path("../home/saw-it-fail").exists());
    p.sh(test);
    assert_eq!(p.sh("git status --porcelain"), "");
}

#[test]
#[ignore = "needs python and a package index"]
fn pip_with_an_activated_virtual_environment() {
    let files = [PYTHON[0], PYTHON[1], ("pyproject.toml", PYPROJECT)];
    let mut p = project(&files, "python3 -m venv .venv && .venv/bin/pip install -q -e . pytest");
    let path = format!("{}:{}", p.path(".venv/bin").display(), p.env["PATH"]);
    let environment = p.path(".venv");
    p.set("PATH", path).set("VIRTUAL_ENV", environment.display());
    let add = format!("echo six > requirements.txt && pip install -q six && {USES_SIX}");
    work_on(&p, PYTHON[0].0, &add, "pytest -q");
}

#[test]
#[ignore = "needs uv and a package index"]
fn uv() {
    let p = project(
        &[PYTHON[0], PYTHON[1], ("pyproject.toml", PYPROJECT)],
        "uv add -q --dev pytest",
    );
    work_on(
        &p,
        PYTHON[0].0,
        &format!("uv add -q six && {USES_SIX}"),
        ".venv/bin/pytest -q",
    );
}

fn app(calc: &str) -> String {
    format!(r#"{{"name": "app", "scripts": {{"test": "node --test"}}, "dependencies": {{"calc": "{calc}"}}}}"#)
}

#[test]
#[ignore = "needs npm and a registry"]
fn npm_workspaces() {
    let app = app("*");
    let root = r#"{"name": "root", "private": true, "workspaces": ["packages/*"]}"#;
    let manifests = [("package.json", root), ("packages/app/package.json", &app)];
    let p = project(&[&NODE[..], &manifests].concat(), "npm install --no-audit");
    let add = format!("npm install --no-audit -w app ms && {USES_MS}");
    work_on(&p, NODE[1].0, &add, "npm test -w app");
}

#[test]
#[ignore = "needs pnpm and a registry"]
fn pnpm_workspaces() {
    let app = app("workspace:*");
    let manifests = [
        ("package.json", r#"{"name": "root", "private": true}"#),
        ("pnpm-workspace.yaml", "packages:\n  - packages/*\n"),
        ("packages/app/package.json", &app),
    ];
    let p = project(&[&NODE[..], &manifests].concat(), "pnpm install");
    let add = format!("pnpm --filter app add ms && {USES_MS}");
    work_on(&p, NODE[1].0, &add, "node --test packages/app/*.test.js");
}

#[test]
#[ignore = "needs a registry"]
fn cargo_with_one_build_folder_for_every_project() {
    let source = "pub fn add(a: u8, b: u8) -> u8 { a + b }\n#[test]\nfn adds() { assert_eq!(add(2, 3), 5); }\n";
    let files = [
        ("Cargo.toml", "[package]\nname = 'calc'\nedition = '2021'\n"),
        ("src/lib.rs", source),
    ];
    let mut p = project(&files, "cargo generate-lockfile");
    let shared = p.base.join("shared-target");
    p.set("CARGO_TARGET_DIR", shared.display());
    work_on(&p, "src/lib.rs", "cargo add -q itoa && cargo check -q", "cargo test -q");
}
