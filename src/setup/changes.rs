//! Set-up's writes: gathered first, then made all together or not at all.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::system::files::write_atomic;

const BACKUPS: &str = ".hank/backups";

/// Paths are relative to the project's root.
pub struct Changes {
    root: PathBuf,
    folders: Vec<String>,
    writes: Vec<Write>,
    kept: Vec<String>,
}

struct Write {
    file: String,
    content: Vec<u8>,
    /// Whether what the file held would be lost, rather than added to.
    replaces: bool,
}

#[derive(Debug, Default)]
pub struct Applied {
    pub created: Vec<String>,
    pub changed: Vec<String>,
    pub kept: Vec<String>,
    /// The folder with a copy of each file that was replaced.
    pub backup: Option<String>,
}

impl Applied {
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.created.iter().chain(&self.changed).chain(&self.kept)
    }
}

impl Changes {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            folders: Vec::new(),
            writes: Vec::new(),
            kept: Vec::new(),
        }
    }

    pub fn folder(&mut self, folder: &str) {
        self.folders.push(folder.to_owned());
    }

    /// Creates the file. One that exists is kept, or with `force` is copied and then replaced.
    pub fn offer(&mut self, file: &str, content: impl Into<Vec<u8>>, force: bool) {
        if force || self.root.join(file).symlink_metadata().is_err() {
            self.writes.push(Write {
                file: file.to_owned(),
                content: content.into(),
                replaces: true,
            });
        } else {
            self.keep(file);
        }
    }

    /// Writes a file whose new content builds on its old.
    pub fn edit(&mut self, file: &str, content: String) {
        self.writes.push(Write {
            file: file.to_owned(),
            content: content.into(),
            replaces: false,
        });
    }

    pub fn keep(&mut self, file: &str) {
        self.kept.push(file.to_owned());
    }

    /// On an error, everything is as it was before.
    pub fn apply(self) -> Result<Applied> {
        let mut undo = Undo::default();
        self.write_all(&mut undo).inspect_err(|_| undo.run())
    }

    fn write_all(&self, undo: &mut Undo) -> Result<Applied> {
        let mut applied = Applied {
            kept: self.kept.clone(),
            ..Applied::default()
        };
        for folder in &self.folders {
            undo.create_folder(&self.root.join(folder))?;
        }
        for Write {
            file,
            content,
            replaces,
        } in &self.writes
        {
            let path = self.root.join(file);
            let old = path.exists().then(|| fs_err::read(&path)).transpose()?;
            match &old {
                None => applied.created.push(file.clone()),
                Some(old) if old == content => {
                    applied.kept.push(file.clone());
                    continue;
                }
                Some(old) => {
                    if *replaces {
                        let backup = applied.backup.get_or_insert_with(|| self.unused_backup_folder());
                        let copy = self.root.join(backup).join(file.trim_start_matches(".hank/"));
                        undo.write(&copy, old, None)?;
                        fs_err::set_permissions(&copy, fs_err::metadata(&path)?.permissions())?;
                    }
                    applied.changed.push(file.clone());
                }
            }
            undo.write(&path, content, old)?;
        }
        if applied.backup.is_some() {
            // The copies may hold secrets that the user never meant to commit.
            write_atomic(&self.root.join(BACKUPS).join(".gitignore"), "*\n")?;
        }
        Ok(applied)
    }

    fn unused_backup_folder(&self) -> String {
        let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S").to_string();
        let mut names = (1..).map(|n| {
            if n == 1 {
                format!("{BACKUPS}/{time}")
            } else {
                format!("{BACKUPS}/{time}-{n}")
            }
        });
        names.find(|name| !self.root.join(name).exists()).unwrap_or_default()
    }
}

#[derive(Default)]
struct Undo {
    folders: Vec<PathBuf>,
    files: Vec<(PathBuf, Option<Vec<u8>>)>,
}

impl Undo {
    fn create_folder(&mut self, folder: &Path) -> Result<()> {
        let missing: Vec<_> = folder
            .ancestors()
            .take_while(|above| !above.exists())
            .map(Path::to_owned)
            .collect();
        self.folders.extend(missing.into_iter().rev());
        Ok(fs_err::create_dir_all(folder)?)
    }

    fn write(&mut self, path: &Path, content: &[u8], old: Option<Vec<u8>>) -> Result<()> {
        path.parent().map(|folder| self.create_folder(folder)).transpose()?;
        write_atomic(path, content)?;
        self.files.push((path.to_owned(), old));
        Ok(())
    }

    fn run(&self) {
        let mut restored = true;
        for (path, old) in self.files.iter().rev() {
            match old {
                Some(old) => restored &= write_atomic(path, old).is_ok(),
                // The copies are among these, and are needed if an original could not be put back.
                None if restored => drop(std::fs::remove_file(path)),
                None => {}
            }
        }
        self.folders
            .iter()
            .rev()
            .for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
}
