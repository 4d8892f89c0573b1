//! Programs that run another: where their own words end, and what they run.

use std::rc::Rc;

use super::super::Error;
use super::super::system::Survey;
use super::super::word::{self, UNKNOWN, Values, Word};
use super::options::{self, Order, Parsed};
use super::output;

/// Each wrapper with its flags that take a value, and the operands that come before the command.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("builtin", "", 0),
    ("busybox", "", 0),
    ("chronic", "", 0),
    ("chrt", "", 1),
    ("command", "", 0),
    ("doas", "-u= -C=", 0),
    (
        "env",
        "-u= --unset= -C= --chdir= -S= --split-string= -a= --argv0=",
        0,
    ),
    ("exec", "-a=", 0),
    ("fakeroot", "", 0),
    ("flock", "-w= --timeout= -E= --conflict-exit-code=", 1),
    ("ionice", "-c= --class= -n= --classdata=", 0),
    ("nice", "-n= --adjustment=", 0),
    ("nohup", "", 0),
    ("parallel", "-j= --jobs= -n= -I= -a=", 0),
    ("setsid", "", 0),
    ("stdbuf", "-i= -o= -e= --input= --output= --error=", 0),
    ("strace", "-o= --output= -e= -p= -s= -E= -P= -u=", 0),
    (
        "sudo",
        "-u= --user= -g= --group= -C= -D= --chdir= -h= -p= -R= -r= -t= -T= -U=",
        0,
    ),
    ("taskset", "", 1),
    ("time", "-f= --format= -o= --output=", 0),
    ("timeout", "-k= --kill-after= -s= --signal=", 1),
    ("unbuffer", "", 0),
    ("unshare", "-w= --wd= -R= --root= -S= -G=", 0),
    ("valgrind", "", 0),
    ("watch", "-n= --interval=", 0),
    (
        "xargs",
        "-a= --arg-file= -d= --delimiter= -E= -e? -I= -i? --replace -J= -L= -l? -n= --max-args= \
         -P= --max-procs= -s= --max-chars= --process-slot-var=",
        0,
    ),
];
const SHELLS: [&str; 7] = ["bash", "sh", "dash", "zsh", "ksh", "ash", "mksh"];

pub enum Runs {
    Program(Vec<Word>),
    /// The same with items from standard input or `list`, in place of `marker` or `appended`.
    Batches {
        words: Vec<Word>,
        marker: Option<String>,
        appended: bool,
        list: Option<Word>,
    },
    /// Shell code, or without it standard input. A new shell has arguments, from `$0` on.
    Code {
        code: Option<Word>,
        arguments: Option<Vec<Word>>,
    },
}

pub struct Wrapping {
    pub runs: Runs,
    /// How many words belong to the wrapper.
    pub own: usize,
    pub environment: Vec<(String, Values)>,
    pub folder: Option<Word>,
    /// Whether it waits for the command, and exits with 0 only if that did.
    pub passes_status: bool,
}

impl Wrapping {
    pub fn of(runs: Runs) -> Self {
        Self {
            runs,
            own: 0,
            environment: Vec::new(),
            folder: None,
            passes_status: false,
        }
    }
}

/// Whether `program` reads flags only up to its first operand, because a command may follow.
pub fn is_wrapper(program: &str) -> bool {
    SHELLS.contains(&program) || WRAPPERS.iter().any(|wrapper| wrapper.0 == program)
}

/// What `words` run in turn, if anything.
pub fn unwrap(program: &str, words: &[Word]) -> Option<Wrapping> {
    let arguments = &words[1..];
    let (code, new_shell, passes_status) = match program {
        "eval" => (Some(joined(arguments)?), false, true),
        "trap" => (
            Some(arguments.iter().find(|word| !word.may_be("--"))?.clone()),
            false,
            false,
        ),
        "source" | "." => (script(arguments.first()?)?, false, false),
        "su" | "script" | "runuser" => {
            let parsed = options::parse(arguments, "-c= --command=", Order::Mixed);
            (
                Some(parsed.values(&["-c", "--command"]).last()?.clone()),
                true,
                false,
            )
        }
        _ if SHELLS.contains(&program) => return shell(words),
        _ => return prefix(program, words),
    };
    let arguments = new_shell.then(Vec::new);
    Some(Wrapping {
        own: words.len(),
        passes_status,
        ..Wrapping::of(Runs::Code { code, arguments })
    })
}

/// The code in the script `file`, where the line shows it: standard input or `<(…)`.
fn script(file: &Word) -> Option<Option<Word>> {
    if matches!(file.literal(), Some("-" | "/dev/stdin")) {
        return Some(None);
    }
    let piped = file
        .values
        .iter()
        .all(|value| output::content(value) != value);
    piped.then(|| Some(file.clone()))
}

