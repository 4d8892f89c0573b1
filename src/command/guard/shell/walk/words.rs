//! Expands words with the variables of the moment, and follows the commands inside them.

use std::rc::Rc;

use super::state::{EVALUATES, Surroundings, Walk};
use super::variables;
use crate::command::guard::shell::command::Source;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::expand::fields::{self, Expansion};
use crate::command::guard::shell::expand::{braces, parameter, template};
use crate::command::guard::shell::fault::FaultKind;
use crate::command::guard::shell::programs::{known_output, output};
use crate::command::guard::shell::syntax::{self, Parameter, Part, RawWord, Script};
use crate::command::guard::shell::word::{self, TOKEN, UNKNOWN, Values, Word};

impl Walk<'_> {
    /// The words that `texts` become as arguments: with braces, splitting and globs.
    pub(super) fn words(
        &mut self,
        texts: &[RawWord],
        around: &Surroundings,
    ) -> Result<Vec<Word>, Error> {
        let mut words = Vec::new();
        for text in texts {
            let (template, mut expansions) = self.template(&text.parts, around)?;
            let templates = braces::expand(&template, self.budget)?;
            if templates.len() > 1 {
                fields::allow_for_braces(&template, &mut expansions)?;
            }
            for template in templates {
                let mut filled = fields::fill(&self.tilde(template), &expansions, self.budget)?;
                let list = expansions.iter().any(|expansion| expansion.is_list);
                // Text around a list sticks only to its first and its last element.
                let pieces = text
                    .parts
                    .iter()
                    .filter(|part| !matches!(part, Part::Quoted(text) if text.is_empty()));
                filled.extend((list && pieces.count() > 1).then(|| UNKNOWN.into()));
                words.extend(fields::split(
                    &text.typed,
                    &filled,
                    list,
                    &self.folders(),
                    self.budget,
                )?);
            }
        }
        Ok(words)
    }

    /// The values of a word that is neither split nor globbed, such as that of an assignment.
    pub(super) fn value(&mut self, parts: &[Part], around: &Surroundings) -> Result<Values, Error> {
        let templates = self.templates(parts, around)?;
        Ok(word::distinct(
            templates.iter().map(|t| template::unquote(t)),
        ))
    }

    /// The templates that `parts` may become where no braces are expanded.
    fn templates(&mut self, parts: &[Part], around: &Surroundings) -> Result<Vec<String>, Error> {
        let (template, expansions) = self.template(parts, around)?;
        let mut filled = fields::fill(&self.tilde(template), &expansions, self.budget)?;
        // Here a list is joined into one text.
        filled.extend(
            expansions
                .iter()
                .any(|expansion| expansion.is_list)
                .then(|| UNKNOWN.into()),
        );
        Ok(filled)
    }

    /// One template for `parts`, and the expansions that its marks stand for.
    fn template(
        &mut self,
        parts: &[Part],
        around: &Surroundings,
    ) -> Result<(String, Vec<Expansion>), Error> {
        let (mut template, mut expansions) = (String::new(), Vec::new());
        for part in parts {
            let (values, quoted, list) = match part {
                Part::Bare(text) => {
                    template += &template::escape(text, "/*?[]!^-:=.{},~+");
                    continue;
                }
                Part::Quoted(text) => {
                    template.extend(["\"", &template::quote(text)]);
                    continue;
                }
                Part::Parameter(parameter) => {
                    let (values, list) = self.parameter(parameter, around)?;
                    (values, parameter.quoted, list)
                }
                Part::Substitution(script, quoted) => {
                    (self.substitution(script, around)?, *quoted, false)
                }
                Part::Process(script) => {
                    self.process_substitutions += 1;
                    // In `>(…)` the input is what the command writes to that file.
                    let mut around = around.clone();
                    around.input = [&around.input[..], &[Source::Unknown]].concat().into();
                    let texts = self.substitution(script, &around)?;
                    let files = texts.iter().map(|text| word::process_file(text));
                    (files.collect(), true, false)
                }
                Part::Arithmetic(parts) => (self.arithmetic(parts, around)?, true, false),
                Part::Array(elements) => (self.array(elements, around)?, true, false),
            };
            self.budget.spend_on(&values)?;
            template += &format!("${}$", expansions.len());
            expansions.push(Expansion::new(&values, quoted, list));
        }
        self.budget.spend(template.len())?;
        Ok((template, expansions))
    }

    /// `template` with a leading `~` replaced.
    fn tilde(&self, template: String) -> String {
        let (head, rest) = template.split_at(template.find('/').unwrap_or(template.len()));
        let values = match head {
            "~" => self.variables.get("HOME"),
            "~+" => self.variables.get("PWD"),
            _ if head.starts_with('~') && !head.contains(['"', '$']) => word::unknown(),
            _ => return template,
        };
        match &*values {
            [value] => template::quote(value) + rest,
            _ => format!("{UNKNOWN}{rest}"),
        }
    }

    /// Follows a substitution, and gives its values. These are proved where the form of its output
    /// is known, and otherwise they are a guess with an unknown value beside it.
    fn substitution(&mut self, script: &Script, around: &Surroundings) -> Result<Values, Error> {
        let (mut around, last_status_of) = (around.deeper()?, self.last_status_of.clone());
        around.vouched = false;
        around.decides = false;
        let sources = self.in_subshell(|walk| walk.script(script, &around))?;
        self.last_status_of = last_status_of;
        let texts = match known_output::substituted(&sources, &self.line.commands, self.budget)? {
            Some(texts) => texts,
            None => self.printed(&sources)?,
        };
        Ok(texts
            .iter()
            .map(|text| text.trim_end_matches('\n').to_owned())
            .collect())
    }

    /// What `read` or `xargs` may take from `sources`. `by_line` tells that no item spans lines.
    pub(super) fn items(&self, sources: &[Source], by_line: bool) -> Result<Values, Error> {
        match known_output::items(sources, &self.line.commands, self.budget)? {
            Some(items) if by_line => Ok(items),
            _ => Ok(output::items(&self.printed(sources)?)),
        }
    }

    /// A guess at the texts that come from `sources`.
    pub(super) fn printed(&self, sources: &[Source]) -> Result<Values, Error> {
        output::of(sources, &self.line.commands, &self.folders(), self.budget)
    }

    /// The values of an array: each of its elements, and the empty text that a missing one gives.
    fn array(&mut self, elements: &[RawWord], around: &Surroundings) -> Result<Values, Error> {
        for element in elements.iter().filter(|text| text.typed.starts_with('[')) {
            self.fault(FaultKind::Syntax, &element.typed, EVALUATES);
        }
        let words = self.words(elements, &around.deeper()?)?;
        let values = words.iter().flat_map(|word| word.values.to_vec());
        Ok(word::distinct(values.chain([String::new()])))
    }

    /// The values of `$name` or `${…}`, and whether it is a list of them, as `$@` is.
    fn parameter(
        &mut self,
        parameter: &Parameter,
        around: &Surroundings,
    ) -> Result<(Values, bool), Error> {
        let Parameter { name, operator, .. } = parameter;
        if name == "?" || name == "PIPESTATUS" {
            let last_status_of = std::mem::replace(&mut self.last_status_of, 0..0);
            let commands = self.line.commands.iter_mut().enumerate();
            for (index, command) in commands.take(last_status_of.end).skip(last_status_of.start) {
                command.handled = true;
                command.decides |= index + 1 == last_status_of.end;
            }
        }
        let mut list = name == "@" || name == "*";
        let mut values = self.variables.get(if list { "@" } else { name });
        if *operator == ":-"
            && variables::names_folder(name)
            && self.variables.is_from_outside(name)
        {
            // It is a path, or else the default takes its place. No path starts a flag.
            values = Rc::new([format!("{TOKEN}{UNKNOWN}")]);
        }
        if let Some(subscript) = parameter.subscript.as_deref() {
            // An element may be missing, and `*` joins them all into a new text.
            let mut other = String::new();
            // `a=x` replaces only the first element of an array, and leaves the others.
            let array = self.variables.get(&variables::array_of(name));
            if !Rc::ptr_eq(&values, &array) && name != "PIPESTATUS" {
                other.push(UNKNOWN);
                values = [values, array].concat().into();
            }
            match subscript {
                [Part::Quoted(all)] if all == "@" => list = true,
                [Part::Quoted(all)] if all == "*" => other = UNKNOWN.into(),
                index => drop(self.arithmetic(index, around)?),
            }
            values = word::distinct(values.iter().cloned().chain([other]));
        }
        if parameter.prefix == Some('!') || *operator == "@" {
            self.fault(FaultKind::Syntax, &format!("${{…{name}…}}"), EVALUATES);
            values = word::unknown();
        }
        // bash rejects some of these forms when it comes to them, such as `${#a:-b}` and `${1a}`.
        let is_plain = parameter.prefix.is_none() && syntax::is_name(name) && *operator != "*";
        let is_bare = operator.is_empty() && (name.len() == 1 || syntax::is_name(name));
        self.fallible_expansions += usize::from(!is_plain && !is_bare);
        let operands = match *operator {
            "" => vec![String::new()],
            ":" => self.arithmetic(&parameter.operand, around)?.to_vec(),
            _ => self.in_branch(|walk| walk.templates(&parameter.operand, &around.deeper()?))?,
        };
        let mut results = Vec::new();
        for (value, operand) in values
            .iter()
            .flat_map(|v| operands.iter().map(move |o| (v, o)))
        {
            results.extend(parameter::apply(value, operator, operand, self.budget)?);
        }
        // The operand of `:-` or `:+` keeps its own quotes, which these values do not show.
        let substitutes = operator.ends_with(['-', '+']);
        if substitutes && !parameter.quoted && operands.iter().any(|operand| operand.contains('\\'))
        {
            results.push(UNKNOWN.into());
        }
        // It may also be a list, as in `"${a:-$@}"`.
        list |= substitutes && operands.iter().any(|operand| operand.contains(UNKNOWN));
        let results = word::distinct(results);
        if operator.ends_with('=') {
            // In a redirection, this may happen in another process.
            self.check_name(name);
            self.variables.add(name, &results)?;
        }
        Ok(match parameter.prefix {
            Some('#') => (variables::number(), false),
            _ => (results, list),
        })
    }
}
