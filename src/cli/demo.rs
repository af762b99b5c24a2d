//! `hank demo`: the real loop on a small project, with a scripted agent in place of the model.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use crate::dashboard;
use crate::demo::project::Demo;
use crate::system::console::{self, BOLD, paint};
use crate::system::project::Project;

#[derive(Debug, clap::Args)]
pub struct DemoArgs {
    /// Run the tasks side by side
    #[arg(long, value_name = "N", default_value = "1")]
    workers: String,
    /// Watch it in the terminal monitor
    #[arg(long, conflicts_with = "dash")]
    monitor: bool,
    /// Watch it in the web dashboard
    #[arg(long)]
    dash: bool,
    /// With --dash: the port [default: 3274, or any if that is taken]
    #[arg(long, requires = "dash")]
    port: Option<u16>,
    /// With --dash: do not open a browser
    #[arg(long, requires = "dash")]
    no_open: bool,
    /// Show the agent's text and tool calls
    #[arg(short, long, conflicts_with_all = ["monitor", "dash"])]
    live: bool,
}

pub fn run(args: DemoArgs) -> Result<ExitCode> {
    let demo = Demo::create(Duration::from_millis(if args.monitor || args.dash {
        1200
    } else {
        150
    }))?;
    console::say(format_args!(
        "{} The loop, git and the tests are real. A scripted agent stands in for the model, so nobody pays\n\
         the dollars shown. Watch it cheat at `slug`, and hank set that task aside until it is done honestly.\n",
        paint(BOLD, "This is a demo.")
    ));
    let flags = [
        (args.monitor, "--monitor"),
        (args.dash, "--detach"),
        (args.live, "--live"),
    ];
    let mut hank = demo.hank()?;
    hank.args(["--workers", &args.workers])
        .args(flags.into_iter().filter_map(|(given, flag)| given.then_some(flag)));
    if !args.dash {
        // Ctrl-C reaches the run too, and its last words must come before the prompt does.
        signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
    }
    let code = hank.status()?.code().map_or(1, |code| code as u8);
    console::say(format_args!(
        "\nThe demo's project is in {}; try `hank --report` or `git log` there.\n\
         For real work, run this in a git repository of yours:  hank --goal \"what to build\"",
        demo.root.display()
    ));
    if args.dash && code == 0 {
        dashboard::serve(
            vec![Project::at(&demo.root)?],
            args.port.unwrap_or_else(dashboard::any_port),
            !args.no_open,
        )?;
    }
    Ok(ExitCode::from(code))
}
