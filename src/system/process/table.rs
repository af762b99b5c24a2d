//! Lists the processes that carry a run's mark: through `/proc` on Linux, where it is done after every call and must
//! be quick, and through `sysinfo` elsewhere.

use crate::system::process::leftovers::{LOOP_VARIABLE, Marked, RUN_VARIABLE};

#[cfg(target_os = "linux")]
pub use linux::ProcessTable;
#[cfg(not(target_os = "linux"))]
pub use portable::ProcessTable;

/// The run and loop that an environment names.
fn mark<'a>(environment: impl Iterator<Item = &'a [u8]> + Clone) -> Option<(String, u32)> {
    let value = |name: &str| {
        let found = environment
            .clone()
            .find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
        found.map(String::from_utf8_lossy)
    };
    let run_id = value(RUN_VARIABLE).filter(|id| !id.is_empty())?.into_owned();
    Some((
        run_id,
        value(LOOP_VARIABLE)
            .and_then(|number| number.parse().ok())
            .unwrap_or_default(),
    ))
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::HashSet;
    use std::os::unix::fs::DirEntryExt;

    use super::{Marked, mark};
    use crate::system::process::rlimit_marker::RlimitMarker;

    #[derive(Default)]
    pub struct ProcessTable {
        /// Pids with their inodes in `/proc`: a process that reuses a pid gets a new inode.
        skipped: HashSet<(u32, u64)>,
    }

    impl ProcessTable {
        /// A table that need not look at what is running already, since that is older than the run.
        pub fn from_now_on() -> Self {
            Self {
                skipped: processes().collect(),
            }
        }

        pub fn marked(&self) -> Vec<Marked> {
            self.recent().filter_map(inspect).collect()
        }

        /// The processes of one run, or of one of its loops. The environment, where there still is one, decides.
        pub fn of(&self, run_id: &str, loop_number: Option<u32>) -> Vec<u32> {
            let is_ours = |&pid: &u32| match inspect(pid) {
                Some(process) => process.belongs_to(run_id, loop_number),
                None => RlimitMarker::is_on(pid, run_id, loop_number),
            };
            self.recent().filter(is_ours).collect()
        }

        fn recent(&self) -> impl Iterator<Item = u32> {
            processes()
                .filter(|process| !self.skipped.contains(process))
                .map(|(pid, _)| pid)
        }
    }

    fn processes() -> impl Iterator<Item = (u32, u64)> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.ino())))
    }

    fn inspect(pid: u32) -> Option<Marked> {
        let read = |name: &str| std::fs::read(format!("/proc/{pid}/{name}")).ok();
        let text = |name: &str| Some(String::from_utf8_lossy(&read(name)?).into_owned());
        let (run_id, loop_number) = mark(read("environ")?.split(|&byte| byte == 0))?;
        let parent = text("stat")?
            .rsplit_once(')')?
            .1
            .split_whitespace()
            .nth(1)?
            .parse()
            .ok()?;
        Some(Marked {
            pid,
            parent,
            run_id,
            loop_number,
            command: text("cmdline")?.replace('\0', " ").trim().to_owned(),
        })
    }
}

/// Compiled on Linux too when testing, so that it is not left untried.
#[cfg(any(test, not(target_os = "linux")))]
mod portable {
    use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

    use super::{Marked, mark};

    #[derive(Default)]
    pub struct ProcessTable {}

    impl ProcessTable {
        pub fn from_now_on() -> Self {
            Self {}
        }

        pub fn of(&self, run_id: &str, loop_number: Option<u32>) -> Vec<u32> {
            let ours = self
                .marked()
                .into_iter()
                .filter(|process| process.belongs_to(run_id, loop_number));
            ours.map(|process| process.pid).collect()
        }

        pub fn marked(&self) -> Vec<Marked> {
            let wanted = ProcessRefreshKind::nothing().without_tasks();
            let wanted = wanted.with_environ(UpdateKind::Always).with_cmd(UpdateKind::Always);
            let Ok(mut system) = System::new() else {
                return Vec::new();
            };
            system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
            let alive = system
                .processes()
                .values()
                .filter(|process| process.status() != ProcessStatus::Zombie);
            let inspect = |process: &sysinfo::Process| {
                let (run_id, loop_number) = mark(process.environ().iter().map(|entry| entry.as_encoded_bytes()))?;
                let command = process.cmd().join(" ".as_ref()).to_string_lossy().into_owned();
                let parent = process.parent().map_or(0, |parent| parent.as_u32());
                Some(Marked {
                    pid: process.pid().as_u32(),
                    parent,
                    run_id,
                    loop_number,
                    command,
                })
            };
            alive.filter_map(inspect).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn both_ways_find_a_marked_process() {
        let (native, portable) = (ProcessTable::from_now_on(), portable::ProcessTable::from_now_on());
        let run_id = uuid::Uuid::new_v4().to_string();
        let mut command = Command::new("sh");
        command
            .args(["-c", "echo; read line"])
            .envs([(RUN_VARIABLE, run_id.as_str()), (LOOP_VARIABLE, "7")]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let command = "sh -c echo; read line".to_owned();
        let pids = [
            native.of(&run_id, Some(7)),
            portable.of(&run_id, None),
            portable.of(&run_id, Some(8)),
        ];
        let expected = Marked {
            pid: child.id(),
            parent: std::process::id(),
            run_id,
            loop_number: 7,
            command,
        };
        let found = [native.marked(), portable.marked()].map(|found| found.contains(&expected));
        child.wait().unwrap();
        assert_eq!(
            (found, pids),
            ([true, true], [vec![expected.pid], vec![expected.pid], vec![]])
        );
    }
}
