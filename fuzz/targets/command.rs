//! Any text gets a ruling, and a suggested rule allows its command. The text is only read, never run.
#![no_main]

use std::path::Path;

use hank::config::rules::parse_list;
use hank::policy::commands::{NoMachine, Ruling};
use hank::policy::permissions::Rules;

fn ruling(rules: &Rules, line: &str) -> Ruling {
    let root = Path::new("/project");
    rules.judge(root).rule_on(line, root, &NoMachine)
}

fn check(line: &str) {
    let mut rules = Rules::default();
    if let Some(refusal) = ruling(&rules, line).refusal()
        && !refusal.rules.is_empty()
    {
        rules.extra_tools = parse_list(&refusal.rules.join(",")).unwrap();
        assert_eq!(ruling(&rules, line), Ruling::Allow);
    }
}

// hank catches the shell parser's panics, at which libFuzzer's hook would abort. One that escapes still fails.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |line: &str| check(line));
