//! Takes a command line apart roughly as Claude Code does before it looks for rules.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::text::pattern;

/// Quoted text and redirections are matched whole, so that the separators inside them are not.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"(?s)(?<here><<-?[ ]*['"]?(?<mark>[A-Za-z_]+)['"]?)|(?<redirect>(?:[0-9]|&)?[<>]+&?[ ]*[^ \n;&|()<>]*)"#,
        r#"|(?<end>\$\(|[;&|()`\n])|(?<gap>[ \t]+|\\\n)|'[^']*'|"(?:\\.|[^"\\])*"|\\.|."#
    ))
});
const KEYWORDS: [&str; 13] = [
    "if", "then", "else", "elif", "fi", "while", "until", "do", "done", "esac", "!", "{", "}",
];

/// The words of each simple command, with their quotes, and without redirections or here-documents.
pub fn simple_commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut rest, mut marks) = (vec![vec![String::new()]], line, Vec::new());
    while let Some(token) = TOKEN.captures(rest) {
        rest = &rest[token[0].len()..];
        if &token[0] == "\n" {
            marks.drain(..).for_each(|mark| rest = after_line(rest, mark));
        }
        marks.extend(token.name("mark").map(|mark| mark.as_str()));
        if token.name("end").is_some() {
            commands.push(vec![String::new()]);
        } else if let Some(words) = commands.last_mut() {
            match words.last_mut() {
                Some(word)
                    if ["here", "redirect", "gap"]
                        .iter()
                        .all(|kind| token.name(kind).is_none()) =>
                {
                    word.push_str(&token[0]);
                }
                _ => words.push(String::new()),
            }
        }
    }
    let tidy = |words: Vec<String>| -> Vec<String> {
        words
            .into_iter()
            .filter(|word| !word.is_empty())
            .skip_while(|word| KEYWORDS.contains(&word.as_str()))
            .collect()
    };
    let runs = |words: &Vec<String>| {
        words
            .first()
            .is_some_and(|first| first != "for" && !first.starts_with('#'))
    };
    commands.into_iter().map(tidy).filter(runs).collect()
}

fn after_line<'a>(text: &'a str, mark: &str) -> &'a str {
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        offset += line.len();
        if line.trim() == mark {
            break;
        }
    }
    &text[offset..]
}

/// Whether the content of a `Bash(...)` rule matches a simple command. A closing ` *` or `:*` also matches nothing.
pub fn matches(rule: &str, command: &str) -> bool {
    match rule.strip_suffix(":*").or_else(|| rule.strip_suffix(" *")) {
        Some(start) => wildcard(start, command) || wildcard(&format!("{start} *"), command),
        None => wildcard(rule, command),
    }
}

fn wildcard(rule: &str, text: &str) -> bool {
    let Some((start, rule)) = rule.split_once('*') else {
        return rule == text;
    };
    let (middle, end) = rule.rsplit_once('*').unwrap_or(("", rule));
    let inner = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    inner
        .and_then(|inner| {
            middle
                .split('*')
                .try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
        })
        .is_some()
}
