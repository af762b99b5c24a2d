//! Lists, pipelines, loops and branches.

use brush_parser::ast::{
    AndOr, AndOrList, CaseClauseCommand, Command, CompoundCommand, CompoundList, ExtendedTestExpr, ForClauseCommand,
    IfClauseCommand, Pipeline, RedirectList, SeparatorOperator,
};

use super::reader::Reader;
use super::shell::{ARGUMENTS, Shell, distinct, output_of};
use crate::policy::commands::effect::Effect;
use crate::policy::commands::machine::UNKNOWN;
use crate::policy::commands::syntax;

impl Reader<'_> {
    pub fn script(&mut self, text: &str, shell: Shell) -> Vec<Shell> {
        let Some(program) = syntax::program(text) else {
            self.note(Effect::Unreadable("it could not be read as a shell command"));
            return vec![shell];
        };
        self.nested(shell, |reader, shell| {
            let lists = program.complete_commands.iter();
            lists.fold(vec![shell], |shells, list| reader.list(list, shells))
        })
    }

    pub fn list(&mut self, list: &CompoundList, mut shells: Vec<Shell>) -> Vec<Shell> {
        for item in &list.0 {
            let after = self.chain(&item.0, shells.clone());
            if matches!(item.1, SeparatorOperator::Sequence) {
                shells = after;
            }
        }
        shells
    }

    fn chain(&mut self, chain: &AndOrList, shells: Vec<Shell>) -> Vec<Shell> {
        let mut shells = self.pipeline(&chain.first, shells);
        for link in &chain.additional {
            let (failed, succeeded): (Vec<_>, Vec<_>) = shells.iter().cloned().partition(|shell| shell.failed);
            shells = match link {
                AndOr::And(next) => [self.pipeline(next, succeeded), failed].concat(),
                AndOr::Or(next) if leaves(next) => {
                    self.pipeline(next, shells);
                    succeeded
                }
                AndOr::Or(next) => [succeeded, self.pipeline(next, shells)].concat(),
            };
        }
        distinct(shells)
    }

    fn pipeline(&mut self, pipeline: &Pipeline, shells: Vec<Shell>) -> Vec<Shell> {
        let mut after = Vec::new();
        for mut shell in shells {
            shell.failed = false;
            if let [only] = &pipeline.seq[..] {
                after.extend(self.command(only, shell));
                continue;
            }
            let mut passed_on = shell.input.clone();
            for stage in &pipeline.seq {
                let mut subshell = shell.subshell();
                subshell.input = passed_on;
                passed_on = output_of(&self.command(stage, subshell));
            }
            shell.print(&passed_on);
            after.push(shell);
        }
        distinct(after)
    }

    fn command(&mut self, command: &Command, mut shell: Shell) -> Vec<Shell> {
        if !self.take_step() {
            return vec![shell];
        }
        match command {
            Command::Simple(simple) => return self.simple(simple, shell),
            Command::Compound(compound, redirects) => return self.redirected(compound, redirects.as_ref(), shell),
            Command::Function(function) => {
                self.note(Effect::Construct);
                self.functions
                    .insert(function.fname.value.clone(), function.body.clone());
            }
            Command::ExtendedTest(test, redirects) => {
                self.test(&test.expr, &shell);
                self.redirects(redirects.as_ref(), &mut shell);
            }
        }
        vec![shell]
    }

    pub fn redirected(
        &mut self,
        body: &CompoundCommand,
        redirects: Option<&RedirectList>,
        mut shell: Shell,
    ) -> Vec<Shell> {
        self.note(Effect::Construct);
        let input = shell.input.clone();
        self.redirects(redirects, &mut shell);
        let mut after = self.compound(body, shell);
        for shell in &mut after {
            shell.input.clone_from(&input);
        }
        after
    }

    fn compound(&mut self, compound: &CompoundCommand, mut shell: Shell) -> Vec<Shell> {
        match compound {
            CompoundCommand::BraceGroup(group) => return self.list(&group.list, vec![shell]),
            CompoundCommand::ForClause(clause) => return self.for_loop(clause, shell),
            CompoundCommand::IfClause(clause) => return self.branches(clause, shell),
            CompoundCommand::CaseClause(clause) => return self.cases(clause, shell),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                return self.repeat(&[&clause.0, &clause.1.list], shell);
            }
            CompoundCommand::ArithmeticForClause(clause) => {
                for part in [&clause.initializer, &clause.condition, &clause.updater]
                    .into_iter()
                    .flatten()
                {
                    self.document(&part.value, &shell);
                }
                shell.has_unseen_variables = true;
                return self.repeat(&[&clause.body.list], shell);
            }
            CompoundCommand::Subshell(inner) => {
                let output = output_of(&self.list(&inner.list, vec![shell.subshell()]));
                shell.print(&output);
            }
            CompoundCommand::Arithmetic(arithmetic) => {
                self.document(&arithmetic.expr.value, &shell);
            }
            CompoundCommand::Coprocess(coprocess) => {
                self.command(&coprocess.body, shell.subshell());
            }
        }
        vec![shell]
    }

    fn for_loop(&mut self, clause: &ForClauseCommand, shell: Shell) -> Vec<Shell> {
        let values: Vec<_> = match &clause.values {
            Some(words) => words.iter().flat_map(|word| self.fields(&word.value, &shell)).collect(),
            None => self.variable(ARGUMENTS, &shell).unwrap_or_default(),
        };
        // The body is judged even where the list seems empty.
        let values = if values.is_empty() {
            vec![UNKNOWN.to_owned()]
        } else {
            values
        };
        let mut shells = vec![shell];
        for value in values {
            for shell in &mut shells {
                shell.set(&clause.variable_name, value.clone());
            }
            shells = self.list(&clause.body.list, shells);
        }
        shells
    }

    /// A second round shows where the first one leaves the folder and the variables.
    fn repeat(&mut self, round: &[&CompoundList], shell: Shell) -> Vec<Shell> {
        let twice = round.iter().chain(round);
        twice.fold(vec![shell], |shells, list| self.list(list, shells))
    }

    fn branches(&mut self, clause: &IfClauseCommand, shell: Shell) -> Vec<Shell> {
        let mut undecided = self.list(&clause.condition, vec![shell]);
        let mut after = self.list(&clause.then, undecided.clone());
        for other in clause.elses.iter().flatten() {
            let Some(condition) = &other.condition else {
                undecided = self.list(&other.body, undecided);
                break;
            };
            undecided = self.list(condition, undecided);
            after.extend(self.list(&other.body, undecided.clone()));
        }
        distinct([after, undecided].concat())
    }

    fn cases(&mut self, clause: &CaseClauseCommand, shell: Shell) -> Vec<Shell> {
        self.text(&clause.value.value, &shell);
        let mut after = vec![shell.clone()];
        for case in &clause.cases {
            for pattern in &case.patterns {
                self.text(&pattern.value, &shell);
            }
            if let Some(body) = &case.cmd {
                after.extend(self.list(body, vec![shell.clone()]));
            }
        }
        distinct(after)
    }

    fn test(&mut self, test: &ExtendedTestExpr, shell: &Shell) {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.test(left, shell);
                self.test(right, shell);
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => self.test(inner, shell),
            ExtendedTestExpr::UnaryTest(_, word) => {
                self.text(&word.value, shell);
            }
            ExtendedTestExpr::BinaryTest(_, left, right) => {
                self.text(&left.value, shell);
                self.text(&right.value, shell);
            }
        }
    }
}

/// As in `cd build || exit 1`, after which the `cd` is known to have worked.
fn leaves(pipeline: &Pipeline) -> bool {
    let [Command::Simple(command)] = &pipeline.seq[..] else {
        return false;
    };
    let name = command.word_or_name.as_ref();
    name.is_some_and(|name| matches!(name.value.as_str(), "exit" | "return" | "continue" | "break"))
}
