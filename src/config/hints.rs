//! Guesses which key an unknown one was meant to be.

use super::keys::{self, Key};

/// What other tools, and hank's own flags, call a key.
const EQUIVALENTS: [(&str, &str); 8] = [
    ("MAX_LOOPS", "MAX_ITERATIONS MAX_ITERS ITERATIONS MAX_RUNS LOOP_LIMIT"),
    ("MAX_COST_USD", "BUDGET BUDGET_USD MAX_BUDGET MAX_BUDGET_USD COST_LIMIT"),
    ("MAX_TIME", "MAX_DURATION MAX_RUNTIME TIME_LIMIT"),
    (
        "VERIFY_COMMAND",
        "VERIFY VERIFY_CMD TEST_COMMAND TEST_CMD CHECK_COMMAND",
    ),
    ("WORKERS", "MAX_WORKERS MAX_PARALLEL PARALLEL CONCURRENCY JOBS"),
    ("CLAUDE_TIMEOUT_MINUTES", "TIMEOUT"),
    ("CLAUDE_CODE_CMD", "CLAUDE_COMMAND CLAUDE_CMD CLAUDE_BIN"),
    ("RETRY_MAX_ATTEMPTS", "MAX_RETRIES RETRIES"),
];
const PREFIXES: [&str; 4] = ["HANK_", "RALPH_", "CLAUDE_", "CB_"];

/// A known equivalent, a slip of a letter or two, or a key's name with a prefix or its last words left out.
pub fn meant_key(name: &str) -> Option<&'static str> {
    let name: String = name.to_ascii_uppercase().replace('-', "_").chars().take(64).collect();
    let stem = without_prefix(&name);
    let is_equivalent = |(_, others): &&(&str, &str)| others.split(' ').any(|other| other == name || other == stem);
    if let Some((key, _)) = EQUIVALENTS.iter().find(is_equivalent) {
        return Some(key);
    }
    let known = || keys::all().flat_map(Key::names);
    let distance = |key: &str| strsim::osa_distance(stem, without_prefix(key));
    let slip = known()
        .filter(|key| distance(key) <= (name.len() / 5).min(2))
        .min_by_key(|key| distance(key));
    let is_cut_short = |key: &&str| {
        let rest = without_prefix(key).strip_prefix(stem);
        name.contains('_') && rest.is_some_and(|rest| rest.starts_with('_'))
    };
    slip.or_else(|| known().find(is_cut_short))
}

fn without_prefix(name: &str) -> &str {
    PREFIXES
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_miss_or_an_equivalent_gets_a_hint() {
        for (typed, meant) in [
            ("WORKER", Some("WORKERS")),
            ("verify_cmd", Some("VERIFY_COMMAND")),
            ("MAX_LOPS", Some("MAX_LOOPS")),
            ("max_iterations", Some("MAX_LOOPS")),
            ("RALPH_MAX_ITERATIONS", Some("MAX_LOOPS")),
            ("MAX_COST", Some("MAX_COST_USD")),
            ("MODEL", Some("CLAUDE_MODEL")),
            ("CLAUDE_TIMEOUT", Some("CLAUDE_TIMEOUT_MINUTES")),
            ("DATABASE_URL", None),
            ("MAX_TURNS", None),
            ("NODE", None),
        ] {
            assert_eq!(meant_key(typed), meant, "{typed}");
        }
        assert!(
            EQUIVALENTS
                .iter()
                .all(|(name, _)| keys::all().any(|key| key.name == *name))
        );
    }
}
