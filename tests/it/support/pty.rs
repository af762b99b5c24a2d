//! Runs `hank` in a real pseudo-terminal, and reads its screen as a person would see it.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::{HANK, Scratch, until};

pub const ENTER: &str = "\r";
pub const UP: &str = "\x1b[A";
pub const DOWN: &str = "\x1b[B";
pub const CTRL_C: &str = "\x03";

/// The program is killed if the test ends first.
pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    display: Arc<Mutex<vt100::Parser>>,
    reader: JoinHandle<()>,
}

impl Scratch {
    /// Starts `hank` in a terminal of 50 rows and 120 columns.
    pub fn terminal(&self, args: &[&str]) -> Terminal {
        self.terminal_of(50, 120, args)
    }

    pub fn terminal_of(&self, rows: u16, cols: u16, args: &[&str]) -> Terminal {
        self.terminal_running(HANK, rows, cols, args)
    }

    pub fn terminal_running(&self, program: &str, rows: u16, cols: u16, args: &[&str]) -> Terminal {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
        let child = pair.slave.spawn_command(self.terminal_command(program, args)).unwrap();
        let display = Arc::new(Mutex::new(vt100::Parser::new(cells(rows), cells(cols), 0)));
        let (mut output, shared) = (pair.master.try_clone_reader().unwrap(), Arc::clone(&display));
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                shared.lock().unwrap().process(&buffer[..length]);
            }
        });
        Terminal {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            display,
            reader,
        }
    }

    /// Runs `hank` in a terminal that is closed once the condition holds, and gives the exit code.
    pub fn close_terminal_when(&self, args: &[&str], mut condition: impl FnMut() -> bool) -> u32 {
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut child = pair.slave.spawn_command(self.terminal_command(HANK, args)).unwrap();
        drop(pair.slave);
        let mut output = pair.master.try_clone_reader().unwrap();
        // The live line keeps the reads coming.
        until("it is time to close the terminal", || {
            output.read(&mut [0; 4096]).is_ok() && condition()
        });
        drop((output, pair.master));
        until("hank has exited", || child.try_wait().unwrap().is_some());
        child.wait().unwrap().exit_code()
    }

    fn terminal_command(&self, program: &str, args: &[&str]) -> CommandBuilder {
        let mut command = CommandBuilder::new(program);
        command.args(args);
        command.cwd(&self.root);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        self.env.iter().for_each(|(name, value)| command.env(name, value));
        command
    }
}

impl Terminal {
    /// The screen with its colours, cursor and modes.
    pub fn screen(&self) -> vt100::Screen {
        self.display.lock().unwrap().screen().clone()
    }

    pub fn text(&self) -> String {
        self.display.lock().unwrap().screen().contents()
    }

    /// Waits until the text is on the screen.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            let is_over = self.reader.is_finished() || Instant::now() > deadline;
            if self.text().contains(text) {
                return self;
            }
            assert!(!is_over, "{text:?} is not on the screen:\n{}", self.text());
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard
            .write_all(keys.as_bytes())
            .and_then(|()| self.keyboard.flush())
            .unwrap();
        self
    }

    pub fn resize(&mut self, rows: u16, cols: u16) -> &mut Self {
        self.display.lock().unwrap().set_size(cells(rows), cells(cols));
        self.master
            .resize(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
        self
    }

    /// Whether typing is echoed and lines are edited, as they are for a shell.
    pub fn is_cooked(&self) -> bool {
        let flags = self.master.get_termios().unwrap().local_flags;
        flags
            .iter_names()
            .filter(|(name, _)| ["ECHO", "ICANON"].contains(name))
            .count()
            == 2
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Waits for the program to exit by itself with this code, and for its last output.
    #[track_caller]
    pub fn exits(&mut self, code: u32) -> &mut Self {
        until("the program has left the terminal", || {
            self.child.try_wait().unwrap().is_some() && self.reader.is_finished()
        });
        let status = self.child.wait().unwrap();
        assert_eq!((status.signal(), status.exit_code()), (None, code), "{}", self.text());
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = (self.child.kill(), self.child.wait());
        }
    }
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count).unwrap()
}
