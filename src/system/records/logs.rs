//! The files in `.hank/logs/`: one per loop and verification, the agent's live activity, and `hank.log`.
//!
//! Each is opened by name when it is needed, since the agent may have deleted the folder.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tracing::level_filters::LevelFilter;
use tracing::{Dispatch, Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{DefaultFields, Writer};
use tracing_subscriber::fmt::{self, FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;

use crate::model::activity::Activity;
use crate::system::files::MIB;
use crate::system::project::Project;

const LIVE_LOG_LIMIT: u64 = MIB;
const RUN_LOG_LIMIT: u64 = 16 * MIB;
pub const CALL_LOG: &str = "claude_output";
pub const VERIFY_LOG: &str = "verify";
pub const REVIEW_DIFF: &str = "review";
/// The target of tracing events that the terminal has been shown in another form.
pub const JOURNAL_TARGET: &str = "journal";

/// A new file such as `claude_output_2027-01-01_02-30-00_loop3.log`, named by local time as bash Hank's are.
pub fn create(project: &Project, kind: &str, label: &str) -> io::Result<(File, PathBuf)> {
    let stem = format!(
        "{kind}_{}_{label}",
        jiff::ZonedDateTime::now().strftime("%Y-%m-%d_%H-%M-%S")
    );
    fs_err::create_dir_all(project.logs_dir())?;
    for copy in 1.. {
        let path = project.logs_dir().join(if copy == 1 {
            format!("{stem}.log")
        } else {
            format!("{stem}-{copy}.log")
        });
        match fs_err::OpenOptions::new()
            .read(true)
            .append(true)
            .create_new(true)
            .open(&path)
        {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => return Ok((file?.into(), path)),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}

/// Removes per-loop logs that are too old, then the oldest until the rest fit. The newest always stays.
pub fn prune(project: &Project, max_age: Option<Duration>, max_bytes: Option<u64>) {
    let entries = std::fs::read_dir(project.logs_dir()).into_iter().flatten().flatten();
    let ours = |name: &str| {
        [CALL_LOG, VERIFY_LOG, REVIEW_DIFF]
            .iter()
            .any(|kind| name.starts_with(kind))
            && name.ends_with(".log")
    };
    let mut logs: Vec<_> = entries
        .filter(|entry| entry.file_name().to_str().is_some_and(ours))
        .filter_map(|entry| {
            entry
                .metadata()
                .and_then(|found| Ok((found.modified()?, found.len(), entry.path())))
                .ok()
        })
        .collect();
    logs.sort_by_key(|log| Reverse(log.0));
    let mut total = 0;
    for (index, (modified, bytes, path)) in logs.into_iter().enumerate() {
        total += bytes;
        let too_old = max_age
            .zip(modified.elapsed().ok())
            .is_some_and(|(limit, age)| age > limit);
        if too_old || index > 0 && max_bytes.is_some_and(|limit| total > limit) {
            let _ = std::fs::remove_file(path);
        }
    }
}

/// Best effort: only viewers read these.
pub fn note_activity(project: &Project, activity: &Activity) {
    if let Ok(row) = serde_json::to_string(activity) {
        let _ = append_bounded(&project.live_log(), LIVE_LOG_LIMIT, format!("{row}\n").as_bytes());
    }
}

/// Sends tracing to the project's `hank.log`, and with `verbose` hank's own steps to stderr too.
pub fn tracer(project: &Project, verbose: bool) -> Dispatch {
    let path = project.logs_dir().join("hank.log");
    // Only hank's own targets: a library's debug output could hold a token.
    let steps = Targets::new().with_target("hank", if verbose { LevelFilter::DEBUG } else { LevelFilter::OFF });
    let to_file = fmt::layer()
        .log_internal_errors(false)
        .event_format(LogLine)
        .with_writer(move || RunLog(path.clone()));
    let to_file = to_file.with_filter(steps.clone().with_target(JOURNAL_TARGET, LevelFilter::INFO));
    let to_terminal = fmt::layer()
        .log_internal_errors(false)
        .event_format(LogLine)
        .with_writer(io::stderr)
        .with_filter(steps);
    Dispatch::new(tracing_subscriber::registry().with(to_file).with(to_terminal))
}

/// `[2027-01-01 02:30:00] [INFO] text`, in local time, as bash Hank writes it.
struct LogLine;

impl<S: Subscriber + for<'a> LookupSpan<'a>> FormatEvent<S, DefaultFields> for LogLine {
    fn format_event(
        &self,
        context: &FmtContext<S, DefaultFields>,
        mut writer: Writer,
        event: &Event,
    ) -> std::fmt::Result {
        let time = jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M:%S");
        write!(writer, "[{time}] [{}] ", event.metadata().level())?;
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}

struct RunLog(PathBuf);

impl Write for RunLog {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        append_bounded(&self.0, RUN_LOG_LIMIT, bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A log that has outgrown its limit becomes `NAME.1`.
fn append_bounded(path: &Path, limit: u64, bytes: &[u8]) -> io::Result<()> {
    let open = || File::options().create(true).append(true).open(path);
    let mut file = open().or_else(|_| std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| open()))?;
    file.write_all(bytes)?;
    if file.metadata()?.len() > limit {
        std::fs::rename(path, path.with_added_extension("1"))
    } else {
        Ok(())
    }
}
