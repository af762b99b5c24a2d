//! What the judge needs to know about the machine, and how it turns words into paths.

use std::path::{Component, Path, PathBuf};

/// Stands for text that only running the command would tell.
pub const UNKNOWN: &str = "\u{FFFD}";
/// The kernel gives up on a path after as many symbolic links.
const MOST_LINKS: usize = 40;

/// The judge does no I/O of its own, so it asks.
pub trait Machine {
    /// A variable of the environment that the command starts with.
    fn variable(&self, name: &str) -> Option<String>;
    fn exists(&self, path: &Path) -> bool;
    /// What the symbolic link at this path holds.
    fn link_target(&self, path: &Path) -> Option<PathBuf>;
    /// What `git NAME` stands for in that folder.
    fn git_alias(&self, folder: &Path, name: &str) -> Option<String>;
}

/// An absolute path without `.`, `..` or symbolic links. It need not exist.
pub fn resolve(path: &Path, link_target: &dyn Fn(&Path) -> Option<PathBuf>) -> PathBuf {
    let mut resolved = PathBuf::new();
    let mut links_left = MOST_LINKS;
    extend(&mut resolved, path, link_target, &mut links_left);
    resolved
}

fn extend(resolved: &mut PathBuf, path: &Path, link_target: &dyn Fn(&Path) -> Option<PathBuf>, links_left: &mut usize) {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                resolved.pop();
            }
            Component::Normal(name) => {
                resolved.push(name);
                if *links_left > 0
                    && let Some(target) = link_target(resolved)
                {
                    *links_left -= 1;
                    resolved.pop();
                    extend(resolved, &target, link_target, links_left);
                }
            }
            root => resolved.push(root),
        }
    }
}

/// The top of the git work tree that a folder is in.
pub fn work_tree<'a>(folder: &'a Path, machine: &dyn Machine) -> Option<&'a Path> {
    folder.ancestors().find(|above| machine.exists(&above.join(".git")))
}

/// A machine with no variables and no files, for a question that only the text can answer.
pub struct NoMachine;

impl Machine for NoMachine {
    fn variable(&self, _name: &str) -> Option<String> {
        None
    }

    fn exists(&self, _path: &Path) -> bool {
        false
    }

    fn link_target(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    fn git_alias(&self, _folder: &Path, _name: &str) -> Option<String> {
        None
    }
}
