//! Tells an agent's commits in the user's checkout from everyone else's, by what git's reflog says made them.

/// The agent runs with this as `GIT_REFLOG_ACTION`, so it begins each entry that the agent causes.
pub const AGENT_ACTION: &str = "hank-agent";

#[derive(Clone, Debug)]
pub struct ReflogEntry {
    pub commit: String,
    /// The commit's author time and subject, which a rebase keeps.
    pub identity: String,
    pub action: String,
}

impl ReflogEntry {
    /// Whether this is the making of the commit, as opposed to a move to one that was there.
    pub fn made_its_commit(&self) -> bool {
        let subject = self.identity.split_once(' ').map_or("", |(_, subject)| subject);
        // The entry ends with the first line of the message, and the subject is its whole first paragraph.
        let first_line = self.action.split_once(": ").map(|(_, line)| line);
        first_line.is_some_and(|line| subject.starts_with(line))
    }
}

/// For each of `commits`, whether it is the agent's. Both lists are oldest first. With no word on a commit it is the
/// agent's, since what is taken for the agent's is saved before it is moved.
pub fn is_agents(commits: &[String], reflog: &[ReflogEntry]) -> Vec<bool> {
    let mut owners = Vec::new();
    // A commit with no entry of its own came with a later one, as in a pull.
    let mut owner = true;
    for commit in commits.iter().rev() {
        if let Some(entry) = origin(commit, reflog) {
            owner = entry.action.starts_with(AGENT_ACTION);
        }
        owners.push(owner);
    }
    owners.reverse();
    owners
}

/// The entry that made the commit, or the one of which it is a rebased copy.
fn origin<'a>(commit: &str, reflog: &'a [ReflogEntry]) -> Option<&'a ReflogEntry> {
    let entry = reflog.iter().find(|entry| entry.commit == commit)?;
    if entry.action.contains("(pick):") {
        return reflog.iter().find(|earlier| earlier.identity == entry.identity);
    }
    Some(entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_commit_belongs_to_whoever_first_made_it() {
        let cases: [(&str, &[&str], &[bool]); 6] = [
            ("a b", &[], &[true, true]),
            ("a b", &["a 1 hank-agent: x", "b 2 commit: y"], &[true, false]),
            (
                "a b c",
                &["b 2 pull: Fast-forward", "c 3 hank-agent: x"],
                &[false, false, true],
            ),
            ("a", &["a 1 commit: y", "a 1 hank-agent: updating HEAD"], &[false]),
            (
                "u c",
                &["a 1 hank-agent: x", "u 2 pull (start): y", "c 1 pull (pick): x"],
                &[false, true],
            ),
            ("c", &["a 1 commit: y", "c 1 hank-agent (pick): y"], &[false]),
        ];
        for (commits, reflog, expected) in cases {
            let commits: Vec<_> = commits.split(' ').map(str::to_owned).collect();
            let entry = |line: &&str| ReflogEntry {
                commit: line[..1].to_owned(),
                identity: line[2..3].to_owned(),
                action: line[4..].to_owned(),
            };
            let entries: Vec<_> = reflog.iter().map(entry).collect();
            assert_eq!(is_agents(&commits, &entries), expected, "{reflog:?}");
        }
    }
}
