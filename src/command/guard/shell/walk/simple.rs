//! Follows simple commands: adds each to the line's list, and then what it runs as a wrapper or
//! as a function.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::state::{EVALUATES, Output, STEERS, Surroundings, Walk};
use super::variables::{self, CLEARED, PIPEFAIL};
use crate::command::guard::shell::command::{self, Command, Source};
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::fault::FaultKind;
use crate::command::guard::shell::programs::wrappers::{self, Items, Runs, Wrapping};
use crate::command::guard::shell::programs::{find, placeholders};
use crate::command::guard::shell::syntax::{Assignment, CommandNode, Part, RawWord, Redirect};
use crate::command::guard::shell::word::{self, OPEN, UNKNOWN, Values, Word};

/// The builtins after which a variable that was set for one command may keep its value.
const SPECIAL_BUILTINS: [&str; 6] = [":", "break", "continue", "exit", "export", "set"];

/// Variables that are set for one command, with their values.
type Environment = Vec<(String, Values)>;

impl Walk<'_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[Assignment],
        texts: &[RawWord],
        redirects: &[Redirect],
        around: &Surroundings,
    ) -> Result<Output, Error> {
        let listed = self.line.commands.len();
        let words = self.words(texts, around)?;
        let mark = self.variables.mark();
        let mut environment = Environment::new();
        for Assignment {
            name,
            appends,
            value,
        } in assignments
        {
            let mut values = self.value(&value.parts, around)?;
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
                if matches!(value.parts.last(), Some(Part::Array(_))) {
                    self.variables
                        .set(&variables::array_of(name), Rc::clone(&values));
                }
                self.assign(name, values);
            }
        }
        if words.is_empty() && !redirects.is_empty() {
            // Shells differ on whether the redirections see these assignments.
            self.variables.merge(mark)?;
        }
        let mut around = self.in_branch(|walk| walk.redirects(redirects, around))?;
        if self.line.commands.len() > listed {
            // A substitution in its words may have read some of its input.
            around = around.sharing_input();
        }
        let output = match words.is_empty() {
            // `$(<file)` prints the file.
            true => around
                .input
                .iter()
                .filter(|_| !redirects.is_empty())
                .cloned()
                .collect(),
            false => self.call(words, environment, &around)?,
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

    /// Lists the command `words`, and follows it.
    fn call(
        &mut self,
        words: Vec<Word>,
        environment: Environment,
        around: &Surroundings,
    ) -> Result<Output, Error> {
        let program = command::program(&words[0]).unwrap_or_default().to_owned();
        for (name, values) in &environment {
            let is_harmless =
                variables::is_cosmetic(name) || variables::turns_pager_off(name, values);
            if !is_harmless && (name != "IFS" || program != "read") {
                self.fault(FaultKind::Variable, &format!("{name}="), STEERS);
            }
        }
        let function = words[0]
            .literal()
            .and_then(|name| self.functions.remove_entry(name));
        let wrapping = wrappers::unwrap(&program, &words);
        let all_folders = self.folders();
        self.budget.spend_on(&all_folders)?;
        self.budget.spend_on(&around.wrappers)?;
        words
            .iter()
            .try_for_each(|word| self.budget.spend(word.text.len()))?;
        let known = all_folders.iter().filter(|folder| !folder.contains(OPEN));
        let index = self.line.commands.len();
        self.line.commands.push(Command {
            words: words.clone(),
            assignments: environment.iter().map(|(name, _)| name.clone()).collect(),
            wrappers: around.wrappers.to_vec(),
            is_wrapper: wrapping.is_some(),
            folders: known.map(PathBuf::from).collect(),
            vouched: around.vouched && !self.may_skip_commands && function.is_none(),
            handled: around.handled,
            decides: around.decides,
            own_words: wrapping
                .as_ref()
                .map_or(words.len(), |wrapping| wrapping.own_words),
            all_folders,
            input: Rc::clone(&around.input),
        });
        if let Some((name, body)) = function {
            // The function is out of the table while its body is followed, so that recursion ends.
            let output = self.in_branch(|walk| walk.function(&body, Some(&words[1..]), around))?;
            self.functions.insert(name, body);
            return Ok(output);
        }
        if let Some(wrapping) = wrapping {
            // The wrapper may run its command many times, or print something of its own.
            let output = self.wrapped(&program, wrapping, environment, around)?;
            return Ok([output, vec![Source::Unknown]].concat());
        }
        let mut output = vec![Source::Command(index)];
        if program == "find" {
            let search = find::Search::parse(&words[1..]);
            for wrapping in search.commands(&self.folders(), self.budget)? {
                output.extend(self.wrapped(
                    "find",
                    wrapping,
                    environment.clone(),
                    &around.passing_status(false),
                )?);
            }
        }
        if program == "go" {
            self.check_go_workspace(&words[1..])?;
        }
        let builtin = |walk: &mut Self| walk.builtin(&program, &words[1..], around);
        // With a folder in front, as in `/bin/cd`, it is a program, which cannot change the shell.
        match words[0].values.iter().any(|path| path.contains('/')) {
            true => self.in_branch(builtin)?,
            false => builtin(self)?,
        }
        if SPECIAL_BUILTINS.contains(&&*program) {
            for (name, values) in environment {
                self.variables.add(&name, &values)?;
            }
        }
        Ok(output)
    }

    /// Notes a fault if `go` may load the modules of a workspace. It then adds any checksum that
    /// is missing to `go.work.sum`, where a single module would give an error.
    fn check_go_workspace(&mut self, arguments: &[Word]) -> Result<(), Error> {
        let Some(name @ ("doc" | "list" | "mod")) = arguments.first().and_then(Word::literal)
        else {
            return Ok(());
        };
        let named = self.budget.context.system.variable("GOWORK");
        let mut found = named.is_some_and(|file| file.ends_with(".work"));
        for folder in self.folders().iter() {
            found |= folder.contains(OPEN);
            for above in Path::new(folder).ancestors() {
                found |= self.budget.disk(above)?.exists(&above.join("go.work"));
            }
        }
        if found {
            let why = "may run in a Go workspace, where it can write `go.work.sum`";
            self.fault(FaultKind::Command, &format!("go {name}"), why);
        }
        Ok(())
    }

    /// Follows what the wrapper `program` runs.
    fn wrapped(
        &mut self,
        program: &str,
        wrapping: Wrapping,
        environment: Environment,
        outer: &Surroundings,
    ) -> Result<Output, Error> {
        let mut around = outer.deeper()?.passing_status(wrapping.passes_status);
        let wrappers = outer.wrappers.iter().cloned();
        around.wrappers = wrappers.chain([program.to_owned()]).collect();
        let wrapper = self.line.commands.len().saturating_sub(1);
        let run = |walk: &mut Self| {
            for (name, values) in environment {
                walk.variables.set(&name, values);
            }
            if wrapping.clears_variables {
                walk.variables.set(CLEARED, Rc::new(["on".to_owned()]));
            }
            if let Some(folder) = &wrapping.folder {
                walk.change_folder(folder)?;
            }
            match wrapping.runs {
                Runs::Program(words) => walk.call(words, wrapping.environment, &around),
                Runs::Batches {
                    words,
                    marker,
                    appended,
                    items,
                } => {
                    let items = match items {
                        Items::Input { by_line } => walk.items(&around.input, by_line)?,
                        Items::File(file) => walk.items(&[Source::File(file)], false)?,
                        Items::Found => walk.items(&[Source::Command(wrapper)], false)?,
                    };
                    around.input = Rc::new([]);
                    let words = placeholders::fill(
                        &words,
                        marker.as_deref(),
                        &items,
                        appended,
                        walk.budget,
                    )?;
                    walk.call(words, Vec::new(), &around)
                }
                Runs::Code { code, arguments } => walk.shell(program, code, arguments, &around),
            }
        };
        match program {
            "command" | "builtin" | "eval" | "source" | "." => self.in_branch(run),
            "exec" => self
                .in_subshell(run)
                .inspect(|_| self.may_skip_commands = true),
            _ => self.in_subshell(run),
        }
    }

    /// Follows code that is given to a shell as a word, or else on standard input.
    fn shell(
        &mut self,
        program: &str,
        code: Option<Word>,
        arguments: Option<Vec<Word>>,
        around: &Surroundings,
    ) -> Result<Output, Error> {
        let texts = match &code {
            Some(code) => code
                .values
                .iter()
                .map(|text| word::process_content(text).unwrap_or(text).to_owned())
                .collect(),
            None => self.printed(&around.input)?,
        };
        if let Some(arguments) = arguments {
            if self.variables.is_cleared() {
                // Without `PATH`, bash looks for programs in the current folder too.
                self.fault(
                    FaultKind::Variable,
                    program,
                    "may be started without `PATH`",
                );
            }
            // `env -C` and `find -execdir` move without setting `PWD`, which a new shell sets.
            self.variables.add("PWD", &self.folders())?;
            self.variables.make_all_uncertain()?;
            self.variables.set(PIPEFAIL, word::unknown());
            self.variables.set(
                "0",
                arguments
                    .first()
                    .map_or_else(word::unknown, |name| Rc::clone(&name.values)),
            );
            if arguments.first().is_some_and(|name| name.spreads) {
                // If it comes to no word at all, the next one takes its place.
                self.variables.add("0", &word::unknown())?;
                self.set_arguments(Some(&arguments));
            } else {
                self.set_arguments(arguments.get(1..));
            }
        }
        let certain = code.as_ref().and_then(Word::literal);
        if certain.is_none() {
            self.may_skip_commands = true;
            let typed = code.as_ref().map_or(program, |code| &code.text);
            self.fault(
                FaultKind::Syntax,
                typed,
                "runs code that is not known in advance",
            );
        }
        // `sh` may be dash, which reads these differently and can then write, as it does in
        // `[[ a > b ]]` and `ls &>/dev/null rm x`.
        let signs = [
            "$'", "$\"", "$[", "[[", "((", "&>", "\\\n", "{", "pushd", "popd",
        ]
        .into_iter();
        let mut foreign = signs.filter(|_| program != "bash");
        if let Some(sign) = foreign.find(|sign| certain.is_some_and(|code| code.contains(sign))) {
            self.fault(
                FaultKind::Syntax,
                sign,
                "means different things to different shells",
            );
        }
        let (mut output, around) = (Output::new(), around.passing_status(certain.is_some()));
        for text in texts.iter().filter(|text| **text != UNKNOWN.to_string()) {
            output.extend(self.code(&text.replace(OPEN, "${_}"), &around)?);
        }
        Ok(output)
    }

    /// Sets `$1` to `$9` and `$@`.
    pub(super) fn set_arguments(&mut self, arguments: Option<&[Word]>) {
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

    /// Follows the definition of a function.
    pub(super) fn define(
        &mut self,
        name: &str,
        body: &Rc<CommandNode>,
        around: &Surroundings,
    ) -> Result<(), Error> {
        self.fault(
            FaultKind::Syntax,
            &format!("{name}()"),
            "defines a function",
        );
        // A trap or another shell may call it, so its body is followed here as well.
        self.in_subshell(|walk| walk.function(body, None, around))?;
        self.functions.insert(name.to_owned(), Rc::clone(body));
        Ok(())
    }

    fn function(
        &mut self,
        body: &CommandNode,
        arguments: Option<&[Word]>,
        around: &Surroundings,
    ) -> Result<Output, Error> {
        self.budget.spend_each(16, 0)?;
        self.set_arguments(arguments);
        self.command(body, &around.passing_status(false))
    }
}

/// Whether the value of an assignment is one `$((…))` and nothing else.
fn is_arithmetic(parts: &[Part]) -> bool {
    matches!(parts, [Part::Bare(before), Part::Arithmetic(_)] if before.is_empty())
}
