//! Each hook against `cat`, and how much the planning hooks add to a conversation.

use std::fs::File;

use hank::policy::commands::HOOK_NAME;
use hank::policy::permissions::Rules;

use crate::measure::{in_turns, program, time};
use crate::peers::{Peer, Peers};
use crate::support::phased::{OVERVIEW_FILE, checklist};
use crate::support::{HANK, Scratch, Value, json};
use crate::table::Unit::{Bytes, Seconds};
use crate::table::{Bar, Table};

const EVENTS: [&str; 5] = [
    "session-start",
    "user-prompt-submit",
    "pre-tool-use",
    "post-tool-use",
    "stop",
];
const BAR: Bar = Bar::Times(2.5);
const ROUNDS: usize = 500;
const USUAL_PHASES: usize = 5;
const TOOL_CALLS: usize = 200;
const INPUT: &str = "../input.json";

pub fn run(table: &mut Table, peers: &Peers) {
    let (cat, sh) = (program("cat"), program("sh"));
    for phases in [USUAL_PHASES, 10 * USUAL_PHASES] {
        let scratch = project(phases);
        let installed = scratch.base.join("bin/hank");
        let hooks = EVENTS.map(|event| (installed.to_str().unwrap(), vec!["hook", event]));
        let commands = [&[(cat.as_str(), vec![OVERVIEW_FILE])], hooks.as_slice()].concat();
        let times = in_turns(ROUNDS, &commands, |(program, args)| {
            [time_hook(&scratch, program, args)]
        });
        for (event, &figure) in EVENTS.iter().zip(&times[1..]) {
            let row = Seconds.row(format!("`hank hook {event}`, {phases} phases"), figure);
            table.add(row.against("`cat`", times[0]).bar(BAR));
        }
    }
    let scratch = project(USUAL_PHASES);
    scratch.hank(&["plan", "install"]).exits(0);
    let settings: Value = serde_json::from_str(&scratch.read(".claude/settings.json")).unwrap();
    let installed = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let lines = [&format!("cat {OVERVIEW_FILE}"), installed];
    let times = in_turns(ROUNDS, &lines, |line| [time_hook(&scratch, &sh, &["-c", line])]);
    let row = Seconds.row("`pre-tool-use` as installed, through `sh`", times[1]);
    table.add(row.against("`cat` through `sh`", times[0]).bar(BAR));

    time_judge(table);
    peers.hooks().for_each(|peer| time_peer(table, peer, lines[0]));
    let row = Bytes.row(
        format!("Text added over {TOOL_CALLS} tool calls"),
        injected(project(USUAL_PHASES)),
    );
    let mut always = project(USUAL_PHASES);
    always.set("HPLAN_INJECT_EVERY", 1);
    table.add(row.against("at every call", injected(always)).bar(Bar::Times(0.2)));
}

