use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::config::rules::parse_list;

fn with_list(list: &str) -> Permissions {
    Permissions::new(
        Path::new("/p"),
        Some(&parse_list(list).unwrap()),
        &[],
        &["Bash(cargo *)".into()],
        Some("make"),
    )
}

fn by_default(root: &str, extra: &str, verify_command: &str) -> Permissions {
    Permissions::new(
        Path::new(root),
        None,
        &parse_list(extra).unwrap(),
        &["Bash(cargo *)".into()],
        Some(verify_command),
    )
}

fn denies(permissions: &Permissions, command: &str) -> bool {
    permissions
        .deny
        .iter()
        .any(|rule| matches!(parts(rule), ("Bash", Some(it)) if shell::matches(it, command)))
}

#[test]
fn the_default_covers_the_toolchain_and_each_part_of_the_verify_command() {
    let verify = "cargo test && (cd web && FOO=1 ./check.sh 'a; b' 2>&1 | tail -5)";
    let permissions = by_default("/p", "WebSearch", verify);
    let added = &permissions.allow[BASIC_RULES.len() - 1..];
    assert_eq!(added, ["Bash(cargo *)", "Bash(FOO=1 ./check.sh 'a; b' *)", "WebSearch"]);
    assert!(missing_rules(verify, &permissions.allow).is_empty());
}

#[test]
fn a_users_list_replaces_the_default_and_edits_stay_in_the_project() {
    let permissions = with_list("Write,Read,Edit,Write(./docs/**),Edit(*.md),Edit(//tmp/**)");
    assert_eq!(permissions.mode, "dontAsk");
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
    let allow = with_list("Read,Bash(git *),Bash(npm:*),Bash(pytest)").allow;
    for (command, rule) in [
        ("terraform apply", "Bash(terraform *)"),
        (
            "cd a && npm test | tail -5; timeout 5 cargo b && cargo t\nmake",
            "Bash(cargo *),Bash(make *)",
        ),
        ("pytest -q", "Bash(pytest *)"),
        ("FOO=1 npm test", "Bash(FOO=1 npm *)"),
        ("for f in a b; do jq . $f; done", "Bash(jq *)"),
        (
            "psql <<'SQL' >out.txt\ndrop table;\nSQL\nsh run.sh",
            "Bash(psql *),Bash(sh run.sh *)",
        ),
        ("git commit -m 'a && b' && git -C . push", "Bash(git push *)"),
        ("git reset --hard; git commit -nm x; sudo ls", ""),
        ("cat /etc/passwd; $TOOL x; \"a b\"", ""),
    ] {
        assert_eq!(
            rule_for("Bash", &json!({"command": command}), &allow).unwrap_or_default(),
            rule,
            "{command}"
        );
    }
    let fetch = rule_for("WebFetch", &json!({"url": "https://example.com/a"}), &allow);
    assert_eq!(fetch.unwrap(), "WebFetch(domain:example.com)");
    assert_eq!(rule_for("Write", &json!({}), &allow).unwrap(), "Edit");
    assert_eq!(rule_for("Write", &json!({}), &with_list("Write").allow), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn advice_on_any_command_is_a_valid_list(command in r#"(git |push|<<E|sh |a=|[ -~é\n])*"#) {
        let advice = missing_rules(&command, &[]);
        prop_assert_eq!(parse_list(&advice.join(",")), Ok(advice));
    }
}