fn shell(words: &[Word]) -> Option<Wrapping> {
    // A shell's `-o` takes the next word even from the middle of a bundle.
    let (mut letters, mut rest) = (String::new(), &words[1..]);
    while let Some(flag) = rest.first().and_then(Word::literal)
        && flag.starts_with(['-', '+'])
    {
        let values = match flag {
            "--rcfile" | "--init-file" => 1,
            "--help" | "--version" => return None,
            _ if flag.starts_with("--") => 0,
            _ => {
                letters += flag;
                flag.matches(['o', 'O']).count()
            }
        };
        rest = rest.get(1 + values..)?;
        if flag == "--" || flag == "-" {
            break;
        }
    }
    let (code, arguments) = match rest {
        [code, arguments @ ..] if letters.contains('c') => (Some(code.clone()), arguments),
        [file, ..] if !letters.contains('s') => (script(file)?, rest),
        _ => (None, rest),
    };
    let arguments = Some(arguments.to_vec());
    Some(Wrapping {
        own: words.len(),
        passes_status: letters.chars().all(|letter| "-ceuxlo".contains(letter))
            && !words.iter().any(|word| word.may_be("noexec")),
        ..Wrapping::of(Runs::Code { code, arguments })
    })
}

fn prefix(program: &str, words: &[Word]) -> Option<Wrapping> {
    let (_, flags, skipped) = WRAPPERS.iter().find(|wrapper| wrapper.0 == program)?;
    let parsed = options::parse(&words[1..], flags, Order::FlagsFirst);
    let mut rest = words.get(words.len() - parsed.operands.len() + skipped..)?;
    let mut environment = Vec::new();
    while matches!(program, "env" | "sudo")
        && let [word, after @ ..] = rest
        && let Some((name, _)) = word
            .prefix()
            .split_once('=')
            .or((word.literal() == Some("-")).then_some(("-", "")))
    {
        let values = word
            .values
            .iter()
            .map(|value| value[name.len()..].trim_start_matches('=').to_owned());
        let name = if word.spreads { &word.text } else { name };
        environment.push((name.to_owned(), values.collect()));
        rest = after;
    }
    let code = |code| Runs::Code {
        code: Some(code),
        arguments: Some(Vec::new()),
    };
    let split: Vec<Word> = parsed.values(&["-S", "--split-string"]).cloned().collect();
    let runs = match (program, rest) {
        ("env", _) if !split.is_empty() => code(joined(&[&split, rest].concat())?),
        (_, []) => return None,
        ("command", _) if parsed.has(&["-v", "-V"]) => return None,
        ("flock", [flag, text]) if flag.may_be("-c") || flag.may_be("--command") => {
            code(text.clone())
        }
        ("watch", _) => code(joined(rest)?),
        ("xargs" | "parallel", _) => batches(program, &parsed, rest),
        _ => Runs::Program(rest.to_vec()),
    };
    let moves: &[&str] = match program {
        "env" => &["-C", "--chdir"],
        "sudo" => &["-D", "--chdir"],
        _ => &[],
    };
    let waits = [
        "command", "env", "exec", "nice", "nohup", "stdbuf", "time", "timeout",
    ];
    Some(Wrapping {
        runs,
        own: words.len() - rest.len(),
        environment,
        folder: parsed.values(moves).last().cloned(),
        passes_status: waits.contains(&program)
            && parsed.doubt.is_none()
            && parsed.flags.iter().all(|flag| flag.listed),
    })
}

fn batches(program: &str, parsed: &Parsed, words: &[Word]) -> Runs {
    let named = parsed.values(&["-I", "-i", "-J", "--replace"]).last();
    let braces = parsed.has(&["-i", "--replace"])
        || program == "parallel" && words.iter().any(|word| word.text.contains("{}"));
    // A marker that is not known could be in any word, as the empty one is.
    let marker = named.map(|marker| marker.literal().unwrap_or_default());
    Runs::Batches {
        words: words.to_vec(),
        marker: marker.or(braces.then_some("{}")).map(String::from),
        // A later limit on the batch cancels the marker.
        appended: named.is_none() && !braces || parsed.has(&["-L", "-l", "-n", "--max-args"]),
        list: parsed.values(&["-a", "--arg-file"]).last().cloned(),
    }
}

/// `words` with each of `items` in place of `marker`, and with all of them at the end if `appended`.
pub fn fill(
    words: &[Word],
    marker: Option<&str>,
    items: &Values,
    appended: bool,
    survey: &Survey,
) -> Result<Vec<Word>, Error> {
    let mut filled = Vec::new();
    for word in words {
        let Some(marker) = marker else {
            filled.push(word.clone());
            continue;
        };
        let mut values = Vec::new();
        for value in word.values.iter() {
            let count = value.matches(marker).count();
            for item in items.iter().filter(|_| count > 0) {
                survey.spend_each(count, item.len() + value.len())?;
                values.push(value.replace(marker, item));
            }
            values.extend((count == 0).then(|| value.clone()));
        }
        filled.push(Word::new(&word.text, word::distinct(values), word.spreads));
    }
    filled.extend(appended.then(|| Word::new("…", Rc::clone(items), true)));
    Ok(filled)
}

/// `words` as one text. Where one has several values, each is tried with the others' last.
fn joined(words: &[Word]) -> Option<Word> {
    const TRIED: usize = 64;
    let most = words.iter().map(|word| word.values.len()).max()?.min(TRIED);
    let texts = (0..most).map(|index| {
        let values = words
            .iter()
            .filter_map(|word| word.values.get(index).or(word.values.last()));
        values.map(String::as_str).collect::<Vec<_>>().join(" ")
    });
    let open = words.iter().any(|word| word.literal().is_none());
    let texts = texts.chain(open.then(|| UNKNOWN.into()));
    Some(Word::new(&words[0].text, word::distinct(texts), false))
}