/// A short command and a long one, each against `cat` of the hook's input.
fn time_judge(table: &mut Table) {
    let scratch = project(USUAL_PHASES);
    let cat = program("cat");
    let installed = scratch.base.join("bin/hank");
    let rules = Rules {
        detected_tools: vec!["Bash(cargo *)".into()],
        ..Rules::default()
    };
    let judge = serde_json::to_string(&rules.judge(&scratch.root)).unwrap();
    let commands = [
        (cat.as_str(), vec![]),
        (installed.to_str().unwrap(), vec!["hook", HOOK_NAME, &judge]),
    ];
    let code = "fn total(items: &[u32]) -> u32 { items.iter().sum() }\n".repeat(100);
    for (name, line) in [
        (
            "a pipeline",
            "cargo test 2>&1 | tee /tmp/test.log | tail -20; echo \"exit=$?\"".to_owned(),
        ),
        (
            "a 100-line here-document",
            format!("mkdir -p src && cat > src/cart.rs <<'EOF'\n{code}EOF"),
        ),
    ] {
        let input = json!({"cwd": scratch.root, "tool_name": "Bash", "tool_input": {"command": line}}).to_string();
        scratch.write(INPUT, &input);
        scratch
            .hank_in(".", &commands[1].1, &input)
            .says(r#""permissionDecision":"allow""#);
        let times = in_turns(ROUNDS, &commands, |(program, args)| {
            [time_hook(&scratch, program, args)]
        });
        let row = Seconds.row(format!("The judge of commands, on {name}"), times[1]);
        table.add(row.against("`cat`", times[0]).bar(BAR));
    }
}

fn time_peer(table: &mut Table, peer: Peer, cat_line: &str) {
    let (mut scratch, sh) = (project(USUAL_PHASES), program("sh"));
    peer.set_up(&mut scratch, USUAL_PHASES, 1);
    for event in ["user-prompt-submit", "pre-tool-use", "stop"] {
        scratch.set("EVENT", event);
        let times = in_turns(ROUNDS / 5, &[cat_line, peer.command], |line| {
            [time_hook(&scratch, &sh, &["-c", line])]
        });
        let row = Seconds.row(format!("{}, `{event}` through `sh`", peer.name), times[1]);
        table.add(row.against("`cat` through `sh`", times[0]));
    }
}

/// Phases of ten items each. Every hook has something to say about them.
fn project(phases: usize) -> Scratch {
    let scratch = Scratch::new();
    // A copy, as installing makes. The file as the linker has just left it starts 10 to 20% slower.
    let installed = scratch.base.join("bin/hank");
    std::fs::remove_file(&installed)
        .and_then(|()| std::fs::copy(HANK, &installed))
        .unwrap();
    let names: Vec<_> = (1..=phases)
        .map(|number| format!("part{number}: Build part {number} of the shop"))
        .collect();
    let args: Vec<_> = ["plan", "init", "Shop"]
        .into_iter()
        .chain(names.iter().map(String::as_str))
        .collect();
    scratch.hank(&args).exits(0);
    let items: String = (1..=10)
        .map(|number| format!("- [ ] Write step {number}, with its tests\n"))
        .collect();
    (1..=phases).for_each(|number| scratch.write(&checklist(&format!("part{number}")), &items));
    scratch.write(INPUT, input(&scratch, "first", "Edit"));
    for event in EVENTS {
        scratch
            .hank_in(".", &["hook", event], &scratch.read(INPUT))
            .exits(0)
            .says("part1");
    }
    scratch
}

fn input(scratch: &Scratch, session: &str, tool: &str) -> String {
    let edit = json!({"file_path": scratch.path("src/cart.rs"), "old_string": "one", "new_string": "two"});
    json!({"session_id": session, "cwd": scratch.root, "tool_name": tool, "tool_input": edit}).to_string()
}

fn time_hook(scratch: &Scratch, program: &str, args: &[&str]) -> f64 {
    time(
        scratch
            .command(program, args)
            .stdin(File::open(scratch.path(INPUT)).unwrap()),
    )
}

/// Every fourth call is an edit, and the overview changes at every 25th.
fn injected(scratch: Scratch) -> f64 {
    let bytes_added = |call: usize| {
        if call.is_multiple_of(25) {
            scratch.write(
                OVERVIEW_FILE,
                format!("{}A note from call {call}.\n", scratch.read(OVERVIEW_FILE)),
            );
        }
        let input = input(&scratch, "second", if call.is_multiple_of(4) { "Edit" } else { "Read" });
        let answer = |event| serde_json::from_str::<Value>(&scratch.hank_in(".", &["hook", event], &input).stdout);
        let answers = ["pre-tool-use", "post-tool-use"].into_iter().flat_map(answer);
        answers
            .map(|answer| {
                answer["hookSpecificOutput"]["additionalContext"]
                    .as_str()
                    .unwrap()
                    .len()
            })
            .sum::<usize>()
    };
    (1..=TOOL_CALLS).map(bytes_added).sum::<usize>() as f64
}
