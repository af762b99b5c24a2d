//! What a utility prints, where that is how scripts come by their paths. `*` stands for the names in a folder.

use std::path::Path;

use super::reader::Reader;
use super::shell::Shell;
use super::words::unescaped;
use crate::policy::commands::arguments::Arguments;
use crate::policy::commands::effect::{Effect, program_name};
use crate::policy::commands::machine::UNKNOWN;

const GREP_VALUES: &str = "-e -f -m -A -B -C -g -t --glob --type";

impl Reader<'_> {
    pub fn output(&mut self, program: &str, args: &[String], shell: &Shell) -> String {
        let given = Arguments::parse(args, "");
        let first = given.operands.first().copied().unwrap_or_default();
        let line = match program {
            "true" | ":" | "test" | "[" | "mkdir" | "touch" => return String::new(),
            "tee" => return shell.input.clone(),
            "cat" | "sort" | "uniq" | "tac" if given.operands.is_empty() => return shell.input.clone(),
            "head" | "tail" if Arguments::parse(args, "-n").operands.is_empty() => return shell.input.clone(),
            "grep" | "egrep" | "rg" => return grep(&Arguments::parse(args, GREP_VALUES), shell),
            "printf" => return printf(args),
            "echo" => echo(args),
            "pwd" => shell.folder.clone(),
            "date" | "wc" | "seq" | "nproc" | "uuidgen" => "0".to_owned(),
            "which" | "command" => format!("/usr/bin/{first}"),
            "basename" => program_name(first.trim_end_matches('/')).to_owned(),
            "dirname" => dirname(first),
            "realpath" | "readlink" => self.target(first, shell).to_string_lossy().into_owned(),
            "ls" if given.operands.is_empty() => "*".to_owned(),
            "ls" => given.operands.join("\n"),
            "mktemp" => self.temporary_file(args, shell),
            _ => UNKNOWN.to_owned(),
        };
        line + "\n"
    }

    fn temporary_file(&mut self, args: &[String], shell: &Shell) -> String {
        let given = Arguments::parse(args, "-p");
        let path = match (given.value("-p --tmpdir"), given.operands.first()) {
            (Some(folder), _) => format!("{folder}/tmp.XXXXXX"),
            (None, Some(template)) if !given.has("-t --tmpdir") => (*template).to_owned(),
            (None, _) => "/tmp/tmp.XXXXXX".to_owned(),
        };
        self.note(Effect::Write(self.target(&path, shell)));
        path
    }
}

fn echo(args: &[String]) -> String {
    let (given, words) = Arguments::leading(args, "");
    if given.has("-e") {
        return unescaped(&words.join(" "));
    }
    let is_echos_own = args.first().is_some_and(|first| first == "-n");
    if is_echos_own { words.join(" ") } else { args.join(" ") }
}

fn printf(args: &[String]) -> String {
    match args {
        [format] if !format.contains('%') => unescaped(format),
        [format, values @ ..] if format.matches('%').count() == 1 && format.contains("%s") => {
            let format = unescaped(&format.replace("\\0", "\\n"));
            values.iter().map(|value| format.replace("%s", value)).collect()
        }
        _ => UNKNOWN.to_owned(),
    }
}

fn dirname(path: &str) -> String {
    match Path::new(path).parent().and_then(Path::to_str) {
        _ if path == UNKNOWN => UNKNOWN.to_owned(),
        Some("") => ".".to_owned(),
        Some(parent) => parent.to_owned(),
        None => "/".to_owned(),
    }
}

fn grep(given: &Arguments, shell: &Shell) -> String {
    let files = given.after(usize::from(!given.has("-e -f --files")));
    if given.has("-l -L --files --files-with-matches") {
        let folders = if files.is_empty() { &["."] } else { files };
        return folders.iter().map(|folder| format!("{folder}/*\n")).collect();
    }
    if files.is_empty() && !given.has("-o -n -r -R -c") {
        return shell.input.clone();
    }
    UNKNOWN.to_owned()
}
