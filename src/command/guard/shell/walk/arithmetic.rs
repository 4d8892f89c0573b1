//! Follows arithmetic, which is read-only only over plain numbers. bash evaluates the value of
//! each variable in it as arithmetic again, and runs the substitutions of any subscript there.

use super::state::{EVALUATES, Surroundings, Walk};
use super::variables::integer;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::fault::FaultKind;
use crate::command::guard::shell::syntax::{self, Part, RawWord};
use crate::command::guard::shell::word::{self, NUMBER, OPEN, TOKEN, UNKNOWN, Values};

fn is_integer(text: &str) -> bool {
    text.replace(NUMBER, "1").trim().parse::<i64>().is_ok()
}

/// Whether `expression` may assign to a variable.
fn assigns(expression: &str) -> bool {
    let comparisons = ["==", "!=", " <=", " >="].iter();
    let rest = comparisons.fold(expression.to_owned(), |text, sign| text.replace(sign, " "));
    ["=", "++", "--"].iter().any(|sign| rest.contains(sign))
}

impl Walk<'_> {
    /// Follows an expression, and gives what stands for its result.
    pub(super) fn arithmetic(
        &mut self,
        parts: &[Part],
        around: &Surroundings,
    ) -> Result<Values, Error> {
        self.fallible_expansions += 1;
        let expressions = self.value(parts, &around.deeper()?)?;
        for expression in expressions.iter() {
            self.evaluate(expression)?;
        }
        // Even a sum can be negative, since bash lets it overflow.
        Ok(integer())
    }

    /// Notes that a variable is a number from here on, if `expression` is like `i=0`. The caller
    /// knows that it is evaluated, and so the variable's old value is never read.
    pub(super) fn initialise(&mut self, expression: &str) {
        // bash rejects `08`, and then assigns nothing.
        let is_decimal = |text: &str| text.parse::<i64>().is_ok_and(|n| n.to_string() == text);
        if let Some((name, value)) = expression.split_once('=')
            && is_decimal(value.trim_ascii())
            && syntax::is_name(name.trim_ascii())
        {
            self.variables
                .set_by_arithmetic(name.trim_ascii(), integer());
        }
    }

    /// Notes what one expanded expression assigns, and a fault if it could run a command.
    fn evaluate(&mut self, expression: &str) -> Result<(), Error> {
        let (mut safe, assigns) = (
            !expression.contains([UNKNOWN, TOKEN, '[', '$', '`']),
            assigns(expression),
        );
        let tokens = expression.split(|c| !syntax::is_name_character(c) && c != NUMBER);
        // `a$n` names a variable that is not known.
        safe &= tokens
            .clone()
            .all(|token| !token.contains(NUMBER) || is_integer(token));
        for name in tokens.filter(|token| syntax::is_name(token)) {
            let values = self.variables.get(name);
            self.budget.spend_on(&values)?;
            safe &= values
                .iter()
                .all(|value| value.is_empty() || is_integer(value));
            if assigns {
                self.check_name(name);
                let values = word::distinct([values, integer()].concat());
                self.variables.set_by_arithmetic(name, values);
            }
        }
        if !safe {
            self.fault(FaultKind::Syntax, &expression.replace(OPEN, "…"), EVALUATES);
        }
        Ok(())
    }

    /// Follows `[[ … ]]`. A comparison of numbers is arithmetic, and so is a subscript after `-v`.
    pub(super) fn conditional(
        &mut self,
        words: &[RawWord],
        around: &Surroundings,
    ) -> Result<(), Error> {
        let is = |index: Option<usize>, operators: &[&str]| {
            let word = index.and_then(|index| words.get(index)?.bare());
            word.is_some_and(|word| operators.contains(&word))
        };
        let comparisons = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];
        for (index, word) in words.iter().enumerate() {
            let values = self.in_branch(|walk| walk.value(&word.parts, around))?;
            if is(index.checked_sub(1), &comparisons) || is(Some(index + 1), &comparisons) {
                self.in_branch(|walk| values.iter().try_for_each(|value| walk.evaluate(value)))?;
            }
            if is(index.checked_sub(1), &["-v", "-R"]) && !values.iter().all(|v| syntax::is_name(v))
            {
                self.fault(FaultKind::Syntax, &word.typed, EVALUATES);
            }
        }
        Ok(())
    }
}
