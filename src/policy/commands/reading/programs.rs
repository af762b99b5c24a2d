//! Notes that a program runs, and passes its arguments to whatever knows that program.

use std::path::{Path, PathBuf};

use super::reader::Reader;
use super::shell::Shell;
use crate::policy::commands::arguments::is_listed;
use crate::policy::commands::effect::{Effect, Run, program_name};
use crate::policy::commands::hazard::Hazard;
use crate::policy::commands::known;
use crate::policy::commands::machine::resolve;

/// The options with which compilers, bundlers and package managers are told where to write.
const OUTPUT_OPTIONS: &str = "-o --output --out --out-dir --outdir --outDir --outfile --outFile --output-dir \
    --output-file --outputFile --target-dir --target --root -coverprofile --junitxml --junit-xml";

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
        self.note_run(run.clone(), &shell);
        if let Some(after) = self.builtin(name, args, &shell) {
            return after;
        }
        let output = match name {
            "git" => self.git(args, &shell),
            "find" => self.find(args, &shell),
            _ => match self.runner(&run, &shell) {
                Some(output) => output,
                None if known::is_ordinary(name) || name == "curl" => {
                    self.utility(name, args, &shell);
                    self.output(name, args, &shell)
                }
                None => {
                    self.toolchain(name, args, &shell);
                    self.output(name, args, &shell)
                }
            },
        };
        shell.print(&output);
        vec![shell]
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

    fn toolchain(&mut self, name: &str, args: &[String], shell: &Shell) {
        if let Some(hazard) = Hazard::of_toolchain(name, args) {
            self.note(Effect::Hazard(hazard, format!("{name} {}", args.join(" "))));
        }
        for (at, word) in args.iter().enumerate() {
            let (option, value) = match word.split_once('=') {
                Some((option, value)) => (option, Some(value)),
                None => (word.as_str(), args.get(at + 1).map(String::as_str)),
            };
            if let Some(path) = value.filter(|_| is_listed(OUTPUT_OPTIONS, option)) {
                self.write(path, shell);
                self.built.push(self.entry(path, shell));
            }
        }
    }
}
