//! Decides what is project content, and whose each uncommitted file is.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// Paths are from the top of the work tree. An uncommitted file in none of the sets was changed by the verify command.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ownership {
    /// These hold the user's own changes, and never veto.
    pub users: BTreeSet<String>,
    /// A loop changed these and did not commit them.
    pub left: BTreeSet<String>,
    /// Untracked files that the verify command created.
    pub generated: BTreeSet<String>,
}

/// An uncommitted file after some step, and whether that step changed it.
#[derive(Clone, Copy, Debug)]
pub struct Uncommitted<'a> {
    pub path: &'a str,
    pub changed: bool,
    pub untracked: bool,
    /// It had no uncommitted changes before the step.
    pub new: bool,
}

/// Who was at work during a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    User,
    Agent,
    Verification,
}

/// hank's folders hold notes on the work, not the work.
pub fn is_bookkeeping(path: &str) -> bool {
    // This is asked of every file in the repository, between every two calls.
    path.contains('.')
        && path
            .rsplit('/')
            .skip(1)
            .any(|folder| folder == ".hank" || folder == ".plan")
}

impl Ownership {
    /// `files` is all the project content that is uncommitted now.
    pub fn update(&mut self, actor: Actor, files: &[Uncommitted]) {
        let before = std::mem::take(self);
        for file in files {
            let held_in = |set: &BTreeSet<String>| set.contains(file.path);
            let owner = match actor {
                _ if held_in(&before.generated) && file.untracked => &mut self.generated,
                _ if held_in(&before.users) => &mut self.users,
                _ if held_in(&before.left) => &mut self.left,
                Actor::User if file.changed => &mut self.users,
                Actor::Agent if file.changed => &mut self.left,
                Actor::Verification if file.new && file.untracked => &mut self.generated,
                _ => continue,
            };
            owner.insert(file.path.to_owned());
        }
    }

    /// Hands over to the user the files that the agent says are not its own, and returns them. A name may be a folder.
    pub fn disown(&mut self, names: &[String]) -> Vec<String> {
        let named = |path: &String| {
            names
                .iter()
                .any(|name| !name.is_empty() && std::path::Path::new(path).starts_with(name))
        };
        let disowned: Vec<_> = self.left.extract_if(.., named).collect();
        self.users.extend(disowned.iter().cloned());
        disowned
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn owner_after(steps: &[(Actor, &str)]) -> &'static str {
        let mut ownership = Ownership::default();
        let mut was_uncommitted = false;
        for &(actor, what) in steps {
            let file = Uncommitted {
                path: "f",
                changed: what != "keeps",
                untracked: what != "edits",
                new: !was_uncommitted,
            };
            was_uncommitted = what != "commits";
            ownership.update(actor, &[file][..usize::from(was_uncommitted)]);
        }
        let sets = [
            (ownership.users, "user"),
            (ownership.left, "agent"),
            (ownership.generated, "generated"),
        ];
        sets.into_iter()
            .find(|(set, _)| !set.is_empty())
            .map_or("nobody", |(_, name)| name)
    }

    #[test]
    fn a_file_belongs_to_whoever_first_left_it_uncommitted() {
        use Actor::*;
        let cases: [(&[_], _); 7] = [
            (&[(User, "edits"), (Agent, "edits")], "user"),
            (&[(User, "edits"), (Agent, "commits"), (Agent, "edits")], "agent"),
            (
                &[(Agent, "creates"), (User, "creates"), (Verification, "creates")],
                "agent",
            ),
            (&[(Verification, "creates"), (Agent, "creates")], "generated"),
            (&[(Verification, "edits"), (Agent, "keeps")], "nobody"),
            (&[(Verification, "edits"), (Agent, "edits")], "agent"),
            (
                &[(Verification, "creates"), (Agent, "commits"), (Agent, "edits")],
                "agent",
            ),
        ];
        for (steps, owner) in cases {
            assert_eq!(owner_after(steps), owner, "{steps:?}");
        }
    }

    #[test]
    fn only_hanks_own_folders_are_bookkeeping() {
        assert_eq!(
            [".hank/a", "app/.plan/b/c", ".hankrc", "x.hank/a", ".plan"].map(is_bookkeeping),
            [true, true, false, false, false]
        );
    }
}
