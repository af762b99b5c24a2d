//! Each runner's results are read by name, and the command does what it would have done.

use std::time::Duration;

use hank::system::process::stop::Stop;
use hank::system::verify::{self, Suite, SuiteRun};

use super::project;
use crate::support::Scratch;

fn run(p: &Scratch, command_line: &str) -> SuiteRun {
    let log = std::fs::File::create_new(p.base.join("log")).unwrap();
    let mut command = p.command("sh", &["-c", command_line]);
    command
        .stdout(log.try_clone().unwrap())
        .stderr(log.try_clone().unwrap());
    let run = verify::run(Suite {
        command,
        log: &log,
        root: &p.root,
        report: p.env.get("VERIFY_REPORT").map(String::as_str),
        timeout: Duration::from_secs(300),
        stop: &Stop::default(),
    });
    p.sh("mv ../log ../last-log");
    run.unwrap()
}

/// `expected` is each named test, after a letter for its outcome. Every sample has a test that fails.
#[track_caller]
fn assert_reads(p: &Scratch, command_line: &str, expected: &[&str]) {
    let run = run(p, command_line);
    let tests = run.tests.unwrap_or_default();
    let lettered = tests
        .tests()
        .map(|test| format!("{:.1} {test}", format!("{:?}", test.outcome)));
    let mut found: Vec<_> = lettered.collect();
    let mut expected = expected.to_vec();
    found.sort();
    expected.sort();
    assert_eq!(found, expected, "{command_line}\n{}", p.read("../last-log"));
    assert_eq!(run.failure.unwrap().test, tests.failed().min(), "{command_line}");
}

#[track_caller]
fn assert_counts(p: &Scratch, command_line: &str, expected: [usize; 3]) {
    let counts = run(p, command_line).tests.unwrap_or_default().counts();
    let found = [counts.passed, counts.failed, counts.skipped];
    assert_eq!(found, expected, "{command_line}\n{}", p.read("../last-log"));
}

const PYTEST: &str = "import pytest\n\
    class TestSum:\n    @pytest.mark.parametrize('n', ['1 - 2'])\n    def test_good(self, n): pass\n\
    def test_bad(): assert 1 == 2\n\
    @pytest.mark.skip\ndef test_later(): pass\n";
const PYTEST_RESULTS: [&str; 3] = [
    "P tests/test_a.py::TestSum::test_good[1 - 2]",
    "F tests/test_a.py::test_bad",
    "S tests/test_a.py::test_later",
];

#[test]
#[ignore = "needs pytest"]
fn pytest_is_read_behind_make_and_keeps_its_own_report() {
    let p = project(&[
        ("tests/test_a.py", PYTEST),
        ("Makefile", "test:\n\tcd tests && python3 -m pytest -q || true\n"),
        ("pytest.ini", "[pytest]\naddopts = -W error --junitxml=out/own.xml\n"),
    ]);
    assert_reads(&p, "make test", &PYTEST_RESULTS);
    assert!(p.read("tests/out/own.xml").contains("test_bad"));
    assert!(!p.read("../last-log").contains("PASSED"));
    assert_reads(&p, "python3 -m pytest -n 2", &PYTEST_RESULTS);
    assert_reads(&p, "PYTHONPATH=src python3 -m pytest -q", &PYTEST_RESULTS[..2]);
    assert_counts(&p, "env -u PYTEST_ADDOPTS PYTHONPATH=src python3 -m pytest", [1, 1, 1]);
}

#[test]
#[ignore = "needs pytest"]
fn a_suite_that_a_test_runs_is_no_part_of_the_results() {
    let outer = "import subprocess, sys\ndef test_outer():\n    \
        assert subprocess.run([sys.executable, '-m', 'pytest', 'sample.py']).returncode == 1\n";
    let p = project(&[("test_outer.py", outer), ("sample.py", PYTEST)]);
    let run = run(&p, "python3 -m pytest -s");
    assert_eq!(run.failure, None);
    assert_eq!(run.tests.unwrap().counts().ran(), 1);
}

