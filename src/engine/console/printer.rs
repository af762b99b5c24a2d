//! Writes a run's output on a thread of its own. A reader that has stopped reading, such as a pager or a terminal after
//! Ctrl-S, then loses lines instead of holding up the timeouts, the limits and `--stop`. `hank.log` has every event.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{SyncSender, TrySendError, channel, sync_channel};
use std::time::{Duration, Instant};

type Write = Box<dyn FnOnce() + Send>;

const BACKLOG: usize = 128;
/// How long a reader may take over one line before it counts as having stopped.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

static STALLED: AtomicBool = AtomicBool::new(false);
static QUEUE: LazyLock<SyncSender<Write>> = LazyLock::new(|| {
    let (queue, writes) = sync_channel::<Write>(BACKLOG);
    std::thread::spawn(move || writes.into_iter().for_each(|write| write()));
    queue
});

pub fn submit(write: impl FnOnce() + Send + 'static) {
    let (mut write, started): (Write, _) = (Box::new(write), Instant::now());
    while let Err(TrySendError::Full(unsent)) = QUEUE.try_send(write) {
        if STALLED.fetch_or(started.elapsed() >= LONGEST_WAIT, Ordering::Relaxed) {
            return;
        }
        write = unsent;
        std::thread::sleep(Duration::from_millis(1));
    }
    STALLED.store(false, Ordering::Relaxed);
}

/// Waits until everything has been written, unless the reader has stopped.
pub fn flush() {
    let (written, done) = channel::<()>();
    submit(move || drop(written));
    let _ = done.recv_timeout(LONGEST_WAIT);
}
