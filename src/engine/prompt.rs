//! Composes a call's prompt. A session is sent each standing text once, and after that only what is new.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, context};

use super::Mission;
use super::context::Run;
use super::lane::Seat;
use super::workspace::Workspace;
use crate::model::cost::Purpose;
use crate::model::event::{Event, LoopCompleted};
use crate::model::record::Record;
use crate::model::text::{clip, digest, listing, without_file_mentions};
use crate::sources::Brief;
use crate::system::files::lines::Backwards;
use crate::system::files::{DOCUMENT_LIMIT, read_document, read_text};
use crate::system::records::logs;

const BUILD: &str = include_str!("../../templates/PROMPT.md");
const PLAN: &str = include_str!("../../templates/PROMPT_plan.md");
const UNATTENDED: &str = include_str!("../../templates/loop/unattended.md");
const TEAMS: &str = include_str!("../../templates/loop/teams.md");
/// The agent's notes: ours, then bash Hank's, then where its prompts led agents to put them.
const NOTES_FILES: [&str; 4] = [".hank/AGENTS.md", ".hank/AGENT.md", "AGENTS.md", "AGENT.md"];
/// The most characters of a document or diff that go into a prompt. The agent can read the rest.
const INLINE_LIMIT: usize = 150_000;
const HANDOFF_LOOPS: usize = 5;
const HANDOFF_LINES: usize = 100;

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .build()
            .expect("the syntax is the default one"),
    );
    for (name, source) in [
        ("turn", include_str!("../../templates/loop/turn.md")),
        ("review", include_str!("../../templates/loop/review.md")),
    ] {
        templates
            .add_template(name, source)
            .expect("the built-in templates are valid");
    }
    templates
});

/// What the dispatcher knows of a loop's work.
pub struct Assignment {
    pub brief: Brief,
    /// The plan, as the agent should name it.
    pub plan: String,
    /// `None` for an uncounted plan.
    pub open_tasks: Option<usize>,
    pub closed_by_hank: bool,
}

pub struct Prompt {
    pub text: String,
    /// Digests of the standing texts that the session will then hold.
    pub told: Vec<String>,
}

pub fn compose(
    run: &Run,
    seat: &Seat,
    workspace: &Workspace,
    assignment: &Assignment,
    told: &[String],
) -> Result<Prompt> {
    if seat.purpose == Purpose::Review {
        return Ok(Prompt {
            text: review(run, seat, workspace, assignment)?,
            told: Vec::new(),
        });
    }
    let mut standing = vec![UNATTENDED.to_owned(), main_prompt(run, seat.purpose)?];
    standing.extend(run.settings.teams.then(|| TEAMS.to_owned()));
    for name in NOTES_FILES {
        let notes = read_text(&workspace.root.join(name), DOCUMENT_LIMIT).ok().flatten();
        standing.extend(notes.map(|notes| format!("# The project's notes, from {name}\n\n{}", clean(&notes))));
    }
    standing.extend([users_files(workspace), run.upstream_news.clone()]);
    standing.extend(assignment.brief.standing.iter().cloned());
    standing.retain(|text| !text.trim().is_empty());
    let digests: Vec<_> = standing.iter().map(digest).collect();
    // The first line is hank's, so that no prompt is taken for a slash command.
    let mut text = String::from("This message is from hank.\n\n");
    for (new, _) in standing
        .iter()
        .zip(&digests)
        .filter(|(_, digest)| !told.contains(digest))
    {
        text.extend([new.trim_end(), "\n\n"]);
    }
    text += &turn(run, seat, assignment, told.is_empty())?;
    Ok(Prompt { text, told: digests })
}

/// The user's prompt is data, never a template. A built-in one stands in for a file that is missing or blank.
pub fn main_prompt(run: &Run, purpose: Purpose) -> Result<String> {
    let planning = matches!(purpose, Purpose::Plan | Purpose::Import) || run.settings.plan_mode;
    read_main_prompt(
        &run.project.hank_dir(),
        run.settings.prompt_file.as_deref(),
        planning,
        &run.mission,
    )
}

pub fn read_main_prompt(hank_dir: &Path, named: Option<&Path>, planning: bool, mission: &Mission) -> Result<String> {
    let (name, built_in) = if planning {
        ("PROMPT_plan.md", PLAN)
    } else {
        ("PROMPT.md", BUILD)
    };
    // A named prompt is for the run's main job, not for the planning that `--goal` does first.
    let text = match named.filter(|_| !planning || !mission.builds()) {
        Some(path) => Some(read_document(path)?),
        None => read_text(&hank_dir.join(name), DOCUMENT_LIMIT)?,
    };
    Ok(text
        .map(|text| clean(&text))
        .filter(|text| !text.trim().is_empty())
        .unwrap_or_else(|| built_in.to_owned()))
}

fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

fn turn(run: &Run, seat: &Seat, assignment: &Assignment, new_session: bool) -> Result<String> {
    let document = match &run.mission {
        Mission::Goal(path) | Mission::Import(path) if seat.purpose != Purpose::Build => Some(path),
        _ => None,
    };
    // A document that is not text, such as a PDF, is left for the agent to open.
    let document_text = document.map(|path| read_document(path).map_or("(Open the file.)".into(), |text| clean(&text)));
    let wants_handoff = new_session && seat.purpose == Purpose::Build;
    Ok(TEMPLATES.get_template("turn")?.render(context! {
        handoff => if wants_handoff { handoff(run, seat)? } else { Vec::new() },
        loop_number => seat.loop_number(),
        messages => seat.messages.iter().map(|message| message.text.clone()).collect::<Vec<_>>(),
        notes => seat.notes.iter().map(|note| without_file_mentions(note)).collect::<Vec<_>>(),
        purpose => seat.purpose.to_string(),
        document => document.map(|path| run.project.relative(path).display().to_string()),
        document_text => document_text.map(|text| clip(&text, INLINE_LIMIT)),
        plan => assignment.plan.clone(),
        task => assignment.brief.task.clone(),
        open_tasks => assignment.open_tasks,
        branch => seat.branch.clone(),
        closed_by_hank => assignment.closed_by_hank,
        verify_command => run.verify_command(),
    })?)
}

fn users_files(workspace: &Workspace) -> String {
    match listing(
        workspace
            .ownership
            .users
            .iter()
            .filter(|path| !path.ends_with(".hankrc")),
        40,
    ) {
        none if none.is_empty() => none,
        files => format!(
            "# The user's own changes\n\nThese files hold uncommitted changes that are not yours: {files}. Do not commit, \
             stash or discard those changes. Commit your own files by name (`git commit PATH…`), never with `git add -A`."
        ),
    }
}

/// The last loops' tasks, commits and recommendations. A worker is told only of its own task's.
fn handoff(run: &Run, seat: &Seat) -> Result<Vec<String>> {
    let lines = Backwards::open(&run.project.journal())?.take(HANDOFF_LINES).flatten();
    let lines = lines.filter(|(_, line)| memchr::memmem::find(line, b"\"loop_complete\"").is_some());
    let loops = lines.filter_map(|(_, line)| match Record::parse(&line)?.event {
        Event::LoopCompleted(done) if done.progress.is_some() => Some(done),
        _ => None,
    });
    let describe = |done: LoopCompleted| {
        let commits = listing(done.commits.iter().map(|commit| &commit.subject), 5);
        let parts = [
            ("Task", done.task),
            ("Commits", commits),
            ("Recommendation", done.recommendation),
        ];
        let parts = parts
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(name, text)| format!("{name}: {text}"));
        Some(without_file_mentions(&parts.collect::<Vec<_>>().join(". "))).filter(|line| !line.is_empty())
    };
    let relevant = loops.filter(|done| seat.branch.is_none() || done.task == seat.title());
    let mut lines: Vec<_> = relevant.filter_map(describe).take(HANDOFF_LOOPS).collect();
    lines.reverse();
    Ok(lines)
}

fn review(run: &Run, seat: &Seat, workspace: &Workspace, assignment: &Assignment) -> Result<String> {
    let base = seat.base.clone().map_or_else(|| workspace.git.empty_tree(), Ok)?;
    let (file, path) = logs::create(&run.project, logs::REVIEW_DIFF, &format!("loop{}", seat.loop_number()))?;
    let diff = workspace
        .git
        .command(["diff", "--no-ext-diff", "--no-color", "--patch-with-stat"]);
    diff.args([format!("--output={}", path.display()), base, "HEAD".into(), "--".into()])
        .text()?;
    let mut start = Vec::new();
    std::io::Read::read_to_end(&mut std::io::Read::take(&file, INLINE_LIMIT as u64), &mut start)?;
    Ok(TEMPLATES.get_template("review")?.render(context! {
        plan => assignment.plan.clone(),
        task => assignment.brief.task.clone(),
        whole_diff => (file.metadata()?.len() > start.len() as u64).then(|| path.display().to_string()),
        diff => String::from_utf8_lossy(&start).into_owned(),
    })?)
}
