//! Recognises the lines by which test runners, compilers and package managers report a failure.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use crate::model::text::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Progress, passing tests and totals, whatever words they hold.
    Routine,
    /// Names a failing test.
    Test,
    Dependency,
    Build,
    /// Says how a test failed.
    Error,
    /// Only sounds like trouble, and is used when nothing better is found.
    Hint,
}

/// What the lines after a recognised one hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sequel {
    #[default]
    Nothing,
    /// More of the message, up to a blank line.
    Message,
    /// Quoted source and advice: worth showing, but it changes while the failure does not.
    Quotation,
}

/// The first rule that matches wins. A test's name is the rule's first group.
const RULES: &[(Kind, Sequel, &str)] = {
    use {Kind::*, Sequel::*};
    &[
        (
            Routine,
            Nothing,
            r"^test .* \.\.\. (?:ok|ignored)|\.\.\. (?:ok|skipped.*)$|(?:^| )(?:PASSED|SKIPPED|XFAIL)(?: |$)",
        ),
        (
            Routine,
            Nothing,
            r"^\s*(?:[✓✔√○] |PASS(?:\s|$)|ok\s|--- (?:PASS|SKIP)|=== [A-Z]+ |Compiling |Downloaded )",
        ),
        (
            Routine,
            Nothing,
            r"^(?:FAIL(?:$|\t)|FAILED \(|failures:|test result:|Tests?(?: Suites)?: |[=!]{3,} )",
        ),
        (
            Routine,
            Nothing,
            r"^(?:stack backtrace:|note: |warning: build failed|For more information|exit status )",
        ),
        (
            Routine,
            Nothing,
            r"^error: (?:aborting due|(?:doc)?test(?: run)? failed|\d+ targets? fail)",
        ),
        (
            Routine,
            Nothing,
            r"^\s*(?:● (?:Console|Test suite failed to run)|✖ failing tests:|[✕×] )",
        ),
        // cargo, nextest, pytest (three forms), unittest, go, jest and node, vitest, TAP, Gradle, Maven, RSpec
        (Test, Nothing, r"^test (.+) \.\.\. FAILED"),
        (
            Test,
            Nothing,
            r"^\s*(?:FAIL|TIMEOUT|SIG[A-Z]+) \[[^\]]*\] (?:\(\s*\d+/\d+\) )?(.+)",
        ),
        (Test, Nothing, r"^(?:FAILED|ERROR) (\S+::.+?)(?: - |$)"),
        (Test, Nothing, r"^(\S+::\S.*) (?:FAILED|ERROR)(?: |$)"),
        (Test, Nothing, r"^\[gw\d+\] .*(?:FAILED|ERROR) (\S+::.*\S)"),
        (Test, Nothing, r"^(?:FAIL|ERROR): (\S+ \(.+\))"),
        (Test, Message, r"^\s*--- FAIL: (\S+)"),
        (Test, Quotation, r"^\s*[●✖] ([^\d].*?)(?: \([\d.]+ ?m?s\))?$"),
        (Test, Quotation, r"^\s*FAIL +(\S+ > .+)"),
        (Test, Quotation, r"^\s*not ok \d+ (?:- )?(.+)"),
        (Test, Message, r"^(\S.* > .+) FAILED$"),
        (
            Test,
            Message,
            r"^(?:\[ERROR\] )?(\S+) +(?:-- )?Time elapsed.*<<< (?:FAILURE|ERROR)",
        ),
        (Test, Nothing, r"^rspec \S+ # (.+)"),
        (
            Dependency,
            Quotation,
            r"^(?:E +)?ModuleNotFoundError: |^\S*python[\d.]*: No module named ",
        ),
        (
            Dependency,
            Quotation,
            r"^\s*(?:Error(?: \[\w+\])?: )?Cannot find (?:module|package) '[^.]",
        ),
        (
            Dependency,
            Quotation,
            r"^error: (?:failed to (?:get|select a version|download|load source)|no matching pack)",
        ),
        (
            Dependency,
            Quotation,
            r"^npm (?:ERR!|error) code (?:ERESOLVE|E404|ETARGET)|^\s*ERR_PNPM_(?:FETCH|NO_MATCH)",
        ),
        (
            Dependency,
            Quotation,
            r"no required module provides|missing go\.sum entry|cannot find module providing",
        ),
        (
            Dependency,
            Quotation,
            r"No matching distribution found|No solution found when resolving",
        ),
        (
            Dependency,
            Quotation,
            r"Could not resolve (?:dependencies|all (?:files|dependencies))",
        ),
        (
            Dependency,
            Nothing,
            r"^(?:\S*sh: .*|\S+: \d+: \S+): not found$|: command not found$",
        ),
        (
            Dependency,
            Quotation,
            r"(?i-u)^(?:error: )?(?:(?:module|package) not found|missing dependenc)",
        ),
        (Build, Nothing, r"^error: could not compile|^Failed to compile"),
        // In capitals it is what Gradle and Ant say of a failing test too.
        (
            Build,
            Nothing,
            r"^(?:(?i-u:error): )?(?:[Bb]uild|[Cc]ompilation) failed",
        ),
        (
            Build,
            Quotation,
            r"^error(?:\[E\d+\]: |: (?:expected|unexpected|cannot find|mismatched|unclosed|linking) )",
        ),
        (
            Build,
            Quotation,
            r"^error: (?:this file contains|failed to (?:run custom build|parse manifest))",
        ),
        (Build, Quotation, r"^(?:E)?\s*(?:Syntax|Indentation|Tab|Import)Error: "),
        (Build, Quotation, r"^\s*(?:Error(?: \[\w+\])?: )?Cannot find module '"),
        (
            Build,
            Quotation,
            r"error TS\d+: |^\S+:\d+(?::\d+)?: (?:fatal )?error: |undefined reference to ",
        ),
        (
            Build,
            Nothing,
            r"^\S+\.go:\d+:\d+: |^\[ERROR\] (?:COMPILATION ERROR|\S+:\[\d+,\d+\])|^e: \S+\.kts?:",
        ),
        (Error, Message, r"^thread '.*panicked at |^panic: "),
        (Error, Nothing, r"^E {2,}\S|^_{3,} .+ _{3,}$|^\S+\.py:\d+: \w+$"),
        (
            Error,
            Quotation,
            r"^\s*(?:Expected|Received)(?: [a-z ]+)?: |^\s*[\w.]*(?:Error|Exception)(?: \[\w+\])?: ",
        ),
        (Error, Quotation, r"^error: "),
        (
            Hint,
            Nothing,
            r"(?i-u:error|fail|panic|exception|assert|fatal|expected|not found|timed out)|_test\.go:\d+: ",
        ),
    ]
};

static ANY: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(RULES.iter().map(|rule| ascii_classes(rule.2))).expect("the rules are valid"));
static NAMES: LazyLock<Vec<Option<Regex>>> = LazyLock::new(|| {
    RULES
        .iter()
        .map(|rule| (rule.0 == Kind::Test).then(|| pattern(&ascii_classes(rule.2))))
        .collect()
});

/// Unicode's words and digits would make these patterns take megabytes.
pub fn ascii_classes(source: &str) -> String {
    source.replace(r"\w", "[[:word:]]").replace(r"\d", "[0-9]")
}

/// The line's kind, what follows it, and the test's name or else the whole line.
pub fn recognise(line: &str) -> Option<(Kind, Sequel, &str)> {
    if !ANY.is_match(line) {
        return None;
    }
    let index = ANY.matches(line).iter().next()?;
    let (kind, sequel, _) = RULES[index];
    let subject = if let Some(name) = &NAMES[index] {
        name.captures(line)?.get(1)?.as_str()
    } else {
        line
    };
    Some((kind, sequel, subject.trim()))
}
