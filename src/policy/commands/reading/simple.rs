//! One command with its assignments and redirections.

use brush_parser::ast::{
    Assignment, AssignmentName, AssignmentValue, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind,
    IoFileRedirectTarget, IoRedirect, RedirectList, SimpleCommand, SubshellCommand,
};

use super::reader::Reader;
use super::shell::{ARGUMENTS, Shell, output_of};
use crate::policy::commands::arguments::is_listed;
use crate::policy::commands::effect::{Effect, Run};
use crate::policy::commands::machine::UNKNOWN;

/// Their arguments are assignments.
pub const DECLARATIONS: &str = "export local declare typeset readonly";

impl Reader<'_> {
    pub fn simple(&mut self, command: &SimpleCommand, before: Shell) -> Vec<Shell> {
        let mut shell = before.clone();
        let mut run = Run::default();
        let mut assigned = Vec::new();
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            if let Item::AssignmentWord(assignment, word) = item {
                assigned.push(self.assign(assignment, &mut shell));
                run.assignments.push(word.value.clone());
            } else if let Item::IoRedirect(redirect) = item {
                self.redirect(redirect, &mut shell);
            }
        }
        let Some(name) = &command.word_or_name else {
            return vec![shell];
        };
        let mut typed = vec![name.value.as_str()];
        run.words = self.fields(&name.value, &before);
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::AssignmentWord(assignment, word) if is_listed(DECLARATIONS, &name.value) => {
                    self.assign(assignment, &mut shell);
                    typed.push(&word.value);
                }
                // The shell expands the `~` of `dd of=~/file` too.
                Item::AssignmentWord(_, word) => {
                    run.words
                        .extend(self.fields(&word.value.replacen("=~/", "=$HOME/", 1), &before));
                    typed.push(&word.value);
                }
                Item::Word(word) => {
                    run.words.extend(self.fields(&word.value, &before));
                    typed.push(&word.value);
                }
                Item::IoRedirect(redirect) => self.redirect(redirect, &mut shell),
                Item::ProcessSubstitution(_, inner) => {
                    self.process_substitution(inner, &before);
                    run.words.push("/dev/fd/63".to_owned());
                }
            }
        }
        shell.output.clear();
        let mut after = self.as_typed(&typed.join(" "), run, shell);
        self.finish(command, &before, &assigned, &mut after);
        after
    }

    /// Sends the command's output where it was meant to go.
    fn finish(&mut self, command: &SimpleCommand, before: &Shell, assigned: &[String], after: &mut [Shell]) {
        let file = output_file(command).map(|word| self.text(word, before));
        if let Some(file) = &file {
            self.texts.insert(self.target(file, before), output_of(after));
        }
        for shell in after {
            let printed = std::mem::replace(&mut shell.output, before.output.clone());
            if file.is_none() {
                shell.print(&printed);
            }
            restore(shell, before, assigned);
        }
    }

    fn as_typed(&mut self, typed: &str, run: Run, mut shell: Shell) -> Vec<Shell> {
        let Some(function) = run.words.first().and_then(|name| self.functions.get(name)).cloned() else {
            return self.spelled(typed, run, shell);
        };
        let outer = self.variable(ARGUMENTS, &shell).unwrap_or_default();
        shell.variables.insert(ARGUMENTS.to_owned(), run.words[1..].to_vec());
        let mut after = self.nested(shell, |reader, shell| {
            reader.redirected(&function.0, function.1.as_ref(), shell)
        });
        for shell in &mut after {
            shell.variables.insert(ARGUMENTS.to_owned(), outer.clone());
        }
        after
    }

    /// Returns the variable's name.
    fn assign(&mut self, assignment: &Assignment, shell: &mut Shell) -> String {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) = &assignment.name;
        if let AssignmentName::ArrayElementName(_, index) = &assignment.name {
            self.document(index, shell);
        }
        let is_element = matches!(assignment.name, AssignmentName::ArrayElementName(..));
        let mut values = Vec::new();
        if assignment.append || is_element {
            values = self.variable(name, shell).unwrap_or_default();
        }
        match &assignment.value {
            AssignmentValue::Scalar(word) if is_element => values.push(self.text(&word.value, shell)),
            AssignmentValue::Scalar(word) => values = vec![values.concat() + &self.text(&word.value, shell)],
            AssignmentValue::Array(items) => {
                for (_, word) in items {
                    values.extend(self.fields(&word.value, shell));
                }
            }
        }
        shell.variables.insert(name.clone(), values);
        name.clone()
    }

    pub fn redirects(&mut self, redirects: Option<&RedirectList>, shell: &mut Shell) {
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, shell);
        }
    }

    fn redirect(&mut self, redirect: &IoRedirect, shell: &mut Shell) {
        use IoFileRedirectKind::{DuplicateInput, Read};
        use IoFileRedirectTarget::{Duplicate, Fd, Filename, ProcessSubstitution};
        match redirect {
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                shell.input = self.document(&here.doc.value, shell)
            }
            IoRedirect::HereDocument(_, here) => shell.input.clone_from(&here.doc.value),
            IoRedirect::HereString(_, word) => shell.input = self.text(&word.value, shell),
            IoRedirect::File(_, Read, ProcessSubstitution(_, inner)) => {
                shell.input = self.process_substitution(inner, shell)
            }
            IoRedirect::File(_, _, ProcessSubstitution(_, inner)) => {
                self.process_substitution(inner, shell);
            }
            IoRedirect::File(_, _, Fd(_)) => {}
            IoRedirect::File(_, Read | DuplicateInput, Filename(word) | Duplicate(word)) => {
                self.text(&word.value, shell);
                shell.input = UNKNOWN.to_owned();
            }
            IoRedirect::File(_, _, Duplicate(word)) if word.value.parse::<u32>().is_ok() => {}
            IoRedirect::File(_, _, Filename(word) | Duplicate(word)) | IoRedirect::OutputAndError(word, _) => {
                let path = self.text(&word.value, shell);
                self.write(&path, shell);
            }
        }
    }

    /// Returns what it prints.
    fn process_substitution(&mut self, inner: &SubshellCommand, shell: &Shell) -> String {
        self.note(Effect::Construct);
        let mut subshell = shell.subshell();
        subshell.input = UNKNOWN.to_owned();
        output_of(&self.list(&inner.list, vec![subshell]))
    }
}

/// The word after `>`.
fn output_file(command: &SimpleCommand) -> Option<&str> {
    command.suffix.as_ref()?.0.iter().find_map(|item| match item {
        Item::IoRedirect(IoRedirect::File(
            None | Some(1),
            IoFileRedirectKind::Write,
            IoFileRedirectTarget::Filename(word),
        )) => Some(word.value.as_str()),
        _ => None,
    })
}

/// Assignments and redirections before a command last for that command alone.
fn restore(shell: &mut Shell, before: &Shell, assigned: &[String]) {
    shell.input.clone_from(&before.input);
    for name in assigned {
        match before.variables.get(name) {
            Some(values) => shell.variables.insert(name.clone(), values.clone()),
            None => shell.variables.remove(name),
        };
    }
}
