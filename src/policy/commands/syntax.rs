//! The shell parser, kept from input that would hang it or overflow its stack.

use std::panic::catch_unwind;

use brush_parser::ast::Program;
use brush_parser::word::{self, BraceExpressionMember, BraceExpressionOrText, WordPieceWithSource};
use brush_parser::{ParserOptions, Token, parse_tokens, uncached_tokenize_str};

use super::arguments::is_listed;
use super::machine::UNKNOWN;

const LONGEST_LINE: usize = 1024 * 1024;
/// The tokenizer calls itself for each substitution within another.
const MOST_SUBSTITUTIONS: usize = 24;
/// The parser backtracks, so its time multiplies with each level of nesting.
const DEEPEST_NESTING: usize = 8;
const MOST_BRACE_WORDS: usize = 256;

pub fn program(line: &str) -> Option<Program> {
    let line = &without_substituted_documents(line);
    if line.len() > LONGEST_LINE || depth(line, "$") > MOST_SUBSTITUTIONS {
        return None;
    }
    let options = ParserOptions::default();
    let tokens = catch_unwind(|| uncached_tokenize_str(line, &options.tokenizer_options()));
    let tokens = tokens.ok()?.ok()?;
    if token_depth(&tokens) > DEEPEST_NESTING {
        return None;
    }
    catch_unwind(|| parse_tokens(&tokens, &options)).ok()?.ok()
}

/// In `"$(cat <<'EOF'`, as commit messages are given, the parser would take the text's quotes and brackets for the
/// shell's own. So text that can run nothing is left out.
fn without_substituted_documents(script: &str) -> String {
    let mut kept = String::new();
    let mut lines = script.split_inclusive('\n');
    while let Some(line) = lines.next() {
        kept.push_str(line);
        let Some((_, typed)) = line.rsplit_once("$(").and_then(|(_, inner)| inner.split_once("<<")) else {
            continue;
        };
        let typed = typed.trim_start_matches('-').trim();
        let end = typed.trim_matches(['\'', '"']);
        if end.is_empty() || !end.chars().all(|c| c.is_ascii_alphabetic() || c == '_') {
            continue;
        }
        let Some(length) = lines.clone().position(|line| line.trim() == end) else {
            return kept + &lines.collect::<String>();
        };
        let can_run = |line: &str| typed == end && (line.contains("$(") || line.contains('`'));
        if length > 0 && !lines.clone().take(length).any(can_run) {
            lines.nth(length - 1);
            kept.push_str(UNKNOWN);
            kept.push('\n');
        }
    }
    kept
}

pub fn word(text: &str) -> Option<Vec<WordPieceWithSource>> {
    if depth(text, "$") > DEEPEST_NESTING {
        return None;
    }
    catch_unwind(|| word::parse(text, &ParserOptions::default())).ok()?.ok()
}

/// Text in which quotes mean nothing, as in a here-document.
pub fn document(text: &str) -> Option<Vec<WordPieceWithSource>> {
    if depth(text, "$") > DEEPEST_NESTING {
        return None;
    }
    catch_unwind(|| word::parse_heredoc(text, &ParserOptions::default()))
        .ok()?
        .ok()
}

/// The words that `a{b,c}` stands for. One member stands for a whole sequence such as `{1..100}`.
pub fn brace_words(text: &str) -> Option<Vec<String>> {
    let is_quoted = text.starts_with(['"', '\'']) && text.ends_with(['"', '\'']) && !text.contains("/{");
    if is_quoted || !text.contains('{') || !(text.contains(',') || text.contains("..")) {
        return Some(vec![text.to_owned()]);
    }
    if depth(text, "") > DEEPEST_NESTING {
        return None;
    }
    let parsed = catch_unwind(|| word::parse_brace_expansions(text, &ParserOptions::default()));
    match parsed.ok()?.ok()? {
        Some(parts) => combinations(&parts),
        None => Some(vec![text.to_owned()]),
    }
}

fn combinations(parts: &[BraceExpressionOrText]) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    for part in parts {
        let endings = match part {
            BraceExpressionOrText::Text(text) => vec![text.clone()],
            BraceExpressionOrText::Expr(members) => {
                let each: Option<Vec<_>> = members.iter().map(member_words).collect();
                each?.concat()
            }
        };
        if words.len() * endings.len() > MOST_BRACE_WORDS {
            return None;
        }
        let extended = |start: &String| endings.iter().map(|end| format!("{start}{end}")).collect::<Vec<_>>();
        words = words.iter().flat_map(extended).collect();
    }
    Some(words)
}

fn member_words(member: &BraceExpressionMember) -> Option<Vec<String>> {
    match member {
        BraceExpressionMember::NumberSequence { start, .. } => Some(vec![start.to_string()]),
        BraceExpressionMember::CharSequence { start, .. } => Some(vec![start.to_string()]),
        BraceExpressionMember::Child(parts) => combinations(parts),
    }
}

/// How deeply brackets nest, counted from the first that follows `opener`.
fn depth(text: &str, opener: &str) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    for (at, bracket) in text.match_indices(['(', ')', '{', '}', '[', ']']) {
        if matches!(bracket, ")" | "}" | "]") {
            depth = depth.saturating_sub(1);
        } else if depth > 0 || text[..at].ends_with(opener) {
            depth += 1;
        }
        deepest = deepest.max(depth);
    }
    deepest
}

fn token_depth(tokens: &[Token]) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    for token in tokens {
        if is_listed("( { [[ if do case coproc", token.to_str()) {
            depth += 1;
        } else if is_listed(") } ]] fi done esac", token.to_str()) {
            depth = depth.saturating_sub(1);
        }
        deepest = deepest.max(depth);
    }
    deepest
}
