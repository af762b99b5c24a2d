//! How far each phase's checklist has got. A long plan has many that do not change, so what they said is kept.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::memory;
use crate::model::phases::Checklist;
use crate::model::phases::overview::Overview;
use crate::model::text::{digest, one_line};
use crate::system::project::plan_tree::{CHECKLIST, PlanTree};

/// About how many items a refusal to stop names in all.
pub const NAMED_ITEMS: usize = 40;
/// A file's time moves in steps, so one that is newer than a step could change again unnoticed.
const FINE_STEP: Duration = Duration::from_millis(20);
const COARSE_STEP: Duration = Duration::from_secs(2);

#[derive(Clone, Serialize, Deserialize)]
pub struct Progress {
    pub done: usize,
    pub open: usize,
    /// The first open items, one a line.
    pub titles: String,
}

/// One for each phase of the overview.
pub fn of(tree: &PlanTree, overview: &Overview) -> Result<Vec<Progress>> {
    let file = memory::folder().join(format!("plan-{}", digest(tree.dir.as_os_str().as_encoded_bytes())));
    let kept = std::fs::read(&file).unwrap_or_default();
    let kept: HashMap<String, Progress> = serde_json::from_slice(&kept).unwrap_or_default();
    let folder = tree.phases_dir();
    let mut stamps = Vec::new();
    let mut all = Vec::new();
    let mut has_news = false;
    for (phase, line) in overview.phases.iter().enumerate() {
        // Closing a phase by force changes what its checklist means.
        let stamp = stamp(&folder.join(&line.id).join(CHECKLIST)).filter(|_| !line.standing.forced);
        match stamp.as_ref().and_then(|stamp| kept.get(stamp)) {
            Some(progress) => all.push(progress.clone()),
            None => {
                has_news |= stamp.is_some();
                all.push(summary(&tree.checklist(overview, phase)?));
            }
        }
        stamps.push(stamp);
    }
    if has_news {
        let stamped = stamps
            .iter()
            .zip(&all)
            .filter_map(|(stamp, progress)| Some((stamp.as_ref()?, progress)));
        let _ = std::fs::write(file, serde_json::to_vec(&stamped.collect::<HashMap<_, _>>())?);
    }
    Ok(all)
}

/// Changes whenever the file does. `None` if that cannot be relied on yet.
fn stamp(path: &Path) -> Option<String> {
    let file = path.metadata().ok()?;
    let step = if file.mtime_nsec() == 0 { COARSE_STEP } else { FINE_STEP };
    let is_settled = file.modified().ok()?.elapsed().ok()? > step;
    is_settled.then(|| format!("{} {} {}.{}", file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

fn summary(checklist: &Checklist) -> Progress {
    let (done, all) = checklist.count();
    let titles: Vec<_> = checklist
        .unfinished()
        .take(NAMED_ITEMS)
        .map(|task| one_line(&task.title, 120))
        .collect();
    Progress {
        done,
        open: all - done,
        titles: titles.join("\n"),
    }
}
