//! What is kept while one command line is read.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use brush_parser::ast::FunctionBody;

use super::shell::Shell;
use crate::policy::commands::effect::Effect;
use crate::policy::commands::machine::{Machine, UNKNOWN, resolve};

/// Loops and branches multiply the commands that are followed.
const MOST_STEPS: usize = 2000;
/// Of scripts, functions and programs that run one another.
const DEEPEST: usize = 16;
const DEVICES: [&str; 5] = ["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd"];

pub struct Reader<'a> {
    pub machine: &'a dyn Machine,
    pub effects: Vec<Effect>,
    pub functions: HashMap<String, FunctionBody>,
    /// The symbolic links that the line makes, with what they hold.
    pub links: HashMap<PathBuf, PathBuf>,
    /// The files that the line has a toolchain write.
    pub built: Vec<PathBuf>,
    /// The files that the line writes with `>`, and what it writes, in case it then runs them.
    pub texts: HashMap<PathBuf, String>,
    /// The command in hand as it was typed, after each one that it is run through.
    pub typed: Vec<String>,
    steps: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(machine: &'a dyn Machine) -> Self {
        Self {
            machine,
            effects: Vec::new(),
            functions: HashMap::new(),
            links: HashMap::new(),
            built: Vec::new(),
            texts: HashMap::new(),
            typed: Vec::new(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn note(&mut self, effect: Effect) {
        if !self.effects.contains(&effect) {
            self.effects.push(effect);
        }
    }

    /// Counts a command, and says whether it may still be followed.
    pub fn take_step(&mut self) -> bool {
        self.steps += 1;
        if self.steps > MOST_STEPS {
            self.note(Effect::Unreadable("it is too long to follow"));
        }
        self.steps <= MOST_STEPS
    }

    /// Follows something that the command in hand runs.
    pub fn nested(&mut self, shell: Shell, follow: impl FnOnce(&mut Self, Shell) -> Vec<Shell>) -> Vec<Shell> {
        if self.depth >= DEEPEST {
            self.note(Effect::Unreadable("it is nested too deeply to follow"));
            return vec![shell];
        }
        if !self.take_step() {
            return vec![shell];
        }
        self.depth += 1;
        let shells = follow(self, shell);
        self.depth -= 1;
        shells
    }

    /// `None` for a variable that is not set.
    pub fn variable(&self, name: &str, shell: &Shell) -> Option<Vec<String>> {
        if let Some(values) = shell.variables.get(name) {
            return Some(values.clone());
        }
        let value = match name {
            "PWD" => Some(shell.folder.clone()),
            "RANDOM" | "SECONDS" | "BASHPID" | "PPID" | "UID" | "PIPESTATUS" => Some("0".to_owned()),
            "_" | "OLDPWD" | "REPLY" | "BASH_REMATCH" => Some(UNKNOWN.to_owned()),
            _ => self.machine.variable(name),
        };
        let unseen = shell.has_unseen_variables.then(|| UNKNOWN.to_owned());
        Some(vec![value.or(unseen)?])
    }

    /// Empty for a variable that is not set.
    pub fn text_of(&self, name: &str, shell: &Shell) -> String {
        self.variable(name, shell).unwrap_or_default().join(" ")
    }

    /// The file that a word leads to.
    pub fn target(&self, word: &str, shell: &Shell) -> PathBuf {
        let path = PathBuf::from(shell.absolute(word));
        if !path.is_absolute() {
            return path;
        }
        resolve(&path, &|link| {
            self.links.get(link).cloned().or_else(|| self.machine.link_target(link))
        })
    }

    /// The file that a word names, which may itself be a symbolic link.
    pub fn entry(&self, word: &str, shell: &Shell) -> PathBuf {
        match shell.absolute(word).rsplit_once('/') {
            Some((folder, name)) if !matches!(name, "" | "." | "..") => {
                self.target(&format!("{folder}/"), shell).join(name)
            }
            _ => self.target(word, shell),
        }
    }

    pub fn write(&mut self, word: &str, shell: &Shell) {
        let is_device = DEVICES.iter().any(|device| Path::new(word).starts_with(device)) && !word.contains("..");
        if !is_device && !matches!(word, "" | "-") {
            self.note(Effect::Write(self.target(word, shell)));
        }
    }

    pub fn remove(&mut self, word: &str, shell: &Shell) {
        if !word.is_empty() {
            self.note(Effect::Remove(self.entry(word, shell)));
        }
    }
}
