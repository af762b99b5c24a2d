//! What each key does.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use crate::follow::View;
use crate::follow::plan::ShownTask;
use crate::model::text::plain;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Leave,
    TogglePause,
    Stop,
    Say(String),
    Retry { id: String, note: String },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Watching,
    Help,
    ConfirmingStop,
    /// Which of the view's stuck tasks is to be retried.
    Choosing(usize),
    Typing(Draft),
}

/// Words for the agent that have not been sent yet.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Draft {
    pub text: String,
    /// The id of the task to retry with them. `None` sends them to the next prompt.
    pub retry: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
pub enum Pane {
    #[default]
    Activity,
    Events,
    Plan,
}

/// All that the monitor remembers between frames.
#[derive(Debug, Default)]
pub struct Ui {
    pub mode: Mode,
    pub focus: Pane,
    /// The focused pane fills the screen.
    pub zoomed: bool,
    /// For each pane, how many rows the user has moved down from where it would be. Drawing keeps these in range.
    pub scroll: [isize; 3],
    /// What a log held when the user scrolled back in it. It stands still for them until they return to its end.
    pub held: [Option<View>; 3],
    /// The focused pane's height when it was last drawn.
    pub page: isize,
    /// The most rows that the workers have needed. Keeping them holds the panes still between loops.
    pub job_rows: usize,
    /// The answer to the last key.
    pub notice: String,
}

impl Ui {
    pub fn handle(&mut self, event: &Event, view: &View) -> Option<Action> {
        match (event, &mut self.mode) {
            (Event::Paste(pasted), Mode::Typing(draft)) => draft.text.push_str(&plain(&pasted.replace('\r', "\n"))),
            (Event::Key(key), _) if !key.is_release() => {
                self.notice.clear();
                return self.press(*key, view.status.pid.is_some(), &view.stuck);
            }
            _ => {}
        }
        None
    }

    fn press(&mut self, key: KeyEvent, alive: bool, stuck: &[ShownTask]) -> Option<Action> {
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        match std::mem::take(&mut self.mode) {
            Mode::Typing(draft) => self.type_into(draft, key.code, control),
            _ if control => (key.code == KeyCode::Char('c')).then_some(Action::Leave),
            _ if matches!(key.code, KeyCode::Char('q' | 'Q')) => Some(Action::Leave),
            Mode::ConfirmingStop => matches!(key.code, KeyCode::Char('y' | 'Y')).then_some(Action::Stop),
            Mode::Help => None,
            Mode::Choosing(index) => {
                self.mode = choose(index, key.code, stuck);
                None
            }
            Mode::Watching if key.code == KeyCode::Char('r') && stuck.is_empty() => {
                self.notice = "No task is set aside, blocked or undone.".to_owned();
                None
            }
            Mode::Watching => self.command(key.code, alive),
        }
    }

