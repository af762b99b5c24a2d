//! Picks out the lines of a file that are test code.

use std::sync::LazyLock;

use regex::Regex;

use super::ChangedFile;
use super::roles::Role;
use crate::model::text::pattern;

/// Rust's strings, characters and comments, whose braces open nothing.
static NOT_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r##"(?s)r#".*?"#|\br"[^"]*"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'|//[^\n]*|/\*.*?\*/"##));

pub fn test_code<'a>(file: &ChangedFile, text: &'a str) -> Vec<&'a str> {
    let is_test_module = file.name.ends_with("/tests.rs") || file.name.contains("/tests/");
    if file.role != Role::InlineTests || is_test_module {
        text.lines().collect()
    } else if file.name.ends_with(".rs") {
        [rust_tests(text), rust_examples(text)].concat()
    } else {
        doctests(text)
    }
}

/// Each item that has `#[test]`, `#[cfg(test)]` or the like.
fn rust_tests(text: &str) -> Vec<&str> {
    let code = NOT_CODE.replace_all(text, |found: &regex::Captures| {
        "\n".repeat(found[0].matches('\n').count())
    });
    let mut lines = Vec::new();
    let mut depth: Option<usize> = None;
    for (line, code) in text.lines().zip(code.lines().map(str::trim)) {
        let Some(open) = depth.or(marks_test(code).then_some(0)) else {
            continue;
        };
        lines.push(line);
        let open = (open + code.matches('{').count()).saturating_sub(code.matches('}').count());
        depth = (open > 0 || !code.ends_with(['}', ';', ','])).then_some(open);
    }
    lines
}

fn marks_test(code: &str) -> bool {
    let attribute = code
        .strip_prefix("#[")
        .and_then(|rest| rest.split(']').next())
        .unwrap_or_default();
    let name = attribute.split('(').next().unwrap_or_default();
    name.ends_with("test") || attribute == "cfg(test)" || attribute.starts_with("cfg(all(test")
}

/// The assertions in doc comments. The rest of an example is there to be read, and is often reworded.
fn rust_examples(text: &str) -> Vec<&str> {
    let comments = text
        .lines()
        .map(str::trim_start)
        .filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
    let lines = comments.map(|line| line.trim_start_matches([' ', '#']));
    lines
        .filter(|line| line.starts_with("assert") && line.contains("!("))
        .collect()
}

/// Python's examples, each with the output that it expects.
fn doctests(text: &str) -> Vec<&str> {
    let mut is_example = false;
    let in_example = |line: &&str| {
        let line = line.trim();
        is_example = line.starts_with(">>>") || is_example && !line.is_empty() && !line.starts_with("\"\"\"");
        is_example
    };
    text.lines().filter(in_example).collect()
}
