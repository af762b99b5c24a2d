//! Writes and removes the `/hplan` skill, and never one that somebody else wrote or edited.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::model::text::digest;
use crate::system::files;

const TEXT: &str = include_str!("../../templates/hplan/SKILL.md");
const SEAL: &str = "\n<!-- Written by `hank plan install`, which leaves this file alone once it is edited. ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skill {
    Absent,
    /// As this or another release of hank wrote it.
    Ours,
    Theirs,
}

pub fn file(claude_dir: &Path) -> PathBuf {
    claude_dir.join("skills/hplan/SKILL.md")
}

fn sealed(text: &str) -> String {
    format!("{text}{SEAL}{} -->\n", digest(text))
}

pub fn inspect(claude_dir: &Path) -> Skill {
    match files::read_text(&file(claude_dir), files::MIB) {
        Ok(None) => Skill::Absent,
        Ok(Some(text)) => {
            let text = text.replace("\r\n", "\n");
            let intact = text
                .rsplit_once(SEAL)
                .is_some_and(|(content, _)| sealed(content) == text);
            if intact { Skill::Ours } else { Skill::Theirs }
        }
        Err(_) => Skill::Theirs,
    }
}

/// Whether the file changed.
pub fn write(claude_dir: &Path) -> Result<bool> {
    let (path, text) = (file(claude_dir), sealed(TEXT));
    let wanted = inspect(claude_dir) != Skill::Theirs && std::fs::read_to_string(&path).ok().as_ref() != Some(&text);
    if wanted {
        files::write_atomic(&path, text)?;
    }
    Ok(wanted)
}

/// Whether there was one of ours to remove.
pub fn remove(claude_dir: &Path) -> Result<bool> {
    if inspect(claude_dir) != Skill::Ours {
        return Ok(false);
    }
    let path = file(claude_dir);
    fs_err::remove_file(&path)?;
    for folder in path.ancestors().skip(1).take(2) {
        // Fails, as it should, if the folder holds anything else.
        let _ = std::fs::remove_dir(folder);
    }
    Ok(true)
}
