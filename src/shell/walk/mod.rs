//! Follows a script as bash would run it, through every branch, and lists its commands.

mod arithmetic;
mod builtins;
mod calls;
mod redirects;
mod variables;
mod words;

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::command::Source;
use super::syntax::{
    self, CommandKind, CommandNode, LoopHeader, Pipeline, Script, Statement, Steps,
};
use super::system::Survey;
use super::word::{self, Values};
use super::{Error, Fault, FaultKind, Line, deeper};
use variables::{FOLDER, Variables};

/// What a command's surroundings say about it.
#[derive(Clone, Default)]
struct Place {
    depth: usize,
    wrappers: Rc<[String]>,
    input: Rc<[Source]>,
    vouched: bool,
    handled: bool,
}

impl Place {
    fn deeper(&self) -> Result<Self, Error> {
        let depth = deeper(self.depth)?;
        Ok(Self {
            depth,
            ..self.clone()
        })
    }

    /// The same place, if `passes`; else one whose exit status goes nowhere.
    fn status(&self, passes: bool) -> Self {
        Self {
            vouched: self.vouched && passes,
            handled: self.handled && passes,
            ..self.clone()
        }
    }

    fn condition(&self) -> Self {
        Self {
            handled: true,
            ..self.status(false)
        }
    }
}

/// The commands whose output a piece of script passes on.
type Output = Vec<Source>;

struct Walk<'a> {
    survey: &'a Survey<'a>,
    steps: Steps,
    line: Line,
    variables: Variables<'a>,
    functions: HashMap<String, Rc<CommandNode>>,
    /// The folders that the shell stays in if a `cd` of the current chain fails.
    stranded: Vec<String>,
    /// The commands whose status `$?` would give now.
    latest: Range<usize>,
    /// Whether the shell may have ended with 0 by now, or have given a name a new meaning.
    diverted: bool,
    /// Whether this is the first of two passes over a loop.
    trial: bool,
    /// How many expansions so far could fail, which makes bash drop the rest of that line.
    fallible: usize,
    /// The length of the list of commands after the last `mkdir` that nothing stands in the way of.
    sure: Option<usize>,
}

/// `set -o pipefail`, which is scoped as a variable is.
const PIPEFAIL: &str = "|";

pub fn line(text: &str, survey: &Survey) -> Result<Line, Error> {
    let mut walk = Walk {
        survey,
        steps: Steps::default(),
        line: Line::default(),
        variables: Variables::new(survey),
        functions: HashMap::new(),
        stranded: Vec::new(),
        latest: 0..0,
        diverted: false,
        trial: false,
        fallible: 0,
        sure: None,
    };
    let place = Place {
        vouched: true,
        ..Place::default()
    };
    walk.code(text, &place)?;
    Ok(walk.line)
}

