//! A copy of the project for a call that must change nothing. An agent need not ask before it writes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::agent::call::Access;
use crate::system::files::scratch_folder::ScratchFolder;
use crate::system::git::Git;

/// The files and folders, at any depth, from which agents take instructions, settings or programs unasked.
const INSTRUCTIONS: &str = "AGENTS.md AGENTS.override.md CLAUDE.md CLAUDE.local.md CONTEXT.md GEMINI.md \
    copilot-instructions.md opencode.json opencode.jsonc .agents .claude .codex .cursor .cursorrules .env .gemini \
    .goose .goosehints .mcp.json .opencode";
const COPILOT_FOLDERS: [&str; 4] = [
    ".github/agents",
    ".github/hooks",
    ".github/instructions",
    ".github/skills",
];

/// It holds what git does not ignore, and the plan. It is removed when dropped.
pub fn make(dir: &Path, access: &Access) -> Result<ScratchFolder> {
    let copy = ScratchFolder::new("copy")?;
    // Agents look for instructions in every folder up to the top of the repository.
    Git::new(copy.path()).run(["init", "--quiet", "--template="])?;
    let mut names = files(dir)?;
    let plan = [
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--",
        ".hank/*.md",
        ".plan",
    ];
    names.extend(Git::new(dir).command(plan).paths()?);
    for name in names {
        if *access != Access::Review || !instructs(&name) {
            copy_file(&dir.join(&name), &copy.path().join(&name)).context("cannot copy the project")?;
        }
    }
    Ok(copy)
}

/// With those of submodules, which git lists as folders.
fn files(dir: &Path) -> Result<BTreeSet<PathBuf>> {
    let listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let mut names = BTreeSet::new();
    for name in Git::new(dir).command(listing).paths()? {
        let path = dir.join(&name);
        if !path.is_symlink() && path.join(".git").exists() {
            names.extend(files(&path)?.iter().map(|inner| name.join(inner)));
        } else {
            names.insert(name);
        }
    }
    Ok(names)
}

fn instructs(name: &Path) -> bool {
    let is_listed = |part: &std::ffi::OsStr| INSTRUCTIONS.split(' ').any(|known| part.eq_ignore_ascii_case(known));
    name.iter().any(is_listed) || COPILOT_FOLDERS.iter().any(|folder| name.starts_with(folder))
}

/// A link to a file becomes that file, since a write through the link would leave the copy.
fn copy_file(from: &Path, to: &Path) -> Result<()> {
    if let Some(folder) = to.parent()
        && from.is_file()
    {
        fs_err::create_dir_all(folder)?;
        fs_err::copy(from, to)?;
    }
    Ok(())
}
