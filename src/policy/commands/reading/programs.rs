//! Notes that a program runs, and passes its arguments to whatever knows that program.

use std::path::{Path, PathBuf};

use super::reader::Reader;
use super::shell::{ARGUMENTS, Shell, output_of};
use crate::policy::commands::effect::{Effect, Run, program_name};
use crate::policy::commands::known;
use crate::policy::commands::machine::{UNKNOWN, resolve};

impl Reader<'_> {
    /// Follows a program that another one starts, and returns what it prints.
    pub fn start(&mut self, words: &[String], shell: &Shell) -> Vec<Shell> {
        let run = Run {
            words: words.to_vec(),
            ..Run::default()
        };
        self.spelled(&words.join(" "), run, shell.subshell())
    }

    pub fn spelled(&mut self, typed: &str, mut run: Run, shell: Shell) -> Vec<Shell> {
        if run.words.is_empty() {
            return vec![shell];
        }
        self.typed.push(typed.to_owned());
        run.typed.clone_from(&self.typed);
        let after = self.nested(shell, |reader, shell| reader.program(run, shell));
        self.typed.pop();
        after
    }

    fn program(&mut self, run: Run, mut shell: Shell) -> Vec<Shell> {
        let words = run.words.clone();
        let name = program_name(&words[0]);
        let args = &words[1..];
        if words[0].contains('/')
            && let Some(output) = self.written_script(&words, &shell)
        {
            shell.print(&output);
            return vec![shell];
        }
        self.note_run(run.clone(), &shell);
        if let Some(after) = self.builtin(name, args, &shell) {
            return after;
        }
        let output = match name {
            "git" => self.git(args, &shell),
            "find" => self.find(args, &shell),
            "fd" | "fdfind" => self.fd(args, &shell),
            _ => self.runner(&run, &shell).unwrap_or_else(|| {
                self.utility(name, args, &shell);
                self.toolchain(name, args, &shell);
                self.output(name, args, &shell)
            }),
        };
        shell.print(&output);
        vec![shell]
    }

    /// Follows a shell script that this same line has written, and returns what it prints. `None` for any other file.
    pub fn written_script(&mut self, words: &[String], shell: &Shell) -> Option<String> {
        let text = self.texts.get(&self.target(&words[0], shell))?.clone();
        let first_line = text.lines().next()?;
        if first_line.starts_with(UNKNOWN) || first_line.starts_with("#!") && !first_line.contains("sh") {
            return None;
        }
        let mut subshell = shell.subshell();
        subshell.set("0", words[0].clone());
        subshell.variables.insert(ARGUMENTS.to_owned(), words[1..].to_vec());
        Some(output_of(&self.script(&text, subshell)))
    }

    pub fn note_run(&mut self, mut run: Run, shell: &Shell) {
        run.files = self.files_of(&run.words[0], shell);
        run.is_from_toolchain |= run.files.iter().any(|file| self.built.contains(file));
        self.note(Effect::Run(run));
    }

    fn files_of(&self, word: &str, shell: &Shell) -> Vec<PathBuf> {
        if word.contains('/') {
            // A virtual environment's programs are links that lead out of the project, so the path as typed counts too.
            let typed = resolve(Path::new(&shell.absolute(word)), &|_| None);
            return vec![typed, self.entry(word, shell)];
        }
        if known::is_ordinary(word) {
            return Vec::new();
        }
        let search_path = self.text_of("PATH", shell);
        let mut candidates = search_path.split(':').map(|folder| format!("{folder}/{word}"));
        let found = candidates.find(|file| self.machine.exists(Path::new(&shell.absolute(file))));
        found.map(|file| self.entry(&file, shell)).into_iter().collect()
    }
}
