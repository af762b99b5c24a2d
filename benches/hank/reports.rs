//! Each report over long logs, against one pass of `jq` over the cost log.

use crate::history;
use crate::measure::{in_turns, program, time};
use crate::peers::Peers;
use crate::support::HANK;
use crate::support::staged::COST_LOG;
use crate::table::Unit::Seconds;
use crate::table::{Bar, Table, grouped};

/// These read only the end of a log.
const FLAT: [&str; 2] = ["--status", "--audit"];
const OTHERS: [&str; 8] = [
    "--cost-summary",
    "--cost-summary --json",
    "--report",
    "--replay",
    "--replay --list",
    "--error-catalog",
    "--circuit-status",
    "--audit --type paused",
];
const JQ_SUM: [&str; 3] = ["-n", "reduce inputs as $row (0; . + $row.cost_usd)", COST_LOG];

pub fn run(table: &mut Table, _: &Peers) {
    let (jq, reports) = (program("jq"), [FLAT.as_slice(), &OTHERS].concat());
    let hank = reports.iter().map(|report| (HANK, report.split(' ').collect()));
    let commands: Vec<(&str, Vec<_>)> = std::iter::once((jq.as_str(), JQ_SUM.to_vec())).chain(hank).collect();
    let histories = [(100_000, 7), (1_000_000, 3)].map(|(rows, rounds)| {
        let scratch = history::of_rows(rows).scratch;
        let times = in_turns(rounds, &commands, |(program, args)| {
            [time(&mut scratch.command(program, args))]
        });
        for (report, &figure) in reports.iter().zip(&times[1..]) {
            let row = Seconds.row(format!("`{report}`, {} rows", grouped(rows)), figure);
            table.add(row.against("`jq`", times[0]).bar(Bar::Faster(5.0)));
        }
        scratch
    });
    for report in FLAT {
        let times = in_turns(100, &histories, |scratch| [time(&mut scratch.command(HANK, &[report]))]);
        let row = Seconds.row(format!("`{report}` does not grow: 1,000,000 rows"), times[1]);
        table.add(row.against("100,000 rows", times[0]).bar(Bar::Times(1.2)));
    }
}
