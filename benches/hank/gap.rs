//! What hank adds before the first call, and between every two.

use crate::agent::{Script, gaps};
use crate::history;
use crate::measure::{in_turns, program, time};
use crate::peers::Peers;
use crate::runner::{Repository, Runner, SHELL_LOOP};
use crate::support::HANK;
use crate::table::Unit::Seconds;
use crate::table::{Bar, Table, grouped};

const ROUNDS: usize = 5;
const CALLS: usize = 16;
/// The size that the bar is set for. Peers are timed up to it.
const USUAL_FILES: usize = 5_000;
const LARGE_FILE_BYTES: usize = 500_000_000;

pub fn start_up(table: &mut Table, peers: &Peers) {
    let (small, cat) = (Repository::of(100), program("cat"));
    let commands = [(cat.as_str(), "README.md"), (HANK, "--version"), (HANK, "--help")];
    let times = in_turns(300, &commands, |&(program, arg)| {
        [time(&mut small.scratch.command(program, &[arg]))]
    });
    for ((_, arg), figure) in commands.iter().zip(&times).skip(1) {
        table.add(Seconds.row(format!("`hank {arg}`"), *figure).against("`cat`", times[0]));
    }
    let first_call = |repository: &Repository, runner| [repository.run(runner, 1, &Script::default()).until_first()];
    for files in [100, USUAL_FILES] {
        let (repository, runners) = (Repository::of(files), contenders("", peers, files));
        let times = in_turns(ROUNDS, &runners, |&runner| first_call(&repository, runner));
        report(
            table,
            &format!("to the first call, {} files", grouped(files)),
            &runners,
            &times,
            None,
        );
    }
    let old = history::of_loops(100_000);
    let times = in_turns(ROUNDS, &[&small, &old], |repository| {
        first_call(repository, Runner::Hank { verify: "" })
    });
    table.add(
        Seconds
            .row("hank, to the first call after 100,000 loops", times[1])
            .against("no history", times[0]),
    );
}

pub fn between_calls(table: &mut Table, peers: &Peers) {
    for files in [100, USUAL_FILES, 50_000] {
        let (repository, size) = (Repository::of(files), format!("{} files", grouped(files)));
        let bar = (files == USUAL_FILES).then_some(Bar::Times(2.5));
        let mut compare = |what: &str, runners: &[Runner]| {
            let measure = |&runner: &Runner| gaps(&repository.run(runner, CALLS, &Script::default()).notes);
            report(table, what, runners, &in_turns(ROUNDS, runners, measure), bar);
        };
        compare(&size, &contenders("", peers, files));
        compare(
            &format!("{size}, verified by `true`"),
            &contenders("true", peers, files)[..2],
        );
        if files == USUAL_FILES {
            repository.scratch.write("data.bin", vec![1; LARGE_FILE_BYTES]);
            repository.scratch.sh("sync");
            compare(
                &format!("{size} and 500 MB untracked"),
                &contenders("", peers, files)[..2],
            );
        }
    }
}

/// The baseline, hank, and then the peers.
pub fn contenders<'a>(verify: &'a str, peers: &'a Peers, files: usize) -> Vec<Runner<'a>> {
    let peers = peers.runners().filter(|_| files <= USUAL_FILES).map(Runner::Peer);
    [Runner::Shell { verify }, Runner::Hank { verify }]
        .into_iter()
        .chain(peers)
        .collect()
}

fn report(table: &mut Table, what: &str, runners: &[Runner], times: &[f64], bar: Option<Bar>) {
    for (runner, &figure) in runners.iter().zip(times).skip(1) {
        let row = Seconds
            .row(format!("{}, {what}", runner.name()), figure)
            .against(SHELL_LOOP, times[0]);
        table.add(row.bar(bar.filter(|_| runner.is_hank())));
    }
}
