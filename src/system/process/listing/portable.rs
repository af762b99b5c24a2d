//! Asks `sysinfo`.

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::system::process::lineage::Kin;
use crate::system::process::mark::{Mark, Marked};

#[derive(Default)]
pub struct Listing {}

impl Listing {
    pub fn from_now_on() -> Self {
        Self {}
    }

    pub fn marked(&self) -> Vec<Marked> {
        let wanted = ProcessRefreshKind::nothing()
            .with_environ(UpdateKind::Always)
            .with_cmd(UpdateKind::Always);
        list(ProcessesToUpdate::All, wanted, |process| {
            let mark = Mark::of_environment(process.environ().iter().map(|entry| entry.as_encoded_bytes()))?;
            Some(Marked {
                pid: process.pid().as_u32(),
                parent: parent(process),
                run_id: mark.run_id,
                loop_number: mark.loop_number,
                command: command_of(process),
            })
        })
    }

    pub fn of(&self, run_id: &str, loop_number: Option<u32>) -> Vec<u32> {
        let ours = self
            .marked()
            .into_iter()
            .filter(|process| process.mark().is_of(run_id, loop_number));
        ours.map(|process| process.pid).collect()
    }
}

pub fn kin() -> Vec<Kin> {
    list(ProcessesToUpdate::All, ProcessRefreshKind::nothing(), |process| {
        Some(Kin {
            pid: process.pid().as_u32(),
            parent: parent(process),
            session: process.session_id().map_or(0, |session| session.as_u32()),
            started: process.start_time(),
        })
    })
}

/// Empty for a process that has gone.
pub fn command_line(pid: u32) -> String {
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    let mut found = list(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]), wanted, |process| {
        Some(command_of(process))
    });
    found.pop().unwrap_or_default()
}

fn command_of(process: &Process) -> String {
    process.cmd().join(" ".as_ref()).to_string_lossy().into_owned()
}

fn parent(process: &Process) -> u32 {
    process.parent().map_or(0, |parent| parent.as_u32())
}

fn list<T>(which: ProcessesToUpdate, wanted: ProcessRefreshKind, describe: impl Fn(&Process) -> Option<T>) -> Vec<T> {
    let Ok(mut system) = System::new() else {
        return Vec::new();
    };
    system.refresh_processes_specifics(which, true, wanted.without_tasks());
    let alive = system
        .processes()
        .values()
        .filter(|process| process.status() != ProcessStatus::Zombie);
    alive.filter_map(describe).collect()
}
