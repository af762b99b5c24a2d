//! Which rule would have allowed a call that Claude Code denied.

use serde_json::Value;

use super::claude::Permissions;
use super::paths::EDIT_TOOLS;
use crate::config::rules::parts;
use crate::policy::commands::{Machine, is_plain};

/// The rule, or rules joined by commas, that `EXTRA_TOOLS` lacks for this call. `None` where no rule would help (an
/// edit outside the project) or none should (discarding work).
pub fn rule_for(tool: &str, input: &Value, permissions: &Permissions, machine: &dyn Machine) -> Option<String> {
    match tool {
        "Bash" => {
            let judge = &permissions.judge;
            let line = input["command"].as_str()?;
            let rules = judge.rule_on(line, &judge.root, machine).refusal()?.rules;
            (!rules.is_empty() && judge.rules_can_allow(line)).then(|| rules.join(","))
        }
        _ if EDIT_TOOLS.contains(&tool) => {
            let may_edit = permissions.allow.iter().any(|rule| EDIT_TOOLS.contains(&parts(rule).0));
            (!may_edit).then(|| "Edit".to_owned())
        }
        _ if permissions.allow.iter().any(|rule| rule == tool) => None,
        _ => rule_naming(tool, input["url"].as_str()),
    }
}

/// The narrowest rule for a tool that neither runs commands nor edits.
pub fn rule_naming(tool: &str, url: Option<&str>) -> Option<String> {
    let url = url.and_then(|url| reqwest::Url::parse(url).ok());
    match url.as_ref().and_then(|url| url.domain()) {
        Some(host) if tool == "WebFetch" => Some(format!("WebFetch(domain:{host})")),
        _ => (is_plain(tool) && !tool.contains(' ')).then(|| tool.to_owned()),
    }
}
