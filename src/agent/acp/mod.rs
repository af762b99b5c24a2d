//! Any agent that speaks the Agent Client Protocol. Each call starts its program anew.

mod conversation;
mod copy;
mod fault;
mod options;
mod permission;
mod process;
mod profile;
mod review;
mod tool;
mod turn;

use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail, ensure};

use self::conversation::{Script, Stage};
use self::options::Wishes;
use self::permission::Gate;
use self::process::{Ended, Launch};
use self::profile::Profile;
pub use self::review::findings;
pub use self::turn::Turn;
use super::call::{Access, Call, Update};
use super::interface::{Agent, CostReports, Options};
use super::program::{self, Starts};
use super::reply::Reply;
use crate::config::{Budget, Settings};
use crate::model::cost::Tokens;
use crate::model::spend::Spend;
use crate::model::state::{Payer, Session};
use crate::model::text::one_line;
use crate::policy::retry::Fault;
use crate::system::process::child_env::ChildEnv;
use crate::system::process::stop::Stop;

const TRIAL_LIMIT: Duration = Duration::from_secs(60);

pub struct Acp {
    profile: &'static Profile,
    /// The program's absolute path, and its arguments.
    words: Vec<String>,
    starts: Starts,
    /// What its calls have shown, once one has.
    cost_reports: OnceLock<CostReports>,
}

impl Acp {
    pub fn open(name: &str, settings: &Settings, root: &Path, options: Options) -> Result<Self> {
        ensure!(
            !options.sandbox,
            "--sandbox is Claude Code's own, and cannot confine {name}. Run without it, or with Claude Code alone."
        );
        let profile = Profile::find(name, &settings.agent_command);
        ensure!(
            profile.cost_reports != CostReports::Never || !matches!(settings.budget, Budget::Usd(_)),
            "{name} reports no cost, so a budget cannot hold it. Leave out --budget and MAX_COST_USD, and limit the \
             run with --max-loops or --max-time."
        );
        let mut words = settings.agent_command.clone();
        if words.is_empty() {
            words.extend(profile.command.iter().map(|&word| word.to_owned()));
        }
        ensure!(
            !words.is_empty(),
            "the agent `acp` needs a program. Set AGENT_COMMAND to one that speaks the Agent Client Protocol."
        );
        let fix = format!("{}, or set AGENT_COMMAND to its path and arguments.", profile.install);
        Ok(Self {
            profile,
            words: program::locate(&words, root, &fix)?,
            starts: Starts::default(),
            cost_reports: OnceLock::new(),
        })
    }

    /// Opens a session in an empty folder, without a model call, and says what was found.
    pub fn try_out(&self, env: &ChildEnv, model: Option<&str>) -> Result<String> {
        let folder = tempfile::tempdir()?;
        let launch = Launch {
            command: self.command(folder.path(), &self.env(env, &Access::Read)),
            script: Script {
                dir: folder.path(),
                prompt: None,
                resume: None,
                wishes: Wishes { model, effort: None },
                gate: &Gate::ReadOnly,
            },
            timeout: TRIAL_LIMIT,
            stop: &Stop::default(),
            raw_log: None,
        };
        let ended = process::run(launch, &mut |_| {})?;
        let (name, conversation) = (self.name(), &ended.conversation);
        if conversation.stage != Stage::Ready
            && let Some(trouble) = fault::of(&ended, TRIAL_LIMIT)
        {
            let fix = match trouble.fault {
                Fault::Authentication => self.profile.login.to_owned(),
                Fault::UnknownModel => "Name one of its models".to_owned(),
                _ => format!("Check that `{}` starts it", self.words.join(" ")),
            };
            bail!(
                "{name} cannot be used ({}). {fix}.",
                trouble.message.replace(". ", "; ")
            );
        }
        let found = format!("{name} {} {}", conversation.version, conversation.model);
        Ok(format!("{}, at {}", one_line(&found, 200), self.words[0]))
    }

    fn env(&self, given: &ChildEnv, access: &Access) -> ChildEnv {
        let mut env = given.clone();
        profile::overlay(&mut env, self.profile.env);
        if !matches!(access, Access::Work(_)) {
            profile::overlay(&mut env, self.profile.read_only_env);
        }
        if let Some(name) = self.profile.password_variable {
            env.set.push((name.to_owned(), uuid::Uuid::new_v4().to_string()));
        }
        env
    }

