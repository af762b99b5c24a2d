//! Tasks from one file, in Markdown or JSON.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::moved::{self, Follower};
use super::{Brief, Closing, PlanTexts, Source, Work, brief};
use crate::model::file_edit::FileEdit;
use crate::model::plan::splice::Splice;
use crate::model::plan::{self, Syntax};
use crate::model::task::{Board, Task, TaskState};
use crate::system::files::{self, plan_text};
use crate::system::project::{PLAN_FILES, Project};

/// The plan's name among [`PlanTexts`]. It is not the path, since a plan may move.
const PLAN: &str = "plan";
const JSON_SHAPE: &str = "The plan is JSON, and must stay valid JSON of the same shape. If it is empty, write an object \
    whose `userStories` is a list of objects with `id`, `title`, `description`, `acceptanceCriteria`, `priority` \
    (1 goes first) and `\"passes\": false`.";

pub struct PlanFile {
    project: Project,
    path: PathBuf,
    /// False while no file was named and none of the usual ones has any content.
    chosen: bool,
    follower: Follower,
    syntax: Syntax,
    text: String,
    texts: PlanTexts,
    board: Board,
    /// Why the file, as it is now, cannot be read.
    fault: Option<String>,
}

impl PlanFile {
    /// A relative `explicit` path starts from the working directory.
    pub fn open(project: &Project, explicit: Option<&Path>, may_be_missing: bool) -> Result<Self> {
        let path = match explicit {
            Some(path) => files::locate(path)?,
            None => project.root.join(PLAN_FILES[0]),
        };
        if explicit.is_some() && !may_be_missing && !path.exists() {
            let advice = match moved::lately(project, &path) {
                Some(new) => format!("A commit moved it to {}.", new.display()),
                None => "Check the path, or add `--mode plan` to have it written.".to_owned(),
            };
            bail!("the plan {} does not exist. {advice}", path.display());
        }
        let mut this = Self {
            project: project.clone(),
            syntax: syntax_of(&path),
            path,
            chosen: explicit.is_some(),
            follower: Follower::from_now_on(project),
            text: String::new(),
            texts: PlanTexts::default(),
            board: Board::default(),
            fault: None,
        };
        if let Some(text) = this.read()? {
            this.take(text)?;
        }
        if this.syntax.is_json() && !this.board.counted && !may_be_missing {
            bail!(
                "{} holds no tasks. Add some, or add `--mode plan` to have them written.",
                this.path.display()
            );
        }
        Ok(this)
    }

    /// Whether the file says how far the work has got. Plan mode's prose reads the same once it has been carried out.
    pub fn shows_progress(&self) -> bool {
        self.syntax != Syntax::PLAN_MODE || plan::parse(&self.text).counted
    }

    pub fn into_board(self) -> Board {
        self.board
    }

    /// A plan that has been deleted or spoilt keeps its last text: that closes no task.
    fn refresh(&mut self) -> Result<()> {
        self.follow_move();
        self.fault = match self.take_if_changed() {
            Ok(()) => None,
            Err(error) if self.board.counted => Some(format!("{error:#}")),
            Err(error) => return Err(error),
        };
        Ok(())
    }

    fn take_if_changed(&mut self) -> Result<()> {
        match self.read()? {
            Some(text) if text != self.text => self.take(text),
            _ => Ok(()),
        }
    }

    fn read(&mut self) -> Result<Option<String>> {
        if self.chosen {
            return plan_text::read(&self.path);
        }
        for path in PLAN_FILES.map(|name| self.project.root.join(name)) {
            if let Some(text) = plan_text::read(&path)?.filter(|text| !plan::is_stub(text)) {
                self.path = path;
                self.chosen = true;
                return Ok(Some(text));
            }
        }
        Ok(None)
    }

    fn take(&mut self, text: String) -> Result<()> {
        if !self.syntax.is_json() && plan::json::is_json(&text) {
            self.syntax = Syntax::Json(None);
        }
        let reading = self.syntax.read(&text, &self.board.tasks);
        self.board = plan::board(reading.with_context(|| self.path.display().to_string())?, &self.board);
        if is_closed_to_the_agent(self.project.relative(&self.path)) {
            for task in &mut self.board.tasks {
                task.is_marked_by_hank = true;
            }
        }
        self.texts = PlanTexts::of([(PLAN.to_owned(), text.clone())]);
        self.text = text;
        Ok(())
    }

