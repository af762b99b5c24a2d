//! Times every feature through the release binary, beside a baseline from the same run. See docs/performance.md.

#![allow(clippy::unwrap_used)]

#[path = "../../tests/it/real_cli/mod.rs"]
#[allow(unused)]
mod real_cli;
#[path = "../../tests/it/support/mod.rs"]
mod support;

// What the groups share.
mod agent;
mod history;
mod measure;
mod peers;
mod runner;
mod table;
mod usage;

// The groups.
mod gap;
mod github;
mod hooks;
mod memory;
mod morning;
mod plans;
mod proof;
mod reports;
mod viewers;
mod workers;
mod worktrees;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use self::peers::Peers;
use self::table::Table;

type Group = fn(&mut Table, &Peers);

const GROUPS: [(&str, Group); 15] = [
    ("start", gap::start_up),
    ("gap", gap::between_calls),
    ("memory", memory::under_a_flood),
    ("soak", memory::soak),
    ("proof", proof::run),
    ("hooks", hooks::run),
    ("reports", reports::run),
    ("morning", morning::run),
    ("plans", plans::run),
    ("github", github::run),
    ("workers", workers::run),
    ("growth", worktrees::growth),
    ("ignored", worktrees::ignored_files),
    ("dashboard", viewers::dashboard),
    ("monitor", viewers::monitor),
];

/// Prints a Markdown table for each group, with each bar and whether it holds.
#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
struct Args {
    /// The groups to run [default: all]
    #[arg(value_name = "GROUP", value_parser = PossibleValuesParser::new(GROUPS.map(|(name, _)| name)))]
    groups: Vec<String>,
    #[command(flatten)]
    peers: Peers,
    /// Given by `cargo bench`, and not by `cargo test --all-targets`.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    if agent::is_this_process() {
        return agent::play();
    }
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let Args { groups, peers, .. } = Args::parse();
    let mut table = Table::default();
    for (name, run) in GROUPS {
        if groups.is_empty() || groups.iter().any(|wanted| wanted == name) {
            table.begin(name);
            run(&mut table, &peers);
        }
    }
    table.sum_up();
}