    fn command(&self, dir: &Path, env: &ChildEnv) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(dir).env("PWD", dir);
        env.apply(&mut command);
        command
    }

    fn run(&self, call: &Call, observe: &mut dyn FnMut(Update)) -> Result<Ended> {
        let env = self.env(call.env, &call.access);
        let mut prompt = call.prompt.to_owned();
        if call.access == Access::Review {
            prompt.push_str(review::HOW_TO_ANSWER);
        }
        let (gate, copy) = match &call.access {
            Access::Work(rules) => (Gate::for_work(rules, call.dir, &env), None),
            access => (Gate::ReadOnly, Some(copy::make(call.dir, access)?)),
        };
        let dir = copy.as_ref().map_or(call.dir, |copy| copy.path());
        let launch = Launch {
            command: self.command(dir, &env),
            script: Script {
                dir,
                prompt: Some(&prompt),
                resume: call.resumed.then_some(&call.session.id),
                wishes: Wishes {
                    model: call.model,
                    effort: call.effort,
                },
                gate: &gate,
            },
            timeout: call.timeout,
            stop: call.stop,
            raw_log: call.raw_log,
        };
        process::run(launch, observe)
    }

    fn reply(&self, call: &Call, ended: Ended, began: SystemTime) -> Reply {
        let trouble = fault::of(&ended, call.timeout);
        let replied = fault::model_replied(&ended);
        let Ended { conversation, turn, .. } = ended;
        let tokens = if self.profile.counts_whole_turn {
            conversation.tokens
        } else {
            Tokens::default()
        };
        let total = turn.total_usd.map(|cost_usd| Spend {
            cost_usd,
            ..Spend::default()
        });
        let spend = if turn.prompted {
            own_spend(total.as_ref(), call.session, replied)
        } else {
            Some(Spend::default())
        };
        if total.is_some() {
            let _ = self.cost_reports.set(CostReports::AfterEachCall);
        } else if replied && conversation.stop_reason.is_some() && ended.cut.is_none() {
            let _ = self.cost_reports.set(CostReports::Never);
        }
        Reply {
            fault: self
                .starts
                .note(turn.prompted, trouble.as_ref().map(|trouble| trouble.fault)),
            message: trouble.map(|trouble| trouble.message).unwrap_or_default(),
            replied,
            findings: review::findings(&turn.last_message).filter(|_| call.access == Access::Review),
            status: turn.closing.status,
            closing_prose: turn.closing.prose,
            denials: turn.denials.into_iter().collect(),
            written: turn.written.confirmed(call.dir, began),
            spend: spend.map(|spend| Spend { tokens, ..spend }),
            total,
            tokens_seen: tokens,
            session_id: one_line(&conversation.session_id, 200),
            resumable: conversation.can_resume && matches!(call.access, Access::Work(_)),
            model: one_line(&conversation.model, 100),
            turns: turn.tool_calls + u64::from(replied),
            context_tokens: turn.context_tokens,
            // Agents do not say when they compact, but nothing else makes a context smaller.
            compacted: turn.context_tokens < call.session.context_tokens,
            log_error: ended.log_error,
        }
    }
}

impl Agent for Acp {
    fn name(&self) -> &str {
        self.profile.name
    }

    fn payer(&self) -> Payer {
        Payer::Unknown
    }

    fn cost_reports(&self) -> CostReports {
        self.cost_reports.get().copied().unwrap_or(self.profile.cost_reports)
    }

    fn login_advice(&self) -> &str {
        self.profile.login
    }

    fn call(&self, call: Call, observe: &mut dyn FnMut(Update)) -> Reply {
        let began = SystemTime::now();
        match self.run(&call, observe) {
            Ok(ended) => self.reply(&call, ended, began),
            Err(error) => Reply::unavailable(&error),
        }
    }

    /// The protocol gives a cost only in answer to a prompt.
    fn saved_total(&self, _dir: &Path, _env: &ChildEnv, _session_id: &str) -> Option<Spend> {
        None
    }

    fn clean_up(&self, _dir: &Path) {}
}

/// A total that has not moved, although the model replied, is that of a model without prices.
fn own_spend(total: Option<&Spend>, before: &Session, replied: bool) -> Option<Spend> {
    let own = total?.since(before);
    (own.cost_usd > 0.0 || !replied).then_some(own)
}
