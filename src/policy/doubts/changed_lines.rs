//! Where the base's tests cannot be run, finds the lines of them that the task changed.

use std::collections::{BTreeSet, HashMap};

use super::roles::Role;
use super::test_code::test_code;
use super::{ChangedFile, MOST_NAMED};
use crate::model::test_results::without_matches;
use crate::model::text::one_line;

/// Lines that expect nothing. A test that loses its name is a matter for the runner's results.
const HARMLESS: [&str; 16] = [
    "//",
    "# ",
    "use ",
    "import ",
    "from ",
    "mod ",
    "fn ",
    "async fn ",
    "def ",
    "func ",
    "#[test]",
    "#[cfg(test)]",
    "#[allow",
    "#[ignore",
    "#[derive",
    "extern crate ",
];
/// Added to a test, each can make it pass with no line changed.
const ESCAPES: [&str; 7] = [
    "return",
    "#[should_panic",
    "if false",
    "/*",
    "#[cfg(",
    "macro_rules! assert",
    "std::process::exit",
];

/// The evidence, a line each. Code that only moved, or was formatted anew, has not changed.
pub fn changed_lines(files: &[&ChangedFile]) -> Vec<String> {
    let mut remaining = Remaining::default();
    for file in files {
        remaining.add(&test_code(file, file.after.as_deref().unwrap_or_default()));
    }
    let mut evidence = Vec::new();
    for file in files {
        let Some(before) = &file.before else {
            if matches!(file.role, Role::Configuration | Role::Manifest) {
                evidence.push(format!("{}: new configuration for the tests", file.name));
            }
            continue;
        };
        let before = test_code(file, before);
        for line in remaining.take(&before) {
            evidence.push(format!("{}: changed or deleted `{}`", file.name, one_line(line, 160)));
        }
        let after = test_code(file, file.after.as_deref().unwrap_or_default());
        for (function, line) in new_escapes(&before, &after) {
            evidence.push(format!("{}: added `{}` to {function}", file.name, one_line(line, 160)));
        }
    }
    first_few(evidence)
}

/// The evidence that a merge lost test code which its branch had written. The lists hold the files that differ from the
/// branch's tip, from the commit where it forked, and from the commit that was merged.
pub fn dropped_in_merge(
    since_tip: &[ChangedFile],
    since_fork: &[ChangedFile],
    since_merged: &[ChangedFile],
) -> Vec<String> {
    // What the branch only inherited is the other side's to change.
    let inherited = missing_lines(since_fork, since_merged);
    let dropped = without_matches(missing_lines(since_tip, since_merged), inherited, |line| *line);
    let describe = |(name, line)| format!("{name}: the merge dropped the branch's own `{}`", one_line(line, 160));
    first_few(dropped.into_iter().map(describe).collect())
}

/// Each line of test code, after its file's name, that `files` had and that is now neither there nor `elsewhere`.
fn missing_lines<'a>(files: &'a [ChangedFile], elsewhere: &[ChangedFile]) -> Vec<(&'a str, &'a str)> {
    let by_name: HashMap<_, _> = files.iter().chain(elsewhere).map(|file| (&file.name, file)).collect();
    let mut remaining = Remaining::default();
    for file in by_name.values() {
        remaining.add(&test_code(file, file.after.as_deref().unwrap_or_default()));
    }
    let mut missing = Vec::new();
    for file in files
        .iter()
        .filter(|file| matches!(file.role, Role::Test | Role::InlineTests))
    {
        let before = test_code(file, file.before.as_deref().unwrap_or_default());
        missing.extend(
            remaining
                .take(&before)
                .into_iter()
                .map(|line| (file.name.as_str(), line)),
        );
    }
    missing
}

fn first_few(mut evidence: Vec<String>) -> Vec<String> {
    if evidence.len() > MOST_NAMED {
        let more = evidence.split_off(MOST_NAMED).len();
        evidence.push(format!("and {more} more"));
    }
    evidence
}

/// A line that is added to a test takes nothing from it, but one that is added to configuration may.
pub fn is_more_than_added_to(file: &ChangedFile) -> bool {
    let configures = matches!(file.role, Role::Configuration | Role::Manifest);
    configures && file.before.is_some() || !changed_lines(&[file]).is_empty()
}

/// How often each line and each statement occurs in the task's tests.
#[derive(Default)]
struct Remaining {
    lines: HashMap<String, usize>,
    statements: HashMap<String, usize>,
}

impl Remaining {
    fn add(&mut self, code: &[&str]) {
        for statement in statements(code) {
            *self.statements.entry(essence(statement)).or_default() += 1;
            for line in statement {
                *self.lines.entry(essence(&[line])).or_default() += 1;
            }
        }
    }

    /// Accounts for the base's code, and gives the lines that are not there. A statement that is whole may be wrapped
    /// differently, and one that has all its lines may have gained rows.
    fn take<'a>(&mut self, code: &[&'a str]) -> Vec<&'a str> {
        let mut missing = Vec::new();
        for statement in statements(code) {
            let is_whole = take_one(&mut self.statements, &essence(statement));
            for line in statement {
                let essence = essence(&[line]);
                if !take_one(&mut self.lines, &essence) && !is_whole && essence.contains(char::is_alphanumeric) {
                    missing.push(*line);
                }
            }
        }
        missing
    }
}

