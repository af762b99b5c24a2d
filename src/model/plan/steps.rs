//! Finds the headings that number the steps of a plan from Claude Code's plan mode, which writes them with no marks.

use std::collections::HashMap;

use pulldown_cmark::HeadingLevel;

use super::heading::Heading;
use super::outline::{Entry, Kind};
use super::{marks, wording};

/// Plan mode writes in its user's language. The usual English words are read in every plan.
const STEP_WORDS: &str = "session sprint slice wave commit pr \
    fase etapa paso passo étape schritt stap krok adım bước giai-đoạn шаг этап фаза етап крок \
    阶段 階段 步骤 步驟 フェーズ ステップ 단계";
const TASK_WORDS: &str = "tarea tarefa tâche aufgabe задача 任务 タスク";
/// Under one of these, a heading such as "3. Title" is a step.
const LISTS_OF_STEPS: &str = "steps|detailed steps|implementation steps|implementation|implementation plan|\
    implementation order|implementation phases|execution plan|plan|phases|tasks|milestones";
/// Steps under a heading with one of these words describe something, and are not the work.
const DESCRIPTIVE_WORDS: &str = "example examples usage flow workflow alternatives risks rollback troubleshooting";

/// The level-1 heading that names the plan. In "# Phase 1", "# Phase 2" none does.
pub fn title(entries: &[Entry], headings: &HashMap<usize, Heading>) -> Option<usize> {
    let mut tops = (0..entries.len()).filter(|&index| entries[index].kind == Kind::Heading(HeadingLevel::H1));
    let is_step = |index: usize| step(&headings[&index], None).is_some();
    let first = tops.next()?;
    (!is_step(first) || !tops.any(is_step)).then_some(first)
}

/// Marks the steps among the headings, and numbers those that had no number.
pub fn find(entries: &[Entry], headings: &mut HashMap<usize, Heading>, title: Option<usize>) {
    if let Some(title) = title.and_then(|index| headings.get_mut(&index)) {
        title.number = None;
    }
    let mut steps = Vec::new();
    let mut is_descriptive = vec![false; entries.len()];
    for (index, entry) in entries.iter().enumerate() {
        let Some(heading) = headings.get(&index).filter(|_| title != Some(index)) else {
            continue;
        };
        if entry.parent.is_some_and(|parent| is_descriptive[parent]) {
            is_descriptive[index] = true;
            continue;
        }
        let above = entry.parent.and_then(|parent| headings.get(&parent));
        match step(heading, above) {
            Some(step) => steps.push((index, step)),
            None => is_descriptive[index] = describes(&heading.title),
        }
    }
    // One alone, as in "Phase 2 ideas", is a topic.
    if steps.len() < 2 && title.is_some() {
        return;
    }
    for (index, step) in steps {
        if let Some(heading) = headings.get_mut(&index) {
            heading.is_step = true;
            heading.number = Some(step.number);
            heading.names_a_task = step.names_a_task;
        }
    }
}

struct Step {
    number: String,
    names_a_task: bool,
}

fn step(heading: &Heading, above: Option<&Heading>) -> Option<Step> {
    if let Some(number) = &heading.number {
        return Some(Step {
            number: number.clone(),
            names_a_task: heading.names_a_task,
        });
    }
    if let Some(number) = marks::outline_number(&heading.title)
        && above.is_some_and(|above| wording::is_named(&above.title, LISTS_OF_STEPS))
    {
        return Some(Step {
            number: number.to_owned(),
            names_a_task: false,
        });
    }
    let (word, rest) = heading
        .title
        .split_at(heading.title.find(|c: char| c.is_ascii_digit())?);
    let word = word.trim_end_matches([' ', '#', '-']).to_lowercase().replace(' ', "-");
    let names_a_task = wording::is_among(TASK_WORDS, &word);
    let number = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next()?;
    (names_a_task || wording::is_among(STEP_WORDS, &word)).then(|| Step {
        number: number.trim_end_matches('.').to_owned(),
        names_a_task,
    })
}

fn describes(title: &str) -> bool {
    let is_descriptive = |word: &str| wording::is_among(DESCRIPTIVE_WORDS, &word.to_lowercase());
    wording::is_closing(title) || wording::may_be_closing(title) || title.split_whitespace().any(is_descriptive)
}
