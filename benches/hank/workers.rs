//! Whole runs with the real CLI and a scripted model that takes its time.

use std::process::Stdio;
use std::time::Duration;

use crate::measure::{in_turns, seconds, time};
use crate::peers::{Peer, Peers};
use crate::real_cli::{self, Model, Reply};
use crate::support::{COMMIT, Done, HANK, Scratch, TICK};
use crate::table::Unit::Seconds;
use crate::table::{Bar, Table};

#[derive(Clone, Copy)]
struct Job {
    tasks: usize,
    /// The model's time for each.
    each: Duration,
    verify: &'static str,
}

#[derive(Clone, Copy)]
enum Contender<'a> {
    /// A `claude` for each task, all at once, each in a clone that is ready for it.
    Bare,
    Hank {
        workers: usize,
    },
    Peer(Peer<'a>),
}

pub fn run(table: &mut Table, peers: &Peers) {
    if std::env::var_os("HANK_TEST_CLAUDE").is_none() {
        return table.skip("set HANK_TEST_CLAUDE to the path of the `claude` CLI");
    }
    let job = Job {
        tasks: 6,
        each: Duration::from_secs(3),
        verify: "true",
    };
    let contenders: Vec<_> = [Contender::Bare, Contender::Hank { workers: 6 }]
        .into_iter()
        .chain(peers.runners().map(Contender::Peer))
        .collect();
    let times = in_turns(5, &contenders, |&contender| [job.done_by(contender)]);
    let six = || Seconds.row("hank, six 3 s tasks on six workers", times[1]);
    table.add(six().against("six bare `claude`", times[0]).bar(Bar::Times(1.2)));
    for (peer, &figure) in peers.runners().zip(&times[2..]) {
        table.add(six().against(peer.name, figure).bar(Bar::Times(1.0)));
    }
    // Nearly all of this is waiting, so one run tells enough.
    let job = Job {
        tasks: 8,
        each: Duration::from_secs(6),
        verify: "sleep 2",
    };
    let [serial, four] = [1, 4].map(|workers| job.done_by(Contender::Hank { workers }));
    let row = Seconds.row("hank, eight 6 s tasks on four workers, 2 s to verify", four);
    table.add(row.against("one worker", serial).bar(Bar::Faster(3.0)));
}

impl Job {
    fn done_by(self, contender: Contender) -> f64 {
        let (mut scratch, _model) = self.project(contender);
        let mut said = String::new();
        let (taken, committed) = match contender {
            Contender::Bare => (
                self.bare(&scratch),
                "for clone in ../clone-*; do git -C $clone ls-files; done",
            ),
            Contender::Hank { workers } => {
                let args = ["--workers", &workers.to_string(), "--verify", self.verify];
                (time(scratch.command(HANK, &args).stderr(Stdio::null())), "git ls-files")
            }
            Contender::Peer(peer) => {
                peer.set_up(&mut scratch, self.tasks, self.tasks);
                let taken = seconds(|| said = Done::of(&mut scratch.command("sh", &["-c", peer.command]), "").all());
                (taken, "git log --branches --format= --name-only | sort -u")
            }
        };
        let done = scratch
            .sh(committed)
            .lines()
            .filter(|name| name.starts_with("work-"))
            .count();
        assert_eq!(done, self.tasks, "tasks that were committed\n{said}");
        taken
    }

    fn project(self, contender: Contender) -> (Scratch, Model) {
        let says = if let Contender::Peer(peer) = contender {
            Some(peer.says.to_owned())
        } else {
            None
        };
        let serial = matches!(contender, Contender::Hank { workers: 1 });
        real_cli::project(self.tasks, move |prompt| {
            let change = format!("echo done > work-{}.txt", prompt.number);
            let work = Reply::bash(&[&change, if serial { TICK } else { "true" }, COMMIT]);
            let status = || Reply::status(!serial || prompt.number == self.tasks);
            [work, says.as_deref().map_or_else(status, Reply::text)]
                .map(|reply| reply.after(self.each / 2))
                .into()
        })
    }

    fn bare(self, scratch: &Scratch) -> f64 {
        let clones: Vec<_> = (0..self.tasks).map(|number| format!("../clone-{number}")).collect();
        clones
            .iter()
            .for_each(|clone| drop(scratch.sh(&format!("git clone -q . {clone}"))));
        let args = [
            "-p",
            "Do the task.",
            "--output-format",
            "stream-json",
            "--verbose",
            "--allowedTools",
            "Bash(*)",
        ];
        let call = |clone: &String| time(scratch.command("claude", &args).current_dir(scratch.path(clone)));
        seconds(|| std::thread::scope(|scope| clones.iter().for_each(|clone| drop(scope.spawn(|| call(clone))))))
    }
}
