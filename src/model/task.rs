//! A unit of work, whichever source it came from.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    #[default]
    Open,
    Done,
    Optional,
    Blocked,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    /// Unique on its board, and unchanged when the task is ticked or other tasks come and go.
    pub key: String,
    /// The first line without marker and box: the agent's `HANK_TASK`.
    pub title: String,
    pub state: TaskState,
    /// The nearest enclosing task, as an index into the board.
    pub parent: Option<usize>,
    /// Tasks of one stage may run side by side; a later stage waits for the earlier ones. `None` holds nobody up.
    pub stage: Option<usize>,
    /// The heading or phase that the task is under, for display.
    pub heading: String,
    /// The name that other tasks use in `(after: …)`.
    pub id: Option<String>,
    /// Ids that must be done first. When there are any, they replace the order of stages.
    pub after: Vec<String>,
    pub issue: Option<u64>,
    /// Where it is in its file, from 1; 0 when it is in no file.
    pub line: usize,
    /// Its bytes in its file, children included.
    pub span: std::ops::Range<usize>,
    /// It has no box: it is a heading, or an item of a list that uses `[DONE]`.
    pub bare: bool,
    /// Its source does not let it start yet, as in a phase that has not been reached.
    pub held: bool,
    /// The commands of its `(check: …)` notes, its parts' included.
    pub checks: Vec<String>,
    /// How many of its steps are left. A step is marked like a task, and is not counted or handed out as one.
    pub open_steps: usize,
    /// Doing it need not change the project, as with a closing checklist.
    pub may_change_nothing: bool,
    /// It has no box for the agent to tick, as with a status or a story in JSON.
    pub is_marked_by_hank: bool,
    /// It stands for all of a plan that is written as prose. Its span is only the line that bears its mark.
    pub is_whole_plan: bool,
    /// It is only a name for the tasks after it, as 2 is for 2.1 and 2.2, so its tick claims no work.
    pub is_group: bool,
    /// It is open, and says nothing beyond the tasks that make it up, which are finished.
    pub is_finished_parent: bool,
}

impl Task {
    pub fn is_unfinished(&self) -> bool {
        matches!(self.state, TaskState::Open | TaskState::Blocked)
    }

    /// What `(after: …)` may call it.
    pub fn names(&self) -> impl Iterator<Item = String> {
        self.id
            .iter()
            .cloned()
            .chain(self.issue.map(|number| format!("#{number}")))
    }
}

/// Every task of a source, in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Board {
    pub tasks: Vec<Task>,
    /// False for a plan of prose or tables: the agent chooses its work, and the plan is no evidence of being done.
    pub counted: bool,
    /// The format that was read, and how it is worked through. Empty if there is nothing to say.
    pub format: String,
    /// It is more than a checklist, so the text around its tasks bears on each of them.
    pub is_document: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub open: usize,
    pub done: usize,
    pub optional: usize,
    pub blocked: usize,
}

impl Board {
    pub fn counts(&self) -> Option<Counts> {
        self.counted.then(|| Counts {
            open: self.in_state(TaskState::Open).count(),
            done: self.in_state(TaskState::Done).count(),
            optional: self.in_state(TaskState::Optional).count(),
            blocked: self.in_state(TaskState::Blocked).count(),
        })
    }

    pub fn in_state(&self, state: TaskState) -> impl Iterator<Item = &Task> {
        self.tasks.iter().filter(move |task| task.state == state)
    }

    /// The tasks that enclose this one, innermost first.
    pub fn ancestors<'a>(&'a self, task: &Task) -> impl Iterator<Item = &'a Task> + use<'a> {
        let parent = |task: &Task| self.tasks.get(task.parent?);
        std::iter::successors(parent(task), move |task| parent(task))
    }

    pub fn find(&self, key: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.key == key)
    }

    /// Whether this task is nested, at any depth, in the one with this key.
    pub fn is_part_of(&self, task: &Task, key: &str) -> bool {
        self.ancestors(task).any(|above| above.key == key)
    }

    /// How many of a task's steps and nested tasks are left to do.
    pub fn open_parts(&self, key: &str) -> usize {
        let steps = self.find(key).map_or(0, |task| task.open_steps);
        steps
            + self
                .in_state(TaskState::Open)
                .filter(|task| self.is_part_of(task, key))
                .count()
    }
}
