//! Tasks from the checklists of a `.plan/`, one phase at a time.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::brief::{describe, excerpt};
use super::moved::Follower;
use super::{Brief, Closing, PlanTexts, Source, Work};
use crate::model::file_edit::FileEdit;
use crate::model::phases::Checklist;
use crate::model::phases::Phases;
use crate::model::phases::overview::Overview;
use crate::model::plan::splice::Splice;
use crate::model::plan::{self, Syntax};
use crate::model::task::{Board, Task, TaskState};
use crate::model::text::one_line;
use crate::system::files::plan_text;
use crate::system::project::Project;
use crate::system::project::plan_tree::{CALL_CHAIN, CHECKLIST, PlanTree, SPEC};

const FORMAT: &str = include_str!("../../templates/hplan/format.md");
/// The overview's name among [`PlanTexts`]. A checklist has its phase's id, which holds no slash.
const OVERVIEW: &str = "/overview";
const RULES: &str = "The plan is the .plan/ folder, and each task is an item of one phase's checklist.md. hank keeps \
    current_phase and the phases' ticks and counts in overview.md, and starts the next phase once this one is done and \
    verified: leave those alone. Starting this run was the user's approval of the plan. Log decisions in \
    .plan/decisions.md, and errors worth remembering in .plan/errors.md.";

pub struct Hplan {
    project: Project,
    tree: PlanTree,
    follower: Follower,
    /// `None` until a plan has been written.
    plan: Option<Phases>,
    /// The phase being worked on. Only `settle` moves it on, whatever the agent writes in the overview.
    active: Option<String>,
    /// The phases that have had items in this run: for them an empty checklist means done, not unwritten.
    itemised: HashSet<String>,
}

impl Hplan {
    pub fn open(project: &Project, may_be_missing: bool) -> Result<Self> {
        let tree = PlanTree::at(&project.root);
        let mut this = Self {
            project: project.clone(),
            tree,
            follower: Follower::from_now_on(project),
            plan: None,
            active: None,
            itemised: HashSet::new(),
        };
        this.refresh()?;
        ensure!(
            this.plan.is_some() || !this.tree.overview_file().exists(),
            ".plan/overview.md has no `current_phase:` line, so it is not an hplan plan. Add one, or move it aside."
        );
        if may_be_missing {
            return Ok(this);
        }
        let phases = this.plan.as_ref().map_or(&[][..], |plan| &plan.overview.phases);
        ensure!(
            !phases.is_empty(),
            "there are no phases in .plan/overview.md. Have them written with `hank --mode plan --source hplan`, \
             or start with `hank plan init NAME PHASE…`."
        );
        let mut ids = HashSet::new();
        for phase in phases {
            this.tree.phase_file(&phase.id, CHECKLIST)?;
            let (id, line) = (&phase.id, phase.line);
            ensure!(
                ids.insert(id.to_ascii_lowercase()),
                ".plan/overview.md:{line}: {id} is listed twice. Rename one."
            );
        }
        Ok(this)
    }

    /// An overview that has been deleted or spoilt keeps its last text: that closes no task.
    fn refresh(&mut self) -> Result<()> {
        self.follow_move();
        let last = || self.plan.as_ref().map(|plan| plan.overview.clone());
        let Some(overview) = self.tree.overview()?.or_else(last) else {
            return Ok(());
        };
        let mut plan = self.tree.phases(overview)?;
        for (line, checklist) in plan.overview.phases.iter().zip(&mut plan.checklists) {
            if checklist.board.counted {
                self.itemised.insert(line.id.clone());
            }
            checklist.board.counted = checklist.text.is_some() && self.itemised.contains(&line.id);
        }
        if self.active_in(&plan).is_none() {
            self.active = plan.active().map(|phase| plan.id(phase).to_owned());
        }
        self.plan = Some(plan);
        Ok(())
    }

    fn active_in(&self, plan: &Phases) -> Option<usize> {
        plan.overview.position(self.active.as_ref()?)
    }

    /// Applies a change to the overview as it is now, since the user may edit it at any time.
    fn edit_overview(&self, plan: &Phases, change: impl Fn(&Phases) -> Vec<Splice>) -> Result<Vec<FileEdit>> {
        let ids = |overview: &Overview| overview.phases.iter().map(|phase| phase.id.clone()).collect::<Vec<_>>();
        plan_text::edit(&self.tree.overview_file(), &plan.overview.text, |text| {
            let overview = Overview::parse(text.to_owned()).filter(|now| ids(now) == ids(&plan.overview));
            let Some(overview) = overview else { return Vec::new() };
            let checklists = plan.checklists.clone();
            change(&Phases { overview, checklists })
        })
    }

