//! The paths that the ordinary utilities write and remove.

use std::path::PathBuf;

use super::reader::Reader;
use super::shell::Shell;
use crate::policy::commands::arguments::{Arguments, is_listed};
use crate::policy::commands::effect::{Effect, program_name};

const TARGET_FOLDER: &str = "-t --target-directory";

/// The options that take a value, so that it is not taken for an operand.
fn valued(program: &str) -> &'static str {
    match program {
        "cp" | "mv" | "ln" | "install" => "-t -S -m -o -g --target-directory --suffix --mode",
        "rsync" => "-e -f --exclude --include --filter --exclude-from --files-from",
        "touch" | "truncate" => "-d -r -t -s --date --reference --size",
        "mkdir" | "mkfifo" => "-m --mode",
        "sed" => "-e -f -l --expression --file",
        "awk" | "gawk" => "-F -v -f -i",
        "sort" | "shuf" | "iconv" | "xmllint" => "-o -k -t -S -T -f --output",
        "uniq" | "xxd" => "-f -s -w -l -c -g",
        "tar" => "-f -C -T -X --file --directory --exclude",
        "unzip" | "patch" => "-d -i -x --directory --input",
        "split" | "csplit" => "-a -b -l -n -f",
        "mktemp" => "-p",
        "curl" => "-o -D -c -H -d -X -w --output --dump-header --cookie-jar --output-dir",
        "wget" => "-O -o -P --output-document --output-file --directory-prefix",
        "sqlite3" => "--cmd",
        _ => "",
    }
}

impl Reader<'_> {
    pub fn utility(&mut self, program: &str, args: &[String], shell: &Shell) {
        match program {
            "rm" | "rmdir" | "unlink" => {
                for path in Arguments::parse(args, "").operands {
                    self.remove(path, shell);
                }
            }
            "cp" | "mv" | "ln" | "install" | "rsync" => self.transfer(program, args, shell),
            "tar" => self.tar(args, shell),
            _ => {
                for path in written(program, args) {
                    self.write(path, shell);
                }
            }
        }
    }

    fn transfer(&mut self, program: &str, args: &[String], shell: &Shell) {
        let given = Arguments::parse(
            args,
            if program == "rsync" {
                valued(program)
            } else {
                valued("cp")
            },
        );
        let (sources, destination) = match (given.value(TARGET_FOLDER), &given.operands[..]) {
            (Some(folder), sources) => (sources, folder),
            (None, [sources @ .., last]) if !sources.is_empty() || program != "ln" => (sources, *last),
            (None, sources) => (sources, "."),
        };
        if program == "rsync" && given.operands.iter().any(|path| path.contains(':')) {
            self.note(Effect::Unreadable("it copies to or from another machine"));
        }
        if program == "mv" || given.has("--remove-source-files") {
            for source in sources {
                self.remove(source, shell);
            }
        }
        if program == "install" && given.has("-d") {
            for folder in sources {
                self.write(folder, shell);
            }
        }
        if program != "ln" {
            self.write(destination, shell);
            return;
        }
        let is_folder = self.machine.exists(&self.target(destination, shell).join("")) && !given.has("-n -T -h");
        for source in sources {
            let link = if is_folder {
                self.target(destination, shell).join(program_name(source))
            } else {
                self.entry(destination, shell)
            };
            self.note(Effect::Write(link.clone()));
            self.links.insert(link, PathBuf::from(source));
        }
    }

    fn tar(&mut self, args: &[String], shell: &Shell) {
        // Its first word is options even without a dash, as in `tar czf`.
        let mut args = args.to_vec();
        if let Some(first) = args.first_mut().filter(|first| !first.starts_with('-')) {
            first.insert(0, '-');
        }
        let given = Arguments::parse(&args, valued("tar"));
        if given.has("-x --extract") && !given.has("-O --to-stdout") {
            self.write(given.value("-C --directory").unwrap_or("."), shell);
        } else if given.has("-c -r -u --create --append --update") {
            self.write(given.value("-f --file").unwrap_or("-"), shell);
        }
    }
}

fn written<'a>(program: &str, args: &'a [String]) -> Vec<&'a str> {
    let given = Arguments::parse(args, valued(program));
    let is_compressor = is_listed("gzip gunzip bzip2 bunzip2 xz unxz zstd", program);
    match program {
        "touch" | "truncate" | "mkdir" | "mkfifo" | "tee" | "sponge" | "dos2unix" => given.operands,
        // With `chmod -x`, the mode was taken for an option.
        "chmod" | "chown" | "chgrp" => given.after(usize::from(!given.has("-r -w -x --reference"))).to_vec(),
        _ if is_compressor && !given.has("-c -l -t --stdout --list --test") => given.operands,
        "sed" if given.has("-i --in-place") => edited(&given, "-e -f --expression --file"),
        "awk" | "gawk" if given.value("-i") == Some("inplace") => edited(&given, "-f"),
        "yq" if given.has("-i --inplace") => edited(&given, ""),
        "perl" => match Arguments::leading(args, "-e -E -I -M -m") {
            (options, files) if options.has("-i") => files.iter().map(String::as_str).collect(),
            _ => Vec::new(),
        },
        "sort" | "shuf" | "iconv" | "xmllint" => given.values("-o --output"),
        "uniq" | "xxd" => given.after(1).to_vec(),
        "dd" => args.iter().filter_map(|word| word.strip_prefix("of=")).collect(),
        "zip" | "sqlite3" => given
            .operands
            .into_iter()
            .take(1)
            .filter(|path| *path != ":memory:")
            .collect(),
        "unzip" if !given.has("-l -p -t -v") => vec![given.value("-d").unwrap_or(".")],
        "patch" if !given.has("--dry-run") => {
            let folder = given.value("-d --directory").unwrap_or(".");
            given.operands.into_iter().take(1).chain([folder]).collect()
        }
        "split" => vec![given.after(1).first().copied().unwrap_or(".")],
        "csplit" => vec![given.value("-f").unwrap_or(".")],
        "mktemp" if !given.has("-t") => given
            .value("-p --tmpdir")
            .or(given.operands.first().copied())
            .into_iter()
            .collect(),
        "curl" if given.has("-O") => vec![given.value("--output-dir").unwrap_or(".")],
        "curl" => given.values("-o -D -c --output --dump-header --cookie-jar"),
        "wget" => {
            let download = given.value("-O -P --output-document --directory-prefix").unwrap_or(".");
            given.values("-o --output-file").into_iter().chain([download]).collect()
        }
        _ => Vec::new(),
    }
}

/// The files of an editor whose script is its first operand, unless one of these options gives it.
fn edited<'a>(given: &Arguments<'a>, script_options: &str) -> Vec<&'a str> {
    // macOS writes `sed -i ''`.
    let operands = given.operands.iter().copied().filter(|word| !word.is_empty());
    operands.skip(usize::from(!given.has(script_options))).collect()
}
