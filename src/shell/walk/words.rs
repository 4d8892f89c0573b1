//! Expands words with the variables of the moment, and follows the commands inside them.

use std::rc::Rc;

use super::super::command::Source;
use super::super::expand::{self, braces, glob, parameter};
use super::super::programs::output;
use super::super::syntax::{Parameter, Part, RawWord, Script};
use super::super::word::{self, UNKNOWN, Values, Word};
use super::super::{Error, FaultKind};
use super::arithmetic::EVALUATES;
use super::{Place, Walk, variables};

/// Past this many combinations of values, the rest of a word counts as unknown.
const COMBINATIONS: usize = 4096;
const GLOB_CHARACTERS: &str = "/*?[]!^-:=. \t\n";

/// An expansion within a word: the templates that it may become.
struct Slot {
    choices: Vec<String>,
    /// Whether it gives several arguments even in quotes, as `"$@"` does.
    list: bool,
}

impl Walk<'_> {
    pub(super) fn words(&mut self, texts: &[RawWord], place: &Place) -> Result<Vec<Word>, Error> {
        let mut words = Vec::new();
        for text in texts {
            let (template, mut slots) = self.template(&text.parts, place)?;
            let templates = braces::expand(&template, self.survey)?;
            if templates.len() > 1 {
                doubt_joins(&template, &mut slots)?;
            }
            for template in templates {
                let mut filled = self.fill(&self.tilde(template), &slots)?;
                let list = slots.iter().any(|slot| slot.list);
                // Text around a list sticks only to its first and its last element.
                let pieces = text
                    .parts
                    .iter()
                    .filter(|part| !matches!(part, Part::Quoted(text) if text.is_empty()));
                filled.extend((list && pieces.count() > 1).then(|| UNKNOWN.into()));
                self.split(&text.typed, &filled, list, &mut words)?;
            }
        }
        Ok(words)
    }

    /// The values of a word that is neither split nor globbed, such as that of an assignment.
    pub(super) fn value(&mut self, parts: &[Part], place: &Place) -> Result<Values, Error> {
        let templates = self.templates(parts, place)?;
        Ok(word::distinct(templates.iter().map(|t| expand::unquote(t))))
    }

    fn templates(&mut self, parts: &[Part], place: &Place) -> Result<Vec<String>, Error> {
        let (template, slots) = self.template(parts, place)?;
        let mut filled = self.fill(&self.tilde(template), &slots)?;
        // Here a list is joined into one text.
        filled.extend(slots.iter().any(|slot| slot.list).then(|| UNKNOWN.into()));
        Ok(filled)
    }

    /// One template for `parts`, with `$INDEX$` for each slot.
    fn template(&mut self, parts: &[Part], place: &Place) -> Result<(String, Vec<Slot>), Error> {
        let (mut template, mut slots) = (String::new(), Vec::new());
        for part in parts {
            let (values, quoted, list) = match part {
                Part::Bare(text) => {
                    template += &expand::escape(text, "/*?[]!^-:=.{},~+");
                    continue;
                }
                Part::Quoted(text) => {
                    template.extend(["\"", &expand::quote(text)]);
                    continue;
                }
                Part::Parameter(parameter) => {
                    let (values, list) = self.parameter(parameter, place)?;
                    (values, parameter.quoted, list)
                }
                Part::Substitution(script, quoted) => {
                    (self.substitution("$(…)", script, place)?, *quoted, false)
                }
                Part::Process(script) => {
                    let texts = self.substitution("<(…)", script, place)?;
                    let files = texts.iter().map(|text| output::as_file(text));
                    (files.collect(), true, false)
                }
                Part::Arithmetic(parts) => (self.arithmetic(parts, place)?, true, false),
                Part::Array(elements) => (self.array(elements, place)?, true, false),
            };
            self.survey.spend_on(&values)?;
            let mut choices: Vec<String> = match quoted {
                true => values
                    .iter()
                    .map(|v| format!("\"{}", expand::quote(v)))
                    .collect(),
                false => values
                    .iter()
                    .map(|v| expand::escape(v, GLOB_CHARACTERS))
                    .collect(),
            };
            if !quoted && values.iter().any(|value| value.contains(UNKNOWN)) {
                choices.push(format!("{UNKNOWN} {UNKNOWN}"));
            }
            template += &format!("${}$", slots.len());
            slots.push(Slot { choices, list });
        }
        self.survey.spend(template.len())?;
        Ok((template, slots))
    }

    fn tilde(&self, template: String) -> String {
        let (head, rest) = template.split_at(template.find('/').unwrap_or(template.len()));
        let values = match head {
            "~" => self.variables.get("HOME"),
            "~+" => self.variables.get("PWD"),
            _ if head.starts_with('~') && !head.contains(['"', '$']) => word::unknown(),
            _ => return template,
        };
        match &*values {
            [value] => expand::quote(value) + rest,
            _ => format!("{UNKNOWN}{rest}"),
        }
    }

    /// `template` with every combination of its slots' choices.
    fn fill(&self, template: &str, slots: &[Slot]) -> Result<Vec<String>, Error> {
        let (mut filled, mut rest) = (vec![String::new()], template);
        loop {
            let mut escaped = false;
            let text = rest.split(|c| {
                let is_slot = c == '$' && !escaped;
                escaped = c == '\\' && !escaped;
                is_slot
            });
            let text = text.take(1).collect::<String>();
            self.survey.spend_each(filled.len(), text.len())?;
            filled.iter_mut().for_each(|filled| *filled += &text);
            let marked = rest[text.len()..].strip_prefix('$');
            let Some((index, after)) = marked.and_then(|marked| marked.split_once('$')) else {
                return Ok(filled);
            };
            let slot = index.parse().ok().and_then(|index: usize| slots.get(index));
            let open = [format!("{UNKNOWN} {UNKNOWN}")];
            let choices = match slot.map(|slot| slot.choices.as_slice()) {
                Some(all) if filled.len() == 1 || filled.len() * all.len() <= COMBINATIONS => all,
                _ => &open,
            };
            if let [only] = choices {
                self.survey.spend_each(filled.len(), only.len())?;
                filled.iter_mut().for_each(|filled| *filled += only);
            } else {
                let mut longer = Vec::new();
                for (start, choice) in filled
                    .iter()
                    .flat_map(|f| choices.iter().map(move |c| (f, c)))
                {
                    self.survey.spend(start.len() + choice.len())?;
                    longer.push(format!("{start}{choice}"));
                }
                filled = longer;
            }
            rest = after;
        }
    }

    /// Splits and globs the alternatives of one word. Only a certain one becomes several words.
    fn split(
        &self,
        typed: &str,
        filled: &[String],
        list: bool,
        words: &mut Vec<Word>,
    ) -> Result<(), Error> {
        let certain = !list && filled.len() == 1 && !filled[0].contains(UNKNOWN);
        let (mut values, mut spreads) = (Vec::new(), list);
        for template in filled {
            let fields = expand::fields(template);
            spreads |= !certain && fields.len() != 1;
            for field in fields {
                self.survey.spend(typed.len().min(field.len()))?;
                if glob::is_wild(&field) {
                    for folder in self.folders().iter() {
                        let paths = glob::expand(&field, folder, self.survey)?;
                        spreads |= paths.len() > 1;
                        values.extend(paths);
                    }
                } else {
                    values.push(expand::unquote(&field));
                }
                if certain {
                    let values = word::distinct(values.drain(..));
                    let spreads = std::mem::take(&mut spreads);
                    words.push(Word::new(&expand::unquote(&field), values, spreads));
                }
            }
        }
        if !values.is_empty() {
            self.survey.spend(typed.len())?;
            words.push(Word::new(typed, word::distinct(values), spreads));
        }
        Ok(())
    }

    /// Follows a substitution, and guesses at what it prints.
    fn substitution(
        &mut self,
        sign: &str,
        script: &Script,
        place: &Place,
    ) -> Result<Values, Error> {
        self.fault(
            FaultKind::Substitution,
            sign,
            "runs a command inside a word",
        );
        let (mut place, latest) = (place.deeper()?, self.latest.clone());
        place.vouched = false;
        let sources = self.apart(|walk| walk.script(script, &place))?;
        self.latest = latest;
        let texts = self.printed(&sources)?;
        Ok(texts
            .iter()
            .map(|text| text.trim_end_matches('\n').to_owned())
            .collect())
    }

    pub(super) fn printed(&self, sources: &[Source]) -> Result<Values, Error> {
        output::of(sources, &self.line.commands, &self.folders(), self.survey)
    }

    /// An array is kept as the set of its elements, and the empty text of one that is not there.
    fn array(&mut self, elements: &[RawWord], place: &Place) -> Result<Values, Error> {
        for element in elements.iter().filter(|text| text.typed.starts_with('[')) {
            self.fault(FaultKind::Syntax, &element.typed, EVALUATES);
        }
        let words = self.words(elements, &place.deeper()?)?;
        let values = words.iter().flat_map(|word| word.values.to_vec());
        Ok(word::distinct(values.chain([String::new()])))
    }

    fn parameter(&mut self, parameter: &Parameter, place: &Place) -> Result<(Values, bool), Error> {
        let Parameter { name, operator, .. } = parameter;
        if name == "?" || name == "PIPESTATUS" {
            let latest = std::mem::replace(&mut self.latest, 0..0);
            let commands = self.line.commands.iter_mut().take(latest.end);
            commands
                .skip(latest.start)
                .for_each(|command| command.handled = true);
        }
        let mut list = name == "@" || name == "*";
        let mut values = self.variables.get(if list { "@" } else { name });
        if let Some(subscript) = parameter.subscript.as_deref() {
            // An element may be missing, and `*` joins them all into a new text.
            let mut other = String::new();
            match subscript {
                [Part::Quoted(all)] if all == "@" => list = true,
                [Part::Quoted(all)] if all == "*" => other.push(UNKNOWN),
                index => drop(self.arithmetic(index, place)?),
            }
            values = word::distinct(values.iter().cloned().chain([other]));
        }
        if parameter.prefix == Some('!') || *operator == "@" {
            self.fault(FaultKind::Syntax, &format!("${{…{name}…}}"), EVALUATES);
            values = word::unknown();
        }
        let operands = match *operator {
            "" => vec![String::new()],
            ":" => self.arithmetic(&parameter.operand, place)?.to_vec(),
            _ => self.maybe(|walk| walk.templates(&parameter.operand, &place.deeper()?))?,
        };
        let mut results = Vec::new();
        for (value, operand) in values
            .iter()
            .flat_map(|v| operands.iter().map(move |o| (v, o)))
        {
            results.extend(parameter::apply(value, operator, operand, self.survey)?);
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
            self.assign(name, Rc::clone(&results));
        }
        Ok(match parameter.prefix {
            Some('#') => (variables::number(), false),
            _ => (results, list),
        })
    }
}

/// Braces are expanded before `$` is read, so they can lengthen a name or build a new expansion.
fn doubt_joins(template: &str, slots: &mut [Slot]) -> Result<(), Error> {
    let mut previous = (' ', true);
    for found in expand::characters(template) {
        if previous == ('$', false) && matches!(found, (',' | '}', true)) {
            return Err(Error::Syntax("braces build an expansion from a lone `$`"));
        }
        previous = found;
    }
    for after in template.split('$').collect::<Vec<_>>().windows(2) {
        let slot = after[0]
            .parse()
            .ok()
            .and_then(|index: usize| slots.get_mut(index));
        if let Some(slot) = slot.filter(|_| after[1].starts_with(['{', ',', '}'])) {
            slot.choices.push(format!("{UNKNOWN} {UNKNOWN}"));
        }
    }
    Ok(())
}