    fn type_into(&mut self, mut draft: Draft, code: KeyCode, control: bool) -> Option<Action> {
        let text = &mut draft.text;
        match (code, control) {
            (KeyCode::Esc, _) | (KeyCode::Char('c'), true) => return None,
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => {
                let note = text.trim().to_owned();
                return match draft.retry {
                    Some(id) => Some(Action::Retry { id, note }),
                    None => (!note.is_empty()).then_some(Action::Say(note)),
                };
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(text.pop()),
            (KeyCode::Char('u'), true) => text.clear(),
            (KeyCode::Char('w'), true) => text.truncate(text.trim_end().rfind(' ').map_or(0, |space| space + 1)),
            (KeyCode::Char(letter), false) => text.push(letter),
            _ => {}
        }
        self.mode = Mode::Typing(draft);
        None
    }

    fn command(&mut self, code: KeyCode, alive: bool) -> Option<Action> {
        const ORDER: [Pane; 3] = [Pane::Activity, Pane::Events, Pane::Plan];
        let focus = self.focus as usize;
        let page = self.page.max(1);
        let mut scroll_by = |rows: isize| self.scroll[focus] = self.scroll[focus].saturating_add(rows);
        match code {
            KeyCode::Char('p' | 's') if !alive => self.notice = "The run is over.".to_owned(),
            KeyCode::Char('p') => return Some(Action::TogglePause),
            KeyCode::Char('s') => self.mode = Mode::ConfirmingStop,
            KeyCode::Char('m') => self.mode = Mode::Typing(Draft::default()),
            KeyCode::Char('r') => self.mode = Mode::Choosing(0),
            KeyCode::Char('?' | 'h') | KeyCode::F(1) => self.mode = Mode::Help,
            KeyCode::Char('z') | KeyCode::Enter => self.zoomed = !self.zoomed,
            KeyCode::Tab | KeyCode::Right => self.focus = ORDER[(focus + 1) % 3],
            KeyCode::BackTab | KeyCode::Left => self.focus = ORDER[(focus + 2) % 3],
            KeyCode::Up | KeyCode::Char('k') => scroll_by(-1),
            KeyCode::Down | KeyCode::Char('j') => scroll_by(1),
            KeyCode::PageUp => scroll_by(-page),
            KeyCode::PageDown | KeyCode::Char(' ') => scroll_by(page),
            KeyCode::Home | KeyCode::Char('g') => scroll_by(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => scroll_by(isize::MAX),
            KeyCode::Esc => {
                self.zoomed = false;
                self.scroll = [0; 3];
            }
            _ => {}
        }
        None
    }
}

fn choose(index: usize, code: KeyCode, stuck: &[ShownTask]) -> Mode {
    let Some(task) = stuck.get(index) else {
        return Mode::Watching;
    };
    match code {
        KeyCode::Esc => Mode::Watching,
        KeyCode::Up | KeyCode::Char('k') => Mode::Choosing(index.saturating_sub(1)),
        KeyCode::Down | KeyCode::Char('j') => Mode::Choosing((index + 1).min(stuck.len() - 1)),
        KeyCode::Enter => Mode::Typing(Draft {
            text: String::new(),
            retry: Some(task.id.clone()),
        }),
        _ => Mode::Choosing(index),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::tasks::row::TaskRow;

    fn actions(typed: &str, alive: bool) -> Vec<Action> {
        let key = |letter| match letter {
            '\r' => KeyCode::Enter.into(),
            '\x1b' => KeyCode::Esc.into(),
            '\x7f' => KeyCode::Backspace.into(),
            '\x03' => KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL),
            letter => KeyCode::Char(letter).into(),
        };
        let task = |id: &str| TaskRow {
            id: id.to_owned(),
            ..TaskRow::default()
        };
        let stuck = ["one", "two"].map(|id| ShownTask::of(&task(id)));
        let mut ui = Ui::default();
        typed
            .chars()
            .filter_map(|letter| ui.press(key(letter), alive, &stuck))
            .collect()
    }

    #[test]
    fn keys_become_actions() {
        for (typed, expected) in [
            ("q", vec![Action::Leave]),
            ("?q", vec![Action::Leave]),
            ("\x03", vec![Action::Leave]),
            ("pp", vec![Action::TogglePause, Action::TogglePause]),
            ("sy", vec![Action::Stop]),
            ("sny", vec![]),
            ("mquit, psy日本\x7f\r", vec![Action::Say("quit, psy日".into())]),
            (
                "rjj\reuros\r",
                vec![Action::Retry {
                    id: "two".into(),
                    note: "euros".into(),
                }],
            ),
            (
                "r\r\r",
                vec![Action::Retry {
                    id: "one".into(),
                    note: String::new(),
                }],
            ),
            ("r\x1b\rr\rno\x1b", vec![]),
            ("mno\x1bm \rmno\x03", vec![]),
        ] {
            assert_eq!(actions(typed, true), expected, "{typed:?}");
        }
    }

    #[test]
    fn a_run_that_is_over_cannot_be_paused_or_stopped() {
        assert_eq!(actions("psy", false), []);
    }
}
