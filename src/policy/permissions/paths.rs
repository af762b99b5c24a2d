//! Paths in Claude Code's `Edit` rules.

use std::path::Path;

use crate::config::rules::parts;

pub const EDIT_TOOLS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];

/// Bare `Write` would reach outside the project, `Write(path)` does nothing, and `./` moves with the agent's `cd`.
pub fn confined(rule: &str, root: &Path) -> String {
    match parts(rule) {
        (tool, _) if !EDIT_TOOLS.contains(&tool) => rule.to_owned(),
        (_, None | Some("*")) => edit_rule(root, "**"),
        (_, Some(path)) if path.starts_with(['/', '~']) || path.starts_with("..") => format!("Edit({path})"),
        (_, Some(path)) if path.trim_end_matches('/').contains('/') => edit_rule(root, path.trim_start_matches("./")),
        // As in .gitignore, a name without a folder matches at any depth.
        (_, Some(name)) => edit_rule(root, &format!("**/{name}")),
    }
}

/// Allows edits to the one file at this absolute path.
pub fn file_rule(path: &Path) -> String {
    format!("Edit(/{})", literal(path))
}

pub fn edit_rule(root: &Path, pattern: &str) -> String {
    format!("Edit(/{}/{pattern})", literal(root))
}

/// The path is a .gitignore pattern inside a rule, so it is escaped for each. An escaped `?` would match nothing.
fn literal(path: &Path) -> String {
    in_rule(&escape(&path.to_string_lossy(), "\\[]*"))
}

/// Text as it stands between a rule's parentheses.
pub fn in_rule(text: &str) -> String {
    escape(text, "\\()")
}

/// The reverse of [`in_rule`].
pub fn from_rule(content: &str) -> String {
    content.replace("\\(", "(").replace("\\)", ")").replace("\\\\", "\\")
}

fn escape(text: &str, special: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if special.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
