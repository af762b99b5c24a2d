//! What proof costs: in time when the agent checks its own work, and in memory for a very large suite.

use hank::system::files::MIB;

use crate::agent::{Script, now};
use crate::peers::Peers;
use crate::runner::{Repository, Runner};
use crate::table::Unit::{Bytes, Seconds};
use crate::table::{Bar, Table, grouped};
use crate::usage::{self, NEEDS_PROC};

const TASKS: usize = 10;
const SUITE: &str = "sleep 2";
const MANY_TESTS: usize = 50_000;

pub fn run(table: &mut Table, _: &Peers) {
    verification_is_free(table);
    many_results(table);
}

/// Nearly all of this is waiting, so one run of each tells enough.
fn verification_is_free(table: &mut Table) {
    let time = |runner, before_commit: &str| {
        let script = Script {
            completes: true,
            before_commit: Some(before_commit.to_owned()),
            ..Script::default()
        };
        let calls = Repository::of(100).run(runner, TASKS, &script);
        now() - calls.began
    };
    let bare = time(Runner::Shell { verify: "" }, SUITE);
    let checked = time(Runner::Hank { verify: SUITE }, "hank check");
    let row = Seconds.row("hank, ten tasks that run `hank check` on a 2 s suite", checked);
    table.add(
        row.against("shell loop whose agent runs the suite", bare)
            .bar(Bar::Times(1.15)),
    );
}

fn many_results(table: &mut Table) {
    if !usage::is_available() {
        return table.skip(NEEDS_PROC);
    }
    let measure = |tests: usize| {
        let repository = Repository::of(100);
        let lines: String = (0..tests)
            .map(|number| format!("test orders::adds_item_{number} ... ok\n"))
            .collect();
        let output = format!("running {tests} tests\n{lines}test result: ok. {tests} passed; 0 failed\n");
        repository.scratch.write("../output", output);
        let script = Script {
            completes: true,
            ..Script::default()
        };
        let calls = repository.run(
            Runner::Hank {
                verify: "cat ../output",
            },
            2 * TASKS,
            &script,
        );
        let peak = calls.notes.last().unwrap().runner.unwrap().peak_bytes;
        [peak, repository.scratch.read(".hank/audit_log.jsonl").len() as f64]
    };
    let [few, many] = [10, MANY_TESTS].map(measure);
    let row = |what: &str, index: usize| {
        let name = format!("{what}, 20 tasks with {} tests", grouped(MANY_TESTS));
        Bytes.row(name, many[index]).against("10 tests", few[index])
    };
    table.add(row("Peak memory", 0).bar(Bar::Adds(10.0 * MIB as f64)));
    table.add(row("Journal", 1).bar(Bar::Times(1.05)));
}
