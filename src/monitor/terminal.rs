//! Takes over the terminal, and gives it back however the monitor ends.

use std::io::{self, IsTerminal, Stdout, stdout};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

static TAKEN: AtomicBool = AtomicBool::new(false);

/// The terminal's own `drop` would print, and so panic, once the window has been closed.
pub struct Screen(ManuallyDrop<Terminal<CrosstermBackend<Stdout>>>);

pub fn require() -> Result<()> {
    ensure!(
        stdout().is_terminal() && io::stdin().is_terminal(),
        "--monitor needs a terminal. Without one, run `hank` or `hank --detach`, and watch with `hank --status` or `hank-dash`."
    );
    Ok(())
}

impl Screen {
    pub fn enter() -> Result<Self> {
        require()?;
        // Restored before the panic's message is printed, or the message would vanish with the alternate screen.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report(panic);
        }));
        let screen = Self(ManuallyDrop::new(Terminal::new(CrosstermBackend::new(stdout()))?));
        TAKEN.store(true, Ordering::SeqCst);
        enable_raw_mode()?;
        // Pasted text must not be taken for keys.
        execute!(stdout(), EnterAlternateScreen, EnableBracketedPaste)?;
        Ok(screen)
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> Result<()> {
        ensure!(
            TAKEN.load(Ordering::SeqCst),
            "the monitor failed. The run is not affected."
        );
        self.0.draw(render)?;
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = disable_raw_mode();
        let _ = execute!(stdout(), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
    }
}
