//! Tells which variables hold secrets, so that they are neither shown nor stored.

use std::sync::LazyLock;

use regex::Regex;

use super::keys;
use crate::model::text::pattern;

pub const HIDDEN: &str = "(hidden)";

static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)SECRET|PASSW|CREDENTIAL|WEBHOOK|APIKEY|TOKEN$|(^|_)(TOKEN|KEY|PASS|PAT|AUTH|DSN|COOKIE|HEADERS)(_|$)",
    )
});
static VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)://[!-.0-~]*:[!-.0-~]+@|\b(sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA)[\w-]{8}|PRIVATE KEY")
});

pub fn is_secret(name: &str, value: &str) -> bool {
    let by_name = keys::find(name).map_or_else(|| NAME.is_match(name), |key| key.secret);
    !value.is_empty() && (by_name || VALUE.is_match(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_by_name_or_by_shape() {
        for (name, value) in [
            ("NPM_TOKEN", "x"),
            ("api_key", "x"),
            ("NOTIFY_WEBHOOK", "x"),
            ("DB", "pg://u:p@h/d"),
        ] {
            assert!(is_secret(name, value), "{name}");
        }
        for (name, value) in [
            ("PATH", "/bin"),
            ("SESSION_MAX_TOKENS", "5"),
            ("DB", "pg://h:5432/d"),
            ("MONKEY", "1"),
        ] {
            assert!(!is_secret(name, value), "{name}");
        }
    }
}
