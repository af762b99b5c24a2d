//! What each key does.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use crate::follow::View;
use crate::model::text::plain;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Leave,
    TogglePause,
    Stop,
    Say(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Watching,
    Help,
    ConfirmingStop,
    Typing(String),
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
            (Event::Paste(pasted), Mode::Typing(text)) => text.push_str(&plain(&pasted.replace('\r', "\n"))),
            (Event::Key(key), _) if !key.is_release() => {
                self.notice.clear();
                return self.press(*key, view.status.pid.is_some());
            }
            _ => {}
        }
        None
    }

    fn press(&mut self, key: KeyEvent, alive: bool) -> Option<Action> {
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        match std::mem::take(&mut self.mode) {
            Mode::Typing(text) => self.type_into(text, key.code, control),
            _ if control => (key.code == KeyCode::Char('c')).then_some(Action::Leave),
            _ if matches!(key.code, KeyCode::Char('q' | 'Q')) => Some(Action::Leave),
            Mode::ConfirmingStop => matches!(key.code, KeyCode::Char('y' | 'Y')).then_some(Action::Stop),
            Mode::Help => None,
            Mode::Watching => self.command(key.code, alive),
        }
    }

    fn type_into(&mut self, mut text: String, code: KeyCode, control: bool) -> Option<Action> {
        match (code, control) {
            (KeyCode::Esc, _) | (KeyCode::Char('c'), true) => return None,
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => {
                return (!text.trim().is_empty()).then(|| Action::Say(text.trim().to_owned()));
            }
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(text.pop()),
            (KeyCode::Char('u'), true) => text.clear(),
            (KeyCode::Char('w'), true) => text.truncate(text.trim_end().rfind(' ').map_or(0, |space| space + 1)),
            (KeyCode::Char(letter), false) => text.push(letter),
            _ => {}
        }
        self.mode = Mode::Typing(text);
        None
    }

    fn command(&mut self, code: KeyCode, alive: bool) -> Option<Action> {
        const ORDER: [Pane; 3] = [Pane::Activity, Pane::Events, Pane::Plan];
        let (focus, page) = (self.focus as usize, self.page.max(1));
        let mut scroll_by = |rows: isize| self.scroll[focus] = self.scroll[focus].saturating_add(rows);
        match code {
            KeyCode::Char('p' | 's') if !alive => self.notice = "The run is over.".to_owned(),
            KeyCode::Char('p') => return Some(Action::TogglePause),
            KeyCode::Char('s') => self.mode = Mode::ConfirmingStop,
            KeyCode::Char('m') => self.mode = Mode::Typing(String::new()),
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
            KeyCode::Esc => (self.zoomed, self.scroll) = Default::default(),
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn actions(typed: &str, alive: bool) -> Vec<Action> {
        let key = |letter| match letter {
            '\r' => KeyCode::Enter.into(),
            '\x1b' => KeyCode::Esc.into(),
            '\x7f' => KeyCode::Backspace.into(),
            '\x03' => KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL),
            letter => KeyCode::Char(letter).into(),
        };
        let mut ui = Ui::default();
        typed
            .chars()
            .filter_map(|letter| ui.press(key(letter), alive))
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
