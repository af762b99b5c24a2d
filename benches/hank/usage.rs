//! What a process uses, from Linux's `/proc`. Elsewhere there is no answer.

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub const NEEDS_PROC: &str = "this needs Linux's /proc";
const IDLE_PERIOD: Duration = Duration::from_secs(10);
/// `/proc` counts processor time in hundredths of a second, whatever the kernel's own tick.
const TICKS_A_SECOND: f64 = 100.0;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub resident_bytes: f64,
    pub peak_bytes: f64,
    pub descriptors: f64,
}

pub fn is_available() -> bool {
    Usage::of(std::process::id()).is_some()
}

impl Usage {
    pub fn of(pid: u32) -> Option<Self> {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        let bytes = |field| {
            Some(
                status
                    .split_once(field)?
                    .1
                    .split_whitespace()
                    .next()?
                    .parse::<f64>()
                    .ok()?
                    * 1024.0,
            )
        };
        let descriptors = std::fs::read_dir(format!("/proc/{pid}/fd")).ok()?.count() as f64;
        Some(Self {
            resident_bytes: bytes("VmRSS:")?,
            peak_bytes: bytes("VmHWM:")?,
            descriptors,
        })
    }
}

/// The share of a core that a process and its children use over the next few seconds.
pub fn share_of_core(pid: u32) -> Option<f64> {
    let ticks = || -> Option<f64> {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        stat.rsplit_once(')')?
            .1
            .split_whitespace()
            .skip(11)
            .take(4)
            .map(|ticks| ticks.parse::<f64>().ok())
            .sum()
    };
    let before = ticks()?;
    std::thread::sleep(IDLE_PERIOD);
    Some((ticks()? - before) / TICKS_A_SECOND / IDLE_PERIOD.as_secs_f64())
}

pub fn load() -> Option<String> {
    Some(
        std::fs::read_to_string("/proc/loadavg")
            .ok()?
            .split_once(' ')?
            .0
            .to_owned(),
    )
}
