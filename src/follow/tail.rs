//! Follows a log from near its end.

use std::io;
use std::path::PathBuf;

use crate::system::files::lines::{Backwards, Followed, Follower};

pub struct Tail {
    path: PathBuf,
    lines: usize,
    follower: Option<Follower>,
}

impl Tail {
    pub fn new(path: PathBuf, lines: usize) -> Self {
        Self {
            path,
            lines,
            follower: None,
        }
    }

    /// Visits what is new. At first, and when the log was replaced, that is its last lines alone.
    pub fn read(&mut self, mut visit: impl FnMut(Followed)) -> io::Result<()> {
        if let Some(follower) = &mut self.follower {
            let mut replaced = false;
            follower.read(|found| {
                if !replaced {
                    replaced = matches!(found, Followed::Restarted);
                    visit(found);
                }
            })?;
            if !replaced {
                return Ok(());
            }
        }
        self.follower = None;
        let Some(first) = Backwards::open(&self.path)?
            .take(self.lines)
            .try_fold(None, |_, line| line.map(Some))?
        else {
            return Ok(());
        };
        self.follower
            .insert(Follower::new(self.path.clone(), first.0))
            .read(visit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_end_of_a_new_or_replaced_log_is_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut tail = Tail::new(file.path().to_owned(), 2);
        let mut seen = String::new();
        for content in ["", "a\nb\nc\n", "a\nb\nc\nd\ne\nf\n", "1\n2\n3\n4\n5\n6\n7\n8\n"] {
            std::fs::write(&file, content).unwrap();
            let visit = |found: Followed| match found {
                Followed::Restarted => seen.push('|'),
                Followed::Line(line) => seen.push(line[0].into()),
            };
            tail.read(visit).unwrap();
        }
        assert_eq!(seen, "bcdef|78");
    }
}
