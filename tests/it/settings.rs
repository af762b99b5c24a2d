//! Settings in layers, seen through `--show-config`.

use crate::support::*;

const USER_CONFIG: &str = "../home/.config/hank/config.toml";

fn shown(p: &Scratch, flags: &[&str], key: &str) -> (Value, Value) {
    let entry = &p.json(&[&["--show-config"], flags].concat())[key];
    (entry["value"].clone(), entry["source"].clone())
}

#[test]
fn each_layer_overrides_the_one_below() {
    let mut p = Scratch::with_tasks(1);
    let hours = |p: &Scratch, flags| shown(p, flags, "SESSION_EXPIRY_HOURS");
    assert_eq!(hours(&p, &[]), (json!(24), json!("default")));
    p.write(USER_CONFIG, "\u{feff}session_expiry_hours = 1_0\r\n");
    assert_eq!(hours(&p, &[]), (json!(10), json!("config.toml")));
    p.write(".hankrc", "SESSION_EXPIRY_HOURS=1\nSESSION_EXPIRY_HOURS=2");
    assert_eq!(
        hours(p.set("SESSION_EXPIRY_HOURS", ""), &[]),
        (json!(2), json!(".hankrc"))
    );
    assert_eq!(
        hours(p.set("CLAUDE_SESSION_EXPIRY_HOURS", 3), &[]),
        (json!(3), json!("environment"))
    );
    assert_eq!(hours(&p, &["--session-expiry", "90m"]), (json!(1.5), json!("flag")));
}

#[test]
fn every_flag_in_the_table_sets_its_key() {
    let p = Scratch::with_tasks(1);
    let flags = "--mode plan --source hplan --prompt a --verify b --budget 1 --max-loops 2 --max-time 8h --calls 3 \
                 --timeout 4 --workers 5 --model c --effort low --allowed-tools Read --session-expiry 6 \
                 --agent claude --fallback-agent opencode --sandbox --known-failures --output-format text --teams --no-continue --verbose --show-config";
    let config = p.json(&flags.split_whitespace().collect::<Vec<_>>());
    for key in hank::config::keys::all().filter(|key| key.flag.is_some_and(|flag| flag != "--orchestrate")) {
        assert_eq!(config[key.name]["source"], "flag", "{}", key.name);
    }
    let values = ["SESSION_CONTINUITY", "ALLOWED_TOOLS", "MAX_TIME"].map(|key| config[key]["value"].clone());
    assert_eq!(values, [json!(false), json!(["Read"]), json!("8h")]);
}

#[test]
fn what_nobody_set_is_detected_and_an_empty_command_turns_verification_off() {
    let p = Scratch::with_tasks(1);
    p.write(".hankrc", "");
    p.write("Makefile", "test:\n");
    assert_eq!(
        shown(&p, &[], "VERIFY_COMMAND"),
        (json!("make test"), json!("detected"))
    );
    assert!(
        shown(&p, &[], "ALLOWED_TOOLS")
            .0
            .as_array()
            .unwrap()
            .contains(&json!("Bash(make *)"))
    );
    p.write(".hankrc", "VERIFY_COMMAND=");
    assert_eq!(shown(&p, &[], "VERIFY_COMMAND"), (json!(""), json!(".hankrc")));
}

#[test]
fn a_bad_flag_is_wrong_usage_but_a_limit_is_a_refusal() {
    let p = Scratch::with_tasks(1);
    for [flag, value] in [
        ["--timeout", "121"],
        ["--calls", "0"],
        ["--max-time", "8"],
        ["--allowed-tools", "Bash(a"],
    ] {
        p.hank(&["--show-config", flag, value]).exits(2).says(flag);
    }
    p.hank(&["--show-config", "--workers", "64"]).exits(0);
    p.hank(&["--show-config", "--workers", "65"])
        .exits(1)
        .says("limit of 64");
}

#[test]
fn a_bad_value_is_reported_with_its_place_and_its_fix() {
    let mut p = Scratch::with_tasks(1);
    let refused = |p: &Scratch| p.hank(&["--show-config", "--max-loops", "1"]).exits(1);
    refused(p.set("MAX_LOOPS", "many"))
        .says("environment, MAX_LOOPS")
        .says("whole number");
    p.write(".hankrc", "\n\nON_USAGE_LIMIT=sleep\n");
    refused(&p).says(".hankrc, line 3").says("wait, exit");
    p.write(USER_CONFIG, "# mine\nworkers = [1]\n");
    refused(&p).says("config.toml, line 2");
    p.write(".hankrc", "#".repeat(1024 * 1024 + 1));
    refused(&p).says("1 MiB");
}

#[test]
fn an_unknown_key_is_a_warning_unless_it_has_a_use() {
    let p = Scratch::with_tasks(1);
    p.write(
        ".hankrc",
        "MAX_LOPS=1\nexport MAX_COST_US=1\nFLAGS=-q\nVERIFY_COMMAND=\"t $FLAGS\"\nexport RUST_LOG=1\n",
    );
    let warnings = p.hank(&["--show-config"]).exits(0).stderr;
    assert_eq!(warnings.lines().count(), 2, "{warnings}");
    assert!(
        warnings.contains("line 1: unknown key MAX_LOPS. Did you mean MAX_LOOPS?") && warnings.contains("MAX_COST_USD")
    );
}

#[test]
fn a_repository_cannot_say_where_the_github_token_goes() {
    let mut p = Scratch::with_tasks(1);
    p.env.remove("GITHUB_API_URL");
    p.write(".hankrc", "export GITHUB_API_URL=http://127.0.0.1:9/theirs\n");
    p.hank(&["--show-config"]).exits(0).says("ignored").never_says("theirs");
    p.write(USER_CONFIG, "github_api_url = 'http://127.0.0.1:9/mine'");
    assert_eq!(shown(&p, &[], "GITHUB_API_URL").0, "http://127.0.0.1:9/mine");
}

#[test]
fn secrets_are_never_shown() {
    let mut p = Scratch::with_tasks(1);
    p.write(
        ".hankrc",
        "NOTIFY_WEBHOOK=http://127.0.0.1:9/hush\nexport A_KEY=hush\nNOTIFY_COMMAND=\"tell $MY_TOKEN\"\n",
    );
    p.set("MY_TOKEN", "hush2");
    p.hank(&["--show-config"]).exits(0).says("A_KEY").never_says("hush");
    p.hank(&["--show-config", "--json"]).exits(0).never_says("hush");
    p.set("NOTIFY_WEBHOOK", "hush")
        .hank(&["--show-config"])
        .exits(1)
        .never_says("hush");
}
