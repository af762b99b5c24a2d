//! `find` and `fd`, which list paths, remove them and run commands on them.

use super::reader::Reader;
use super::shell::Shell;
use crate::policy::commands::arguments::{Arguments, is_listed};
use crate::policy::commands::effect::Effect;
use crate::policy::commands::machine::UNKNOWN;

const FD_VALUES: &str = "-d -e -E -j -S -t --exclude --extension --max-depth --type --base-directory --search-path";

impl Reader<'_> {
    /// Returns what it prints.
    pub fn find(&mut self, args: &[String], shell: &Shell) -> String {
        let mut words = args.iter().skip_while(|word| is_listed("-H -L -P -E", word)).peekable();
        let mut found = Vec::new();
        while let Some(start) = words.next_if(|word| !word.starts_with(['-', '(', '!'])) {
            found.push(format!("{start}/*"));
        }
        if found.is_empty() {
            found.push("./*".to_owned());
        }
        let mut output = found.join("\n") + "\n";
        while let Some(word) = words.next() {
            match word.as_str() {
                "-delete" => found.iter().for_each(|path| self.remove(path, shell)),
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    self.write(words.next().map_or("", String::as_str), shell)
                }
                "-printf" | "-ls" => output = UNKNOWN.to_owned(),
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let command: Vec<_> = words.by_ref().take_while(|word| !is_listed("; +", word)).collect();
                    for path in &found {
                        let words: Vec<_> = command.iter().map(|word| word.replace("{}", path)).collect();
                        self.start(&words, shell);
                    }
                    output = UNKNOWN.to_owned();
                }
                _ => {}
            }
        }
        output
    }

    /// Returns what it prints.
    pub fn fd(&mut self, args: &[String], shell: &Shell) -> String {
        let command_at = args
            .iter()
            .position(|word| is_listed("-x -X --exec --exec-batch", word));
        let (search, command) = args.split_at(command_at.unwrap_or(args.len()));
        let given = Arguments::parse(search, FD_VALUES);
        if given.has("-x -X --exec --exec-batch") {
            self.note(Effect::Unreadable("the command that it runs could not be read"));
        }
        let mut folders = [given.after(1), &given.values("--base-directory --search-path")].concat();
        if folders.is_empty() {
            folders.push(".");
        }
        let found = folders.iter().map(|folder| format!("{folder}/*"));
        let Some((_, command)) = command.split_first() else {
            return found.map(|path| path + "\n").collect();
        };
        for path in found {
            let mut words: Vec<_> = command.iter().map(|word| word.replace("{}", &path)).collect();
            words.push(path);
            self.start(&words, shell);
        }
        UNKNOWN.to_owned()
    }
}
