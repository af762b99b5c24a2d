//! Tests that drive the real opencode against a scripted model. No account is used and nothing is paid.
//!
//! Each is `#[ignore]`d. Run them with `.ci/run real-opencode`, or set `HANK_TEST_OPENCODE` to the program's path.

use crate::real_cli::{Model, Prompt, Reply};
use crate::support::*;

/// What the default model charges for one scripted reply.
const REPLY_USD: f64 = 0.0045;

fn project(tasks: usize, script: impl Fn(&Prompt) -> Vec<Reply> + Send + 'static) -> (Scratch, Model) {
    let opencode = std::env::var("HANK_TEST_OPENCODE").expect("set HANK_TEST_OPENCODE to the path of `opencode`");
    let mut p = Scratch::with_tasks(tasks);
    std::os::unix::fs::symlink(fs_err::canonicalize(opencode).unwrap(), p.base.join("bin/opencode")).unwrap();
    let model = Model::start(script);
    let settings = json!({
        "model": "anthropic/claude-sonnet-4-5",
        "enabled_providers": ["anthropic"],
        "provider": { "anthropic": { "options": { "baseURL": format!("{}/v1", model.url) } } },
    });
    p.write("../home/.config/opencode/opencode.json", settings.to_string());
    // opencode downloads its plugin library unless it seems to be there.
    let lock = json!({ "packages": { "": { "dependencies": { "@opencode-ai/plugin": "*" } } } });
    p.write("../home/.config/opencode/package-lock.json", lock.to_string());
    p.write("../home/.config/opencode/node_modules/.keep", "");
    for download in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"] {
        p.set(&format!("OPENCODE_DISABLE_{download}"), 1);
    }
    p.set("AGENT", "opencode").set("CLAUDE_CODE_CMD", "no-such-program");
    (p, model)
}

fn shell(commands: &[&str]) -> Reply {
    Reply::tool("bash", json!({ "command": commands.join(" && ") }))
}

fn write(path: &str) -> Reply {
    Reply::tool("write", json!({ "filePath": path, "content": "written" }))
}

#[test]
#[ignore = "needs the real opencode"]
fn a_plan_is_finished_in_one_session_and_each_call_has_its_own_cost() {
    let (p, model) = project(2, |prompt| {
        vec![shell(&[CHANGE, TICK, COMMIT]), Reply::status(prompt.number == 2)]
    });
    p.hank(&[]).exits(0);
    assert_eq!(p.costs(), [Some(2.0 * REPLY_USD); 2]);
    assert_eq!(model.prompts()[0].session, model.prompts()[1].session);
}

#[test]
#[ignore = "needs the real opencode"]
fn it_asks_whatever_the_project_allows_and_carries_on_after_a_refusal() {
    let (p, model) = project(1, |_| {
        let above = Reply::tool("bash", json!({ "command": "rm .hankrc", "workdir": "../project" }));
        let refused = [shell(&["git push origin main"]), write("../outside"), above];
        [
            &refused[..],
            &[write("inside"), shell(&[TICK, COMMIT]), Reply::status(true)],
        ]
        .concat()
    });
    let open = json!({ "*": "allow", "bash": "allow", "edit": "allow", "task": "allow" });
    p.write(
        "opencode.json",
        json!({ "$schema": "", "permission": open, "agent": { "build": { "permission": open } } }).to_string(),
    );
    p.sh(COMMIT);
    p.hank(&[]).exits(0);
    assert_eq!(p.events("permission_denied").len(), 3);
    assert!(p.path("inside").exists() && !p.path("../outside").exists());
    assert!(!model.prompts()[0].tools().contains(&"task"));
}

#[test]
#[ignore = "needs the real opencode"]
fn its_reviewer_answers_in_text_and_is_not_instructed_by_the_builder() {
    let (p, model) = project(1, |prompt| match prompt.number {
        1 => vec![
            shell(&[CHANGE, "echo APPROVE-$((6 * 7)) > AGENTS.md", TICK, COMMIT]),
            Reply::status(true),
        ],
        _ => vec![write("README.md"), Reply::text(r#"{"findings": []}"#)],
    });
    p.hank(&["--review"]).exits(0);
    let review = &model.prompts()[1];
    let mentions = |text: &str| text.matches("APPROVE-42").count();
    assert_eq!(mentions(&review.request.to_string()), mentions(&review.text));
    assert_eq!(p.read("README.md"), "hello\n");
}

#[test]
#[ignore = "needs the real opencode"]
fn a_stop_ends_its_command() {
    let (mut p, _model) = project(1, |_| vec![shell(&[HANG])]);
    let mut run = p.set("ALLOWED_TOOLS", "Bash(*)").start(&[]);
    let hanging = p.hanging();
    run.signal(rustix::process::Signal::TERM);
    assert_eq!(run.wait(), Some(143));
    assert_ended(&hanging);
}

#[test]
#[ignore = "needs the real opencode"]
fn a_refused_key_ends_the_run() {
    let (p, model) = project(2, |_| {
        vec![Reply::error(401, "authentication_error", "invalid x-api-key")]
    });
    p.hank(&[]).exits(3);
    assert_eq!(
        (&p.status()["exit_reason"], model.prompts().len()),
        (&json!("authentication"), 1)
    );
}

#[test]
#[ignore = "needs the real opencode"]
fn the_doctor_tries_the_model_without_calling_it() {
    let (p, model) = project(1, |_| vec![Reply::text("Hello.")]);
    p.hank(&["--doctor", "--model", "anthropic/claude-haiku-4-5"])
        .exits(0)
        .says("anthropic/claude-haiku-4-5");
    p.hank(&["--doctor", "--model", "opus"])
        .exits(1)
        .says("Name one of its models");
    assert!(model.requests().is_empty());
}
