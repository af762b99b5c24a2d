//! Which agent stands behind each role.

use crate::config::Settings;
use crate::model::session::Role;

/// `None` for Claude.
pub fn other_agent(settings: &Settings, role: Role) -> Option<&str> {
    match role {
        Role::Main => settings.other_agent.as_deref(),
        Role::Fallback => settings.fallback_agent.as_deref(),
    }
}

/// The agent's name in the records. A run that has only Claude names none.
pub fn recorded_name(settings: &Settings, role: Role) -> String {
    match other_agent(settings, role) {
        Some(name) => name.to_owned(),
        None if settings.fallback_agent.is_some() => "claude".to_owned(),
        None => String::new(),
    }
}

/// Its name in a sentence.
pub fn title(settings: &Settings, role: Role) -> &str {
    match other_agent(settings, role) {
        None => "Claude Code",
        Some("acp") => "AGENT_COMMAND",
        Some(name) => name,
    }
}
