//! Answers an agent that asks whether it may use a tool.

use std::path::Path;

use agent_client_protocol::v1::schema::{
    PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest, RequestPermissionResponse,
    SelectedPermissionOutcome, ToolKind,
};

use super::tool::Tool;
use super::turn::Turn;
use crate::agent::reply::Denial;
use crate::model::text::one_line;
use crate::policy::commands::Judge;
use crate::policy::permissions::{Rules, rule_naming};
use crate::system::commands::ThisMachine;
use crate::system::process::child_env::ChildEnv;

const MOST_DENIALS: usize = 10_000;

pub enum Gate {
    ReadOnly,
    Work(Box<WorkRules>),
}

pub struct WorkRules {
    judge: Judge,
    users_own: Vec<String>,
    env: ChildEnv,
}

impl Gate {
    pub fn for_work(rules: &Rules, root: &Path, env: &ChildEnv) -> Self {
        Self::Work(Box::new(WorkRules {
            judge: rules.judge(root),
            users_own: rules.users_own(),
            env: env.clone(),
        }))
    }

    /// Nothing is allowed or refused for good, so that the agent asks again.
    pub fn answer(&self, request: &RequestPermissionRequest, turn: &mut Turn) -> RequestPermissionResponse {
        let tool = turn.read_tool(&request.tool_call);
        let wanted = match self {
            _ if turn.cancelled => None,
            _ if matches!(tool.kind, ToolKind::Read | ToolKind::Search | ToolKind::Think) => {
                Some(PermissionOptionKind::AllowOnce)
            }
            Self::ReadOnly => Some(PermissionOptionKind::RejectOnce),
            Self::Work(rules) => Some(rules.decide(&tool, turn)),
        };
        turn.refused = wanted == Some(PermissionOptionKind::RejectOnce);
        let option = request.options.iter().find(|option| Some(option.kind) == wanted);
        RequestPermissionResponse::new(match option {
            Some(option) => {
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
            }
            None => RequestPermissionOutcome::Cancelled,
        })
    }
}

impl WorkRules {
    fn decide(&self, tool: &Tool, turn: &mut Turn) -> PermissionOptionKind {
        let Some(missing) = self.missing_rules(tool) else {
            return PermissionOptionKind::AllowOnce;
        };
        if turn.denials.len() < MOST_DENIALS {
            turn.denials.insert(Denial {
                tool: tool.rule_name().to_owned(),
                input: one_line(&tool.main_argument(), 200),
                rule: missing.join(","),
            });
        }
        PermissionOptionKind::RejectOnce
    }

    /// `None` if the call is allowed. Empty if it is refused, and no rule would help.
    fn missing_rules(&self, tool: &Tool) -> Option<Vec<String>> {
        let (judge, machine) = (&self.judge, &ThisMachine(&self.env));
        let refusal = match tool.kind {
            ToolKind::Execute => {
                let folder = judge.root.join(tool.folder.clone().unwrap_or_default());
                judge.rule_on(tool.command_line(), &folder, machine).refusal()
            }
            ToolKind::SwitchMode => return Some(Vec::new()),
            _ if tool.changes_files() && tool.paths.is_empty() => return Some(Vec::new()),
            _ if tool.changes_files() => tool
                .paths
                .iter()
                .find_map(|path| judge.rule_on_edit(path, machine).refusal()),
            _ => {
                let rule = rule_naming(tool.rule_name(), tool.url.as_deref());
                let is_named = |own: &String| own == tool.rule_name() || Some(own) == rule.as_ref();
                return (!self.users_own.iter().any(is_named)).then(|| Vec::from_iter(rule));
            }
        };
        refusal.map(|refusal| refusal.rules)
    }
}
