//! Writes a new `.plan/` from the templates.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use crate::model::phases::{MAX_OVERVIEW_LINES, is_folder_name};
use crate::model::text::one_line;
use crate::system::files::write_atomic;
use crate::system::project::plan_tree::{CALL_CHAIN, CHECKLIST, PlanTree, SPEC};

const OVERVIEW: &str = include_str!("../../templates/hplan/overview.md");
const LOGS: [(&str, &str); 2] = [
    ("decisions.md", include_str!("../../templates/hplan/decisions.md")),
    ("errors.md", include_str!("../../templates/hplan/errors.md")),
];
const PHASE_FILES: [(&str, &str); 3] = [
    (SPEC, include_str!("../../templates/hplan/spec.md")),
    (CALL_CHAIN, include_str!("../../templates/hplan/call_chain.md")),
    (CHECKLIST, include_str!("../../templates/hplan/checklist.md")),
];
const LONGEST_ID: usize = 100;

struct NewPhase {
    id: String,
    title: String,
}

/// Each phase is given as `id` or `id: title`. No file that exists is replaced.
pub fn create(tree: &PlanTree, name: &str, phases: &[String]) -> Result<()> {
    let name = one_line(name, 200);
    ensure!(
        !name.is_empty(),
        "the plan's name is empty. Give one, as in `hank plan init \"JWT login\" api ui`."
    );
    let phases = phases
        .iter()
        .map(|phase| NewPhase::parse(phase))
        .collect::<Result<Vec<_>>>()?;
    let mut seen = HashSet::new();
    for phase in &phases {
        ensure!(
            seen.insert(phase.id.to_lowercase()),
            "the phase {} is named twice. Give each its own id.",
            phase.id
        );
    }
    let mut files: Vec<_> = LOGS
        .iter()
        .map(|(file, text)| (tree.dir.join(file), (*text).to_owned()))
        .collect();
    for (index, phase) in phases.iter().enumerate() {
        let heading = format!("Phase {}: {}", index + 1, phase.title);
        for (file, template) in PHASE_FILES {
            files.push((tree.phase_file(&phase.id, file)?, template.replace("{phase}", &heading)));
        }
    }
    // The overview comes last: until it is there, the hooks see no plan and `init` can be run again.
    files.push((tree.overview_file(), overview(&name, &phases)));
    files
        .into_iter()
        .filter(|(path, _)| !path.exists())
        .try_for_each(|(path, text)| write_atomic(&path, text))
}

fn overview(name: &str, phases: &[NewPhase]) -> String {
    let line = |(index, phase): (usize, &NewPhase)| {
        format!(
            "- [ ] {}: {} → {}",
            phase.id,
            phase.title,
            if index == 0 { "in_progress" } else { "pending" }
        )
    };
    let text = OVERVIEW
        .replace("{current}", phases.first().map_or("", |phase| &phase.id))
        .replace(
            "{phases}",
            &phases.iter().enumerate().map(line).collect::<Vec<_>>().join("\n"),
        )
        .replacen("{name}", name, 2);
    if text.lines().count() > MAX_OVERVIEW_LINES {
        text.replace("\n\n", "\n")
    } else {
        text
    }
}

impl NewPhase {
    fn parse(argument: &str) -> Result<Self> {
        let (name, title) = argument.split_once(':').unwrap_or((argument, ""));
        let id = name.split_whitespace().collect::<Vec<_>>().join("_");
        ensure!(
            is_folder_name(&id)
                && id.len() <= LONGEST_ID
                && id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)),
            "{:?} cannot name a phase, since it names its folder too. Use letters, digits, `_` and `-`, as in \
             phase1_api or \"phase1_api: Add the endpoints\".",
            one_line(name, LONGEST_ID)
        );
        let title = one_line(if title.trim().is_empty() { name } else { title }, 200);
        Ok(Self { id, title })
    }
}
