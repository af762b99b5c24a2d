//! What can go wrong overnight, with the scripted agent.

mod careless_agent;
mod kills;
mod limits;
mod machine;
mod misleading_agent;
mod notifications;
mod records;
mod signals;
mod steering;

use crate::support::*;

/// A run of two tasks, whose agent has committed the first and now hangs. The next call finishes the second.
/// The pids are the agent's and its children's.
fn hung_run() -> (Scratch, Running, Vec<i32>) {
    let p = hanging_project();
    let run = p.start(&[]);
    let mut pids = p.hanging();
    pids.push(p.read("../home/agent-pid").trim().parse().unwrap());
    (p, run, pids)
}

fn hanging_project() -> Scratch {
    let p = Scratch::with_tasks(2);
    p.script(&[
        vec![
            bash(&[CHANGE, TICK, COMMIT]),
            bash(&["echo $PPID > \"$HOME/agent-pid\"", HANG]),
        ],
        vec![bash(&[CHANGE, TICK, COMMIT]), finished()],
    ]);
    p
}

/// One task, which the agent finishes after running this command.
fn one_task_after(command: &str) -> Scratch {
    let p = Scratch::with_tasks(1);
    p.script(&[vec![bash(&[command]), bash(&[CHANGE, TICK, COMMIT]), finished()]]);
    p
}

fn charged(p: &Scratch) -> Vec<u32> {
    p.replies_charged(REPLY_COST_USD)
}

fn notices(p: &Scratch, topic: &str) -> String {
    let notices = p.events("notice").into_iter().filter(|notice| notice["topic"] == topic);
    notices
        .map(|notice| format!("{}\n", notice["message"].as_str().unwrap()))
        .collect()
}