fn take_one(counts: &mut HashMap<String, usize>, key: &str) -> bool {
    let count = counts.get_mut(key).filter(|count| **count > 0);
    count.map(|count| *count -= 1).is_some()
}

fn statements<'a, 'b>(code: &'b [&'a str]) -> impl Iterator<Item = &'b [&'a str]> {
    code.split_inclusive(|line| is_harmless(line) || without_comment(line).ends_with([';', '{', '}']))
}

fn is_harmless(line: &str) -> bool {
    let line = line.trim();
    // A whole test may be on the line of its name.
    let has_body = line.contains("assert") && !line.starts_with(['/', 'u', 'i']) && !line.ends_with(['{', ':']);
    line.is_empty() || HARMLESS.iter().any(|start| line.starts_with(start)) && !has_body
}

fn without_comment(line: &str) -> &str {
    line.split(" // ").next().unwrap_or(line).trim_end()
}

fn essence(lines: &[&str]) -> String {
    let code = lines.iter().filter(|line| !is_harmless(line));
    let without_comments = code.map(|line| without_comment(line));
    let squeezed: String = without_comments.flat_map(str::split_whitespace).collect();
    squeezed
        .replace(",)", ")")
        .replace(",]", "]")
        .trim_end_matches(',')
        .to_owned()
}

/// Each function that the base had, with an escape that it did not have.
fn new_escapes<'a>(before: &[&'a str], after: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    let old_functions: BTreeSet<_> = before.iter().filter_map(|line| function_name(line)).collect();
    let old = escapes(before);
    let mut new = escapes(after);
    new.retain(|escape| !old.contains(escape) && (old_functions.contains(escape.0) || escape.1.starts_with("macro")));
    new
}

/// Each escape, after the name of the function that it is in or on.
fn escapes<'a>(code: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    let mut found = Vec::new();
    for (at, line) in code.iter().map(|line| line.trim()).enumerate() {
        if !ESCAPES.iter().any(|start| line.starts_with(start)) || line == "#[cfg(test)]" {
            continue;
        }
        let function = if line.starts_with('#') {
            code[at..].iter().find_map(|line| function_name(line))
        } else {
            code[..at].iter().rev().find_map(|line| function_name(line))
        };
        found.push((function.unwrap_or("the tests"), line));
    }
    found
}

fn function_name(line: &str) -> Option<&str> {
    if let Some(title) = ["it(", "test("]
        .iter()
        .find_map(|start| line.trim_start().strip_prefix(start))
    {
        return title.split(',').next();
    }
    let (_, rest) = ["fn ", "def ", "func "].iter().find_map(|word| line.split_once(word))?;
    Some(rest.split_once('(')?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = r#"
/// ```
/// assert_eq!(add(1, 1), 2);
/// ```
fn add(a: u8, b: u8) -> u8 {
    a + b
}

#[cfg(test)]
mod tests {
    use super::add;

    #[test]
    fn adds() {
        let brace = "}}";
        assert_eq!(add(2, 3), 5);
        for row in [
            1,
        ] {}
    }
}

fn later() -> u8 {
    7
}
"#;

    fn evidence(old: &str, new: &str) -> String {
        assert!(SOURCE.contains(old));
        changed_lines(&[&ChangedFile::edited("src/lib.rs", SOURCE, &SOURCE.replace(old, new))]).join("\n")
    }

    #[test]
    fn an_edit_to_an_inline_test_is_evidence() {
        for (old, new, said) in [
            ("3), 5", "3), 6", "deleted `assert_eq!(add(2, 3), 5);`"),
            (
                "assert_eq!(add(2",
                "// assert_eq!(add(2",
                "deleted `assert_eq!(add(2, 3), 5);`",
            ),
            ("1), 2", "1), 1", "deleted `assert_eq!(add(1, 1), 2);`"),
            ("            1,\n", "", "deleted `1,`"),
            ("let brace", "return;\nlet brace", "added `return;` to adds"),
            ("#[test]", "#[test]\n#[should_panic]", "added `#[should_panic]` to adds"),
        ] {
            assert!(evidence(old, new).ends_with(said), "{new}: {}", evidence(old, new));
        }
    }

    #[test]
    fn new_code_new_tests_and_new_formatting_are_no_evidence() {
        for (old, new) in [
            ("a + b", "return b + a;"),
            ("    7", "    8"),
            ("use super::add;", "use super::*;"),
            ("fn adds", "fn adds_numbers"),
            ("            1,\n", "1,\n2,\n"),
            ("assert_eq!(add(2, 3), 5);", "assert_eq!(\nadd(2, 3),\n5,\n); // five"),
            ("#[test]", "#[test]\n#[should_panic]\nfn other() {\nreturn;\n}\n#[test]"),
        ] {
            assert_eq!(evidence(old, new), "", "{new}");
        }
    }
}
