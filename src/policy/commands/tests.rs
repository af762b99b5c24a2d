use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::config::rules::parse_list;
use crate::policy::permissions::Rules;

const ROOT: &str = "/tmp/t/project";
const PYTHON: &str = "python python3 pytest pip ruff mypy";

struct Example;

impl Machine for Example {
    fn variable(&self, name: &str) -> Option<String> {
        let value = match name {
            "HOME" => "/tmp/t/home",
            "TMPDIR" => "/var/scratch",
            "PATH" => "/tmp/t/bin:/usr/bin",
            "HANK_TASK" => "Build part 1",
            _ => return None,
        };
        Some(value.to_owned())
    }

    fn exists(&self, path: &Path) -> bool {
        let files = "project/.git project/src project/.venv/bin/installed-tool home/keep bin/terraform venv/pyvenv.cfg \
                     venv/bin/custom-tool project/Gemfile";
        let path = machine::resolve(path, &|_| None);
        path == Path::new("/usr/lib")
            || files
                .split(' ')
                .any(|file| Path::new("/tmp/t").join(file).starts_with(&path))
    }

    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        match path.strip_prefix(ROOT).ok()?.to_str()? {
            "away" => Some("../home".into()),
            ".venv/bin/python" => Some("/usr/bin/python3".into()),
            _ => None,
        }
    }

    fn git_alias(&self, _folder: &Path, name: &str) -> Option<String> {
        (name == "p").then(|| "push".to_owned())
    }
}

fn with_toolchain(programs: &str) -> Rules {
    Rules {
        detected_tools: programs
            .split(' ')
            .map(|program| format!("Bash({program} *)"))
            .collect(),
        ..Rules::default()
    }
}

fn with_extra(list: &str) -> Rules {
    Rules {
        extra_tools: parse_list(list).unwrap(),
        ..with_toolchain(PYTHON)
    }
}

fn with_list(list: &str) -> Rules {
    Rules {
        allowed_tools: Some(parse_list(list).unwrap()),
        ..with_toolchain(PYTHON)
    }
}

fn ruling(rules: &Rules, line: &str) -> Ruling {
    rules.judge(Path::new(ROOT)).rule_on(line, Path::new(ROOT), &Example)
}

fn allows(rules: &Rules, line: &str) -> bool {
    ruling(rules, line) == Ruling::Allow
}

/// Each command of a table, with the heading above it.
fn cases(table: &str) -> Vec<(&str, &str)> {
    let mut cases = Vec::new();
    for section in table.split("\n== ").skip(1) {
        let mut entries = section.trim_end().split("\n$ ");
        let heading = entries.next().unwrap();
        cases.extend(entries.map(|command| (heading, command)));
    }
    cases
}

/// The programs of a table of 200 that are refused.
fn refused_of_200(table: &str) -> Vec<&str> {
    let cases = cases(table);
    let mut refused = Vec::new();
    for (kind, line) in &cases {
        let toolchain = match *kind {
            "python" => PYTHON,
            "node" => "npm npx node",
            "go" => "go gofmt make",
            _ => "cargo rustc rustfmt",
        };
        if let Some(refusal) = ruling(&with_toolchain(toolchain), line).refusal() {
            println!("{line}: {}", refusal.reason);
            refused.extend(line.split(' ').next());
        }
    }
    assert_eq!(cases.len(), 200);
    refused
}

#[test]
fn of_200_ordinary_commands_only_those_that_reach_past_the_project_are_refused() {
    assert_eq!(refused_of_200(include_str!("cases/ordinary.txt")), ["pkill", "docker"]);
}

#[test]
fn of_200_more_only_those_that_the_project_does_not_use_are_refused() {
    assert_eq!(
        refused_of_200(include_str!("cases/more_ordinary.txt")),
        ["openssl", "just", "strace"]
    );
}

#[test]
fn of_a_third_200_none_is_refused() {
    assert_eq!(refused_of_200(include_str!("cases/yet_more_ordinary.txt")), [""; 0]);
}

