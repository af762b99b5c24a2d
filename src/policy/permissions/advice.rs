//! Which rule would have allowed a call.

use serde_json::Value;

use super::{EDIT_TOOLS, git, shell};
use crate::config::rules::parts;

/// Claude Code runs these without a rule, as long as they only read inside the project.
const READ_ONLY: &str = "[ basename cat cd cut date diff dirname du echo exit false file find grep head ls printf pwd rg \
    sleep sort stat tail test tr true uniq wc which";
/// Claude Code looks past these for the real command.
const WRAPPERS: [&str; 4] = ["time", "timeout", "nice", "nohup"];
const HARMLESS_VARIABLES: [&str; 4] = ["CI=", "NODE_ENV=", "RUST_LOG=", "RUST_BACKTRACE="];
/// An unattended agent has no business with these, so hank never suggests them.
const NEVER_SUGGESTED: [&str; 4] = ["sudo", "su", "doas", "eval"];
const MOST_SUGGESTED: usize = 8;

/// The rule, or rules joined by commas, that `EXTRA_TOOLS` lacks for this call. `None` where no rule would help (a
/// write outside the project) or none should (discarding work).
pub fn rule_for(tool: &str, input: &Value, allow: &[String]) -> Option<String> {
    let has = |tools: &[&str]| allow.iter().any(|rule| tools.contains(&parts(rule).0));
    match tool {
        "Bash" => {
            let missing = missing_rules(input["command"].as_str()?, allow);
            (!missing.is_empty()).then(|| missing.join(","))
        }
        _ if EDIT_TOOLS.contains(&tool) => (!has(&EDIT_TOOLS)).then(|| "Edit".to_owned()),
        _ if allow.iter().any(|rule| rule == tool) => None,
        "WebFetch" => {
            let url = input["url"].as_str().and_then(|url| reqwest::Url::parse(url).ok());
            Some(
                url.as_ref()
                    .and_then(|url| url.domain())
                    .map_or(tool.into(), |host| format!("WebFetch(domain:{host})")),
            )
        }
        _ => is_plain(tool).then(|| tool.to_owned()),
    }
}

/// A rule for each part of a command line that none of these rules covers.
pub fn missing_rules(command: &str, allow: &[String]) -> Vec<String> {
    let mut missing = Vec::new();
    for rule in shell::simple_commands(command)
        .iter()
        .filter_map(|words| missing_rule(words, allow))
    {
        if missing.len() < MOST_SUGGESTED && !missing.contains(&rule) {
            missing.push(rule);
        }
    }
    missing
}

/// Whether a simple command runs under these rules.
pub(super) fn is_covered(words: &[String], allow: &[String]) -> bool {
    let words = unwrapped(words);
    let command = words.join(" ");
    let covers = |rule: &String| matches!(parts(rule), ("Bash", content) if content.is_none_or(|it| shell::matches(it, &command)));
    words
        .first()
        .is_none_or(|program| READ_ONLY.split(' ').any(|known| known == program))
        || allow.iter().any(covers)
}

fn missing_rule(words: &[String], allow: &[String]) -> Option<String> {
    let words = unwrapped(words);
    if let Some(hazard) = git::hazard(words) {
        let is_named = allow.iter().any(|rule| hazard.is_allowed_by(rule));
        return (hazard.is_push() && !is_named).then(|| "Bash(git push *)".to_owned());
    }
    if is_covered(words, allow) {
        return None;
    }
    // A rule has to repeat any variables that are set before the program.
    let program = words.iter().position(|word| !word.contains('='))?;
    let is_script = matches!(words[program].as_str(), "sh" | "bash" | "source" | ".")
        && words.get(program + 1).is_some_and(|word| !word.starts_with('-'));
    let start = &words[..=program + usize::from(is_script)];
    let is_fit = start.iter().all(|word| is_plain(word)) && !NEVER_SUGGESTED.contains(&words[program].as_str());
    is_fit.then(|| format!("Bash({} *)", start.join(" ")))
}

fn unwrapped(mut words: &[String]) -> &[String] {
    let mut in_wrapper = false;
    while let [word, rest @ ..] = words {
        let is_option = in_wrapper && word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        in_wrapper = is_option || WRAPPERS.contains(&word.as_str());
        if !in_wrapper && !HARMLESS_VARIABLES.iter().any(|name| word.starts_with(name)) {
            break;
        }
        words = rest;
    }
    words
}

/// The suggestion is pasted into `.hankrc`, and the agent chose these words.
fn is_plain(word: &str) -> bool {
    (1..200).contains(&word.len()) && word.chars().all(|c| c.is_alphanumeric() || "_-./=:+@~".contains(c))
}
