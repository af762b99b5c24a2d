//! The terminal monitor: waits for a key, a change on disk or a tick, then draws.

mod footer;
mod gauges;
pub mod keys;
mod panes;
pub mod screen;
mod style;
pub mod terminal;

use std::process::ExitCode;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use anyhow::Result;
use crossterm::event::Event;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use self::keys::{Action, Ui};
use self::terminal::Screen;
use crate::actions;
use crate::follow::{TICK, Waker, Watched};
use crate::model::text::plain;
use crate::system::console;
use crate::system::project::Project;
use crate::system::project::control::Control;

/// The least time between frames, so that a flood of changes is drawn in batches.
const FRAME: Duration = Duration::from_millis(20);

enum Wake {
    Changed,
    Input(Event),
    /// A signal, or the end of the terminal.
    Leave,
}

/// Shows the project's latest run until the user leaves. Gives the run's exit code if it has ended by then.
/// `notice` stays at the foot of the screen until the first key.
pub fn attach(project: &Project, notice: &str) -> Result<ExitCode> {
    let mut watched = Watched::new(project.clone());
    show(
        &mut watched,
        Ui {
            notice: notice.to_owned(),
            ..Ui::default()
        },
    )?;
    watched.refresh();
    let status = watched.view(Timestamp::now()).status;
    if let Some(pid) = status.pid {
        console::say(format_args!(
            "The run goes on (pid {pid}). Come back with `hank --monitor`, or end it with `hank --stop .`"
        ));
        return Ok(ExitCode::SUCCESS);
    }
    console::say(plain(
        format!("{}\n{}\n{}", status.message, status.outcome, status.next).trim(),
    ));
    Ok(watched
        .state()
        .ending
        .as_ref()
        .map_or(ExitCode::FAILURE, |ending| ending.exit_code.into()))
}

fn show(watched: &mut Watched, mut ui: Ui) -> Result<()> {
    let (sender, wakes) = mpsc::channel();
    let signals = forward_signals(sender.clone())?;
    let mut screen = Screen::enter()?;
    forward_input(sender.clone());
    let mut waker = Waker::new(move || drop(sender.send(Wake::Changed)));
    loop {
        watched.refresh();
        if waker.watch(watched.folders()) {
            watched.refresh();
        }
        let now = Timestamp::now();
        let view = watched.view(now);
        screen.draw(|frame| screen::draw(frame, &view, &mut ui, now, &TimeZone::system()))?;
        std::thread::sleep(FRAME);
        // Ticks fall just after each whole second, so that no countdown skips a figure.
        let into_second = Duration::from_nanos(Timestamp::now().subsec_nanosecond().unsigned_abs().into());
        for wake in wakes
            .recv_timeout(TICK.saturating_sub(into_second))
            .into_iter()
            .chain(wakes.try_iter())
        {
            let action = match wake {
                Wake::Changed => None,
                Wake::Input(event) => ui.handle(&event, &view),
                Wake::Leave => Some(Action::Leave),
            };
            match action {
                None => {}
                Some(Action::Leave) => {
                    signals.close();
                    return Ok(());
                }
                Some(action) => ui.notice = steer(action, &watched.project).unwrap_or_else(|e| format!("{e:#}")),
            }
        }
    }
}

/// Carries an action out, and gives the words that confirm it.
fn steer(action: Action, project: &Project) -> Result<String> {
    match action {
        Action::Leave => Ok(String::new()),
        Action::Say(text) => actions::say(project, &text),
        Action::TogglePause if Control::of(project).pause_requested() => actions::unpause(project),
        Action::TogglePause => actions::pause(project),
        Action::Stop => actions::stop(project),
        Action::Retry { id, note } => actions::retry(project, None, &id, &note),
    }
}

fn forward_signals(sender: Sender<Wake>) -> Result<signal_hook::iterator::Handle> {
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    let handle = signals.handle();
    std::thread::spawn(move || signals.forever().try_for_each(|_| sender.send(Wake::Leave)));
    Ok(handle)
}

fn forward_input(sender: Sender<Wake>) {
    std::thread::spawn(move || {
        while let Ok(event) = crossterm::event::read() {
            sender.send(Wake::Input(event))?;
        }
        sender.send(Wake::Leave)
    });
}
