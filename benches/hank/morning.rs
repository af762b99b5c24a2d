//! The task reports over many tasks and runs, and the replay of one very long run.

use std::io::Read;
use std::process::Stdio;

use hank::model::text::digest;
use hank::system::files::MIB;

use crate::agent::Script;
use crate::measure::{in_turns, seconds, time};
use crate::peers::Peers;
use crate::runner::{Repository, Runner};
use crate::support::dashboard::Dashboard;
use crate::support::staged::JOURNAL;
use crate::support::{HANK, PLAN, Scratch, Value, json};
use crate::table::Unit::{Bytes, Seconds};
use crate::table::{Bar, Table};
use crate::usage::{self, NEEDS_PROC, Usage};

const RUNS: usize = 400;
const TASKS_A_RUN: usize = 13;
const EVENTS: usize = 100_000;
const QUICK: Bar = Bar::AtMost(0.5);

pub fn run(table: &mut Table, _: &Peers) {
    let repository = Repository::of(100);
    repository.run(Runner::Hank { verify: "true" }, TASKS_A_RUN, &Script::default());
    let scratch = &repository.scratch;
    let one_run = scratch.rows(JOURNAL);

    write_many_runs(scratch, &one_run);
    let commands: [&[&str]; 3] = [&["--tasks"], &["--tasks", "--json"], &["--diff", "part 7 of run 200."]];
    let times = in_turns(7, &commands, |args| [time(&mut scratch.command(HANK, args))]);
    for (name, figure) in ["--tasks", "--tasks --json", "--diff"].into_iter().zip(times) {
        table.add(
            Seconds
                .row(format!("`{name}`, 5,200 tasks in 400 runs"), figure)
                .bar(QUICK),
        );
    }
    let dashboard = Dashboard::start(scratch, &[]);
    let page = in_turns(7, &[()], |()| {
        [seconds(|| {
            assert_eq!(dashboard.json("/api/tasks")["total"], RUNS * TASKS_A_RUN)
        })]
    });
    table.add(
        Seconds
            .row("The Tasks view's data, 5,200 tasks in 400 runs", page[0])
            .bar(QUICK),
    );
    drop(dashboard);

    if !usage::is_available() {
        return table.skip(NEEDS_PROC);
    }
    write_one_long_run(scratch, &one_run);
    for args in [&["--replay"][..], &["--replay", "--json"]] {
        let row = Bytes.row(
            format!("`{}` of 100,000 events: peak", args.join(" ")),
            peak_bytes(scratch, args),
        );
        table.add(row.bar(Bar::AtMost(30.0 * MIB as f64)));
    }
}

/// Each is the real run again, on tasks of its own.
fn write_many_runs(scratch: &Scratch, one_run: &[Value]) {
    let mut journal = String::new();
    let mut plan = String::new();
    for run in 1..=RUNS {
        for mut row in one_run.iter().cloned() {
            row["session_id"] = json!(format!("run-{run}"));
            if let Some(task) = row["details"]["task"].as_str() {
                let title = format!("{task} of run {run}.");
                row["details"]["key"] = json!(digest(&title));
                row["details"]["task"] = json!(title);
            }
            journal += &format!("{row}\n");
        }
        for number in 1..=TASKS_A_RUN {
            plan += &format!("- [x] Build part {number} of run {run}.\n");
        }
    }
    scratch.write(JOURNAL, journal);
    scratch.write(PLAN, plan);
}

fn write_one_long_run(scratch: &Scratch, one_run: &[Value]) {
    let [first, middle @ .., last] = one_run else {
        panic!("the run recorded nothing");
    };
    let rows = [first]
        .into_iter()
        .chain(middle.iter().cycle().take(EVENTS))
        .chain([last]);
    scratch.write(JOURNAL, rows.map(|row| format!("{row}\n")).collect::<String>());
}

/// The command cannot end while its pipe is full, so it is looked at after every read.
fn peak_bytes(scratch: &Scratch, args: &[&str]) -> f64 {
    let mut child = scratch.command(HANK, args).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = child.stdout.take().unwrap();
    let mut buffer = vec![0; 64 * 1024];
    let mut peak = 0.0;
    while output.read(&mut buffer).unwrap() > 0 {
        peak = Usage::of(child.id()).map_or(peak, |usage| usage.peak_bytes);
    }
    assert!(child.wait().unwrap().success() && peak > 0.0);
    peak
}
