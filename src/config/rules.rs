//! Claude Code's permission rules, such as `Read` and `Bash(git *)`, and lists of them.

use crate::model::text::one_line;

/// Claude Code ignores a rule for any other tool without a word, so hank warns.
const TOOLS: &str = "Agent AskUserQuestion Bash BashOutput CronCreate CronDelete CronList Edit EnterPlanMode \
    EnterWorktree ExitPlanMode ExitWorktree Glob Grep KillShell LS LSP Monitor MultiEdit NotebookEdit NotebookRead \
    PowerShell Read ScheduleWakeup SendMessage Skill SlashCommand Task TaskCreate TaskGet TaskList TaskOutput TaskStop \
    TaskUpdate TeamCreate TeamDelete TodoWrite ToolSearch WebFetch WebSearch Workflow Write";

/// A rule's tool, and what it has in parentheses.
pub fn parts(rule: &str) -> (&str, Option<&str>) {
    match rule.strip_suffix(')').and_then(|open| open.split_once('(')) {
        Some((tool, content)) => (tool, Some(content)),
        None => (rule, None),
    }
}

pub fn is_known(rule: &str) -> bool {
    let (tool, _) = parts(rule);
    tool.starts_with("mcp__") || TOOLS.split(' ').any(|known| known == tool)
}

/// Splits on commas and spaces outside parentheses. The error says how to mend the list.
pub fn parse_list(text: &str) -> Result<Vec<String>, String> {
    let (mut depth, mut escaped) = (0_usize, false);
    let is_separator = |c: char| {
        match c {
            '(' if !escaped => depth += 1,
            ')' if !escaped => depth = depth.saturating_sub(1),
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    let rules: Vec<_> = text.split(is_separator).filter(|rule| !rule.is_empty()).collect();
    match rules.last() {
        Some(last) if depth > 0 => Err(format!("Close the parenthesis in `{}`.", one_line(last, 60))),
        _ => rules.into_iter().map(checked).collect(),
    }
}

fn checked(rule: &str) -> Result<String, String> {
    let (tool, _) = parts(rule);
    let is_name = tool.starts_with(|c: char| c.is_ascii_alphabetic())
        && tool.chars().all(|c| c.is_ascii_alphanumeric() || "_-.*".contains(c));
    if !is_name {
        return Err(format!(
            "`{}` is no rule. Write a tool such as Read, or Bash(git *).",
            one_line(rule, 60)
        ));
    }
    let spelt = TOOLS
        .split(' ')
        .find(|known| known.eq_ignore_ascii_case(tool))
        .unwrap_or(tool);
    Ok(format!("{spelt}{}", &rule[tool.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_split_outside_parentheses_only() {
        let list = parse_list("read, Bash(git *)\n  Bash(awk -F, (x) y),,mcp__db__query Bash(echo \\))").unwrap();
        assert_eq!(
            list,
            [
                "Read",
                "Bash(git *)",
                "Bash(awk -F, (x) y)",
                "mcp__db__query",
                "Bash(echo \\))"
            ]
        );
        assert!(list.iter().all(|rule| is_known(rule)) && !is_known("terraform"));
    }

    #[test]
    fn a_rule_that_could_never_match_is_refused() {
        for list in [
            "Bash(git *",
            "Bash(git *))x",
            "Bash (git *)",
            "git *",
            "Read)",
            "Bash(a)b",
        ] {
            assert!(parse_list(list).is_err(), "{list}");
        }
    }
}