#[test]
#[ignore = "needs Python"]
fn unittest_is_read_and_the_projects_sitecustomize_still_runs() {
    let tests = "import os, unittest\nclass Sum(unittest.TestCase):\n    \
        def test_good(self): assert os.environ['CUSTOM']\n    \
        def test_bad(self):\n        with self.subTest(1): self.fail()\n    \
        @unittest.skip('later')\n    def test_later(self): pass\n";
    let custom = "import os\nos.environ['CUSTOM'] = '1'\n";
    let mut p = project(&[("test_a.py", tests), ("site/sitecustomize.py", custom)]);
    p.set("PYTHONPATH", "site");
    let expected = [
        "P test_a.py::Sum::test_good",
        "F test_a.py::Sum::test_bad",
        "S test_a.py::Sum::test_later",
    ];
    assert_reads(&p, "sh -c 'python3 -m unittest discover'", &expected);
    assert_counts(&p, "PYTHONPATH=site python3 -m unittest", [1, 1, 1]);
}

const JS: &str = "describe('sum', () => {\n  it('good', () => {});\n  \
    it('bad', () => { throw new Error('no'); });\n  it.skip('later', () => {});\n});\n";
const JS_RESULTS: [&str; 3] = [
    "P a.test.js::sum::good",
    "F a.test.js::sum::bad",
    "S a.test.js::sum::later",
];

#[test]
#[ignore = "needs jest"]
fn jest_is_read_behind_npm_test_and_keeps_its_own_report() {
    let script = "NODE_OPTIONS=--experimental-vm-modules jest --json --outputFile=own.json";
    let package = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    let p = project(&[("a.test.js", JS), ("package.json", &package)]);
    assert_reads(&p, "npm test", &JS_RESULTS);
    assert!(p.read("own.json").contains("numFailedTests"));
    assert_counts(&p, "NODE_OPTIONS= node_modules/.bin/jest", [1, 1, 1]);
}

