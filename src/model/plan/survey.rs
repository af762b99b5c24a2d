//! Adds up what is under each heading of a Markdown plan: boxes, checklists, statuses and other headings.

use std::collections::HashMap;

use pulldown_cmark::HeadingLevel;

use super::heading::Heading;
use super::item::Dialect;
use super::line::Line;
use super::outline::{Entry, Kind};
use super::status::Status;
use super::{marks, steps, wording};

/// What is known of an entry, and of everything under it.
#[derive(Clone, Default)]
pub struct Facts {
    /// The nearest heading above it.
    pub above: Option<usize>,
    pub in_task: bool,
    pub is_checklist: bool,
    pub boxes: usize,
    /// Of those, the ones in closing checklists, and the others that are under "Task N" headings.
    pub criteria: usize,
    steps: usize,
    has_own_checklist: bool,
    /// A heading under it is a task whatever its neighbours are.
    pub holds_sections: bool,
    holds_numbers: bool,
    pub holds_task_names: bool,
    /// A box under it has a number of its own, as in OpenSpec.
    holds_numbered_boxes: bool,
}

/// What the headings under one heading have in common.
#[derive(Clone, Copy, Default)]
pub struct Siblings {
    pub any_task: bool,
    pub any_with_steps: bool,
    pub any_boxes: bool,
    any_decorated: bool,
    with_checklists: usize,
}

pub struct Survey<'a> {
    pub entries: &'a [Entry],
    pub is_task: &'a [bool],
    /// The level-1 heading that names the plan.
    pub title: Option<usize>,
    pub headings: HashMap<usize, Heading>,
    pub facts: Vec<Facts>,
    pub siblings: HashMap<Option<usize>, Siblings>,
}

impl<'a> Survey<'a> {
    pub fn of(text: &str, entries: &'a [Entry], lines: &[Line], is_task: &'a [bool], dialect: Dialect) -> Self {
        let mut survey = Self {
            entries,
            is_task,
            title: entries
                .iter()
                .position(|entry| entry.kind == Kind::Heading(HeadingLevel::H1)),
            headings: HashMap::new(),
            facts: vec![Facts::default(); entries.len()],
            siblings: HashMap::new(),
        };
        for (index, line) in lines.iter().enumerate() {
            survey.look_at(text, index, line, dialect);
        }
        if dialect == Dialect::PlanMode {
            survey.title = steps::title(entries, &survey.headings);
            steps::find(text, entries, is_task, &mut survey.headings, survey.title);
        }
        survey.find_checklists(lines, dialect);
        survey.find_unnamed_tasks(lines);
        for (&index, heading) in &survey.headings {
            survey
                .siblings
                .entry(survey.facts[index].above)
                .or_default()
                .any_decorated |= heading.is_decorated;
        }
        for (&index, heading) in &mut survey.headings {
            if !survey.siblings[&survey.facts[index].above].any_decorated {
                heading.status.add(heading.leading_sign.clone());
            }
        }
        survey.add_up();
        survey
    }

    fn look_at(&mut self, text: &str, index: usize, line: &Line, dialect: Dialect) {
        let entry = &self.entries[index];
        if let Some(parent) = entry.parent {
            let is_heading = self.headings.contains_key(&parent);
            self.facts[index].above = if is_heading {
                Some(parent)
            } else {
                self.facts[parent].above
            };
            self.facts[index].in_task = self.is_task[parent] || self.facts[parent].in_task;
        }
        if let Kind::Heading(_) = entry.kind {
            let start = if self.is_task[index] {
                line.marks[0].range.end
            } else {
                entry.text.start
            };
            self.headings.insert(index, Heading::of(text, start..entry.text.end));
        }
        if !self.is_task[index]
            && !self.facts[index].in_task
            && let Some(heading) = self.facts[index].above.and_then(|above| self.headings.get_mut(&above))
            && let Some(status) = Status::on_line(text, entry.first_line(text))
            // Plan mode's "Status: 200 OK" is part of the work.
            && !(status.is_unknown && dialect == Dialect::PlanMode)
        {
            heading.status.add(status);
        }
    }

    /// A name such as "Verification" may be a topic. It is a checklist only where the work is in headings, in
    /// plan mode's prose, or in spec-kit's items.
    fn find_checklists(&mut self, lines: &[Line], dialect: Dialect) {
        let mut is_under = vec![false; lines.len()];
        let mut possible = Vec::new();
        let mut other_boxes = false;
        // As far as seen, the boxes with spec-kit's ids are just those that are under no such name.
        let mut ids_mark_work = true;
        for (index, line) in lines.iter().enumerate() {
            let may_be = !self.is_task[index] && !self.facts[index].in_task && !self.is_title(index);
            let is_criteria = wording::is_closing(&line.title) || self.lists_tests_of_a_stage(index, line);
            self.facts[index].is_checklist = may_be && is_criteria;
            let names_a_checklist = dialect == Dialect::PlanMode && line.title.to_lowercase().ends_with(" checklist");
            if may_be && (wording::may_be_closing(&line.title) || names_a_checklist) {
                possible.push(index);
            }
            is_under[index] = self.facts[index].is_checklist
                || possible.last() == Some(&index)
                || self.entries[index].parent.is_some_and(|parent| is_under[parent]);
            other_boxes |= self.is_task[index] && !is_under[index];
            if self.is_task[index] && !self.facts[index].in_task {
                ids_mark_work &= marks::spec_kit_id(&line.title).is_some() != is_under[index];
            }
        }
        let is_work = |(index, heading): (&usize, &Heading)| heading.number.is_some() && !is_under[*index];
        let work_is_elsewhere = if other_boxes {
            ids_mark_work
        } else {
            dialect == Dialect::PlanMode || self.headings.iter().any(is_work)
        };
        if work_is_elsewhere {
            for index in possible {
                self.facts[index].is_checklist = true;
            }
        }
    }

