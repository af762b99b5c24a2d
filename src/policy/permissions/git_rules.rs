//! Claude Code's rules for git. It matches them against a command's text, in which a message looks like more options.

use crate::policy::commands::{Hazard, Judge, List};

struct Spellings {
    hazard: Hazard,
    /// What may follow `git`, and can be nothing else.
    certain: &'static [&'static str],
    /// What a commit's message could also be taken for.
    likely: &'static [&'static str],
}

#[rustfmt::skip]
const SPELLINGS: [Spellings; 4] = [
    Spellings { hazard: Hazard::Push, certain: &["push", "push *"], likely: &[] },
    Spellings { hazard: Hazard::HardReset, certain: &["reset *--hard*"], likely: &[] },
    Spellings { hazard: Hazard::Clean, certain: &["clean -*", "clean * -f*"], likely: &[] },
    Spellings {
        hazard: Hazard::SkipHooks,
        certain: &["commit --no-verify*", "commit -n*", "commit -an*", "commit -qn*"],
        likely: &["commit *--no-verify*", "commit * -n", "commit * -n -*", "commit * -nm *"],
    },
];
/// What may come between `git` and its command.
const OPTIONS: [&str; 5] = ["", "-C * ", "-c * ", "--git-dir* ", "--no-pager "];
/// With the default list the judge allows git. These keep the agent going where Claude's settings turn hooks off.
const EVERYDAY_COMMANDS: &str = "add apply branch checkout commit diff log merge mv rebase reset restore rev-parse revert \
    rm show status switch";

/// The rules that deny each hazard that none of the user's rules names. They hold even against the judge.
pub fn denials(judge: &Judge) -> Vec<String> {
    let mut rules = Vec::new();
    for spellings in &SPELLINGS {
        if judge.allows_everything() || judge.commands.iter().any(|rule| spellings.hazard.is_named_by(rule)) {
            continue;
        }
        if judge.list == List::Own {
            let all = spellings.certain.iter().chain(spellings.likely);
            rules.extend(all.flat_map(|spelling| OPTIONS.map(|options| format!("Bash(git {options}{spelling})"))));
        } else {
            rules.extend(spellings.certain.iter().map(|spelling| format!("Bash(git {spelling})")));
        }
    }
    rules
}

/// What stands in for `Bash(git *)` beside the judge, so that a git command which it cannot read is not let through.
pub fn everyday() -> impl Iterator<Item = String> {
    EVERYDAY_COMMANDS
        .split(' ')
        .map(|command| format!("Bash(git {command} *)"))
}
