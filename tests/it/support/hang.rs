//! An agent that hangs, and what is needed to see whether its processes were ended.

use super::*;

/// Leaves a child in a process group of its own, notes its pid and this shell's, and hangs.
pub const HANG: &str = "{ nohup sleep 300 >/dev/null 2>&1 & echo $! $$ > \"$HOME/pids.new\"; } \
                        && mv \"$HOME/pids.new\" \"$HOME/pids\" && sleep 300";
/// Holds the agent up until [`Scratch::release`].
pub const AWAIT_RELEASE: &str =
    "n=0 && until [ -f \"$HOME/released\" ] || [ $n = 1200 ]; do sleep 0.05; n=$((n + 1)); done";

/// Found without hank's own process table, which is under test.
pub fn alive(pid: i32) -> bool {
    match std::fs::read_to_string(format!("/proc/{pid}/stat")) {
        Ok(stat) => !stat.contains(") Z "),
        Err(_) => rustix::process::test_kill_process(rustix::process::Pid::from_raw(pid).unwrap()).is_ok(),
    }
}

#[track_caller]
pub fn assert_ended(pids: &[i32]) {
    assert!(
        !pids.is_empty() && !pids.iter().any(|&pid| alive(pid)),
        "one of {pids:?} is still running"
    );
}

/// The lock of git's that hank asks the user to delete, if it does.
pub fn named_lock(said: &str) -> Option<&str> {
    let (_, rest) = said.split_once("git cannot work while ")?;
    Some(rest.split_once(" is there")?.0)
}

impl Scratch {
    /// Where the disk stalls for seconds, git is signalled after all and may leave a lock. This does as hank then says.
    pub fn hank_after_kill(&self, args: &[&str]) -> Done {
        let done = self.hank(args);
        let Some(lock) = named_lock(&done.stderr) else {
            return done;
        };
        std::fs::remove_file(lock).unwrap();
        self.hank(args)
    }

    /// Waits for [`HANG`] to be reached, and gives its pids.
    #[track_caller]
    pub fn hanging(&self) -> Vec<i32> {
        until("the agent hangs", || self.path("../home/pids").exists());
        let pids = self
            .read("../home/pids")
            .split_whitespace()
            .map(|pid| pid.parse().unwrap())
            .collect();
        std::fs::remove_file(self.path("../home/pids")).unwrap();
        pids
    }

    pub fn release(&self) {
        self.write("../home/released", "");
    }

    #[track_caller]
    pub fn await_status(&self, status: &str) {
        until(&format!("the run is {status}"), || self.status()["status"] == status);
    }

    #[track_caller]
    pub fn assert_reason(&self, exit_reason: &str) {
        assert_eq!(self.status()["exit_reason"], exit_reason);
    }

    /// Each row of the cost log as a number of replies at this price.
    #[track_caller]
    pub fn replies_charged(&self, price: f64) -> Vec<u32> {
        let whole = |cost: Option<f64>| {
            let replies = cost.expect("a cost is unknown") / price;
            assert!(
                (replies - replies.round()).abs() < 1e-6,
                "{cost:?} is not a multiple of {price}"
            );
            replies.round() as u32
        };
        self.costs().into_iter().map(whole).collect()
    }
}
