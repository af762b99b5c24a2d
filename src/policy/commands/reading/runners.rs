//! Programs that run another one: shells, `env`, `xargs`, `timeout`, `uv run` and the like.

use super::reader::Reader;
use super::shell::{ARGUMENTS, Shell, output_of};
use crate::policy::commands::arguments::{Arguments, is_listed};
use crate::policy::commands::effect::{Effect, Run, program_name};
use crate::policy::commands::known;
use crate::policy::commands::machine::UNKNOWN;

/// A program that runs the rest of its arguments.
struct Prefix {
    names: &'static str,
    /// Its options that take a value.
    valued: &'static str,
    /// How many operands come before the command.
    operands: usize,
}

#[rustfmt::skip]
const PREFIXES: [Prefix; 7] = [
    Prefix { names: "nohup setsid", valued: "", operands: 0 },
    Prefix { names: "timeout", valued: "-k -s --kill-after --signal", operands: 1 },
    Prefix { names: "time", valued: "-f -o --format --output", operands: 0 },
    Prefix { names: "nice", valued: "-n --adjustment", operands: 0 },
    Prefix { names: "stdbuf", valued: "-i -o -e", operands: 0 },
    Prefix { names: "flock", valued: "-w -E --timeout", operands: 1 },
    Prefix { names: "sudo doas", valued: "-u -g -C -D -h -p", operands: 0 },
];
const XARGS_VALUES: &str = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs";
const HYPERFINE_SCRIPTS: &str = "-p -s -c --prepare --setup --cleanup";
const HYPERFINE_VALUES: &str = "-w -r -m -M -n -S --warmup --runs --min-runs --max-runs --command-name --shell \
    --export-json --export-markdown --export-csv";
const MANAGER_VALUES: &str =
    "-p -c -w --call --with --python --project --directory --package --extra --group --env-file";

impl Reader<'_> {
    /// Returns what is printed, or `None` for any other program.
    pub fn runner(&mut self, run: &Run, shell: &Shell) -> Option<String> {
        let args = &run.words[1..];
        let subcommand = args.first().map_or("", String::as_str);
        let after = match program_name(&run.words[0]) {
            "sh" | "bash" | "dash" | "zsh" => self.shell(args, shell.subshell()),
            "env" => self.env(args, shell.subshell()),
            "xargs" => self.xargs(args, shell.subshell()),
            "hyperfine" => self.hyperfine(args, shell),
            "uv" | "poetry" | "pipenv" | "pdm" | "hatch" if subcommand == "run" => self.managed(&args[1..], shell),
            "npm" | "pnpm" | "yarn" if subcommand == "exec" => self.managed(&args[1..], shell),
            "npx" | "bunx" => self.managed(args, shell),
            name => self.prefixed(
                PREFIXES.iter().find(|prefix| is_listed(prefix.names, name))?,
                run,
                shell,
            ),
        };
        Some(output_of(&after))
    }

    fn prefixed(&mut self, prefix: &Prefix, run: &Run, shell: &Shell) -> Vec<Shell> {
        let (given, rest) = Arguments::leading(&run.words[1..], prefix.valued);
        if prefix.names == "time" {
            self.write(given.value("-o --output").unwrap_or_default(), shell);
        }
        let words = rest.get(prefix.operands..).unwrap_or_default().to_vec();
        if let [option, script] = &words[..]
            && option == "-c"
        {
            return self.script(script, shell.subshell());
        }
        let mut inner = Run {
            words,
            ..Run::default()
        };
        if known::is_transparent(&run.words[0]) {
            inner.assignments.clone_from(&run.assignments);
        }
        self.spelled(&inner.words.join(" "), inner, shell.subshell())
    }

    fn shell(&mut self, args: &[String], mut shell: Shell) -> Vec<Shell> {
        let args = &args[args.iter().take_while(|word| word.starts_with('+')).count()..];
        let (given, rest) = Arguments::leading(args, "-o -O --rcfile");
        if given.has("-n --version --help") {
            return Vec::new();
        }
        match rest {
            [script, rest @ ..] if given.has("-c") => {
                shell.set("0", rest.first().map_or("sh", String::as_str));
                shell
                    .variables
                    .insert(ARGUMENTS.to_owned(), rest.get(1..).unwrap_or_default().to_vec());
                self.script(script, shell)
            }
            [file, ..] if file != "-" && !given.has("-s") => {
                self.script_file(rest, &shell);
                Vec::new()
            }
            _ => {
                let script = std::mem::replace(&mut shell.input, UNKNOWN.to_owned());
                self.script(&script, shell)
            }
        }
    }

    fn env(&mut self, args: &[String], mut shell: Shell) -> Vec<Shell> {
        let (given, mut rest) = Arguments::leading(args, "-u -C -S --unset --chdir --split-string");
        if let Some(folder) = given.value("-C --chdir") {
            shell.folder = shell.absolute(folder);
        }
        if let Some(script) = given.value("-S --split-string") {
            return self.script(&format!("{script} {}", rest.join(" ")), shell);
        }
        while let [word, later @ ..] = rest {
            match word.split_once('=') {
                Some((name, value)) => shell.set(name, value),
                // As in `env $(cat .env) pytest`.
                None if word == UNKNOWN && !later.is_empty() => shell.has_unseen_variables = true,
                None => return self.start(rest, &shell),
            }
            rest = later;
        }
        Vec::new()
    }

    fn xargs(&mut self, args: &[String], mut shell: Shell) -> Vec<Shell> {
        let (given, command) = Arguments::leading(args, XARGS_VALUES);
        let mut input = std::mem::replace(&mut shell.input, UNKNOWN.to_owned());
        if given.has("-a --arg-file") || input.trim().is_empty() {
            input = UNKNOWN.to_owned();
        }
        if command.is_empty() {
            return Vec::new();
        }
        let Some(mark) = given
            .value("-I -J --replace")
            .or(given.has("-i --replace").then_some("{}"))
        else {
            let words = command
                .iter()
                .cloned()
                .chain(input.split_whitespace().map(str::to_owned));
            self.start(&words.collect::<Vec<_>>(), &shell);
            return Vec::new();
        };
        for line in input.lines() {
            let words: Vec<_> = command.iter().map(|word| word.replace(mark, line)).collect();
            self.start(&words, &shell);
        }
        Vec::new()
    }

    fn hyperfine(&mut self, args: &[String], shell: &Shell) -> Vec<Shell> {
        let given = Arguments::parse(args, &format!("{HYPERFINE_SCRIPTS} {HYPERFINE_VALUES}"));
        for script in given.values(HYPERFINE_SCRIPTS).iter().chain(&given.operands) {
            self.script(script, shell.subshell());
        }
        Vec::new()
    }

    /// A package manager finds the program among the project's dependencies, so only what it does is judged.
    fn managed(&mut self, args: &[String], shell: &Shell) -> Vec<Shell> {
        let (given, words) = Arguments::leading(args, MANAGER_VALUES);
        if let Some(script) = given.value("-c --call") {
            return self.script(script, shell.subshell());
        }
        let first_effect = self.effects.len();
        let after = self.start(words, shell);
        if let Some(Effect::Run(run)) = self.effects.get_mut(first_effect) {
            run.is_from_toolchain = !run.words[0].contains(['/', '\u{FFFD}']);
        }
        after
    }
}
