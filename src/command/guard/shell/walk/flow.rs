//! Follows control flow: lists of statements, `&&` and `||`, pipes, conditions and loops.

use std::rc::Rc;

use super::state::{Output, Surroundings, Walk};
use super::variables::{self, ERREXIT, FOLDER, PIPEFAIL};
use super::{builtins, redirects};
use crate::command::guard::shell::command::Source;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::fault::FaultKind;
use crate::command::guard::shell::syntax::{
    self, CommandKind, CommandNode, LoopHeader, Part, Pipeline, Script, Statement,
};
use crate::command::guard::shell::word;

impl Walk<'_> {
    /// Parses `text` and follows it.
    pub(super) fn code(&mut self, text: &str, around: &Surroundings) -> Result<Output, Error> {
        self.budget.spend_each(16, text.len() / 4)?;
        let script = syntax::parse(text, around.depth, &self.steps)?;
        self.script(&script, around)
    }

    pub(super) fn script(
        &mut self,
        script: &Script,
        around: &Surroundings,
    ) -> Result<Output, Error> {
        self.budget.spend_each(around.input.len(), 0)?;
        let around = around.sharing_input();
        // After an expansion fails, bash drops the rest of that line and goes on with the next.
        // `dropped` marks the first statement of this line in which that could happen.
        let (mut output, mut dropped) = (Output::new(), None);
        for (index, statement) in script.iter().enumerate() {
            if let Some(mark) = dropped.take_if(|_| statement.starts_line) {
                self.variables.widen(mark)?;
            }
            let (mark, fallible_expansions) = (self.variables.mark(), self.fallible_expansions);
            let is_last = index + 1 == script.len();
            let mut around = around.passing_status(is_last && !statement.background);
            around.decides |= !is_last && *self.variables.get(ERREXIT) == ["on"];
            if statement.background {
                self.fault(FaultKind::Background, "&", "starts a background job");
                output.extend(self.in_subshell(|walk| walk.chain(statement, &around))?);
                self.last_status_of = 0..0;
            } else {
                output.extend(self.chain(statement, &around)?);
            }
            dropped = dropped.or((self.fallible_expansions != fallible_expansions).then_some(mark));
        }
        Ok(output)
    }

    /// Follows pipelines joined by `&&` and `||`.
    fn chain(&mut self, statement: &Statement, around: &Surroundings) -> Result<Output, Error> {
        let chain = &statement.chain;
        let last_or = chain.iter().rposition(|pipeline| pipeline.after_failure);
        // The chain may stop before any pipeline, so each starts a branch inside the last.
        let (mut output, mut branches) = (Output::new(), Vec::new());
        let (outer, mut reached) = (std::mem::take(&mut self.folders_if_cd_fails), true);
        for (index, pipeline) in chain.iter().enumerate() {
            if pipeline.after_failure && builtins::is_exit(pipeline) {
                // `cd x || exit`: the line only goes on if all before it worked.
                output.extend(
                    self.in_subshell(|walk| {
                        walk.pipeline(pipeline, &around.passing_status(false))
                    })?,
                );
                self.folders_if_cd_fails.clear();
                continue;
            }
            // What follows `a || b` runs whether or not `b` did.
            if pipeline.after_failure || index > 0 && chain[index - 1].after_failure {
                self.end_branches(std::mem::take(&mut branches))?;
            }
            reached &= !pipeline.after_failure;
            branches.extend((!reached).then(|| self.variables.mark()));
            let mut around = match last_or {
                Some(at) if index < at => around.condition(),
                Some(at) if index == at => Surroundings {
                    vouched: false,
                    ..around.clone()
                },
                _ => around.clone(),
            };
            around.decides |= index + 1 < chain.len();
            self.after_safe_mkdir = None;
            let earlier = self.folders_if_cd_fails.len();
            output.extend(self.pipeline(pipeline, &around)?);
            if pipeline.negated {
                // After `! cd x`, the chain goes on just when the `cd` has failed.
                self.allow_for_failed_cd(earlier)?;
            }
            let simple = matches!(
                pipeline.commands[..],
                [CommandNode {
                    kind: CommandKind::Simple { .. },
                    ..
                }]
            );
            reached &= simple
                && !pipeline.negated
                && self.after_safe_mkdir == Some(self.line.commands.len());
        }
        self.end_branches(branches)?;
        self.folders_if_cd_fails = outer;
        Ok(output)
    }

    /// Ends the parts of a chain that began at `branches`, and may not have run.
    fn end_branches(&mut self, branches: Vec<variables::Mark>) -> Result<(), Error> {
        for mark in branches.into_iter().rev() {
            self.variables.merge(mark)?;
        }
        self.allow_for_failed_cd(0)
    }

    /// Lets the shell still be in the folders that a `cd` may have failed to leave, but for the
    /// first `skipped` of them.
    fn allow_for_failed_cd(&mut self, skipped: usize) -> Result<(), Error> {
        if self.folders_if_cd_fails.len() > skipped {
            let folders = self.folders_if_cd_fails.split_off(skipped);
            self.variables.add(FOLDER, &folders)?;
            self.variables.add("PWD", &folders)?;
        }
        Ok(())
    }

    fn pipeline(&mut self, pipeline: &Pipeline, around: &Surroundings) -> Result<Output, Error> {
        let mut around = around.clone();
        around.vouched &= !pipeline.negated;
        let (mut output, mut first) = (Output::new(), self.line.commands.len());
        if let [node] = &pipeline.commands[..] {
            output = self.command(node, &around)?;
        } else {
            let pipefail = *self.variables.get(PIPEFAIL) == ["on"];
            for (index, node) in pipeline.commands.iter().enumerate() {
                if !pipefail {
                    first = self.line.commands.len();
                }
                let is_last = index + 1 == pipeline.commands.len();
                let mut own = around.passing_status(pipefail || is_last);
                own.decides &= is_last;
                output = self.in_subshell(|walk| walk.command(node, &own))?;
                around.input = output.as_slice().into();
            }
        }
        self.last_status_of = first..self.line.commands.len();
        Ok(output)
    }

    pub(super) fn command(
        &mut self,
        node: &CommandNode,
        around: &Surroundings,
    ) -> Result<Output, Error> {
        self.budget.spend(0)?;
        if let CommandKind::Simple { assignments, words } = &node.kind {
            let processes = self.process_substitutions;
            let mut output = self.simple(assignments, words, &node.redirects, around)?;
            // Error messages can join the output, and so can what a `>(…)` prints.
            let is_mixed = processes != self.process_substitutions
                || node.redirects.iter().any(redirects::may_mix_output);
            output.extend((is_mixed || words.is_empty()).then_some(Source::Unknown));
            return Ok(output);
        }
        let around = self.redirects(&node.redirects, around)?;
        let output = match node.redirects.is_empty() {
            true => self.compound(&node.kind, &around)?,
            // A redirection that fails keeps its command from running.
            false => self.in_branch(|walk| walk.compound(&node.kind, &around))?,
        };
        // The commands in it may run any number of times, so the form of its output is not known.
        Ok([output, vec![Source::Unknown]].concat())
    }

    fn compound(&mut self, kind: &CommandKind, around: &Surroundings) -> Result<Output, Error> {
        let mut output = Output::new();
        match kind {
            CommandKind::Simple { .. } => {}
            CommandKind::Conditional(words) => self.conditional(words, around)?,
            CommandKind::Arithmetic(parts) => {
                if let [Part::Quoted(expression)] = &parts[..] {
                    self.initialise(expression);
                }
                self.arithmetic(parts, around)?;
            }
            CommandKind::Group(script) => output = self.script(script, &around.deeper()?)?,
            CommandKind::Subshell(script) => {
                output = self.in_subshell(|walk| walk.script(script, &around.deeper()?))?;
            }
            CommandKind::If(branches) => {
                let around = around.deeper()?.passing_status(false);
                for (condition, body) in branches {
                    let mark = self.variables.mark();
                    output.extend(self.script(condition, &around.condition())?);
                    output.extend(self.in_branch(|walk| walk.script(body, &around))?);
                    self.variables.merge(mark)?;
                }
            }
            CommandKind::Case(subject, arms) => {
                let around = around.deeper()?.passing_status(false);
                self.value(&subject.parts, &around)?;
                for (patterns, body) in arms {
                    for pattern in patterns {
                        self.in_branch(|walk| walk.value(&pattern.parts, &around))?;
                    }
                    output.extend(self.in_branch(|walk| walk.script(body, &around))?);
                }
            }
            CommandKind::Loop(header, body) => {
                output = self.run_loop(header, body, &around.deeper()?.passing_status(false))?;
            }
            CommandKind::Function(name, body) => self.define(name, body, around)?,
        }
        Ok(output)
    }

    /// Follows a loop twice: once to learn which variables it sets, then with those left open.
    /// Within the first pass inner loops get only one, or nesting would double the work each level.
    fn run_loop(
        &mut self,
        header: &LoopHeader,
        body: &Script,
        around: &Surroundings,
    ) -> Result<Output, Error> {
        let mut values = self.variables.get("@");
        match header {
            LoopHeader::For(_, Some(list)) => {
                let words = self.words(list, around)?;
                values = word::distinct(words.iter().flat_map(|word| word.values.to_vec()));
            }
            LoopHeader::Counting(parts) => {
                if let Some(Part::Quoted(text)) = parts.first()
                    && let Some((start, _)) = text.split_once(';')
                {
                    self.initialise(start);
                }
                self.arithmetic(parts, around)?;
            }
            LoopHeader::For(_, None) | LoopHeader::While(_) => {}
        }
        let round = |walk: &mut Self| {
            let mut output = Output::new();
            match header {
                LoopHeader::For(name, _) if values.is_empty() => walk.assign(name, word::unknown()),
                LoopHeader::For(name, _) => walk.assign(name, Rc::clone(&values)),
                LoopHeader::While(condition) => {
                    output = walk.script(condition, &around.condition())?
                }
                LoopHeader::Counting(parts) => drop(walk.arithmetic(parts, around)?),
            }
            output.extend(walk.in_branch(|walk| walk.script(body, around))?);
            Ok(output)
        };
        if !self.in_first_pass {
            let (mark, kept) = (self.variables.mark(), self.line.commands.len());
            let (faults, written) = (self.line.faults.len(), self.line.written.len());
            self.in_first_pass = true;
            round(self)?;
            self.in_first_pass = false;
            self.variables.widen(mark)?;
            self.line.commands.truncate(kept);
            self.line.faults.truncate(faults);
            self.line.written.truncate(written);
            self.last_status_of = 0..0;
        }
        self.in_branch(round)
    }
}
