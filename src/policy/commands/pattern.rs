//! Wildcards, in rules and in the shell's own patterns.

/// Whether the content of a `Bash(...)` rule matches a simple command. A closing ` *` or `:*` also matches nothing.
pub fn rule_matches(rule: &str, command: &str) -> bool {
    match rule.strip_suffix(":*").or_else(|| rule.strip_suffix(" *")) {
        Some(start) => wildcard(start, command) || wildcard(&format!("{start} *"), command),
        None => wildcard(rule, command),
    }
}

/// `*` matches any text.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let Some(inner) = text.strip_prefix(start).and_then(|text| text.strip_suffix(end)) else {
        return false;
    };
    let after_each = middle
        .split('*')
        .try_fold(inner, |rest, part| Some(rest.split_once(part)?.1));
    after_each.is_some()
}
