//! Claude Code, through `claude -p` and its stream of JSON.

mod arguments;
mod cost;
mod fault;
mod judge_hook;
mod payer;
mod process;
mod provider;
mod stream;
mod transcript;
mod version;

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use anyhow::Result;
use indexmap::IndexSet;

use self::arguments::Arguments;
use self::payer::PayerWatch;
use self::process::{Ended, Launch};
use self::provider::Provider;
pub use self::stream::decode;
pub use self::transcript::Transcript;
pub use self::version::check_version;
use super::call::{Access, Call, Update};
use super::interface::{Agent, CostReports, Options};
use super::program::{self, Starts};
use super::reply::{self, Denial, Reply};
use crate::config::Settings;
use crate::model::spend::Spend;
use crate::model::state::Payer;
use crate::model::text::one_line;
use crate::policy::permissions::rule_for;
use crate::system::commands::ThisMachine;
use crate::system::process::child_env::ChildEnv;
use crate::system::project::Project;
use crate::system::sandbox::{self, placeholders};

pub struct Claude {
    arguments: Arguments,
    least_version: String,
    payer: PayerWatch,
    starts: Starts,
    calls_at_work: AtomicUsize,
}

/// `words` is `CLAUDE_CODE_CMD`.
pub fn locate(words: &[String], root: &Path) -> Result<Vec<String>> {
    let fix =
        "Install Claude Code with `npm install -g @anthropic-ai/claude-code`, or set CLAUDE_CODE_CMD to its path.";
    program::locate(words, root, fix)
}

impl Claude {
    pub fn open(settings: &Settings, project: &Project, options: Options) -> Result<Self> {
        let words = locate(&settings.claude_command, &project.root)?;
        if options.sandbox {
            sandbox::check()?;
        }
        Ok(Self {
            arguments: Arguments {
                words,
                project: project.clone(),
                provider: Provider::of(&project.root),
                sandbox: options.sandbox,
                teams: settings.teams,
            },
            least_version: settings.claude_min_version.clone(),
            payer: PayerWatch::new(&settings.exports),
            starts: Starts::default(),
            calls_at_work: AtomicUsize::new(0),
        })
    }

    fn run(&self, command: Command, call: &Call, observe: &mut dyn FnMut(Update)) -> Result<Ended> {
        let launch = Launch {
            command,
            prompt: call.prompt,
            timeout: call.timeout,
            stop: Some(call.stop),
            raw_log: call.raw_log,
            least_version: &self.least_version,
        };
        let mut payer_told = Payer::Unknown;
        self.calls_at_work.fetch_add(1, Ordering::SeqCst);
        let ended = process::run(launch, |transcript, updates| {
            let payer = self.payer.learn(transcript);
            if payer != payer_told {
                payer_told = payer;
                observe(Update::Payer(payer));
            }
            for update in updates {
                observe(update);
            }
        });
        self.calls_at_work.fetch_sub(1, Ordering::SeqCst);
        ended
    }

    fn denials(&self, call: &Call, transcript: &Transcript) -> Vec<Denial> {
        let permissions = match &call.access {
            Access::Work(rules) => Some(self.arguments.permissions(rules, call.dir)),
            Access::Read | Access::Review => None,
        };
        let mut denials = IndexSet::new();
        for (tool, input) in &transcript.denials {
            let rule = permissions
                .as_ref()
                .and_then(|permissions| rule_for(tool, input, permissions, &ThisMachine(call.env)));
            denials.insert(Denial {
                tool: tool.clone(),
                input: one_line(&stream::main_argument(input), 200),
                rule: rule.unwrap_or_default(),
            });
        }
        denials.into_iter().collect()
    }
}

impl Agent for Claude {
    fn name(&self) -> &str {
        "claude"
    }

    fn payer(&self) -> Payer {
        self.payer.known()
    }

    fn cost_reports(&self) -> CostReports {
        CostReports::WithinEachCall
    }

    fn login_advice(&self) -> &str {
        "Run `claude auth login`, or correct ANTHROPIC_API_KEY"
    }

    fn call(&self, call: Call, observe: &mut dyn FnMut(Update)) -> Reply {
        let began = SystemTime::now();
        let command = self.arguments.for_call(&call);
        let ended = match command.and_then(|command| self.run(command, &call, observe)) {
            Ok(ended) => ended,
            Err(error) => return Reply::unavailable(&error),
        };
        let fault = self.starts.note(ended.transcript.started, fault::of(&ended));
        let message = fault.map(|fault| fault::explain(fault, &ended, call.timeout));
        let transcript = ended.transcript;
        let cost = cost::find(&transcript, call.session, || {
            self.saved_total(call.dir, call.env, &call.session.id)
        });
        Reply {
            fault,
            message: message.unwrap_or_default(),
            replied: transcript.replied,
            findings: transcript.structured.as_ref().and_then(reply::findings),
            denials: self.denials(&call, &transcript),
            written: transcript.written.confirmed(call.dir, began),
            status: transcript.closing.status,
            closing_prose: transcript.closing.prose,
            spend: cost.own,
            total: cost.total,
            tokens_seen: transcript.tokens_seen,
            session_id: transcript.session_id,
            resumable: true,
            model: transcript.model,
            turns: transcript.turns,
            context_tokens: transcript.context_tokens,
            compacted: transcript.compacted,
            log_error: ended.log_error,
        }
    }

    fn saved_total(&self, dir: &Path, env: &ChildEnv, session_id: &str) -> Option<Spend> {
        cost::saved_total(self.arguments.for_query(dir, env, session_id))
    }

    fn clean_up(&self, dir: &Path) {
        placeholders::sweep(dir);
        if self.calls_at_work.load(Ordering::SeqCst) == 0 {
            placeholders::sweep_git_dir(&self.arguments.project);
        }
    }
}