    /// The usual stage has "Goal", "Success Criteria", "Tests" and "Status".
    fn lists_tests_of_a_stage(&self, index: usize, line: &Line) -> bool {
        let stage = self.facts[index].above.and_then(|above| self.headings.get(&above));
        self.entries[index].kind == Kind::Paragraph
            && line.title.trim_matches(['*', ':']) == "Tests"
            && stage.is_some_and(|stage| stage.number.is_some() && stage.status.state().is_some())
    }

    /// Under "Tasks", a heading "3. Title" is task 3, unless its boxes have numbers of their own.
    fn find_unnamed_tasks(&mut self, lines: &[Line]) {
        for (index, line) in lines.iter().enumerate().rev() {
            let is_numbered = marks::outline_number(&line.title).or(marks::spec_kit_id(&line.title));
            let facts = self.facts[index].clone();
            if let Some(parent) = self.entries[index].parent {
                self.facts[parent].holds_numbered_boxes |=
                    facts.holds_numbered_boxes || (self.is_task[index] && is_numbered.is_some());
            }
            let is_list = |above: usize| lines[above].title.eq_ignore_ascii_case("tasks") && !self.is_title(above);
            if let Some(number) =
                is_numbered.filter(|_| !facts.holds_numbered_boxes && facts.above.is_some_and(is_list))
                && let Some(heading) = self.headings.get_mut(&index)
            {
                heading.number = Some(number.to_owned());
                heading.names_a_task = true;
            }
        }
    }

    /// Passes each entry's figures up to its parent, from the innermost out.
    fn add_up(&mut self) {
        for index in (0..self.entries.len()).rev() {
            if self.facts[index].is_checklist {
                self.facts[index].criteria = self.facts[index].boxes;
            }
            let own = self.facts[index].clone();
            if let Some(above) = own.above.filter(|_| own.is_checklist && own.boxes > 0) {
                self.facts[above].has_own_checklist = true;
            }
            let heading = self.headings.get(&index);
            let is_numbered = heading.is_some_and(|heading| heading.number.is_some());
            let names_a_task = heading.is_some_and(|heading| heading.names_a_task);
            let stands_alone = self.stands_alone(index);
            if let Some(heading) = heading {
                let siblings = self.siblings.entry(own.above).or_default();
                siblings.any_task |= is_numbered
                    && (self.is_task[index] || heading.status.state().is_some() || (stands_alone && !names_a_task));
                siblings.any_with_steps |= stands_alone && names_a_task;
                siblings.any_boxes |= own.boxes > own.criteria;
                siblings.with_checklists += usize::from(own.has_own_checklist && own.boxes == own.criteria);
            }
            let Some(parent) = self.entries[index].parent else {
                continue;
            };
            let has_stories = self
                .siblings
                .get(&Some(index))
                .is_some_and(|under| under.with_checklists > 1);
            self.facts[index].holds_sections |= has_stories;
            let total = &mut self.facts[parent];
            total.boxes += own.boxes + usize::from(self.is_task[index]);
            total.criteria += own.criteria;
            total.steps += if names_a_task {
                own.boxes - own.criteria
            } else {
                own.steps
            };
            total.holds_sections |= own.holds_sections || stands_alone || has_stories;
            total.holds_task_names |= own.holds_task_names || names_a_task;
            total.holds_numbers |= own.holds_numbers || is_numbered;
        }
    }

    pub fn is_title(&self, index: usize) -> bool {
        self.title == Some(index)
    }

    /// Whether a heading is a task by what it says and holds.
    pub fn stands_alone(&self, index: usize) -> bool {
        let Some(heading) = self.headings.get(&index) else {
            return false;
        };
        let facts = &self.facts[index];
        let under = self.siblings.get(&Some(index)).copied().unwrap_or_default();
        let is_group =
            facts.holds_sections || under.with_checklists > 1 || (facts.holds_numbers && self.is_title(index));
        let loose_boxes = facts.boxes.saturating_sub(facts.criteria + facts.steps);
        if heading.names_a_task && facts.boxes > 0 {
            return !is_group || (loose_boxes > 0 && !self.is_title(index));
        }
        if is_group || self.is_task[index] || facts.is_checklist || facts.boxes > facts.criteria {
            return false;
        }
        if heading.number.is_some() {
            return facts.boxes > 0 || heading.status.state().is_some();
        }
        // Stories, each with its own acceptance criteria.
        facts.has_own_checklist
            && self
                .siblings
                .get(&facts.above)
                .is_some_and(|siblings| siblings.with_checklists > 1)
    }
}
