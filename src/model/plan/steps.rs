//! Finds the headings that number the steps of a plan from Claude Code's plan mode, which writes them with no marks.

use std::collections::{BTreeMap, HashMap, HashSet};

use pulldown_cmark::HeadingLevel;

use super::heading::Heading;
use super::outline::{Entry, Kind};
use super::{marks, wording};

/// Plan mode writes in its user's language. The usual English words are read in every plan.
const STEP_WORDS: &str = "session sprint slice wave commit pr \
    fase etapa paso passo étape schritt stap krok adım bước шаг этап фаза етап крок \
    阶段 階段 步骤 步驟 フェーズ ステップ 단계";
const TASK_WORDS: &str = "tarea tarefa tâche aufgabe задача 任务 タスク";
/// Under one of these, or beside one like it that has a `Status:` line, a heading such as "3. Title" is a step.
const LISTS_OF_STEPS: &str = "steps|detailed steps|implementation steps|implementation|implementation plan|\
    implementation order|implementation phases|execution plan|plan|phases|tasks|milestones";
/// Steps under a heading with one of these words describe something, and are not the work.
const DESCRIPTIVE_WORDS: &str = "example examples usage flow workflow alternatives risks rollback troubleshooting";

/// The level-1 heading that names the plan. In "# Phase 1", "# Phase 2" none does.
pub fn title(entries: &[Entry], headings: &HashMap<usize, Heading>) -> Option<usize> {
    let mut tops = (0..entries.len()).filter(|&index| entries[index].kind == Kind::Heading(HeadingLevel::H1));
    let is_step = |index: usize| label(&headings[&index]).is_some();
    let first = tops.next()?;
    (!is_step(first) || !tops.any(is_step)).then_some(first)
}

/// Marks and numbers the steps among the headings. The others lose their numbers, unless they have a status.
pub fn find(
    text: &str,
    entries: &[Entry],
    has_box: &[bool],
    headings: &mut HashMap<usize, Heading>,
    title: Option<usize>,
) {
    let mut steps = without_restatements(numbered(entries, headings, title), text, entries, has_box);
    // One alone, as in "Phase 2 ideas", is a topic.
    if steps.len() == 1 && title.is_some() {
        steps.clear();
    }
    for (&index, heading) in headings.iter_mut() {
        if title == Some(index) || heading.status.state().is_none() {
            heading.number = None;
        }
    }
    for step in steps {
        if let Some(heading) = headings.get_mut(&step.index) {
            heading.is_step = true;
            heading.names_a_task |= wording::is_among(TASK_WORDS, &step.label.word);
            heading.number = Some(step.label.number);
        }
    }
}

struct Step {
    index: usize,
    label: Label,
    is_nested: bool,
}

/// The "Phase 2" of a heading. The word is in lower case, and empty for a bare number.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Label {
    word: String,
    number: String,
}

#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Weight {
    has_boxes: bool,
    lines: usize,
}

/// What a heading passes on to those under it.
#[derive(Clone, Copy, Default)]
struct Scope {
    is_descriptive: bool,
    is_in_a_step: bool,
    lists_steps: bool,
}

fn numbered(entries: &[Entry], headings: &HashMap<usize, Heading>, title: Option<usize>) -> Vec<Step> {
    let mut steps = Vec::new();
    let has_status = |(&index, heading): (&usize, &Heading)| {
        let entry = &entries[index];
        (bare_label(heading).is_some() && heading.status.has_line(entry.text.end)).then_some(entry.parent)
    };
    let tracked_lists: HashSet<_> = headings.iter().filter_map(has_status).collect();
    let mut scopes = vec![Scope::default(); entries.len()];
    for (index, entry) in entries.iter().enumerate() {
        let Some(heading) = headings.get(&index).filter(|_| title != Some(index)) else {
            continue;
        };
        let above = entry.parent.map(|parent| scopes[parent]).unwrap_or_default();
        let is_listed = above.lists_steps || tracked_lists.contains(&entry.parent);
        let label = label(heading).or_else(|| bare_label(heading).filter(|_| is_listed));
        scopes[index] = Scope {
            is_descriptive: above.is_descriptive || (label.is_none() && describes(&heading.title)),
            is_in_a_step: above.is_in_a_step || label.is_some(),
            lists_steps: wording::is_named(&heading.title, LISTS_OF_STEPS) && label.is_none(),
        };
        if let Some(label) = label.filter(|_| !above.is_descriptive) {
            let is_nested = above.is_in_a_step;
            steps.push(Step {
                index,
                label,
                is_nested,
            });
        }
    }
    steps
}

/// A plan often goes through its phases again, to list their files or to group them into sprints. The work is the
/// series with boxes, or else with the most lines. Another is too if it goes on from there, or starts again at "Step 1".
fn without_restatements(mut steps: Vec<Step>, text: &str, entries: &[Entry], has_box: &[bool]) -> Vec<Step> {
    let series_of = |step: &Step| entries[step.index].parent;
    let outermost = || steps.iter().filter(|step| !step.is_nested);
    let mut weights: BTreeMap<_, Weight> = BTreeMap::new();
    for step in outermost() {
        let span = &entries[step.index].span;
        let mut under = (step.index..entries.len()).take_while(|&index| entries[index].span.start < span.end);
        let weight = weights.entry(series_of(step)).or_default();
        weight.has_boxes |= under.any(|index| has_box[index]);
        weight.lines += text[span.clone()].matches(['\n', '\r']).count();
    }
    let Some((&main, _)) = weights.iter().max_by_key(|(_, weight)| *weight) else {
        return steps;
    };
    let in_main = outermost().filter(|step| series_of(step) == main);
    let labels: HashSet<_> = in_main.map(|step| step.label.clone()).collect();
    let words: HashSet<_> = labels.iter().map(|label| label.word.as_str()).collect();
    let mut is_outer_kept = false;
    steps.retain(|step| {
        let word = step.label.word.as_str();
        // As in "Phase 1-2".
        let first = Label {
            word: word.to_owned(),
            number: step.label.number.split('-').next().unwrap_or_default().to_owned(),
        };
        let is_repeat = labels.contains(&first) && !["", "step", "task"].contains(&word);
        if !step.is_nested {
            is_outer_kept = series_of(step) == main || (words.contains(word) && !is_repeat);
        }
        is_outer_kept
    });
    steps
}

fn label(heading: &Heading) -> Option<Label> {
    if let Some(number) = &heading.number {
        let word = heading
            .title
            .split(|c: char| !c.is_alphabetic())
            .find(|word| !word.is_empty())?;
        return Some(Label {
            word: word.to_lowercase(),
            number: number.clone(),
        });
    }
    let (word, rest) = heading
        .title
        .split_at(heading.title.find(|c: char| c.is_ascii_digit())?);
    let word = word.trim_end_matches([' ', '#', '-']).to_lowercase();
    let number = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').next()?;
    (wording::is_among(TASK_WORDS, &word) || wording::is_among(STEP_WORDS, &word)).then(|| Label {
        word,
        number: number.trim_end_matches('.').to_owned(),
    })
}

fn bare_label(heading: &Heading) -> Option<Label> {
    Some(Label {
        word: String::new(),
        number: marks::outline_number(&heading.title)?.to_owned(),
    })
}

fn describes(title: &str) -> bool {
    let is_descriptive = |word: &str| wording::is_among(DESCRIPTIVE_WORDS, &word.to_lowercase());
    wording::is_closing(title) || wording::may_be_closing(title) || title.split_whitespace().any(is_descriptive)
}
