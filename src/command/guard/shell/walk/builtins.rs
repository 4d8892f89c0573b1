//! The commands that change the shell itself: its folder, its variables and its options.

use std::path::Path;
use std::rc::Rc;

use super::state::{EVALUATES, STEERS, Surroundings, Walk};
use super::variables::{self, ERREXIT, FOLDER, PIPEFAIL};
use crate::command::base::paths::normal;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::fault::FaultKind;
use crate::command::guard::shell::programs::options::{self, Order};
use crate::command::guard::shell::syntax::{self, CommandKind, Pipeline, RawWord};
use crate::command::guard::shell::word::{self, OPEN, UNKNOWN, Values, Word};

/// Past this many folders that the shell may be in, it counts as being in an unknown one.
const FOLDER_LIMIT: usize = 256;
/// Where `pushd` keeps the folders that `popd` may return to.
const STACK: &str = "..";
/// The value of the variable that is named by the path of a folder which the line has made.
const MADE: &str = "made";

/// Whether `pipeline` is a plain `exit`.
pub fn is_exit(pipeline: &Pipeline) -> bool {
    let [node] = &pipeline.commands[..] else {
        return false;
    };
    let is_status = |word: &RawWord| word.bare().is_some_and(|text| text.parse::<i32>().is_ok());
    node.redirects.is_empty()
        && matches!(&node.kind, CommandKind::Simple { words, .. }
            if words.len() <= 2
                && words.iter().skip(1).all(is_status)
                && words.first().and_then(|word| word.bare()) == Some("exit"))
}

