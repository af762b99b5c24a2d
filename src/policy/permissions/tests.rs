use std::path::Path;

use serde_json::json;

use super::*;
use crate::config::rules::{parse_list, parts};
use crate::policy::commands::{NoMachine, rule_matches};

fn with_list(list: &str) -> Permissions {
    let rules = Rules {
        allowed_tools: parse_list(list).ok(),
        detected_tools: vec!["Bash(cargo *)".into()],
        verify_command: Some("make".into()),
        ..Rules::default()
    };
    rules.permissions(Path::new("/p"))
}

fn by_default(root: &str, extra: &str, verify_command: &str) -> Permissions {
    let rules = Rules {
        extra_tools: parse_list(extra).unwrap(),
        detected_tools: vec!["Bash(cargo *)".into()],
        verify_command: Some(verify_command.into()),
        ..Rules::default()
    };
    rules.permissions(Path::new(root))
}

fn denies(permissions: &Permissions, command: &str) -> bool {
    permissions
        .deny
        .iter()
        .any(|rule| matches!(parts(rule), ("Bash", Some(it)) if rule_matches(it, command)))
}

#[test]
fn the_default_covers_the_toolchain_and_each_part_of_the_verify_command() {
    let verify = "cargo test && (cd web && FOO=1 ./check.sh 'a; b' 2>&1 | tail -5)";
    let rules = default_rules(&["Bash(cargo *)".into()], Some(verify));
    assert_eq!(
        rules[rules.len() - 2..],
        ["Bash(cargo *)", "Bash(FOO=1 ./check.sh 'a; b' *)"]
    );
}

#[test]
fn only_the_default_list_is_judged_and_its_denials_spare_commit_messages() {
    let permissions = by_default("/p", "", "");
    assert!(permissions.uses_judge() && denies(&permissions, "git push origin main"));
    for command in [
        "git commit -m use head -n",
        "git -C . commit -m fix push bug",
        "git commit -m drop --no-verify",
    ] {
        assert!(!denies(&permissions, command), "{command}");
    }
    assert!(!with_list("Bash(git *)").uses_judge() && !by_default("/p", "Bash", "").uses_judge());
}

#[test]
fn a_users_list_replaces_the_default_and_edits_stay_in_the_project() {
    let permissions = with_list("Write,Read,Edit,Write(./docs/**),Edit(*.md),Edit(//tmp/**)");
    assert_eq!(permissions.cli_args()[1], "dontAsk");
    assert_eq!(
        permissions.allow,
        [
            "Edit(//p/**)",
            "Read",
            "Edit(//p/docs/**)",
            "Edit(//p/**/*.md)",
            "Edit(//tmp/**)"
        ]
    );
}

#[test]
fn hazards_are_denied_in_their_common_spellings() {
    let permissions = with_list("Bash(git *)");
    for command in [
        "git push",
        "git -C sub push origin main",
        "git reset HEAD~1 --hard",
        "git -c a=b clean -fd",
        "git commit -nm x",
        "git commit -m x -n",
        "git commit -a -n -m x",
        "git commit -m x --no-verify",
    ] {
        assert!(denies(&permissions, command), "{command}");
    }
    for command in [
        "git commit -m fix push and clean up",
        "git commit -m add -n flag",
        "git stash push",
        "git reset a",
    ] {
        assert!(!denies(&permissions, command), "{command}");
    }
}

#[test]
fn a_rule_lifts_only_the_denial_that_it_names() {
    let permissions = by_default(
        "/p",
        "Bash(git push:*),Bash(git commit *),Bash(git reset *),Monitor",
        "git clean -n",
    );
    let commands = ["git push", "git commit -n", "git reset --hard", "git clean -f"];
    assert_eq!(
        commands.map(|command| denies(&permissions, command)),
        [false, true, true, true]
    );
    assert!(!permissions.deny.contains(&"Monitor".into()) && permissions.deny.contains(&"Workflow".into()));
    for everything in ["Bash", "Bash(*)"].map(with_list) {
        assert!(commands.iter().all(|command| !denies(&everything, command)));
        assert!(everything.deny.contains(&"Edit(//p/.hankrc)".into()) && !everything.names_gh());
    }
    assert!(with_list("Bash(gh pr view *)").names_gh() && !with_list("Bash(ghc *)").names_gh());
}

#[test]
fn rules_with_parentheses_go_through_the_settings() {
    assert_eq!(by_default("/a b,c", "", "").settings_json(), json!({}));
    let permissions = by_default("/a (1) [x]", "", "");
    assert_eq!(
        permissions.settings_json()["permissions"]["allow"],
        json!([r"Edit(//a \(1\) \\[x\\]/**)"])
    );
    assert!(!permissions.cli_args().iter().any(|arg| arg.starts_with("Edit(")));
}

#[test]
fn the_advice_names_only_what_is_missing() {
    let permissions = with_list("Read,Bash(git *),Bash(npm:*),Bash(pytest)");
    for (command, rule) in [
        ("terraform apply", "Bash(terraform *)"),
        (
            "cd a && npm test | tail -5; timeout 5 cargo b && cargo t\nmake",
            "Bash(cargo *),Bash(make *)",
        ),
        ("pytest -q", "Bash(pytest *)"),
        ("FOO=1 npm test", "Bash(FOO=1 npm *)"),
        ("for f in a b; do jq . $f; done", ""),
        (
            "psql <<'SQL' >out.txt\ndrop table;\nSQL\nsh run.sh",
            "Bash(psql *),Bash(sh run.sh *)",
        ),
        ("git commit -m 'a && b' && git -C . push", "Bash(git push *)"),
        ("git reset --hard; git commit -nm x; sudo ls", ""),
        ("cat /etc/passwd; $TOOL x; \"a b\"", ""),
    ] {
        assert_eq!(
            rule_for("Bash", &json!({"command": command}), &permissions, &NoMachine).unwrap_or_default(),
            rule,
            "{command}"
        );
    }
    let fetch = rule_for(
        "WebFetch",
        &json!({"url": "https://example.com/a"}),
        &permissions,
        &NoMachine,
    );
    assert_eq!(fetch.unwrap(), "WebFetch(domain:example.com)");
    assert_eq!(rule_for("Write", &json!({}), &permissions, &NoMachine).unwrap(), "Edit");
    assert_eq!(rule_for("Write", &json!({}), &with_list("Write"), &NoMachine), None);
}
