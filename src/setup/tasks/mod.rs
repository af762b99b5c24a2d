//! Tasks that set-up takes from elsewhere, with no model.

pub mod beads;
mod document;
mod markdown;
mod stories;

pub use self::document::{Document, candidates};
use crate::model::plan::harmless;
use crate::model::task::TaskState;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imported {
    pub title: String,
    pub state: TaskState,
    /// How many tasks it is nested in.
    pub depth: usize,
    pub heading: String,
    /// Lines that go under the title.
    pub notes: Vec<String>,
}

impl Imported {
    /// An open task from another tool, whose title means nothing to the plan's reader.
    pub fn titled(title: &str) -> Self {
        Self {
            title: harmless(title),
            ..Self::default()
        }
    }
}

/// The tasks as the body of a plan. Headings are kept where they divide the tasks.
pub fn checklist(tasks: &[Imported]) -> String {
    let is_divided = tasks.iter().any(|task| task.heading != tasks[0].heading);
    let (mut text, mut heading) = (String::new(), "");
    for task in tasks {
        if is_divided && task.depth == 0 && task.heading != heading {
            heading = &task.heading;
            text += &format!("{}## {heading}\n\n", if text.is_empty() { "" } else { "\n" });
        }
        let (mark, note) = match task.state {
            TaskState::Open => (' ', ""),
            TaskState::Done => ('x', ""),
            TaskState::Blocked => ('!', ""),
            TaskState::Optional if task.title.to_lowercase().ends_with("(optional)") => (' ', ""),
            TaskState::Optional => (' ', " (optional)"),
        };
        let indent = "  ".repeat(task.depth);
        text += &format!("{indent}- [{mark}] {}{note}\n", task.title);
        text.extend(task.notes.iter().map(|note| format!("{indent}  {note}\n")));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::plan;

    #[test]
    fn a_document_keeps_its_states_nesting_and_headings() {
        let document = "\u{feff}# Shop\r\n1. [Cart](#cart)\r\n\r\n## Cart\r\n* [X] Totals\r\n* [ ] Tax\r\n  * [ ] VAT\r\n  1. a step\r\n\r\n\
                        ```\r\n1. sample\r\n```\r\n## Pay\r\n1) Cards\r\n2) [ ] Cash\r\n\r\n- prose\r\n## Out of scope\r\n1. Gifts";
        let expected = "## Cart\n\n- [x] Totals\n- [ ] Tax\n  - [ ] VAT\n\n## Pay\n\n- [ ] Cards\n- [ ] Cash\n\n\
                        ## Out of scope\n\n- [ ] Gifts (optional)\n";
        assert_eq!(checklist(&markdown::tasks(document)), expected);
    }

    #[test]
    fn stories_go_by_priority_and_their_words_make_no_tasks() {
        let prd = serde_json::json!({"userStories": [
            {"id": "US-2", "title": "Pay (optional)", "priority": 2, "acceptanceCriteria": ["[ ] paid\n- [ ] twice", "[DONE]"]},
            {"id": "US-1", "title": "Cart", "priority": 1, "passes": true, "description": "```\n# Future"},
        ]});
        let board = plan::parse(&checklist(&stories::tasks(&prd.to_string()).unwrap().unwrap()));
        let found: Vec<_> = board
            .tasks
            .iter()
            .map(|task| (task.title.as_str(), task.state))
            .collect();
        assert_eq!(
            found,
            [
                ("US-1: Cart", TaskState::Done),
                ("US-2: Pay {optional}", TaskState::Open)
            ]
        );
    }

    #[test]
    fn other_json_is_not_stories_and_a_broken_story_is_named() {
        let read = stories::tasks;
        assert_eq!(
            read(r#"[{"description": "Log in", "passes": false}]"#)
                .unwrap()
                .unwrap()[0]
                .title,
            "Log in"
        );
        assert!(read(r#"{"openapi": "3"}"#).unwrap().is_none() && read("[1]").unwrap().is_none());
        for broken in [
            r#"[{"title": "a"}, {"passes": true}]"#,
            r#"[{"title": "a"}, {"title": "b", "passes": "soon"}]"#,
        ] {
            assert!(read(broken).unwrap_err().to_string().contains("story 2"));
        }
    }
}
