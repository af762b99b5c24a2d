//! Makes text from users, issues and the agent safe and short enough to show.

use std::sync::LazyLock;

use regex::Regex;

static ESCAPE_SEQUENCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])"));

/// Compiles a pattern that is written in this crate's source.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("patterns in the source are valid")
}

/// Whether the character can drive a terminal, or change the order in which a line is shown.
pub fn is_control(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Drops escape sequences and control characters, so that the text cannot drive a terminal. Keeps newlines and tabs.
pub fn plain(text: &str) -> String {
    let harmless = |c: &char| matches!(c, '\n' | '\t') || !is_control(*c);
    if text.contains('\x1b') {
        ESCAPE_SEQUENCE.replace_all(text, "").chars().filter(harmless).collect()
    } else {
        text.chars().filter(harmless).collect()
    }
}

/// At most `limit` characters, ending in an ellipsis if any were cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        None => text.to_owned(),
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
    }
}

/// [`plain`] text on one line of at most `limit` characters.
pub fn one_line(text: &str, limit: usize) -> String {
    // Only the start can be shown, and the rest may be megabytes.
    let start = clip(text.trim_start(), limit.saturating_mul(8));
    clip(&plain(&start).split_whitespace().collect::<Vec<_>>().join(" "), limit)
}

/// Claude Code replaces `@path` in a prompt with that file's content. A backslash before the at sign prevents it.
pub fn without_file_mentions(text: &str) -> String {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[^!-~])@"));
    MENTION.replace_all(text, r"$1\@").into_owned()
}

/// "1 task", "2 tasks".
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Dollars to the cent, or to a hundredth of one where cents would hide the figure.
pub fn dollars(amount: f64) -> String {
    let whole_cents = ((amount * 100.0).round() - amount * 100.0).abs() < 0.005;
    // Adding zero turns the -0.0 that an empty sum gives into 0.0.
    let amount = amount + 0.0;
    if amount >= 1.0 || whole_cents {
        format!("${amount:.2}")
    } else {
        format!("${amount:.4}")
    }
}

/// A length of time in its two largest units: "0.4s", "12s", "3m 05s", "2h 10m", "3d 4h".
pub fn elapsed(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    match seconds {
        0..10 => format!("{:.1}s", milliseconds as f64 / 1000.0),
        10..60 => format!("{seconds}s"),
        60..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        3600..86_400 => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
        _ => format!("{}d {}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// The first `limit` names, and how many more there are.
pub fn listing<T: AsRef<str>>(names: impl IntoIterator<Item = T>, limit: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names
        .by_ref()
        .take(limit)
        .map(|name| one_line(name.as_ref(), 120))
        .collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A short digest that is the same in every release, since digests are stored.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_and_controls_are_dropped() {
        assert_eq!(
            plain("\x1b[31mred\x1b[0m \x1b]0;title\x07ok\r\x08\u{9b}\u{202e}\n"),
            "red ok\n"
        );
    }

    #[test]
    fn long_text_becomes_one_short_line() {
        assert_eq!(one_line("  日本語\n\ttext that goes on", 10), "日本語 text …");
        assert_eq!(listing(["a", "b", "c"], 2), "a, b and 1 more");
    }

    #[test]
    fn an_at_sign_that_starts_a_word_is_escaped() {
        let escaped = without_file_mentions("@.env a@b.c\n@\"my file\" 。@~/x");
        assert_eq!(escaped, "\\@.env a@b.c\n\\@\"my file\" 。\\@~/x");
        assert_eq!(without_file_mentions(&escaped), escaped);
    }

    #[test]
    fn figures_are_shown_at_a_useful_precision() {
        assert_eq!(
            [0.012, 0.5, 47.8612, -0.0].map(dollars),
            ["$0.0120", "$0.50", "$47.86", "$0.00"]
        );
        assert_eq!(
            [400, 12_000, 185_000, 7_800_000].map(elapsed),
            ["0.4s", "12s", "3m 05s", "2h 10m"]
        );
    }
}
