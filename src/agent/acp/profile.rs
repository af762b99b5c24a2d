//! What differs between the agents that speak the protocol.

use std::path::Path;

use serde_json::Value;

use crate::agent::interface::CostReports;
use crate::system::process::child_env::ChildEnv;

pub struct Profile {
    pub name: &'static str,
    /// Empty if only `AGENT_COMMAND` can say.
    pub command: &'static [&'static str],
    pub install: &'static str,
    pub login: &'static str,
    pub cost_reports: CostReports,
    /// The tokens in its answer are those of the whole turn, and not only of its last request.
    pub counts_whole_turn: bool,
    /// The variables that make it ask before it acts, and carry on after a refusal.
    pub env: &'static [(&'static str, &'static str)],
    /// What is added to `env` for a call that may only read.
    pub read_only_env: &'static [(&'static str, &'static str)],
    /// It listens on a port, which is open to every user of the machine unless this variable holds a password.
    pub password_variable: Option<&'static str>,
}

const ANY: Profile = Profile {
    name: "acp",
    command: &[],
    install: "Install it",
    login: "Log in to the agent, or correct its key",
    cost_reports: CostReports::Perhaps,
    counts_whole_turn: false,
    env: &[],
    read_only_env: &[],
    password_variable: None,
};

/// A subagent's questions never reach hank and its cost is not reported, so there are no subagents. An agent's own
/// rules come after all others, so the rules are given for the agent too.
const OPENCODE_CONFIG: &str = r#"{
    "experimental": {"continue_loop_on_deny": true},
    "default_agent": "build",
    "agent": {"build": {"permission": {
        "*": "ask", "bash": "ask", "edit": "ask", "webfetch": "ask", "external_directory": "allow",
        "todowrite": "allow", "skill": "allow", "task": "deny", "question": "deny"
    }}}
}"#;

const PROFILES: [Profile; 5] = [
    Profile {
        name: "opencode",
        command: &["opencode", "acp"],
        install: "Install it with `npm install -g opencode-ai`",
        login: "Run `opencode auth login`, or correct the provider's key",
        cost_reports: CostReports::AfterEachCall,
        env: &[("OPENCODE_CONFIG_CONTENT", OPENCODE_CONFIG)],
        password_variable: Some("OPENCODE_SERVER_PASSWORD"),
        ..ANY
    },
    Profile {
        name: "gemini",
        command: &["gemini", "--acp"],
        install: "Install it with `npm install -g @google/gemini-cli`",
        login: "Run `gemini` to log in, or correct GEMINI_API_KEY",
        cost_reports: CostReports::Never,
        counts_whole_turn: true,
        ..ANY
    },
    Profile {
        name: "codex",
        command: &["codex-acp"],
        install: "Install it with `npm install -g @agentclientprotocol/codex-acp`",
        login: "Run `codex login`, or correct the provider's key",
        cost_reports: CostReports::Never,
        counts_whole_turn: true,
        // In its default mode a second model answers the questions.
        env: &[("INITIAL_AGENT_MODE", "workspace-write")],
        read_only_env: &[("INITIAL_AGENT_MODE", "read-only")],
        ..ANY
    },
    Profile {
        name: "copilot",
        command: &["copilot", "--acp", "--stdio"],
        install: "Install it with `npm install -g @github/copilot`",
        login: "Run `copilot login`",
        cost_reports: CostReports::Never,
        ..ANY
    },
    Profile {
        name: "goose",
        command: &["goose", "acp"],
        login: "Run `goose configure`",
        env: &[("GOOSE_MODE", "approve")],
        ..ANY
    },
];

impl Profile {
    /// A known program keeps its profile when it is named through `acp` and `AGENT_COMMAND`.
    pub fn find(name: &str, command: &[String]) -> &'static Self {
        let program = command.first().and_then(|program| Path::new(program).file_name());
        let named = PROFILES.iter().find(|profile| profile.name == name);
        let recognised = || {
            PROFILES
                .iter()
                .find(|profile| program == Some(profile.command[0].as_ref()))
        };
        named.or_else(recognised).unwrap_or(&ANY)
    }
}

/// Where the user's variable and hank's are both JSON, the user's other settings stay.
pub fn overlay(env: &mut ChildEnv, variables: &[(&str, &str)]) {
    let json = |text: &str| serde_json::from_str::<Value>(text).ok();
    for &(name, value) in variables {
        let merged = match (env.get(name).as_deref().and_then(json), json(value)) {
            (Some(theirs), Some(ours)) => merge(theirs, ours).to_string(),
            _ => value.to_owned(),
        };
        env.set.push((name.to_owned(), merged));
    }
}

fn merge(mut base: Value, over: Value) -> Value {
    match over {
        Value::Object(fields) if base.is_object() => {
            for (name, value) in fields {
                base[&name] = merge(base[&name].take(), value);
            }
            base
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::keys::OTHER_AGENTS;

    #[test]
    fn every_name_in_the_settings_has_its_profile() {
        for name in OTHER_AGENTS {
            assert_eq!(Profile::find(name, &[]).name, *name);
        }
        assert_eq!(Profile::find("acp", &["/opt/bin/opencode".into()]).name, "opencode");
    }

    #[test]
    fn the_users_own_json_settings_stay_beside_hanks() {
        let mut env = ChildEnv::default();
        env.set
            .push(("CONFIG".into(), r#"{"model":"m","rules":{"a":1,"b":1}}"#.into()));
        overlay(&mut env, &[("CONFIG", r#"{"rules":{"b":2}}"#)]);
        assert_eq!(env.get("CONFIG").unwrap(), r#"{"model":"m","rules":{"a":1,"b":2}}"#);
    }
}
