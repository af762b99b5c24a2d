//! `find`, which lists paths, removes them and runs commands on them.

use super::reader::Reader;
use super::shell::Shell;
use crate::policy::commands::arguments::is_listed;
use crate::policy::commands::machine::UNKNOWN;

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
}
