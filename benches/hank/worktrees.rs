//! What worktrees cost in a large project. `TMPDIR` chooses the file system.

use std::process::Stdio;
use std::time::SystemTime;

use crate::measure::{seconds, time};
use crate::peers::Peers;
use crate::runner::flat_plan;
use crate::support::{HANK, Scratch, Step, bash, finished};
use crate::table::Unit::{Bytes, Seconds};
use crate::table::{Bar, Table, grouped};

const TASKS: usize = 6;
const SIZES: [usize; 2] = [10_000, 100_000];
const IGNORED: usize = 50_000;
const WORK: &str = "touch \"made-${HANK_TASK##* }\" && git add made-* && git commit -qm work";
/// The least that git must do for the same work: three worktrees, and each task's commit, replay and fast-forward.
const GIT_ALONE: &str = "set -e; for n in 0 1 2; do git worktree add -q --detach ../tree-$n; done
    for HANK_TASK in 1 2 3 4 5 6; do
        cd ../tree-$((HANK_TASK % 2 + 1)); git checkout -q --detach main; sh -c \"HANK_TASK=git$HANK_TASK; $0\"; git status -s
        commit=$(git rev-parse HEAD); cd ../tree-0; git cherry-pick $commit; git status -s
        commit=$(git rev-parse HEAD); cd ../project; git merge -q --ff-only $commit
    done
    for n in 0 1 2; do git worktree remove ../tree-$n; done";
/// Prints the kibibytes in use on the file system.
const DISK_USED: &str = "sync; df -Pk . | awk 'END { print $3 }'";

/// Each takes minutes, so there is one run of each.
pub fn growth(table: &mut Table, _: &Peers) {
    let [(hank_small, git_small), (hank_large, git_large)] = SIZES.map(|files| {
        let scratch = project(TASKS);
        write_files(&scratch, "src", files, 1);
        scratch.sh("git add -A && git commit -qm files && git gc -q && sync");
        scratch.script(&[vec![bash(&[WORK]), finished()]]);
        let hank = time(scratch.command(HANK, &["--workers", "2"]).stderr(Stdio::null()));
        let git = time(&mut scratch.command("sh", &["-c", GIT_ALONE, WORK]));
        let name = format!("hank, six tasks on two workers, {} files", grouped(files));
        table.add(Seconds.row(name, hank).against("git alone", git));
        (hank, git)
    });
    let name = format!("hank, which grew {:.1}x", hank_large / hank_small);
    let growth = git_large / git_small;
    let baseline = format!("had it grown {growth:.1}x, as git did");
    let row = Seconds.row(name, hank_large).against(baseline, hank_small * growth);
    table.add(row.bar(Bar::Times(1.0)));
}

pub fn ignored_files(table: &mut Table, _: &Peers) {
    let scratch = project(3);
    scratch.sh("echo node_modules > .gitignore && git add -A && git commit -qm ignore");
    let used = || scratch.sh(DISK_USED).parse::<f64>().unwrap() * 1024.0;
    let empty = used();
    write_files(&scratch, "node_modules", IGNORED, 600);
    let before = used();
    // The disk is read once all three are at work, and none goes on until it has been.
    let meet = format!(
        "touch ~/called-$HANK_WORKER; until [ $(ls ~/called-* | wc -l) = 3 ]; do sleep 0.1; done
         if [ $HANK_WORKER = 1 ]; then ({DISK_USED}) > ~/used; fi; until [ -s ~/used ]; do sleep 0.1; done"
    );
    scratch.script(&[vec![Step::run(meet), bash(&[WORK]), finished()]]);
    let began = SystemTime::now();
    time(scratch.command(HANK, &["--workers", "3"]).stderr(Stdio::null()));
    let called = |worker| scratch.path(&format!("../home/called-{worker}")).metadata().unwrap();
    let first = (1..=3).map(|worker| called(worker).modified().unwrap()).min().unwrap();
    let during = scratch.read("../home/used").trim().parse::<f64>().unwrap() * 1024.0;
    let copy = seconds(|| drop(scratch.sh("cp -R node_modules ../copy")));

    let name = |what| format!("{what}, three workers and {} ignored files", grouped(IGNORED));
    let until_first = first.duration_since(began).unwrap().as_secs_f64();
    let row = Seconds.row(name("Time to the first call"), until_first);
    table.add(row.against("one `cp -R`", copy));
    let row = Bytes.row(name("Disk used by four worktrees"), during - before);
    table.add(row.against("the files themselves", before - empty));
}

fn project(tasks: usize) -> Scratch {
    let scratch = Scratch::with_plan(&flat_plan(tasks));
    scratch.sh("git config gc.auto 0 && git config maintenance.auto false");
    scratch
}

fn write_files(scratch: &Scratch, folder: &str, files: usize, lines: usize) {
    for number in 0..files {
        let name = format!("{folder}/module_{}/file_{number}.js", number / 25);
        scratch.write(&name, format!("// {number:06}\n").repeat(lines));
    }
}
