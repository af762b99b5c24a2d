//! The git commands that publish or discard work, or skip its checks.

use super::shell;
use crate::config::rules::parts;

pub struct Hazard {
    command: &'static str,
    /// Any of these makes the command a hazard. With none, it always is.
    flags: &'static [&'static str],
    /// What may follow `git`, as rule patterns.
    spellings: &'static [&'static str],
}

/// A rule sees a commit's message as more words, so `-n` is looked for only where a flag would stand.
const HAZARDS: [Hazard; 4] = [
    Hazard {
        command: "push",
        flags: &[],
        spellings: &["push", "push *"],
    },
    Hazard {
        command: "reset",
        flags: &["--hard"],
        spellings: &["reset *--hard*"],
    },
    Hazard {
        command: "clean",
        flags: &[],
        spellings: &["clean -*", "clean * -f*"],
    },
    Hazard {
        command: "commit",
        flags: &["--no-verify", "-n"],
        spellings: &[
            "commit *--no-verify*",
            "commit -n*",
            "commit -an*",
            "commit -qn*",
            "commit * -n",
            "commit * -n -*",
            "commit * -nm *",
        ],
    },
];

/// What may come between `git` and its command.
const OPTIONS: [&str; 5] = ["", "-C * ", "-c * ", "--git-dir* ", "--no-pager "];

/// The rules that deny each hazard that none of the user's rules names.
pub fn denials(user_rules: &[String]) -> Vec<String> {
    let unnamed = HAZARDS
        .iter()
        .filter(|hazard| !user_rules.iter().any(|rule| hazard.is_allowed_by(rule)));
    let spellings = unnamed.flat_map(|hazard| hazard.spellings);
    spellings
        .flat_map(|spelling| OPTIONS.map(|options| format!("Bash(git {options}{spelling})")))
        .collect()
}

/// The hazard that these words are, if any.
pub fn hazard(words: &[String]) -> Option<&'static Hazard> {
    let mut words = words
        .iter()
        .map(|word| word.trim_end_matches([':', '*']))
        .skip_while(|word| word.contains('='));
    words.next().filter(|program| *program == "git")?;
    let mut command = words.next()?;
    while command.starts_with('-') {
        command = words.nth(usize::from(matches!(command, "-C" | "-c")))?;
    }
    let hazard = HAZARDS.iter().find(|hazard| hazard.command == command)?;
    let is_flag = |word: &str| hazard.flags.contains(&word) || command == "commit" && matches!(word, "-nm" | "-anm");
    (hazard.flags.is_empty() || words.any(is_flag)).then_some(hazard)
}

impl Hazard {
    pub fn is_push(&self) -> bool {
        self.command == "push"
    }

    pub fn is_allowed_by(&self, rule: &str) -> bool {
        match parts(rule) {
            ("Bash", None | Some("*")) => true,
            ("Bash", Some(content)) => shell::simple_commands(content)
                .iter()
                .filter_map(|words| hazard(words))
                .any(|it| it.command == self.command),
            _ => false,
        }
    }
}