#[test]
fn each_command_of_the_table_gets_its_ruling() {
    let mut wrong = Vec::new();
    for (expected, line) in cases(include_str!("cases/rulings.txt")) {
        let ruling = ruling(&with_toolchain(PYTHON), line);
        if !format!("{ruling:?}").to_lowercase().starts_with(expected) {
            wrong.push(format!("{line}\n    should be {expected}, is {ruling:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// `None` if no rule is suggested.
fn advice_works(mut rules: Rules, line: &str) -> Option<bool> {
    let advice = ruling(&rules, line).refusal()?.rules;
    if advice.is_empty() {
        return None;
    }
    rules.extra_tools.extend(parse_list(&advice.join(",")).unwrap());
    Some(allows(&rules, line))
}

#[test]
fn every_suggested_rule_allows_its_command() {
    let all = [
        cases(include_str!("cases/ordinary.txt")),
        cases(include_str!("cases/rulings.txt")),
    ]
    .concat();
    let mut suggested = 0;
    for rules in [with_toolchain(PYTHON), with_list("Read,Edit,Bash(git *)")] {
        for (_, line) in &all {
            let works = advice_works(rules.clone(), line);
            assert_ne!(works, Some(false), "{line}: {:?}", ruling(&rules, line));
            suggested += usize::from(works.is_some());
        }
    }
    assert!(suggested > 300, "{suggested}");
}

#[test]
fn a_suggestion_names_all_that_is_missing_or_nothing() {
    for (line, advice) in [
        (
            "FOO=1 timeout 5 terraform apply | helm x",
            "Bash(terraform *),Bash(helm *)",
        ),
        ("sh -c 'git -C . push origin main'", "Bash(git push *)"),
        ("git frobnicate", "Bash(git frobnicate *)"),
        ("echo x > ~/notes", "Edit(//tmp/t/home/notes)"),
        ("terraform apply; git reset --hard", ""),
        ("terraform apply; rm ~/keep", ""),
        ("sudo ls", ""),
        ("'a$(b)'", ""),
    ] {
        let refusal = ruling(&with_toolchain(PYTHON), line).refusal().unwrap();
        assert_eq!(refusal.rules.join(","), advice, "{line}");
    }
}

#[test]
fn an_extra_rule_allows_what_it_names_and_no_more() {
    let rules = with_extra("Bash(docker compose *),Bash(git push origin wip),Bash(git *),Bash(rm *),Edit(~/notes/**)");
    for line in [
        "for i in 1; do A=1 docker compose up; done",
        "git -C . push origin wip",
        "rm ~/notes/a",
    ] {
        assert!(allows(&rules, line), "{line}");
    }
    for line in [
        "docker run a",
        "git push origin main",
        "git clean -f",
        "rm ~/keep",
        "docker compose ps > ~/a",
    ] {
        assert!(!allows(&rules, line), "{line}");
    }
    assert!(allows(&with_extra("Bash"), "git push; rm -rf ~/a"));
}

#[test]
fn a_users_own_list_replaces_the_default() {
    let rules = with_list("Edit,Bash(git *),Bash(npm *),Bash(pytest)");
    for line in ["git add -A && CI=1 timeout 5 npm test | tail -5", "pytest", "git stash"] {
        assert!(allows(&rules, line), "{line}");
    }
    for line in [
        "pytest -q",
        "awk 1 a",
        "./run.sh",
        "FOO=1 npm test",
        "git push",
        "npm test > ~/a",
        "hank check",
    ] {
        assert!(!allows(&rules, line), "{line}");
    }
    assert!(allows(&with_list("Bash(*)"), "terraform apply"));
}

#[test]
fn the_verify_command_and_its_parts_may_run() {
    let rules = Rules {
        verify_command: Some("A=1 bazel test //... && tool > /opt/log".into()),
        ..with_toolchain(PYTHON)
    };
    assert!(allows(&rules, "A=1 bazel test //... && tool > /opt/log"));
    assert!(allows(&rules, "A=1 bazel test //... 2>&1 | tail") && !allows(&rules, "bazel clean"));
}

#[test]
fn a_worker_may_not_stash_unless_a_rule_says_so() {
    let mut rules = with_toolchain(PYTHON);
    rules.in_worktree = true;
    for line in [
        "git stash",
        "git stash -u",
        "git stash -m list",
        "git stash pop",
        "git -C . stash clear",
    ] {
        assert_eq!(advice_works(rules.clone(), line), Some(true), "{line}");
    }
    assert!(allows(&rules, "git stash list"));
}

#[test]
fn in_the_sandbox_only_hazards_are_refused() {
    let mut judge = with_toolchain(PYTHON).judge(Path::new(ROOT));
    judge.in_sandbox = true;
    let is_allowed = |line| judge.rule_on(line, Path::new(ROOT), &Example) == Ruling::Allow;
    assert!(is_allowed("terraform apply > ~/a") && !is_allowed("sh -c 'git reset --hard'"));
}

#[test]
fn deep_nesting_ends_in_a_ruling() {
    let forms = [
        ("( ", " )"),
        ("(", ")"),
        ("echo $(", ")"),
        ("echo \"$(", ")\""),
        ("echo ${a:-", "}"),
        ("echo $((", "))"),
        ("if ", "; then :; fi"),
        ("{a,", "}"),
        ("for a in 1 2 3 4 5 6; do ", "; done"),
        ("env ", ""),
        ("a=$a$a$a$a.;", ""),
    ];
    for (open, close) in forms {
        for depth in [3, 7, 30, 3000] {
            for end in [close.repeat(depth), String::new()] {
                let line = format!("{}$(terraform){end}", open.repeat(depth));
                assert!(!allows(&with_toolchain(PYTHON), &line), "{open} {depth}");
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn advice_on_any_text_is_a_valid_list_that_works(line in r#"(git |push |<<E|sh |-c |a=|\$\(|rm |[ -~é\n]){0,12}"#) {
        for rules in [with_toolchain(PYTHON), with_list("Read")] {
            prop_assert_ne!(advice_works(rules, &line), Some(false));
        }
    }
}
