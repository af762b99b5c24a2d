//! The paths that compilers, formatters and package managers are told to write.

use super::reader::Reader;
use super::shell::Shell;
use crate::policy::commands::arguments::{Arguments, is_listed};
use crate::policy::commands::effect::Effect;
use crate::policy::commands::hazard::Hazard;
use crate::policy::commands::known;

/// The options with which compilers, bundlers and package managers are told where to write.
const OUTPUT_OPTIONS: &str = "-o --output --out --out-dir --outdir --outDir --outfile --outFile --output-dir \
    --output-file --outputFile --target-dir --target --root -coverprofile --junitxml --junit-xml";
const FOLDER_OPTIONS: &str = "-C --prefix --cwd --dir --directory --project";
/// These change the project that they are run in.
const CHANGING: &str = "add ci clean fix fmt format i init install prune remove sync tidy uninstall update upgrade";
/// These make the folder that follows them.
const CREATING: &str = "init new venv";
const FORMATTERS: &str = "black isort rustfmt";

impl Reader<'_> {
    pub fn toolchain(&mut self, name: &str, args: &[String], shell: &Shell) {
        if name == "curl" || known::is_ordinary(name) && !name.starts_with("python") {
            return;
        }
        if let Some(hazard) = Hazard::of_toolchain(name, args) {
            self.note(Effect::Hazard(hazard, format!("{name} {}", args.join(" "))));
        }
        for path in outputs(args) {
            self.write(path, shell);
            self.built.push(self.entry(path, shell));
        }
        let given = Arguments::parse(args, FOLDER_OPTIONS);
        match given.operands[..] {
            [command, folder, ..] if is_listed(CREATING, command) => self.write(folder, shell),
            [command, ..] if is_listed(CHANGING, command) => {
                let folder = given.value(FOLDER_OPTIONS).unwrap_or(".");
                self.note(Effect::ChangeRepository(self.target(folder, shell)));
            }
            _ => {}
        }
        let rewrites = is_listed(FORMATTERS, name) || given.has("--write --fix") || name == "gofmt" && given.has("-w");
        if rewrites && !given.has("--check") {
            for path in Arguments::parse(args, "-c --config --config-path").operands {
                self.write(path, shell);
            }
        }
    }
}

/// Go's options have one dash and a long name, so each word is taken whole.
fn outputs(args: &[String]) -> impl Iterator<Item = &str> {
    args.iter()
        .enumerate()
        .filter_map(|(at, word)| match word.split_once('=') {
            Some((option, value)) => is_listed(OUTPUT_OPTIONS, option).then_some(value),
            None => args
                .get(at + 1)
                .filter(|_| is_listed(OUTPUT_OPTIONS, word))
                .map(String::as_str),
        })
}
