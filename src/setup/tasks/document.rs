//! A requirements document: finding one, reading it, and the tasks that it holds.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Imported, markdown, stories};
use crate::model::plan::body;
use crate::system::files::{DOCUMENT_LIMIT, MIB, read_document};

/// Where documents are looked for, in order, and how deep.
const FOLDERS: [(&str, usize); 4] = [("docs", 2), ("specs", 2), ("", 1), ("requirements", 2)];

#[derive(Clone, Debug)]
pub struct Document {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Document {
    /// Text, or a PDF, which the agent can read.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        ensure!(!path.is_dir(), "{name} is a folder. Name a document.");
        let bytes = if has_extension(path, "pdf") {
            let is_small = fs_err::metadata(path)?.len() <= DOCUMENT_LIMIT;
            ensure!(
                is_small,
                "{name} is larger than the limit of {} MiB. Shorten it.",
                DOCUMENT_LIMIT / MIB
            );
            fs_err::read(path)?
        } else {
            read_document(path)?.into_bytes()
        };
        let is_blank = body(&String::from_utf8_lossy(&bytes)).trim().is_empty();
        ensure!(!is_blank, "{name} is empty. Write down what to build in it.");
        Ok(Self {
            path: path.to_owned(),
            bytes,
        })
    }

    /// Where its copy goes in a project.
    pub fn place(&self) -> String {
        format!(
            ".hank/specs/{}",
            self.path.file_name().unwrap_or_default().to_string_lossy()
        )
    }

    /// The stories, if this is a plan in JSON.
    pub fn stories(&self) -> Result<Option<Vec<Imported>>> {
        if !has_extension(&self.path, "json") {
            return Ok(None);
        }
        stories::tasks(self.text()).with_context(|| self.path.display().to_string())
    }

    /// Its stories, or else its checkboxes and numbered items.
    pub fn tasks(&self) -> Result<Vec<Imported>> {
        Ok(self.stories()?.unwrap_or_else(|| markdown::tasks(self.text())))
    }

    fn text(&self) -> &str {
        if has_extension(&self.path, "pdf") {
            ""
        } else {
            str::from_utf8(&self.bytes).unwrap_or_default()
        }
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// The project's files whose names suggest requirements, the likeliest first, relative to `root`.
pub fn candidates(root: &Path) -> Vec<PathBuf> {
    let is_likely = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_named = |word: &str| {
            word.starts_with("prd")
                || word.ends_with("prd")
                || word == "requirements"
                || matches!(word, "spec" | "specs" | "specification")
        };
        name == "prd.json" || name.ends_with(".md") && name.split(|c: char| !c.is_alphabetic()).any(is_named)
    };
    let files = FOLDERS.iter().flat_map(|(folder, depth)| {
        let walk = walkdir::WalkDir::new(root.join(folder))
            .max_depth(*depth)
            .sort_by_file_name();
        walk.into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file())
            .map(walkdir::DirEntry::into_path)
    });
    files
        .filter(is_likely)
        .filter_map(|path| Some(path.strip_prefix(root).ok()?.to_owned()))
        .collect()
}
