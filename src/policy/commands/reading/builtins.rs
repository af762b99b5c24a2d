//! The builtins that change the shell itself.

use std::path::Path;

use super::reader::Reader;
use super::shell::{ARGUMENTS, Shell};
use super::simple::DECLARATIONS;
use crate::policy::commands::arguments::{Arguments, is_listed};
use crate::policy::commands::effect::{Effect, Run};
use crate::policy::commands::machine::{UNKNOWN, resolve};

impl Reader<'_> {
    /// `None` for any other program.
    pub fn builtin(&mut self, name: &str, args: &[String], shell: &Shell) -> Option<Vec<Shell>> {
        let mut shell = shell.clone();
        let given = Arguments::parse(args, "");
        match name {
            "cd" | "pushd" | "popd" => return Some(self.change_folder(name, given.operands.first().copied(), shell)),
            "eval" => return Some(self.script(&args.join(" "), shell)),
            "command" | "builtin" | "exec" if !args.first().is_some_and(|first| is_listed("-v -V", first)) => {
                let words = Arguments::leading(args, "-a").1.to_vec();
                return Some(self.spelled(
                    &words.join(" "),
                    Run {
                        words,
                        ..Run::default()
                    },
                    shell,
                ));
            }
            "trap" => {
                if let [script, _, ..] = given.operands[..]
                    && script != "-"
                {
                    self.script(script, shell.subshell());
                }
            }
            "source" | "." => self.source(args, &mut shell),
            "read" => read(args, &mut shell),
            "mapfile" | "readarray" => {
                let lines = shell.input.lines().map(str::to_owned).collect();
                shell.variables.insert(args.last().cloned().unwrap_or_default(), lines);
            }
            "unset" => given.operands.iter().for_each(|name| shell.set(name, "")),
            "shift" => {
                let skipped = args.first().and_then(|count| count.parse().ok()).unwrap_or(1);
                let arguments = shell.variables.entry(ARGUMENTS.to_owned()).or_default();
                arguments.drain(..arguments.len().min(skipped));
            }
            "set" => {
                let operands = Arguments::parse(args, "-o").operands;
                if operands.first().is_some_and(|first| !first.starts_with('+')) {
                    let values = operands.into_iter().map(str::to_owned).collect();
                    shell.variables.insert(ARGUMENTS.to_owned(), values);
                }
            }
            "kill" if args.iter().skip(1).any(|target| target == "-1") => {
                self.note(Effect::Unreadable("it signals every process of the user's"));
            }
            "getopts" | "let" => shell.has_unseen_variables = true,
            "printf" if args.first().is_some_and(|first| first == "-v") => shell.set(args.get(1)?, UNKNOWN),
            _ if is_listed(DECLARATIONS, name) => declare(args, &mut shell),
            _ => return None,
        }
        Some(vec![shell])
    }

    fn change_folder(&mut self, name: &str, operand: Option<&str>, mut shell: Shell) -> Vec<Shell> {
        let mut stayed = shell.clone();
        stayed.failed = true;
        let destination = match (name, operand) {
            ("popd", _) => shell.pushed.pop().unwrap_or_else(|| shell.folder.clone()),
            (_, Some("-")) => self.text_of("OLDPWD", &shell),
            (_, Some(folder)) => shell.absolute(folder),
            (_, None) => self.text_of("HOME", &shell),
        };
        if name == "pushd" {
            shell.pushed.push(shell.folder.clone());
        }
        shell.set("OLDPWD", shell.folder.clone());
        if !destination.starts_with('/') {
            shell.folder = UNKNOWN.to_owned();
            return vec![shell];
        }
        // `cd ..` goes back the way that it came, whatever links were on it.
        let folder = resolve(Path::new(&destination), &|_| None);
        shell.folder = folder.to_string_lossy().into_owned();
        let real = self.target(".", &shell);
        let makes_it = |effect: &Effect| matches!(effect, Effect::Write(path) if path.starts_with(&real));
        if self.machine.exists(&folder) || self.effects.iter().any(makes_it) || destination.contains(['*', '\u{FFFD}'])
        {
            return vec![shell];
        }
        vec![shell, stayed]
    }

    fn source(&mut self, args: &[String], shell: &mut Shell) {
        let Some(file) = args.first() else { return };
        let Some(folder) = file.strip_suffix("/activate") else {
            self.script_file(args, shell);
            shell.has_unseen_variables = true;
            return;
        };
        // A virtual environment is part of the toolchain, wherever it is kept.
        let folder = shell.absolute(folder);
        let search_path = format!("{folder}:{}", self.text_of("PATH", shell));
        shell.set("PATH", search_path);
        shell.set("VIRTUAL_ENV", format!("{folder}/.."));
    }

    /// A file that a shell runs is a program like any other.
    pub fn script_file(&mut self, words: &[String], shell: &Shell) {
        let mut run = Run {
            words: words.to_vec(),
            typed: self.typed.clone(),
            ..Run::default()
        };
        if !run.words[0].contains('/') && !run.words[0].starts_with(UNKNOWN) {
            run.words[0].insert_str(0, "./");
        }
        if self.written_script(&run.words, shell).is_none() {
            self.note_run(run, shell);
        }
    }
}

fn read(args: &[String], shell: &mut Shell) {
    let given = Arguments::parse(args, "-d -n -N -p -t -u -i");
    let lines: Vec<_> = shell.input.lines().collect();
    let value = match (&given.operands[..], &lines[..]) {
        ([_], [line]) => line.to_string(),
        _ => UNKNOWN.to_owned(),
    };
    for name in given.operands {
        shell.set(name, value.clone());
    }
}

/// The assignments that were typed are made already. These came from an expansion, as in `export $(cat .env)`.
fn declare(args: &[String], shell: &mut Shell) {
    for word in args {
        shell.has_unseen_variables |= word.contains(UNKNOWN);
        if let Some((name, value)) = word.split_once('=') {
            shell.set(name, value);
        }
    }
}
