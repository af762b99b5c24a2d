//! Tasks from a Markdown plan.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{Brief, Closing, PlanTexts, Source, Work};
use crate::model::file_edit::FileEdit;
use crate::model::plan;
use crate::model::plan::splice::Splice;
use crate::model::task::{Board, Task, TaskState};
use crate::system::files::{self, plan_text};
use crate::system::project::{PLAN_FILES, Project};

/// The most bytes of a plan that go into a prompt. The agent can read the rest.
const BRIEF_LIMIT: usize = 40_000;
/// The plan's name among [`PlanTexts`]. It is not the path, since a plan may move.
const PLAN: &str = "plan";

pub struct PlanFile {
    project: Project,
    path: PathBuf,
    /// False while no file was named and none of the usual ones has any content.
    chosen: bool,
    text: String,
    texts: PlanTexts,
    board: Board,
}

impl PlanFile {
    /// A relative `explicit` path starts from the working directory.
    pub fn open(project: &Project, explicit: Option<&Path>, may_be_missing: bool) -> Result<Self> {
        let path = match explicit {
            Some(path) => files::locate(path)?,
            None => project.root.join(PLAN_FILES[0]),
        };
        ensure!(
            explicit.is_none() || may_be_missing || path.exists(),
            "the plan {} does not exist. Check the path, or add `--mode plan` to have it written.",
            path.display()
        );
        let chosen = explicit.is_some();
        let mut this = Self {
            project: project.clone(),
            path,
            chosen,
            text: String::new(),
            texts: PlanTexts::default(),
            board: Board::default(),
        };
        this.refresh()?;
        Ok(this)
    }

    pub fn into_board(self) -> Board {
        self.board
    }

    /// A plan that has been deleted keeps its last text: that closes no task.
    fn refresh(&mut self) -> Result<()> {
        let text = if self.chosen {
            plan_text::read(&self.path)?
        } else {
            self.choose()?
        };
        if let Some(text) = text.filter(|text| *text != self.text) {
            self.board = plan::parse_after(&text, &self.board);
            self.texts = PlanTexts::of([(PLAN.to_owned(), text.clone())]);
            self.text = text;
        }
        Ok(())
    }

    fn choose(&mut self) -> Result<Option<String>> {
        for path in PLAN_FILES.map(|name| self.project.root.join(name)) {
            if let Some(text) = plan_text::read(&path)?.filter(|text| !plan::is_stub(text)) {
                self.path = path;
                self.chosen = true;
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    /// Applies a change to the plan as it is now, since the user may edit it at any time.
    fn edit(&mut self, change: impl Fn(&str) -> Vec<Splice>) -> Result<Vec<FileEdit>> {
        if !self.chosen {
            self.choose()?;
        }
        plan_text::edit(&self.path, &self.text, change)
    }
}

/// The start of a text from this file, saying so if that is not all.
pub(super) fn excerpt(text: &str, file: &Path) -> String {
    let text = plan::body(text).trim_end();
    if text.len() <= BRIEF_LIMIT {
        return text.to_owned();
    }
    format!(
        "{}\n\n(Cut here. Read {} for the rest.)",
        &text[..text.floor_char_boundary(BRIEF_LIMIT)],
        file.display()
    )
}

/// Where the task is, then its own text with its children.
pub(super) fn describe(task: &Task, text: &str, file: &Path) -> String {
    let under = if task.heading.is_empty() {
        String::new()
    } else {
        format!(", under \"{}\"", task.heading)
    };
    let own = text
        .get(task.span.clone())
        .filter(|own| !own.is_empty())
        .unwrap_or(&task.title);
    format!(
        "From {}, line {}{under}:\n\n{}",
        file.display(),
        task.line,
        excerpt(own, file)
    )
}

impl Source for PlanFile {
    fn closing(&self) -> Closing {
        Closing::Checkbox
    }

    /// The plan, then the file in the repository that it links to, if it is a link.
    fn files(&self) -> Vec<PathBuf> {
        let target = self.path.canonicalize().ok();
        let target = target.filter(|target| *target != self.path && target.starts_with(&self.project.work_tree));
        [self.path.clone()].into_iter().chain(target).collect()
    }

    fn sync(&mut self) -> Result<Board> {
        self.refresh()?;
        Ok(self.board.clone())
    }

    fn brief(&mut self, task: Option<&Task>) -> Result<Brief> {
        let file = self.project.relative(&self.path);
        let mut brief = Brief::default();
        match task {
            Some(task) => {
                let gone = Task {
                    span: 0..0,
                    ..task.clone()
                };
                brief.task = describe(self.board.find(&task.key).unwrap_or(&gone), &self.text, file);
            }
            None if self.board.counted || self.text.trim().is_empty() => {}
            None => brief.standing.push(format!(
                "The plan, {}:\n\n{}",
                file.display(),
                excerpt(&self.text, file)
            )),
        }
        Ok(brief)
    }

    fn finish(&mut self, task: &Task, _work: &Work) -> Result<Vec<FileEdit>> {
        self.mark(task, TaskState::Done)
    }

    fn texts(&self) -> PlanTexts {
        self.texts.clone()
    }

    fn reopen(&mut self, keys: &[String], before: &PlanTexts) -> Result<Vec<FileEdit>> {
        let before = before.get(PLAN).unwrap_or_default();
        self.edit(|text| plan::reopen(text, keys, before))
    }

    fn mark(&mut self, task: &Task, state: TaskState) -> Result<Vec<FileEdit>> {
        self.edit(|text| plan::set_state(text, task, state))
    }

    fn add(&mut self, heading: &str, titles: &[String]) -> Result<Vec<FileEdit>> {
        self.edit(|text| plan::addition(text, heading, titles))
    }
}
