//! Simple commands: lists each, then follows what it runs in turn.

use std::path::PathBuf;
use std::rc::Rc;

use super::super::command::{self, Command, Source};
use super::super::programs::wrappers::{self, Runs, Wrapping};
use super::super::programs::{find, output};
use super::super::syntax::{Assignment, CommandNode, Part, RawWord, Redirect};
use super::super::word::{self, UNKNOWN, Values, Word};
use super::super::{Error, FaultKind};
use super::arithmetic::EVALUATES;
use super::{Output, PIPEFAIL, Place, Walk, variables};

pub const STEERS: &str = "is a variable that can steer a program";

/// Variables that are set for one command, with their values.
type Environment = Vec<(String, Values)>;

impl Walk<'_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[Assignment],
        texts: &[RawWord],
        redirects: &[Redirect],
        place: &Place,
    ) -> Result<Output, Error> {
        let words = self.words(texts, place)?;
        let mark = self.variables.mark();
        let mut environment = Environment::new();
        for Assignment {
            name,
            appends,
            value,
        } in assignments
        {
            let mut values = self.value(&value.parts, place)?;
            if *appends {
                let before = self.variables.get(name).to_vec();
                values =
                    word::distinct(values.iter().cloned().chain(before).chain([UNKNOWN.into()]));
            }
            if name.contains('[') {
                self.fault(FaultKind::Syntax, name, EVALUATES);
            } else if !words.is_empty() {
                environment.push((name.clone(), values));
            } else if !appends && is_arithmetic(&value.parts) {
                self.check_name(name);
                self.variables.set_by_arithmetic(name, values);
            } else {
                self.assign(name, values);
            }
        }
        let place = self.maybe(|walk| walk.redirects(redirects, place))?;
        let output = match words.is_empty() {
            // `$(<file)` prints the file.
            true => place
                .input
                .iter()
                .filter(|_| !redirects.is_empty())
                .cloned()
                .collect(),
            false => self.call(words, environment, &place)?,
        };
        if redirects
            .iter()
            .any(|redirect| !matches!(redirect.operator, ">" | "&>" | "<<<" | "<<"))
        {
            // Such a redirection can fail, and then `cd` or `read` does not run.
            self.variables.merge(mark)?;
        }
        Ok(output)
    }

    fn call(
        &mut self,
        words: Vec<Word>,
        environment: Environment,
        place: &Place,
    ) -> Result<Output, Error> {
        let program = command::program(&words[0]).unwrap_or_default().to_owned();
        for (name, _) in &environment {
            if !variables::is_cosmetic(name) && (name != "IFS" || program != "read") {
                self.fault(FaultKind::Variable, &format!("{name}="), STEERS);
            }
        }
        let function = words[0]
            .literal()
            .and_then(|name| self.functions.remove_entry(name));
        let wrapping = wrappers::unwrap(&program, &words);
        let places = self.folders();
        self.survey.spend_on(&places)?;
        self.survey.spend_on(&place.wrappers)?;
        words
            .iter()
            .try_for_each(|word| self.survey.spend(word.text.len()))?;
        let known = places.iter().filter(|folder| !folder.contains(UNKNOWN));
        let index = self.line.commands.len();
        self.line.commands.push(Command {
            words: words.clone(),
            assignments: environment.iter().map(|(name, _)| name.clone()).collect(),
            wrappers: place.wrappers.to_vec(),
            is_wrapper: wrapping.is_some(),
            folders: known.map(PathBuf::from).collect(),
            vouched: place.vouched && !self.diverted && function.is_none(),
            handled: place.handled,
            own: wrapping
                .as_ref()
                .map_or(words.len(), |wrapping| wrapping.own),
            places,
            input: Rc::clone(&place.input),
        });
        if let Some((name, body)) = function {
            // It is out of the table meanwhile, so that recursion ends.
            let output = self.maybe(|walk| walk.function(&body, Some(&words[1..]), place))?;
            self.functions.insert(name, body);
            return Ok(output);
        }
        if let Some(wrapping) = wrapping {
            return self.behind(&program, wrapping, environment, place);
        }
        let mut output = vec![Source::Command(index)];
        if program == "find" {
            let search = find::Search::parse(&words[1..]);
            for action in search.commands(&self.folders(), self.survey)? {
                let wrapping = Wrapping::of(Runs::Program(action));
                output.extend(self.behind("find", wrapping, Vec::new(), &place.status(false))?);
            }
        }
        self.builtin(&program, &words[1..], place)?;
        Ok(output)
    }

    /// Follows what the wrapper `program` runs.
    fn behind(
        &mut self,
        program: &str,
        wrapping: Wrapping,
        environment: Environment,
        outer: &Place,
    ) -> Result<Output, Error> {
        let mut place = outer.deeper()?.status(wrapping.passes_status);
        let wrappers = outer.wrappers.iter().cloned();
        place.wrappers = wrappers.chain([program.to_owned()]).collect();
        let run = |walk: &mut Self| {
            for (name, values) in environment {
                walk.variables.set(&name, values);
            }
            if let Some(folder) = &wrapping.folder {
                walk.change_folder(folder)?;
            }
            match wrapping.runs {
                Runs::Program(words) => walk.call(words, wrapping.environment, &place),
                Runs::Batches {
                    words,
                    marker,
                    appended,
                    list,
                } => {
                    let sources = list.map_or(Rc::clone(&place.input), |file| {
                        Rc::new([Source::File(file)])
                    });
                    let items = output::items(&walk.printed(&sources)?);
                    place.input = Rc::new([]);
                    let words =
                        wrappers::fill(&words, marker.as_deref(), &items, appended, walk.survey)?;
                    walk.call(words, Vec::new(), &place)
                }
                Runs::Code { code, arguments } => walk.shell(program, code, arguments, &place),
            }
        };
        match program {
            "command" | "builtin" | "eval" | "source" | "." => self.maybe(run),
            "exec" => self.apart(run).inspect(|_| self.diverted = true),
            _ => self.apart(run),
        }
    }

    /// Follows code that is given to a shell as a word, or else on standard input.
    fn shell(
        &mut self,
        program: &str,
        code: Option<Word>,
        arguments: Option<Vec<Word>>,
        place: &Place,
    ) -> Result<Output, Error> {
        let texts = match &code {
            Some(code) => code
                .values
                .iter()
                .map(|text| output::content(text).to_owned())
                .collect(),
            None => self.printed(&place.input)?,
        };
        if let Some(arguments) = arguments {
            self.variables.doubt_all()?;
            self.variables.set(PIPEFAIL, word::unknown());
            self.variables.set(
                "0",
                arguments
                    .first()
                    .map_or_else(word::unknown, |name| Rc::clone(&name.values)),
            );
            self.bind(arguments.get(1..));
        }
        let certain = code.as_ref().and_then(Word::literal);
        if certain.is_none() {
            self.diverted = true;
            let typed = code.as_ref().map_or(program, |code| &code.text);
            self.fault(
                FaultKind::Syntax,
                typed,
                "runs code that is not known in advance",
            );
        }
        // To dash, these are other syntax that can write: `[[ a > b ]]`, `ls &>/dev/null rm x`.
        let signs = ["$'", "$\"", "$[", "[[", "((", "&>", "\\\n", "{"].into_iter();
        let mut foreign = signs.filter(|_| program != "bash");
        if let Some(sign) = foreign.find(|sign| certain.is_some_and(|code| code.contains(sign))) {
            self.fault(
                FaultKind::Syntax,
                sign,
                "means different things to different shells",
            );
        }
        let (mut output, place) = (Output::new(), place.status(certain.is_some()));
        for text in texts.iter().filter(|text| **text != UNKNOWN.to_string()) {
            output.extend(self.code(&text.replace(UNKNOWN, "${_}"), &place)?);
        }
        Ok(output)
    }

    /// Sets `$1` to `$9` and `$@`.
    pub(super) fn bind(&mut self, arguments: Option<&[Word]>) {
        let known = arguments.unwrap_or_default();
        let all = known.iter().flat_map(|word| word.values.to_vec());
        let all = word::distinct(all.chain([UNKNOWN.into()]));
        let placed = known.iter().take_while(|word| !word.spreads).count();
        for (index, name) in ('1'..='9').enumerate() {
            let values = if index < placed {
                &known[index].values
            } else {
                &all
            };
            self.variables.set(&name.to_string(), Rc::clone(values));
        }
        self.variables.set("@", all);
    }

    pub(super) fn define(
        &mut self,
        name: &str,
        body: &Rc<CommandNode>,
        place: &Place,
    ) -> Result<(), Error> {
        self.fault(
            FaultKind::Syntax,
            &format!("{name}()"),
            "defines a function",
        );
        // A trap or another shell may call it, so its body is followed here as well.
        self.apart(|walk| walk.function(body, None, place))?;
        self.functions.insert(name.to_owned(), Rc::clone(body));
        Ok(())
    }

    fn function(
        &mut self,
        body: &CommandNode,
        arguments: Option<&[Word]>,
        place: &Place,
    ) -> Result<Output, Error> {
        self.survey.spend_each(16, 0)?;
        self.bind(arguments);
        self.stage(body, &place.status(false))
    }
}

fn is_arithmetic(parts: &[Part]) -> bool {
    matches!(parts, [Part::Bare(before), Part::Arithmetic(_)] if before.is_empty())
}