impl Walk<'_> {
    fn code(&mut self, text: &str, place: &Place) -> Result<Output, Error> {
        self.survey.spend_each(16, text.len() / 4)?;
        let script = syntax::parse(text, place.depth, &self.steps)?;
        self.script(&script, place)
    }

    fn fault(&mut self, kind: FaultKind, word: &str, why: &'static str) {
        self.line.faults.push(Fault::new(kind, word, why));
    }

    fn folders(&self) -> Values {
        self.variables.get(FOLDER)
    }

    /// Follows what may not run.
    fn maybe<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let mark = self.variables.mark();
        let result = run(self)?;
        self.variables.merge(mark)?;
        Ok(result)
    }

    /// Follows what runs in a process of its own.
    fn apart<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let (mark, stranded) = (self.variables.mark(), std::mem::take(&mut self.stranded));
        let result = run(self)?;
        self.variables.undo(mark);
        self.stranded = stranded;
        Ok(result)
    }

    fn script(&mut self, script: &Script, place: &Place) -> Result<Output, Error> {
        let (mut output, mut dropped) = (Output::new(), None);
        for (index, statement) in script.iter().enumerate() {
            if let Some(mark) = dropped.take_if(|_| statement.starts_line) {
                self.variables.widen(mark)?;
            }
            let (mark, fallible) = (self.variables.mark(), self.fallible);
            let place = place.status(index + 1 == script.len() && !statement.background);
            if statement.background {
                self.fault(FaultKind::Background, "&", "starts a background job");
                output.extend(self.apart(|walk| walk.chain(statement, &place))?);
                self.latest = 0..0;
            } else {
                output.extend(self.chain(statement, &place)?);
            }
            dropped = dropped.or((self.fallible != fallible).then_some(mark));
        }
        Ok(output)
    }

    fn chain(&mut self, statement: &Statement, place: &Place) -> Result<Output, Error> {
        let chain = &statement.chain;
        let last_or = chain.iter().rposition(|pipeline| pipeline.after_failure);
        let (mut output, mut branch) = (Output::new(), None);
        let (outer, mut reached) = (std::mem::take(&mut self.stranded), true);
        for (index, pipeline) in chain.iter().enumerate() {
            if pipeline.after_failure && builtins::leaves(pipeline) {
                // `cd x || exit`: the line only goes on if all before it worked.
                output.extend(self.apart(|walk| walk.pipeline(pipeline, &place.status(false)))?);
                self.stranded.clear();
                continue;
            }
            // What follows `a || b` runs whether or not `b` did.
            if pipeline.after_failure || index > 0 && chain[index - 1].after_failure {
                self.settle(branch.take())?;
            }
            reached &= !pipeline.after_failure;
            if !reached && branch.is_none() {
                branch = Some(self.variables.mark());
            }
            let place = match last_or {
                Some(at) if index < at => place.condition(),
                Some(at) if index == at => Place {
                    vouched: false,
                    ..place.clone()
                },
                _ => place.clone(),
            };
            self.sure = None;
            output.extend(self.pipeline(pipeline, &place)?);
            let simple = matches!(
                pipeline.commands[..],
                [CommandNode {
                    kind: CommandKind::Simple { .. },
                    ..
                }]
            );
            reached &= simple && !pipeline.negated && self.sure == Some(self.line.commands.len());
        }
        self.settle(branch)?;
        self.stranded = outer;
        Ok(output)
    }

    /// Allows for the chain having stopped early.
    fn settle(&mut self, branch: Option<variables::Mark>) -> Result<(), Error> {
        if let Some(mark) = branch {
            self.variables.merge(mark)?;
        }
        if !self.stranded.is_empty() {
            let stranded = std::mem::take(&mut self.stranded);
            self.variables.add(FOLDER, &stranded)?;
            self.variables.add("PWD", &stranded)?;
        }
        Ok(())
    }

    fn pipeline(&mut self, pipeline: &Pipeline, place: &Place) -> Result<Output, Error> {
        let mut place = place.clone();
        place.vouched &= !pipeline.negated;
        let (mut output, mut first) = (Output::new(), self.line.commands.len());
        if let [stage] = &pipeline.commands[..] {
            output = self.stage(stage, &place)?;
        } else {
            let pipefail = *self.variables.get(PIPEFAIL) == ["on"];
            for (index, stage) in pipeline.commands.iter().enumerate() {
                if !pipefail {
                    first = self.line.commands.len();
                }
                let own = place.status(pipefail || index + 1 == pipeline.commands.len());
                output = self.apart(|walk| walk.stage(stage, &own))?;
                place.input = output.as_slice().into();
            }
        }
        self.latest = first..self.line.commands.len();
        Ok(output)
    }

    fn stage(&mut self, stage: &CommandNode, place: &Place) -> Result<Output, Error> {
        self.survey.spend(0)?;
        if let CommandKind::Simple { assignments, words } = &stage.kind {
            return self.simple(assignments, words, &stage.redirects, place);
        }
        let place = self.redirects(&stage.redirects, place)?;
        match stage.redirects.is_empty() {
            true => self.compound(&stage.kind, &place),
            // A redirection that fails keeps its command from running.
            false => self.maybe(|walk| walk.compound(&stage.kind, &place)),
        }
    }

    fn compound(&mut self, form: &CommandKind, place: &Place) -> Result<Output, Error> {
        let mut output = Output::new();
        match form {
            CommandKind::Simple { .. } => {}
            CommandKind::Conditional(words) => self.test(words, place)?,
            CommandKind::Arithmetic(parts) => drop(self.arithmetic(parts, place)?),
            CommandKind::Group(script) => output = self.script(script, &place.deeper()?)?,
            CommandKind::Subshell(script) => {
                output = self.apart(|walk| walk.script(script, &place.deeper()?))?;
            }
            CommandKind::If(branches) => {
                let place = place.deeper()?.status(false);
                for (condition, body) in branches {
                    let mark = self.variables.mark();
                    output.extend(self.script(condition, &place.condition())?);
                    output.extend(self.maybe(|walk| walk.script(body, &place))?);
                    self.variables.merge(mark)?;
                }
            }
            CommandKind::Case(subject, arms) => {
                let place = place.deeper()?.status(false);
                self.value(&subject.parts, &place)?;
                for (patterns, body) in arms {
                    for pattern in patterns {
                        self.maybe(|walk| walk.value(&pattern.parts, &place))?;
                    }
                    output.extend(self.maybe(|walk| walk.script(body, &place))?);
                }
            }
            CommandKind::Loop(header, body) => {
                output = self.repeat(header, body, &place.deeper()?.status(false))?;
            }
            CommandKind::Function(name, body) => self.define(name, body, place)?,
        }
        Ok(output)
    }

    /// Follows a loop twice: once to learn which variables it sets, then with those left open.
    /// Within the first pass inner loops get only one, or nesting would double the work each level.
    fn repeat(
        &mut self,
        header: &LoopHeader,
        body: &Script,
        place: &Place,
    ) -> Result<Output, Error> {
        let mut values = self.variables.get("@");
        match header {
            LoopHeader::For(_, Some(list)) => {
                let words = self.words(list, place)?;
                values = word::distinct(words.iter().flat_map(|word| word.values.to_vec()));
            }
            LoopHeader::Counting(parts) => drop(self.arithmetic(parts, place)?),
            LoopHeader::For(_, None) | LoopHeader::While(_) => {}
        }
        let round = |walk: &mut Self| {
            let mut output = Output::new();
            match header {
                LoopHeader::For(name, _) if values.is_empty() => walk.assign(name, word::unknown()),
                LoopHeader::For(name, _) => walk.assign(name, Rc::clone(&values)),
                LoopHeader::While(condition) => {
                    output = walk.script(condition, &place.condition())?
                }
                LoopHeader::Counting(parts) => drop(walk.arithmetic(parts, place)?),
            }
            output.extend(walk.maybe(|walk| walk.script(body, place))?);
            Ok(output)
        };
        if !self.trial {
            let (mark, kept) = (self.variables.mark(), self.line.commands.len());
            let (faults, written) = (self.line.faults.len(), self.line.written.len());
            self.trial = true;
            round(self)?;
            self.trial = false;
            self.variables.widen(mark)?;
            self.line.commands.truncate(kept);
            self.line.faults.truncate(faults);
            self.line.written.truncate(written);
            self.latest = 0..0;
        }
        self.maybe(round)
    }
}