    fn edit_checklist(&self, id: &str, change: impl Fn(&str) -> Result<Vec<Splice>>) -> Result<Vec<FileEdit>> {
        plan_text::try_edit(&self.tree.phase_file(id, CHECKLIST)?, "", change)
    }

    fn tick_finished_parents(&self) -> Result<Vec<FileEdit>> {
        let mut edits = Vec::new();
        let Some(plan) = &self.plan else { return Ok(edits) };
        for phase in plan.all() {
            let tasks = &plan.checklists[phase].board.tasks;
            if tasks
                .iter()
                .any(|task| task.is_finished_parent && task.state == TaskState::Open)
            {
                edits.extend(self.edit_checklist(plan.id(phase), |text| {
                    Syntax::MARKDOWN.tick_finished_parents(text, tasks)
                })?);
            }
        }
        Ok(edits)
    }

    /// Lists these phases again, unticked, if they were open `before` and have been ticked or removed.
    fn reopen_phases(&self, ids: &[&str], before: &Overview) -> Result<Vec<FileEdit>> {
        let phases = before.phases.iter().filter(|phase| ids.contains(&phase.id.as_str()));
        let keys: Vec<_> = phases.map(|phase| phase.task.key.clone()).collect();
        plan_text::try_edit(&self.tree.overview_file(), &before.text, |text| {
            Syntax::MARKDOWN.reopen(text, &keys, &before.text)
        })
    }

    fn quote(&self, path: &Path, text: &str) -> String {
        let file = self.project.relative(path);
        format!("{}:\n\n{}", file.display(), excerpt(text, file))
    }

    /// The overview, and what this phase's files say beyond their templates.
    fn standing(&self, plan: &Phases, phase: Option<usize>) -> Result<Vec<String>> {
        let mut texts = vec![self.quote(&self.tree.overview_file(), &plan.overview.text)];
        for (id, name) in phase
            .into_iter()
            .flat_map(|phase| [SPEC, CALL_CHAIN].map(|name| (plan.id(phase), name)))
        {
            if let Some(text) = self.tree.phase_text(id, name)?.filter(|text| !plan::is_stub(text)) {
                texts.push(self.quote(&self.tree.phase_file(id, name)?, &text));
            }
        }
        Ok(texts)
    }
}

/// The tasks as they stand, for a report.
pub(super) fn read_board(tree: &PlanTree) -> Result<Board> {
    let plan = tree.overview()?.map(|overview| tree.phases(overview)).transpose()?;
    Ok(plan.map(|plan| plan.board(plan.active())).unwrap_or_default())
}

impl Source for Hplan {
    fn closing(&self) -> Closing {
        Closing::Checkbox
    }

    fn files(&self) -> Vec<PathBuf> {
        vec![self.tree.dir.clone()]
    }

    fn follow_move(&mut self) {
        if self.plan.is_some() {
            self.tree.dir = self.follower.follow(&self.tree.dir);
        }
    }

    fn sync(&mut self) -> Result<Board> {
        self.refresh()?;
        Ok(self
            .plan
            .as_ref()
            .map(|plan| plan.board(self.active_in(plan)))
            .unwrap_or_default())
    }

    fn brief(&mut self, task: Option<&Task>) -> Result<Brief> {
        let mut brief = Brief {
            standing: vec![if task.is_some() { RULES } else { FORMAT }.to_owned()],
            ..Brief::default()
        };
        let Some(plan) = &self.plan else { return Ok(brief) };
        let place = task.and_then(|task| plan.locate(&task.key));
        brief
            .standing
            .extend(self.standing(plan, place.map(|(phase, _)| phase).or(self.active_in(plan)))?);
        let (Some(task), Some((phase, key))) = (task, place) else {
            return Ok(brief);
        };
        let path = self.tree.phase_file(plan.id(phase), CHECKLIST)?;
        let (file, checklist) = (self.project.relative(&path), &plan.checklists[phase]);
        brief.task = match (checklist.board.find(key), &checklist.text) {
            (Some(item), Some(text)) => describe(item, text, file),
            _ => format!(
                "{}\n\nThis phase has no checklist yet. Write its steps as `- [ ]` items in {}, then do them and tick \
                 each one that is done.",
                task.title,
                file.display()
            ),
        };
        Ok(brief)
    }

    fn finish(&mut self, task: &Task, _work: &Work) -> Result<Vec<FileEdit>> {
        self.mark(task, TaskState::Done)
    }