#[test]
#[ignore = "needs vitest"]
fn vitest_is_read_with_the_reporter_of_its_configuration() {
    let config = "export default { test: { globals: true, reporters: ['junit'], outputFile: 'out/own.xml' } };";
    let p = project(&[
        ("a.test.js", JS),
        ("vitest.config.mjs", config),
        ("package.json", r#"{"scripts": {"test": "vitest"}}"#),
    ]);
    assert_reads(&p, "npm test", &JS_RESULTS);
    assert!(p.read("out/own.xml").contains("<failure"));
    assert_counts(&p, "NODE_OPTIONS= node_modules/.bin/vitest --reporter=dot", [1, 1, 1]);
}

#[test]
#[ignore = "needs mocha"]
fn mocha_is_read_with_any_reporter() {
    let p = project(&[("a.test.js", JS)]);
    for options in ["--reporter dot", "--parallel --jobs 2", "--no-warnings"] {
        assert_reads(&p, &format!("node_modules/.bin/mocha {options} a.test.js"), &JS_RESULTS);
    }
}

#[test]
#[ignore = "needs node"]
fn nodes_own_runner_is_read_and_keeps_its_own_report() {
    let p = project(&[(
        "a.test.js",
        &format!("const {{ describe, it }} = require('node:test');\n{JS}"),
    )]);
    let command_line = "node --test --test-reporter=junit --test-reporter-destination=own.xml a.test.js";
    assert_reads(&p, command_line, &JS_RESULTS);
    assert!(p.read("own.xml").contains("<failure"));
}

const GO: &str = "package calc\nimport \"testing\"\n\
    func TestGood(t *testing.T) { t.Log(\"fine\"); t.Run(\"small\", func(t *testing.T) {}) }\n\
    func TestBad(t *testing.T) { t.Error(\"got 6\") }\nfunc TestLater(t *testing.T) { t.Skip() }\n";

#[test]
#[ignore = "needs go"]
fn go_is_read_and_its_other_commands_and_saved_flags_work_as_before() {
    let p = project(&[
        ("go.mod", "module example.com/calc\ngo 1.19\n"),
        ("calc_test.go", &format!("//go:build saved\n\n{GO}")),
        ("calc.go", "package calc\n"),
    ]);
    p.sh("go env -w GOFLAGS=-tags=saved");
    let expected = [
        "P example.com/calc::TestGood",
        "P example.com/calc::TestGood/small",
        "F example.com/calc::TestBad",
        "S example.com/calc::TestLater",
    ];
    for command_line in [
        "go vet ./... && go test $(go list ./...)",
        "go test -json ./...",
        "go test",
    ] {
        assert_reads(&p, command_line, &expected);
    }
    let excerpt = run(&p, "go test ./...").failure.unwrap().excerpt;
    assert!(excerpt.contains("got 6"), "{excerpt}");
}

fn rust_project() -> Scratch {
    let code = "/// ```\n/// assert!(true);\n/// ```\npub fn add() {}\n\
        #[test] #[should_panic] fn good() { panic!() }\n\
        #[test] fn bad() { println!(\"test other ... FAILED\"); panic!() }\n\
        #[test] #[ignore = \"why\"] fn later() {}\n";
    project(&[
        ("Cargo.toml", "[package]\nname = \"calc\"\nedition = \"2021\"\n"),
        ("src/lib.rs", code),
        ("tests/api.rs", "#[test] fn outside() {}\n"),
    ])
}

#[test]
#[ignore = "builds a crate"]
fn cargo_test_is_read_by_name_and_counted_when_it_is_quiet() {
    let p = rust_project();
    let expected = [
        "P calc src/lib.rs::good",
        "F calc src/lib.rs::bad",
        "S calc src/lib.rs::later",
        "P tests/api.rs::outside",
        "P calc doc-tests::src/lib.rs - add",
    ];
    assert_reads(&p, "cargo test --no-fail-fast --color always", &expected);
    assert_counts(&p, "cargo test -q --no-fail-fast --tests", [2, 1, 1]);
    assert_counts(&p, "cargo test --lib -- --nocapture --test-threads 1", [1, 1, 1]);
}

#[test]
#[ignore = "needs nextest"]
fn nextest_is_read_once_though_it_tries_again() {
    let expected = ["P calc::good", "F calc::bad", "S calc::later", "P calc::api::outside"];
    assert_reads(
        &rust_project(),
        "cargo nextest run --no-fail-fast --retries 1",
        &expected,
    );
}

#[test]
#[ignore = "needs pytest and mocha"]
fn every_runner_of_a_monorepo_is_read() {
    let p = project(&[
        ("api/test_a.py", PYTEST),
        ("jobs/test_a.py", PYTEST),
        ("web/test/a.js", JS),
    ]);
    let command_line = "for d in api jobs; do (cd $d; python3 -m pytest); done; cd web; ../node_modules/.bin/mocha";
    let tests = run(&p, command_line).tests.unwrap();
    let failed: Vec<_> = tests.failed().collect();
    assert_eq!(
        failed,
        [
            "api/test_a.py::test_bad",
            "jobs/test_a.py::test_bad",
            "web/test/a.js::sum::bad"
        ]
    );
}

#[test]
fn a_junit_report_is_read_only_if_the_command_wrote_it() {
    let mut p = Scratch::new();
    let report = r#"<testsuites><testsuite name="Sum"><testcase classname="a.Sum" name="1 &lt; 2"/>
        <testcase name="bad"><error>no</error></testcase><testcase name="later"><skipped/></testcase>
        </testsuite></testsuites>"#;
    p.write("sample", format!("\u{feff}{report}"));
    for setting in ["out/a/own.xml", "out", "**/a/*.xml"] {
        p.set("VERIFY_REPORT", setting);
        p.sh("rm -rf out && mkdir -p out/a");
        assert_reads(
            &p,
            "cp sample out/a/own.xml",
            &["P a.Sum::1 < 2", "F Sum::bad", "S Sum::later"],
        );
    }
    let stale = run(&p, "true");
    assert!(stale.failure.is_none() && stale.tests.is_none());
}