    /// Applies a change to the plan as it is now, since the user may edit it at any time.
    fn edit(&mut self, change: impl Fn(&Syntax, &str) -> Result<Vec<Splice>>) -> Result<Vec<FileEdit>> {
        self.follow_move();
        if !self.chosen {
            self.read()?;
        }
        plan_text::try_edit(&self.path, &self.text, |text| change(&self.syntax, text))
    }
}

/// Claude Code lets no unattended agent edit these folders.
fn is_closed_to_the_agent(path: &Path) -> bool {
    path.iter().any(|part| part == ".claude" || part == ".git")
}

fn syntax_of(path: &Path) -> Syntax {
    let is_json = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    if is_json {
        Syntax::Json(task_master_tag(path))
    } else if path.ancestors().any(|folder| folder.ends_with(".claude/plans")) {
        Syntax::PLAN_MODE
    } else {
        Syntax::MARKDOWN
    }
}

/// Task Master notes the tag that it is switched to in `.taskmaster/state.json`.
fn task_master_tag(path: &Path) -> Option<String> {
    let home = path.ancestors().find(|folder| folder.ends_with(".taskmaster"))?;
    let state: serde_json::Value = files::read_state(&home.join("state.json"))?;
    Some(state["currentTag"].as_str()?.to_owned())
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

    fn follow_move(&mut self) {
        if !self.text.is_empty() {
            self.path = self.follower.follow(&self.path);
        }
    }

    fn sync(&mut self) -> Result<Board> {
        self.refresh()?;
        Ok(self.board.clone())
    }

    fn brief(&mut self, task: Option<&Task>) -> Result<Brief> {
        let file = self.project.relative(&self.path);
        let mut brief = Brief::default();
        if let Some(task) = task.filter(|task| task.is_whole_plan) {
            brief.task = brief::whole_plan(task, &self.text, file);
        } else if let Some(task) = task {
            let gone = Task {
                span: 0..0,
                ..task.clone()
            };
            brief.task = brief::describe(self.board.find(&task.key).unwrap_or(&gone), &self.text, file);
            brief.standing.extend(brief::companions(&self.path, file));
            if self.board.is_document {
                brief
                    .standing
                    .extend(brief::around_tasks(&self.board, &self.text, file));
            }
        } else if self.syntax.is_json() {
            brief.standing.push(JSON_SHAPE.to_owned());
        } else if !self.board.counted && !self.text.trim().is_empty() {
            let text = brief::excerpt(&self.text, file);
            brief.standing.push(format!("The plan, {}:\n\n{text}", file.display()));
        }
        Ok(brief)
    }

    fn finish(&mut self, task: &Task, _work: &Work) -> Result<Vec<FileEdit>> {
        self.mark(task, TaskState::Done)
    }

    fn texts(&self) -> PlanTexts {
        self.texts.clone()
    }

    fn board_of(&self, texts: &PlanTexts) -> Board {
        self.parse(texts.get(PLAN).unwrap_or_default())
    }

    fn parse(&self, text: &str) -> Board {
        let reading = self.syntax.read(text, &self.board.tasks).unwrap_or_default();
        plan::board(reading, &Board::default())
    }

    fn board_in(&self, root: &Path) -> Option<Board> {
        let copy = root.join(self.path.strip_prefix(&self.project.root).ok()?);
        Some(self.parse(&plan_text::read(&copy).ok()??))
    }

    fn reopen(&mut self, keys: &[String], before: &PlanTexts) -> Result<Vec<FileEdit>> {
        let before = before.get(PLAN).unwrap_or_default();
        self.edit(|syntax, text| syntax.reopen(text, keys, before))
    }

    fn mark(&mut self, task: &Task, state: TaskState) -> Result<Vec<FileEdit>> {
        self.edit(|syntax, text| syntax.set_state(text, task, state))
    }

    fn objection(&mut self, _task: &Task) -> Option<String> {
        let fault = self.fault.as_ref()?.trim_end_matches('.');
        Some(format!(
            "the plan can no longer be read, and must be mended first: {fault}"
        ))
    }

    fn add(&mut self, heading: &str, titles: &[String]) -> Result<Vec<FileEdit>> {
        self.edit(|syntax, text| syntax.add(text, heading, titles))
    }

    fn settle(&mut self, _verified: bool) -> Result<Vec<FileEdit>> {
        self.refresh()?;
        if !self.board.tasks.iter().any(|task| task.is_finished_parent) {
            return Ok(Vec::new());
        }
        let earlier = self.board.tasks.clone();
        self.edit(|syntax, text| syntax.tick_finished_parents(text, &earlier))
    }
}
