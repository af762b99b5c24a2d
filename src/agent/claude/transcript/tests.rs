use proptest::prelude::*;

use super::*;

fn recording(name: &str) -> Vec<u8> {
    std::fs::read(format!(
        "{}/tests/fixtures/claude/{name}.jsonl",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

#[test]
fn recorded_calls_give_their_own_cost_and_their_status() {
    let cases = [
        ("success", 0.036, Some(false)),
        ("resumed", 0.018, Some(true)),
        ("subagent", 0.168, Some(false)),
        ("background-shell", 0.018, Some(true)),
        ("interrupted", 0.006, None),
        ("prompt-too-long", 0.0, None),
    ];
    for (name, cost, exit_signal) in cases {
        let transcript = Transcript::of(&recording(name));
        assert_eq!(transcript.spend(&Session::default()).unwrap().cost_usd, cost, "{name}");
        assert_eq!(
            transcript.closing.status.map(|status| status.exit_signal),
            exit_signal,
            "{name}"
        );
    }
}

#[test]
fn a_cli_that_gives_only_running_totals_is_charged_the_difference() {
    let stream = String::from_utf8(recording("resumed"))
        .unwrap()
        .replace("model_usage_since_last_result", "x");
    let before = Session {
        total_cost_usd: 0.036,
        ..Session::default()
    };
    assert_eq!(
        Transcript::of(stream.as_bytes()).spend(&before).unwrap().cost_usd,
        0.018
    );
}

#[test]
fn the_result_names_the_session_if_the_first_line_was_lost() {
    assert_eq!(
        Transcript::of(br#"{"type":"result","session_id":"abc"}"#).session_id,
        "abc"
    );
}

#[test]
fn a_reply_after_the_last_result_leaves_the_cost_open() {
    let mut stream = recording("success");
    stream.extend(br#"{"type":"assistant","message":{"id":"late","content":[]}}"#);
    assert_eq!(Transcript::of(&stream).spend(&Session::default()), None);
}

#[test]
fn a_subagents_status_block_is_not_the_agents() {
    let reply = |parent: Value| {
        let block = "---HANK_STATUS---\nEXIT_SIGNAL: true\n---END_HANK_STATUS---";
        let message = serde_json::json!({"content": [{"type": "text", "text": block}]});
        serde_json::json!({"type": "assistant", "message": message, "parent_tool_use_id": parent}).to_string()
    };
    assert!(Transcript::of(reply(Value::Null).as_bytes()).closing.status.is_some());
    assert!(
        Transcript::of(reply("toolu_1".into()).as_bytes())
            .closing
            .status
            .is_none()
    );
}

#[test]
fn broken_text_in_a_result_does_not_lose_its_cost() {
    let transcript = Transcript::of(b"{\"type\":\"result\",\"result\":\"\\ud83d \xff\",\"total_cost_usd\":0.5}");
    assert_eq!(transcript.spend(&Session::default()).unwrap().cost_usd, 0.5);
}

#[test]
fn every_denial_is_kept() {
    let denial = |number| serde_json::json!({"tool_name": "Bash", "tool_input": {"command": format!("tool{number}")}});
    let result = serde_json::json!({"type": "result", "permission_denials": Vec::from_iter((0..50).map(denial))});
    assert_eq!(Transcript::of(result.to_string().as_bytes()).denials.len(), 50);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(2), ..Default::default() })]

    #[test]
    fn damage_to_a_stream_never_gives_a_negative_cost(damage in prop::collection::vec((0..9000usize, any::<u8>()), 0..20)) {
        let mut stream = recording("background-shell");
        damage.into_iter().for_each(|(at, byte)| stream[at] = byte);
        prop_assert!(Transcript::of(&stream).spend(&Session::default()).is_none_or(|spend| spend.cost_usd >= 0.0));
    }
}
