//! The samples are real output of cargo, pytest, jest and go, with neutral paths and shorter stack traces.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::error_category::ErrorCategory::{BuildError, DependencyError, TestFailure};

macro_rules! sample {
    ($name:literal) => {
        include_str!(concat!("samples/", $name, ".txt"))
    };
}

fn read(output: &str) -> Failure {
    let mut digest = Digest::default();
    output.lines().for_each(|line| digest.feed(line));
    digest.finish()
}

/// Output, its category, part of its headline, and parts of its excerpt.
const SAMPLES: &[(&str, ErrorCategory, &str, &[&str])] = &[
    (
        sample!("cargo-test"),
        TestFailure,
        "tests::finds_discount",
        &["tests::adds_prices", "a discount", "left: 6"],
    ),
    (
        sample!("cargo-build"),
        BuildError,
        "cannot find value `rate`",
        &["src/lib.rs:1:43"],
    ),
    (
        sample!("cargo-dependency"),
        DependencyError,
        "`money`",
        &["No such file"],
    ),
    (
        sample!("pytest-test"),
        TestFailure,
        "test_adds_prices",
        &["test_finds_discount", "assert 6 == 5", "KeyError"],
    ),
    (
        sample!("pytest-build"),
        BuildError,
        "SyntaxError",
        &["test_cart.py\", line 1"],
    ),
    (
        sample!("pytest-dependency"),
        DependencyError,
        "moneylib",
        &["test_cart.py"],
    ),
    (
        sample!("jest-test"),
        TestFailure,
        "cart › adds prices",
        &["finds discount", "Received: 6", "not a function"],
    ),
    (sample!("jest-build"), BuildError, "Unexpected token", &["cart.js"]),
    (
        sample!("jest-dependency"),
        DependencyError,
        "moneylib",
        &["cart.test.js"],
    ),
    (sample!("go-test"), TestFailure, "TestAddsPrices", &["got 6, want 5"]),
    (sample!("go-build"), BuildError, "undefined: rate", &["cart.go:3"]),
    (
        sample!("go-dependency"),
        DependencyError,
        "example.com/money",
        &["cart.go:2"],
    ),
];

#[test]
fn real_output_is_classified_and_quoted_wherever_the_failure_is() {
    let noise = "test handles_error_and_failure ... ok\nsome progress\n".repeat(200);
    for (output, category, headline, parts) in SAMPLES {
        for output in [
            output.to_string(),
            format!("{noise}{output}{noise}"),
            output.replace('\n', "\r\n"),
        ] {
            let failure = read(&output);
            assert_eq!(failure.category, *category, "{failure:#?}");
            assert!(failure.headline.contains(headline), "{failure:#?}");
            assert!(
                parts.iter().all(|part| failure.excerpt.contains(part)),
                "{}",
                failure.excerpt
            );
            assert!(!failure.excerpt.contains(['\x1b', '\r']));
        }
    }
}

#[test]
fn a_tools_own_summary_gives_the_category_when_nothing_else_does() {
    for (output, category) in [
        (
            "error: unused variable: `a`\nerror: could not compile `cart` (lib)",
            BuildError,
        ),
        ("Build failed with 2 errors", BuildError),
        ("Error: compilation failed", BuildError),
        ("Failed to compile.", BuildError),
        ("./check: 3: jest: not found", DependencyError),
        ("./check: line 3: jest: command not found", DependencyError),
        ("Module not found: Can't resolve 'money'", DependencyError),
        ("BUILD FAILED in 3s", TestFailure),
        (
            "test reports_that_the_build failed ... FAILED\nBuild failed",
            TestFailure,
        ),
    ] {
        assert_eq!(read(output).category, category, "{output}");
    }
}

#[test]
fn a_rerun_of_the_same_failure_has_the_same_signature() {
    let changes = [
        ("/project", "/home/me/other-worktree"),
        ("18920", "77"),
        ("lib.rs:8:76", "lib.rs:108:9"),
        ("lib.rs:1:43", "moved/here.rs:20:1"),
        ("0x7f3c7027df50", "0x10a"),
        ("pytest-0", "pytest-31"),
        (".py:5:", ".py:50:"),
        ("line 1", "line 12"),
        ("(1:30)", "(4:2)"),
        (".go:", ".go:1"),
        (" 0.", " 12."),
        ("(0.", "(3."),
        ("5 ms", "81 ms"),
        ("2 passed", "9 passed"),
    ];
    for (output, ..) in SAMPLES {
        let rerun = changes
            .iter()
            .fold(output.to_string(), |text, (old, new)| text.replace(old, new));
        assert_eq!(read(&rerun).signature, read(output).signature, "{rerun}");
    }
    let (a, b) = ("test a ... FAILED\n", "test b ... FAILED\n");
    assert_eq!(
        read(&[a, b].concat()).signature,
        read(&[b, "test c ... ok\n", a].concat()).signature
    );
}

