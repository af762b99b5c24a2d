//! Lets Ctrl-C end set-up at once, except in the middle of a step that must be seen through.

use std::io::{IsTerminal, Write};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::system::console;
use crate::system::process::signals::interruption;
use crate::system::process::stop::Stop;

const CANCELLED: &str = "Cancelled. Nothing was written.";

pub struct Interrupts {
    /// Requested by a signal, so that a command which is being tried ends too.
    pub stop: Stop,
    busy: Arc<Mutex<()>>,
}

impl Interrupts {
    pub fn watch() -> Result<Self> {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP])?;
        let this = Self {
            stop: Stop::default(),
            busy: Arc::default(),
        };
        let (stop, busy) = (this.stop.clone(), Arc::clone(&this.busy));
        std::thread::spawn(move || {
            let Some(signal) = signals.forever().next() else { return };
            stop.request(interruption(signal, CANCELLED));
            let _idle = busy.lock();
            if std::io::stderr().is_terminal() {
                // A question hides the cursor.
                let _ = writeln!(std::io::stderr(), "{}", crossterm::cursor::Show);
            }
            console::say(CANCELLED);
            std::process::exit(128 + signal);
        });
        Ok(this)
    }

    /// A signal waits until the guard is dropped.
    pub fn defer(&self) -> MutexGuard<'_, ()> {
        self.busy.lock()
    }

    /// The writing starts: from here on the command runs to its end.
    pub fn commit(&self) {
        let guard = self.defer();
        if self.stop.ending().is_some() {
            drop(guard);
            self.await_exit();
        }
        std::mem::forget(guard);
    }

    /// For a caller that has seen the effects of a signal, and leaves the exit to the thread that handles it.
    pub fn await_exit(&self) -> ! {
        loop {
            std::thread::park();
        }
    }
}
