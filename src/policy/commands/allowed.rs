//! Which programs the agent may run, and the rule that would allow another.

use std::path::Path;

use super::arguments::{Arguments, is_listed};
use super::effect::{Run, program_name};
use super::known;
use super::machine::Machine;
use super::pattern::rule_matches;

/// Where a project keeps the programs of its dependencies.
const PROGRAM_FOLDERS: [&str; 3] = [".venv/bin", "venv/bin", "node_modules/.bin"];
/// An unattended agent has no business with these, so hank never suggests them.
const NEVER_SUGGESTED: &str = "sudo su doas eval";
const SHELLS: &str = "sh bash source .";
/// What the agent may ask of hank itself.
const HANK_COMMANDS: &str = "check plan --status --tasks --version --help";
const CURL_VALUES: &str = "-A -b -c -d -D -F -H -m -o -T -u -w -X --connect-timeout --cookie --data --data-binary \
    --data-raw --data-urlencode --form --header --json --max-time --output --request --retry --retry-delay --retry-max-time --user \
    --write-out";
const CURL_ELSEWHERE: &str = "-K -x --config --proxy --url --unix-socket";
const WGET_VALUES: &str = "-O -o -P -T -t --header --method --post-data --body-data --timeout --tries";
const WGET_ELSEWHERE: &str = "-e -i -H --config --execute --input-file --span-hosts";

/// Whether the default list allows a program. `toolchain` holds the programs that were detected.
pub fn by_default(run: &Run, toolchain: &[String], root: &Path, machine: &dyn Machine) -> bool {
    let word = &run.words[0];
    let name = program_name(word);
    let is_installed = |folder: &Path| !word.contains('/') && machine.exists(&folder.join(name));
    match name {
        _ if run.is_from_toolchain || run.files.iter().any(|file| file.starts_with(root)) => true,
        "hank" => run
            .words
            .get(1)
            .is_some_and(|command| is_listed(HANK_COMMANDS, command)),
        "curl" => stays_on_this_machine(&Arguments::parse(&run.words[1..], CURL_VALUES), CURL_ELSEWHERE),
        "wget" => stays_on_this_machine(&Arguments::parse(&run.words[1..], WGET_VALUES), WGET_ELSEWHERE),
        _ => {
            known::is_ordinary(name)
                || toolchain.iter().any(|detected| known::is_in_toolchain(detected, name))
                || known::files_that_show(name).any(|file| machine.exists(&root.join(file)))
                || PROGRAM_FOLDERS.iter().any(|folder| is_installed(&root.join(folder)))
                || run.files.iter().any(|file| is_in_environment(file, machine))
        }
    }
}

/// A virtual environment that is kept outside the project is still its toolchain.
fn is_in_environment(file: &Path, machine: &dyn Machine) -> bool {
    let environment = file.parent().and_then(Path::parent);
    environment.is_some_and(|folder| machine.exists(&folder.join("pyvenv.cfg")))
}

/// An agent tries the server that it has just started. `elsewhere` lists the options that could name another.
fn stays_on_this_machine(given: &Arguments, elsewhere: &str) -> bool {
    let is_local = |address: &&str| {
        let address = address.split_once("://").map_or(*address, |(_, rest)| rest);
        let authority = address.split(['/', '?']).next().unwrap_or_default();
        let host = authority.rsplit_once(':').map_or(authority, |(host, _)| host);
        is_listed("localhost 127.0.0.1 0.0.0.0 [::1]", host)
    };
    !given.operands.is_empty() && given.operands.iter().all(is_local) && !given.has(elsewhere)
}

/// Whether one of these `Bash(...)` contents names the command, or one that it is run through.
pub fn is_named(run: &Run, rules: &[String]) -> bool {
    let mut texts = run.typed.clone();
    texts.push(run.words.join(" "));
    texts.push(
        [program_name(&run.words[0]), &run.words[1..].join(" ")]
            .join(" ")
            .trim_end()
            .to_owned(),
    );
    texts.push(with_assignments(run, run.typed.last().map_or("", String::as_str)));
    matches_any(rules, &texts)
}

/// As Claude Code matches a list that the user set: the variables before a command are part of it.
pub fn is_on_list(run: &Run, rules: &[String]) -> bool {
    let Some((typed, outer)) = run.typed.split_last() else {
        return false;
    };
    let own = [
        with_assignments(run, typed),
        with_assignments(run, &run.words.join(" ")),
    ];
    known::needs_no_rule(&run.words[0]) || matches_any(rules, &own) || matches_any(rules, outer)
}

fn matches_any(rules: &[String], texts: &[String]) -> bool {
    rules
        .iter()
        .any(|rule| texts.iter().any(|text| rule_matches(rule, text)))
}

fn with_assignments(run: &Run, command: &str) -> String {
    let kept = run
        .assignments
        .iter()
        .filter(|assignment| !known::is_harmless(assignment));
    kept.map(String::as_str).chain([command]).collect::<Vec<_>>().join(" ")
}

/// The content of the rule that allows a program beside the default list.
pub fn rule_beside_default(run: &Run) -> Option<String> {
    let start = match &run.words[..] {
        [hank, command, ..] if program_name(hank) == "hank" => format!("hank {command}"),
        words => words[0].clone(),
    };
    rule_from(&start, run)
}

/// The content of the rule that puts a command on a user's own list.
pub fn rule_on_list(run: &Run) -> Option<String> {
    let mut typed = run.typed.last()?.split(' ');
    let program = typed.next()?;
    let start = match typed.next() {
        Some(script) if is_listed(SHELLS, program) && !script.starts_with('-') => format!("{program} {script}"),
        _ => program.to_owned(),
    };
    rule_from(&with_assignments(run, &start), run)
}

fn rule_from(start: &str, run: &Run) -> Option<String> {
    (is_plain(start) && !is_listed(NEVER_SUGGESTED, program_name(&run.words[0]))).then(|| format!("{start} *"))
}

/// The content of the rule that allows this very command, as it was typed.
pub fn rule_as_typed(run: &Run) -> Option<String> {
    Some(format!("{} *", with_assignments(run, run.typed.last()?)))
}

/// A suggestion is pasted into `.hankrc`, and the agent chose these words.
pub fn is_plain(text: &str) -> bool {
    (1..200).contains(&text.len()) && text.chars().all(|c| c.is_alphanumeric() || " _-./=:+@~".contains(c))
}
