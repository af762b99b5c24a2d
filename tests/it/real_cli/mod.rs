//! Tests that drive the real `claude` CLI against a scripted model. No account is used and nothing is paid.
//!
//! Each is `#[ignore]`d. Run them with `HANK_TEST_CLAUDE=/path/to/claude cargo test --test it real_cli -- --ignored`.

mod costs;
mod failures;
mod hooks;
mod loop_permissions;
mod model;
mod permissions;
mod processes;
mod review;
mod sandbox;
mod together;

use std::sync::OnceLock;

pub use model::{Model, Prompt, Reply};

use crate::support::*;

/// Has `hank` and `claude` in this scratch project use the real CLI, with a dummy key and this script as the model.
pub fn connect(p: &mut Scratch, script: impl Fn(&Prompt) -> Vec<Reply> + Send + 'static) -> Model {
    let claude = std::env::var("HANK_TEST_CLAUDE").expect("set HANK_TEST_CLAUDE to the path of the `claude` CLI");
    let _ = std::fs::remove_file(p.base.join("bin/claude"));
    std::os::unix::fs::symlink(fs_err::canonicalize(claude).unwrap(), p.base.join("bin/claude")).unwrap();
    let model = Model::start(script);
    p.env.remove("CLAUDE_CODE_CMD");
    p.set("ANTHROPIC_BASE_URL", &model.url)
        .set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
    model
}

/// A project with this many tasks, whose agent may run any command.
pub fn project(tasks: usize, script: impl Fn(&Prompt) -> Vec<Reply> + Send + 'static) -> (Scratch, Model) {
    let mut p = Scratch::with_tasks(tasks);
    let model = connect(p.set("ALLOWED_TOOLS", "Read,Write,Edit,Bash(*)"), script);
    (p, model)
}

/// The replies that finish one task.
pub fn work(last: bool) -> Vec<Reply> {
    vec![Reply::bash(&[CHANGE, TICK, COMMIT]), Reply::status(last)]
}

fn write(p: &Scratch, name: &str) -> Reply {
    Reply::tool("Write", json!({ "file_path": p.path(name), "content": "written" }))
}

fn subagent(brief: &str) -> Reply {
    Reply::tool("Agent", json!({ "description": "Help", "prompt": brief }))
}

/// Each row of the cost log as a number of replies.
fn charged(p: &Scratch) -> Vec<u32> {
    p.replies_charged(reply_cost())
}

/// Runs the CLI itself, without hank, and gives the events that it printed.
pub fn claude(p: &Scratch, args: &[&str], prompt: &str) -> Vec<Value> {
    let args = [&["-p", "--output-format", "stream-json", "--verbose"], args].concat();
    let done = Done::of(&mut p.command("claude", &args), prompt).exits(0);
    done.stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// What the CLI charges for one reply. It is measured, since prices and the default model change between versions.
pub fn reply_cost() -> f64 {
    static COST: OnceLock<f64> = OnceLock::new();
    *COST.get_or_init(|| {
        let (p, _model) = project(1, |_| vec![Reply::text("Hello.")]);
        claude(&p, &[], "Hello?").last().unwrap()["total_cost_usd"]
            .as_f64()
            .unwrap()
    })
}

#[test]
#[ignore = "needs the real CLI"]
fn the_cli_runs_a_scripted_tool_call_and_charges_for_each_reply() {
    let (p, model) = project(1, |_| vec![Reply::bash(&["echo made > file"]), Reply::text("Made it.")]);
    let result = claude(&p, &["--allowedTools", "Bash"], "Make a file.").pop().unwrap();
    assert_eq!(
        (p.read("file").as_str(), &result["result"]),
        ("made\n", &json!("Made it."))
    );
    assert_eq!(
        (model.prompts()[0].text.as_str(), model.answered()),
        ("Make a file.", 2)
    );
    assert!(reply_cost() > 0.0 && (result["total_cost_usd"].as_f64().unwrap() - 2.0 * reply_cost()).abs() < 1e-9);
}

/// `.ci/run` names each installed copy of hank in turn.
#[test]
#[ignore = "needs the real CLI"]
fn an_installed_hank_finishes_a_plan() {
    let (p, _model) = project(2, |prompt| work(prompt.number == 2));
    let hank = std::env::var("HANK_TEST_INSTALLED").unwrap_or(HANK.to_owned());
    p.sh("git rm -q .hank/PROMPT.md && git commit -qm 'use the built-in prompt'");
    Done::of(&mut p.command(&hank, &[]), "").exits(0);
    assert_eq!((charged(&p), p.read(PLAN).matches("[x]").count()), (vec![2, 2], 2));
}
