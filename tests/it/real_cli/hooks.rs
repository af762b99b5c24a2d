//! What the planning hooks put in front of the model.

use super::*;
use crate::support::phased;

const GOAL: &str = "Sell teapots";
const SPEC: &str = "The spec of cart";

fn hooked(script: impl Fn(&Prompt) -> Vec<Reply> + Send + 'static) -> (Scratch, Model) {
    let mut p = phased::project();
    p.hank(&["plan", "install"]).exits(0);
    let model = connect(&mut p, script);
    (p, model)
}

/// The conversation as the model last saw it.
fn last_seen(model: &Model) -> String {
    model.requests().last().unwrap()["messages"].to_string()
}

#[test]
#[ignore = "needs the real CLI"]
fn every_hook_reaches_the_model_and_the_skill_is_listed() {
    let write = Reply::tool("Write", json!({"file_path": "cart.txt", "content": "x"}));
    let (p, model) = hooked(move |prompt| match prompt.number {
        1 => vec![write.clone(), Reply::text("Stopping.")],
        _ => vec![Reply::text("Still stopping.")],
    });
    claude(&p, &["--allowedTools", "Write"], "Go on.");
    let (first, last) = (model.requests()[0].to_string(), last_seen(&model));
    // Once from session-start and once from user-prompt-submit; pre-tool-use adds the overview alone.
    assert_eq!((first.matches(SPEC).count(), first.matches(GOAL).count()), (2, 2));
    assert_eq!((last.matches(SPEC).count(), last.matches(GOAL).count()), (2, 3));
    assert!(first.contains("Plans and tracks multi-phase work"));
    assert!(last.contains("If this edit finished an item") && last.contains("payment has 1 open item"));
    assert_eq!(model.answered(), 3);
}

#[test]
#[ignore = "needs the real CLI"]
fn the_plan_comes_back_after_a_compaction() {
    let (mut p, model) = hooked(|_| vec![Reply::text("<summary>We talked.</summary>")]);
    // Only session-start is left, so nothing else can have brought the plan back.
    let mut settings: Value = serde_json::from_str(&p.read(".claude/settings.json")).unwrap();
    settings["hooks"]
        .as_object_mut()
        .unwrap()
        .retain(|event, _| event == "SessionStart");
    p.write(".claude/settings.json", settings.to_string());
    claude(&p, &[], "An early remark.");
    let events = claude(&p, &["--continue"], "/compact");
    assert!(events.iter().any(|event| event["subtype"] == "compact_boundary"));
    claude(p.set("HANK_HOOKS", "off"), &["--continue"], "Go on.");
    let seen = last_seen(&model);
    assert!(
        seen.contains(GOAL) && seen.contains(SPEC) && !seen.contains("An early remark."),
        "{seen}"
    );
}

#[test]
#[ignore = "needs the real CLI"]
fn a_text_cut_to_the_limit_arrives_whole() {
    let (p, model) = hooked(|_| vec![Reply::text("Fine.")]);
    p.write(".plan/phases/cart/spec.md", "\"🫖\"\n".repeat(5000));
    claude(&p, &[], "Go on.");
    assert_eq!(model.requests()[0].to_string().matches("- [ ] Remove items").count(), 2);
}

#[test]
#[ignore = "needs the real CLI"]
fn two_hundred_tool_calls_get_at_most_a_fifth_of_a_copy_each() {
    const CALLS: usize = 200;
    // The overview changes at every 25th call, as it does when items are ticked.
    let step = |call: usize| match call % 25 {
        0 => Reply::bash(&["printf . >> .plan/overview.md"]),
        _ => Reply::bash(&["true"]),
    };
    let (mut p, model) = hooked(move |_| (1..=CALLS).map(step).chain([Reply::text("Done.")]).collect());
    claude(
        p.set("HANK_RUN", "so that the stop is allowed"),
        &["--allowedTools", "Bash"],
        "Go on.",
    );
    let bytes = |event: &str| p.hank_in(".", &["hook", event], "{}").stdout.len();
    let copies = last_seen(&model).matches(GOAL).count() - 2;
    let injected = copies * bytes("pre-tool-use") + bytes("session-start") + bytes("user-prompt-submit");
    assert_eq!((model.answered(), copies), (CALLS + 1, 24));
    assert!(injected * 5 <= CALLS * bytes("pre-tool-use"));
}