#[test]
fn another_test_or_another_error_has_another_signature() {
    for (output, old, new) in [
        (sample!("cargo-test"), "adds_prices", "adds_tax"),
        (sample!("cargo-test"), "left: 6", "left: 7"),
        (sample!("cargo-build"), "`rate`", "`tax`"),
        (sample!("pytest-test"), "test_adds_prices", "test_adds_tax"),
        (sample!("pytest-test"), "assert 6", "assert 7"),
        (sample!("jest-test"), "adds prices", "adds tax"),
        (sample!("jest-test"), "Received: 6", "Received: 7"),
        (sample!("go-test"), "got 6", "got 7"),
        ("--- FAIL: TestSum/small (0.00s)", "small", "large"),
        (
            "=== RUN   TestSum\n    a_test.go:4: got 6\n--- FAIL: TestSum (0.00s)",
            "got 6",
            "got 7",
        ),
        ("FAILED tests/a.py::test_part_1", "1", "2"),
        ("part 1 is missing\nFAILED", "1", "2"),
    ] {
        assert_ne!(
            read(&output.replace(old, new)).signature,
            read(output).signature,
            "{old}"
        );
    }
}

#[test]
fn a_signature_ignores_what_is_incidental() {
    for (first, second) in [
        ("2026-01-02T03:04:05.678Z boom", "2027-11-12 13:14:15 boom"),
        ("Fri Jan  1 02:51:08 UTC 2027 boom", "Sat Jan  2 12:00:00 UTC 2027 boom"),
        ("took 1m3.5s", "took 20 ms"),
        ("cannot open '/tmp/a1/x'", "cannot open './b/y.txt'"),
        ("refused by 127.0.0.1:4001, pid 7", "refused by localhost:52, pid 812"),
        (
            "Randomized with seed 41 on ThreadId(3)",
            "Randomized with seed 9000 on ThreadId(12)",
        ),
        ("at 1798771868123456789", "at 1798771869000000001"),
        ("529 req_011CTa", "529 req_022XYb"),
        ("a\nb", "\x1b[31mb\x1b[0m\na\n"),
    ] {
        assert_eq!(signature(first), signature(second), "{first}");
    }
    assert_ne!(signature("API Error: 500"), signature("API Error: 529"));
}

#[test]
fn unknown_output_is_a_test_failure_shown_by_its_tail() {
    let failure = read("checking\r50%\r100%\nwidget is 3, not 4\n");
    assert_eq!(
        (failure.category, &*failure.headline),
        (TestFailure, "widget is 3, not 4")
    );
    assert_eq!(failure.excerpt, "100%\nwidget is 3, not 4");
    assert!(
        read(&format!("FAIL: no widget\n{}", "more\n".repeat(99)))
            .excerpt
            .contains("FAIL: no widget")
    );
    assert_eq!(read("").headline, "it printed nothing");
}

#[test]
fn a_flood_of_failures_gives_a_short_excerpt() {
    let long = "é".repeat(300);
    let flood: String = (0..300)
        .map(|n| format!("test t{n} ... FAILED\nE   {n} {long}\n"))
        .collect();
    let excerpt = read(&flood).excerpt;
    assert!(
        excerpt.len() <= EXCERPT_BYTES && excerpt.contains("t0\n") && excerpt.contains("more)"),
        "{excerpt}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn junk_gives_a_short_plain_excerpt(lines in prop::collection::vec("(error: |● |E   |\x1b\\[)?(?s:.){0,300}", 0..40)) {
        let failure = read(&lines.join("\n"));
        prop_assert!(failure.excerpt.len() <= EXCERPT_BYTES && !failure.excerpt.contains('\x1b'));
        prop_assert!(!failure.headline.contains('\n'));
    }
}