impl Walk<'_> {
    pub(super) fn assign(&mut self, name: &str, values: Values) {
        self.check_name(name);
        self.variables.set(name, values);
    }

    /// Notes a fault if setting `name` can change what a program does. That includes each
    /// variable that is in the environment already, since programs see it without `export`.
    pub(super) fn check_name(&mut self, name: &str) {
        let steers = !syntax::is_name(name)
            || variables::is_special(name)
            || self.budget.context.system.variable(name).is_some();
        if steers && !variables::is_cosmetic(name) && name != "_" {
            self.fault(FaultKind::Variable, &format!("{name}="), STEERS);
        }
    }

    /// Applies what `program` does to the shell, if it is a builtin that does anything to it.
    pub(super) fn builtin(
        &mut self,
        program: &str,
        arguments: &[Word],
        around: &Surroundings,
    ) -> Result<(), Error> {
        match program {
            "cd" | "pushd" | "popd" => self.cd(program, arguments)?,
            "read" | "mapfile" | "readarray" => self.read(program, arguments, around)?,
            "export" | "declare" | "typeset" | "local" | "readonly" => self.declare(arguments)?,
            "set" => self.set(arguments),
            "mkdir" => self.mkdir(arguments)?,
            "shift" => self.set_arguments(Some(&[Word::new("", self.variables.get("@"), true)])),
            "printf" => self.printf(arguments),
            "test" | "[" => self.test_builtin(arguments),
            "exit" | "return" => {
                let status = arguments
                    .first()
                    .and_then(|word| word.literal()?.parse::<u8>().ok());
                self.may_skip_commands |= matches!(status, None | Some(0));
            }
            "source" | "." if arguments.first().is_some_and(Word::is_venv_activation) => {}
            "alias" | "hash" | "enable" | "source" | "." | "" => self.may_skip_commands = true,
            _ => {}
        }
        Ok(())
    }

    fn cd(&mut self, program: &str, arguments: &[Word]) -> Result<(), Error> {
        let (before, parsed) = (
            self.folders(),
            options::parse(arguments, "", Order::FlagsFirst),
        );
        // `pushd`, `pushd +1` and `popd +1` pick from the stack, whose order is not followed.
        let picks = match parsed.operands.first() {
            Some(word) => program != "cd" && word.values.iter().any(|v| v.starts_with('+')),
            None => program == "pushd",
        };
        let target = match (program, parsed.operands.first()) {
            _ if picks || program == "popd" => Word::new("", self.variables.get(STACK), picks),
            (_, Some(back)) if back.may_be("-") => {
                Word::new("", self.variables.get("OLDPWD"), false)
            }
            (_, Some(target)) => (*target).clone(),
            (_, None) => Word::new("", self.variables.get("HOME"), false),
        };
        if program == "pushd" {
            let mut stack = self.variables.get(STACK).to_vec();
            stack.retain(|folder| *folder != UNKNOWN.to_string());
            let stack = stack.into_iter().chain(before.to_vec());
            self.variables.set(STACK, word::distinct(stack));
        } else if program == "popd" {
            // The stack may be empty now, and the next `popd` then fails.
            self.variables.add(STACK, &word::unknown())?;
        }
        let exists = self.change_folder(&target)?;
        let mut previous = before.to_vec();
        if !exists || target.spreads || parsed.operands.len() > 1 {
            self.folders_if_cd_fails.extend(before.iter().cloned());
            previous.extend(self.variables.get("OLDPWD").iter().cloned());
        }
        // With a flag, `cd` may fail or follow links, and the folder is then not the one spelled.
        if !parsed.flags.is_empty() || target.spreads {
            self.variables.add(FOLDER, &word::unknown())?;
        }
        self.variables.set("PWD", self.folders());
        self.variables.set("OLDPWD", word::distinct(previous));
        Ok(())
    }

    /// Moves to `target`, and tells whether it is certainly there.
    pub(super) fn change_folder(&mut self, target: &Word) -> Result<bool, Error> {
        let (mut folders, mut exists) = (Vec::new(), true);
        for folder in self.folders().iter() {
            for value in target.values.iter() {
                let path = word::join(folder, value);
                let system = self.budget.disk(Path::new(&path))?;
                if path.contains(OPEN) {
                    exists = false;
                    folders.push(path);
                } else {
                    let spelled = normal(Path::new(&path)).to_string_lossy().into_owned();
                    exists &= system.is_folder(Path::new(&path)) || self.is_made(&spelled);
                    // `/proc/self/cwd` leads elsewhere for the shell than for the guard.
                    folders.extend(spelled.starts_with("/proc/").then(|| UNKNOWN.into()));
                    folders.push(spelled);
                }
            }
        }
        if folders.len() > FOLDER_LIMIT {
            folders.truncate(FOLDER_LIMIT / 2);
            folders.push(UNKNOWN.into());
        }
        self.variables.set(FOLDER, word::distinct(folders));
        Ok(exists)
    }

    /// Notes the folders that a later `cd` will find, each as a variable named by its path.
    fn mkdir(&mut self, arguments: &[Word]) -> Result<(), Error> {
        let (parsed, folders) = (options::parse(arguments, "", Order::Mixed), self.folders());
        let plain = parsed.flags.iter().all(|flag| flag.name == "-p");
        let mut sure = plain;
        for word in &parsed.operands {
            let (Some(name), [folder], true) = (word.literal(), &*folders, plain) else {
                return Ok(());
            };
            let path = normal(&Path::new(folder).join(name));
            self.budget
                .spend_each(path.iter().count(), path.as_os_str().len())?;
            let system = self.budget.disk(&path)?;
            let nearest = path
                .ancestors()
                .enumerate()
                .find(|(_, above)| system.exists(above));
            let possible = nearest.is_some_and(|(levels, above)| {
                system.is_folder(above) && (levels == 1 || parsed.has(&["-p"]))
            });
            if possible {
                self.variables
                    .set(&path.to_string_lossy(), Rc::new([MADE.to_owned()]));
            }
            sure &= possible;
        }
        self.after_safe_mkdir = sure.then_some(self.line.commands.len());
        Ok(())
    }

    fn is_made(&self, folder: &str) -> bool {
        *self.variables.get(folder) == [MADE]
    }

    fn read(
        &mut self,
        program: &str,
        arguments: &[Word],
        around: &Surroundings,
    ) -> Result<(), Error> {
        let flags = match program {
            "read" => "-a= -d= -i= -n= -N= -p= -t= -u=",
            _ => "-d= -n= -O= -s= -u= -C= -c=",
        };
        let parsed = options::parse(arguments, flags, Order::FlagsFirst);
        let by_line =
            program == "read" && !parsed.has(&["-d", "-N", "-u"]) && parsed.possible_flag.is_none();
        let items = self.items(&around.input, by_line)?;
        let mark = self.variables.mark();
        for name in parsed
            .values(&["-a"])
            .chain(parsed.operands.iter().copied())
        {
            self.assign(name.literal().unwrap_or("…"), Rc::clone(&items));
        }
        if parsed.operands.is_empty() {
            self.variables.set("REPLY", items);
        }
        // With a flag such as `-t 0`, it may assign nothing.
        if parsed.flags.iter().any(|flag| flag.name != "-r") {
            self.variables.merge(mark)?;
        }
        Ok(())
    }

    fn declare(&mut self, arguments: &[Word]) -> Result<(), Error> {
        let mark = self.variables.mark();
        for word in arguments
            .iter()
            .filter(|word| !word.prefix().starts_with('-'))
        {
            let name = word.prefix().split('=').next().unwrap_or_default();
            let values = word
                .values
                .iter()
                .filter_map(|value| value.strip_prefix(name)?.strip_prefix('='));
            let values = word::distinct(values.map(String::from));
            let whole = word.literal().is_some() || word.prefix().contains('=') && !word.spreads;
            if !whole || !variables::is_cosmetic(name) || !syntax::is_name(name) {
                self.fault(FaultKind::Variable, &word.text, STEERS);
            }
            if !values.is_empty() {
                self.variables.set(name, values);
                self.variables
                    .add(name, &word::unknown()[..usize::from(word.spreads)])?;
            }
        }
        // With `-p`, dash only prints, and assigns nothing.
        if arguments.iter().any(|word| word.prefix().starts_with("-p")) {
            self.variables.merge(mark)?;
        }
        Ok(())
    }

    fn set(&mut self, arguments: &[Word]) {
        for flag in arguments.iter().filter_map(Word::literal) {
            if flag.starts_with(['-', '+']) && flag.contains('e') {
                let state = if flag.starts_with('-') { "on" } else { "off" };
                self.variables.set(ERREXIT, Rc::new([state.to_owned()]));
            }
        }
        for pair in arguments
            .windows(2)
            .filter(|pair| pair[1].may_be("pipefail"))
        {
            let on = pair[0].always(|flag| flag.starts_with('-') && flag.ends_with('o'));
            self.variables.set(
                PIPEFAIL,
                Rc::new([if on { "on" } else { "off" }.to_owned()]),
            );
        }
        if let Some(at) = arguments.iter().position(|word| word.may_be("--")) {
            self.set_arguments(Some(&arguments[at + 1..]));
        } else if arguments
            .iter()
            .any(|word| !word.always(|flag| flag.starts_with('-')))
        {
            self.set_arguments(None);
        }
        // `set -n` reads the rest of the line without running it.
        self.may_skip_commands |= arguments.iter().any(|word| {
            !word.always(|flag| {
                flag != "noexec" && !(flag.starts_with('-') && flag.contains(['n', 't']))
            })
        });
    }

    /// Notes a fault if `printf` may assign to a variable, as `-v` and `%n` make it do. bash would
    /// evaluate a subscript in its name.
    fn printf(&mut self, arguments: &[Word]) {
        let skipped = usize::from(arguments.first().and_then(Word::literal) == Some("--"));
        let Some(format) = arguments.get(skipped) else {
            return;
        };
        let counts = |format: &str| {
            let is_modifier = |c: char| c.is_ascii_digit() || "#'-+ .*hjlLtz".contains(c);
            let mut conversions = format.split('%').skip(1);
            conversions.any(|rest| rest.trim_start_matches(is_modifier).starts_with('n'))
        };
        let assigns = skipped == 0 && format.may_start_with("-v");
        // If the format comes to no word at all, the next argument takes its place.
        if assigns
            || format.spreads && arguments.len() > skipped + 1
            || (arguments.len() > 1 || format.spreads)
                && !format
                    .with_sample_numbers()
                    .always(|format| !counts(format))
        {
            self.fault(
                FaultKind::Variable,
                &format.text,
                "can make printf set a variable",
            );
        }
        if let [_, name, .., value] = arguments
            && assigns
        {
            let values = value.values.iter().cloned().chain([UNKNOWN.into()]);
            self.variables.set(&name.text, word::distinct(values));
        }
    }

    /// Notes a fault if `test` or `[` may evaluate a subscript, as in `test -v 'a[$(…)]'`.
    fn test_builtin(&mut self, arguments: &[Word]) {
        let may_ask = |word: &Word| word.may_start_with("-v");
        let subscripted = |word: &Word| {
            !word
                .with_sample_numbers()
                .always(|value| !value.contains('['))
        };
        // A word that spreads may hold both `-v` and the name, or may vanish between them.
        let mut asked = false;
        for word in arguments {
            if (asked || word.spreads && may_ask(word)) && subscripted(word) {
                return self.fault(FaultKind::Syntax, &word.text, EVALUATES);
            }
            asked = may_ask(word) || asked && word.spreads;
        }
    }
}