    fn texts(&self) -> PlanTexts {
        let Some(plan) = &self.plan else {
            return PlanTexts::default();
        };
        let checklist = |phase: usize| Some((plan.id(phase).to_owned(), plan.checklists[phase].text.clone()?));
        let overview = (OVERVIEW.to_owned(), plan.overview.text.clone());
        PlanTexts::of(plan.all().filter_map(checklist).chain([overview]))
    }

    fn board_of(&self, texts: &PlanTexts) -> Board {
        let Some(overview) = texts.get(OVERVIEW).and_then(|text| Overview::parse(text.to_owned())) else {
            return Board::default();
        };
        let phases = overview.phases.iter();
        let checklists = phases.map(|phase| Checklist::parse(texts.get(&phase.id).map(str::to_owned), phase.standing));
        let plan = Phases {
            checklists: checklists.collect(),
            overview,
        };
        plan.board(plan.active())
    }

    fn board_in(&self, root: &Path) -> Option<Board> {
        let dir = root.join(self.tree.dir.strip_prefix(&self.project.root).ok()?);
        let tree = PlanTree { dir };
        let plan = tree.phases(tree.overview().ok()??).ok()?;
        Some(plan.board(plan.active()))
    }

    fn reopen(&mut self, keys: &[String], before: &PlanTexts) -> Result<Vec<FileEdit>> {
        let mut by_phase: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (id, key) in keys.iter().filter_map(|key| key.rsplit_once('/')) {
            by_phase.entry(id).or_default().push(key.to_owned());
        }
        let mut edits = Vec::new();
        for (id, keys) in &by_phase {
            let old = before.get(id).unwrap_or_default();
            edits.extend(self.edit_checklist(id, |text| Syntax::MARKDOWN.reopen(text, keys, old))?);
        }
        if let Some(overview) = before.get(OVERVIEW).and_then(|text| Overview::parse(text.to_owned())) {
            edits.extend(self.reopen_phases(&by_phase.into_keys().collect::<Vec<_>>(), &overview)?);
        }
        Ok(edits)
    }

    fn mark(&mut self, task: &Task, state: TaskState) -> Result<Vec<FileEdit>> {
        self.refresh()?;
        let Some(plan) = &self.plan else { return Ok(Vec::new()) };
        let Some((phase, key)) = plan.locate(&task.key) else {
            return Ok(Vec::new());
        };
        if key.is_empty() && !plan.checklists[phase].board.counted {
            return self.edit_overview(plan, |plan| plan.mark_whole(phase, state));
        }
        let item = Task {
            key: key.to_owned(),
            ..task.clone()
        };
        self.edit_checklist(plan.id(phase), |text| Syntax::MARKDOWN.set_state(text, &item, state))
    }

    /// The tasks become a new last phase.
    fn add(&mut self, heading: &str, titles: &[String]) -> Result<Vec<FileEdit>> {
        self.refresh()?;
        let Some(plan) = self.plan.as_ref().filter(|_| !titles.is_empty()) else {
            return Ok(Vec::new());
        };
        let taken = |id: &String| plan.overview.position(id).is_some() || self.tree.phases_dir().join(id).exists();
        let id = (plan.all().len() + 1..)
            .map(|n| format!("phase{n}_review"))
            .find(|id| !taken(id))
            .unwrap_or_default();
        let heading = one_line(heading, 80);
        let spec = Splice::insert(0, format!("# {heading}\n\nResolve each item of the checklist.\n"));
        let mut edits = plan_text::edit(&self.tree.phase_file(&id, SPEC)?, "", |_| vec![spec.clone()])?;
        edits.extend(self.edit_checklist(&id, |text| Syntax::MARKDOWN.add(text, &heading, titles))?);
        edits.extend(self.edit_overview(plan, |plan| vec![plan.overview.add_phase(&id, &heading)])?);
        Ok(edits)
    }

    fn settle(&mut self, verified: bool) -> Result<Vec<FileEdit>> {
        self.refresh()?;
        let mut edits = self.tick_finished_parents()?;
        if !edits.is_empty() {
            self.refresh()?;
        }
        let Some(plan) = &self.plan else { return Ok(edits) };
        let mut active = self.active_in(plan);
        let mut closed = Vec::new();
        if let Some(start) = active.filter(|_| verified) {
            let is_done = |&phase: &usize| plan.checklists[phase].board.counted && !plan.checklists[phase].is_open();
            let mut left = plan.from(start).filter(|&phase| !plan.is_complete(phase)).peekable();
            closed.extend(std::iter::from_fn(|| left.next_if(is_done)));
            active = left.next();
        }
        self.active = active.map(|phase| plan.id(phase).to_owned());
        edits.extend(self.edit_overview(plan, |plan| plan.settle(&closed, active))?);
        Ok(edits)
    }
}
