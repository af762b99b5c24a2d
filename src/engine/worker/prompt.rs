//! Composes a builder's prompt. A session is sent each standing text once, and after that only what is new.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, context};

use super::check_requests;
use crate::engine::context::Context;
use crate::engine::record::TaskRecord;
use crate::engine::request::Mission;
use crate::engine::services::Services;
use crate::engine::workspace::Workspace;
use crate::model::cost::Purpose;
use crate::model::event::{Event, LoopCompleted};
use crate::model::record::Record;
use crate::model::task::TaskState;
use crate::model::text::{clip, digest, listing, without_file_mentions};
use crate::policy::scheduler::{Job, Site};
use crate::sources::Closing;
use crate::system::files::lines::Backwards;
use crate::system::files::{DOCUMENT_LIMIT, read_document, read_text};
use crate::system::project::control::Message;

const BUILD: &str = include_str!("../../../templates/PROMPT.md");
const PLAN: &str = include_str!("../../../templates/PROMPT_plan.md");
const UNATTENDED: &str = include_str!("../../../templates/loop/unattended.md");
const TEAMS: &str = include_str!("../../../templates/loop/teams.md");
/// The agent's notes: ours, then bash Hank's, then where its prompts led agents to put them.
const NOTES_FILES: [&str; 4] = [".hank/AGENTS.md", ".hank/AGENT.md", "AGENTS.md", "AGENT.md"];
/// The most characters of a document or diff that go into a prompt. The agent can read the rest.
pub const INLINE_LIMIT: usize = 150_000;
const HANDOFF_LOOPS: usize = 5;
const HANDOFF_LINES: usize = 100;

pub static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut templates = Environment::new();
    templates.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .build()
            .expect("the syntax is the default one"),
    );
    for (name, source) in [
        ("turn", include_str!("../../../templates/loop/turn.md")),
        (
            "second_opinion",
            include_str!("../../../templates/loop/second_opinion.md"),
        ),
        ("review", include_str!("../../../templates/loop/review.md")),
    ] {
        templates
            .add_template(name, source)
            .expect("the built-in templates are valid");
    }
    templates
});

/// What is new in this call.
pub struct Turn<'a> {
    pub job: &'a Job,
    pub notes: &'a [String],
    pub messages: &'a [Message],
    pub upstream_news: &'a str,
}

pub struct Prompt {
    pub text: String,
    /// Digests of the standing texts that the session will then hold.
    pub told: Vec<String>,
}

/// Also notes in `record` what the task is, and which checks it has to pass.
pub fn compose(
    services: Services,
    turn: &Turn,
    record: &mut TaskRecord,
    workspace: &Workspace,
    told: &[String],
) -> Result<Prompt> {
    let context = services.context;
    let brief = services.tasks.brief(turn.job.task.as_ref())?;
    if record.brief.is_empty() {
        record.brief.clone_from(&brief.task);
    }
    if let Some(task) = services.tasks.latest().board.find(&record.key) {
        record.checks = services.tasks.checks_of(task);
    }
    let mut standing = vec![UNATTENDED.to_owned(), main_prompt(context, turn.job.purpose)?];
    standing.extend(context.settings.teams.then(|| TEAMS.to_owned()));
    for name in NOTES_FILES {
        let notes = read_text(&workspace.root.join(name), DOCUMENT_LIMIT).ok().flatten();
        standing.extend(notes.map(|notes| format!("# The project's notes, from {name}\n\n{}", clean(&notes))));
    }
    standing.extend([users_files(workspace), turn.upstream_news.to_owned()]);
    standing.extend(brief.standing);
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
    let is_new_session = told.is_empty() && turn.job.purpose == Purpose::Build;
    let earlier_loops = if is_new_session {
        handoff(context, turn.job)?
    } else {
        Vec::new()
    };
    text += &render_turn(services, turn, record, brief.task, earlier_loops)?;
    Ok(Prompt { text, told: digests })
}

/// The user's prompt is data, never a template. A built-in one stands in for a file that is missing or blank.
pub fn main_prompt(context: &Context, purpose: Purpose) -> Result<String> {
    let planning = matches!(purpose, Purpose::Plan | Purpose::Import) || context.settings.plan_mode;
    read_main_prompt(
        &context.project.hank_dir(),
        context.settings.prompt_file.as_deref(),
        planning,
        &context.mission,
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

fn render_turn(
    services: Services,
    turn: &Turn,
    record: &TaskRecord,
    task: String,
    handoff: Vec<String>,
) -> Result<String> {
    let run = services.context;
    let job = turn.job;
    let document = match &run.mission {
        Mission::Goal(path) | Mission::Import(path) if job.purpose != Purpose::Build => Some(path),
        _ => None,
    };
    // A document that is not text, such as a PDF, is left for the agent to open.
    let document_text = document.map(|path| read_document(path).map_or("(Open the file.)".into(), |text| clean(&text)));
    let board = services.tasks.latest().board;
    let open = board
        .tasks
        .iter()
        .filter(|task| task.state == TaskState::Open && !task.is_group || task.key == record.key);
    let in_worktree = job.site != Some(Site::Checkout);
    Ok(TEMPLATES.get_template("turn")?.render(context! {
        handoff,
        loop_number => job.work.loop_number,
        messages => turn.messages.iter().map(|message| message.text.clone()).collect::<Vec<_>>(),
        notes => turn.notes.iter().map(|note| without_file_mentions(note)).collect::<Vec<_>>(),
        purpose => job.purpose.to_string(),
        document => document.map(|path| run.project.relative(path).display().to_string()),
        document_text => document_text.map(|text| clip(&text, INLINE_LIMIT)),
        plan => services.tasks.plan_name(),
        task,
        checks => record.checks.clone(),
        open_tasks => board.counted.then(|| open.count()),
        branch => in_worktree.then(|| record.branch.clone()),
        closed_by_hank => services.tasks.closing != Closing::Checkbox,
        marked_by_hank => job.task.as_ref().is_some_and(|task| task.is_marked_by_hank),
        has_parts => in_worktree && board.open_parts(&record.key) > 0,
        verify_command => run.verify_command(),
        check_command => check_requests::command(run, job),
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
fn handoff(context: &Context, job: &Job) -> Result<Vec<String>> {
    let lines = Backwards::open(&context.project.journal())?
        .take(HANDOFF_LINES)
        .flatten();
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
    let relevant = loops.filter(|done| job.site == Some(Site::Checkout) || done.task == job.title());
    let mut lines: Vec<_> = relevant.filter_map(describe).take(HANDOFF_LOOPS).collect();
    lines.reverse();
    Ok(lines)
}
