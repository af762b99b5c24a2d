//! Torn files, a full disk, a closed output and old logs.

use std::process::Stdio;
use std::time::{Duration, SystemTime};

use super::*;

#[test]
fn state_files_cut_in_half_or_emptied_do_not_stop_the_next_run() {
    for divisor in [2, usize::MAX] {
        let p = Scratch::with_tasks(2);
        p.hank(&["--max-loops", "1"]).exits(4);
        for name in p
            .sh("find .git/hank .hank -type f ! -name '*.md' ! -name .gitignore")
            .lines()
        {
            let bytes = std::fs::read(p.path(name)).unwrap();
            p.write(name, &bytes[..bytes.len() / divisor]);
        }
        for report in ["--status", "--cost-summary", "--audit", "--circuit-status"] {
            p.hank(&[report]).exits(0);
        }
        p.hank(&[]).exits(0);
        assert_eq!((p.calls().len(), charged(&p).last()), (2, Some(&2)));
    }
}

#[test]
fn a_torn_last_line_swallows_no_row() {
    let p = Scratch::with_tasks(2);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.sh("printf '{\"timestamp\":\"20' | tee -a .hank/cost_log.jsonl >> .hank/audit_log.jsonl");
    p.hank(&[]).exits(0);
    assert_eq!((charged(&p), p.events("session_start").len()), (vec![2, 2], 2));
}

#[test]
fn a_lost_session_is_replaced_and_told_everything() {
    let p = Scratch::with_tasks(2);
    p.hank(&["--max-loops", "1"]).exits(4);
    p.sh("rm ../agent/sessions/*");
    p.hank(&[]).exits(0);
    assert!(!p.calls()[1].resumed && p.calls()[1].prompt.contains("Do the next task"));
    assert_eq!(charged(&p).iter().sum::<u32>(), 4);
}

/// A limit on the size of hank's files stands in for the disk. The agent is exempt.
#[test]
fn a_full_disk_stops_the_spending_and_tears_no_file() {
    for blocks in [1, 5, 9, 14, 20] {
        let mut p = Scratch::with_tasks(12);
        let agent = p.env["CLAUDE_CODE_CMD"].clone();
        p.write("../exempt", format!("ulimit -S -f unlimited; exec {agent} \"$@\""));
        p.set("CLAUDE_CODE_CMD", format!("sh {}", p.base.join("exempt").display()));
        let mut limited = p.command("sh", &["-c", &format!("ulimit -S -f {blocks}; exec hank")]);
        Done::of(&mut limited, "").exits(1).says("disk");
        assert!(
            p.calls().len() <= p.events("call_start").len(),
            "a call was made off the record"
        );
        for log in [".hank/audit_log.jsonl", ".hank/cost_log.jsonl"] {
            let text = std::fs::read_to_string(p.path(log)).unwrap_or_default();
            assert_eq!(
                p.rows(log).len(),
                text.lines().count(),
                "{log} is torn at {blocks} blocks"
            );
        }
        p.hank(&[]).exits(0);
        assert_eq!(charged(&p).iter().sum::<u32>(), 24, "{blocks} blocks");
    }
}

#[test]
fn closed_outputs_do_not_end_the_run() {
    let p = Scratch::with_tasks(2);
    let mut run = Running(
        p.command(HANK, &["--live"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    drop((run.0.stdout.take(), run.0.stderr.take()));
    assert_eq!((run.wait(), p.calls().len()), (Some(0), 2));
}

#[test]
fn an_output_that_nobody_reads_does_not_hold_the_run() {
    let p = Scratch::with_tasks(1);
    p.script(&[[vec![Step::Say("chatter ".repeat(200)); 400], honest(1).remove(0)].concat()]);
    let mut run = Running(
        p.command(HANK, &["--live"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    assert_eq!((run.wait(), p.calls().len()), (Some(0), 1));
}

#[test]
fn old_and_huge_loop_logs_are_pruned_but_no_other_file() {
    let p = Scratch::with_tasks(4);
    p.hank(&["--max-loops", "3"]).exits(4);
    // Renamed, since a run that starts within the same second would use the first name again.
    let logs =
        p.sh("for log in .hank/logs/claude_output_*; do mv $log $log-earlier.log && echo $log-earlier.log; done");
    let [old, huge, recent] = logs.lines().collect::<Vec<_>>()[..] else {
        panic!("{logs}")
    };
    p.write(".hank/logs/my-notes.txt", "mine");
    let open = |name: &str| std::fs::File::options().write(true).open(p.path(name)).unwrap();
    open(huge).set_len(20 << 30).unwrap();
    for (name, days) in [
        (old, 400),
        (huge, 1),
        (".hank/cost_log.jsonl", 400),
        (".hank/logs/my-notes.txt", 400),
    ] {
        open(name)
            .set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
            .unwrap();
    }
    p.hank(&[]).exits(0);
    assert_eq!(
        [old, huge, recent, ".hank/logs/my-notes.txt"].map(|name| p.path(name).exists()),
        [false, false, true, true]
    );
    assert_eq!(charged(&p), [2; 4]);
}
