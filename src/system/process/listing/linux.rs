//! Reads `/proc`.

use std::collections::HashSet;
use std::os::unix::fs::DirEntryExt;

use crate::system::process::lineage::Kin;
use crate::system::process::mark::{Mark, Marked};
use crate::system::process::rlimit_marker;

#[derive(Default)]
pub struct Listing {
    /// Pids with their inodes in `/proc`: a process that reuses a pid gets a new inode.
    skipped: HashSet<(u32, u64)>,
}

impl Listing {
    pub fn from_now_on() -> Self {
        Self {
            skipped: processes().collect(),
        }
    }

    pub fn marked(&self) -> Vec<Marked> {
        self.recent().filter_map(marked).collect()
    }

    /// The processes of one run, or of one of its loops. The environment, where there still is one, decides.
    pub fn of(&self, run_id: &str, loop_number: Option<u32>) -> Vec<u32> {
        let is_ours = |&pid: &u32| match mark(pid) {
            Some(mark) => mark.is_of(run_id, loop_number),
            None => rlimit_marker::is_on(pid, run_id, loop_number),
        };
        self.recent().filter(is_ours).collect()
    }

    fn recent(&self) -> impl Iterator<Item = u32> {
        processes()
            .filter(|process| !self.skipped.contains(process))
            .map(|(pid, _)| pid)
    }
}

pub fn kin() -> Vec<Kin> {
    processes().filter_map(|(pid, _)| kin_of(pid)).collect()
}

/// Empty for a process that has gone.
pub fn command_line(pid: u32) -> String {
    let words = read(pid, "cmdline").unwrap_or_default();
    String::from_utf8_lossy(&words).replace('\0', " ").trim().to_owned()
}

fn processes() -> impl Iterator<Item = (u32, u64)> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.ino())))
}

fn read(pid: u32, name: &str) -> Option<Vec<u8>> {
    std::fs::read(format!("/proc/{pid}/{name}")).ok()
}

fn mark(pid: u32) -> Option<Mark> {
    Mark::of_environment(read(pid, "environ")?.split(|&byte| byte == 0))
}

fn marked(pid: u32) -> Option<Marked> {
    let Mark { run_id, loop_number } = mark(pid)?;
    Some(Marked {
        pid,
        parent: kin_of(pid)?.parent,
        run_id,
        loop_number,
        command: command_line(pid),
    })
}

/// `None` for a zombie too.
fn kin_of(pid: u32) -> Option<Kin> {
    let stat = read(pid, "stat")?;
    let stat = String::from_utf8_lossy(&stat);
    // The program's name comes before these, and may hold anything.
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    if *fields.first()? == "Z" {
        return None;
    }
    Some(Kin {
        pid,
        parent: fields.get(1)?.parse().ok()?,
        session: fields.get(3)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
    })
}
