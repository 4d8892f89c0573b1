//! Wrappers are programs that run another, such as `env`, `xargs` and `bash -c`. This module finds
//! where a wrapper's own words end, and what it runs.

use super::fd;
use super::options::{self, Order, Parsed};
use crate::command::guard::shell::word::{self, UNKNOWN, Values, Word};

/// Each wrapper, its flags that take a value, and how many operands stand before its command.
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
pub const SHELLS: [&str; 7] = ["bash", "sh", "dash", "zsh", "ksh", "ash", "mksh"];

/// What a wrapper runs.
pub enum Runs {
    /// A program and its arguments.
    Program(Vec<Word>),
    /// A program that is given items one by one or in batches. They take the place of `marker`,
    /// and follow its arguments if `appended`.
    Batches {
        words: Vec<Word>,
        marker: Option<String>,
        appended: bool,
        items: Items,
    },
    /// Shell code, which is on standard input if `code` is `None`. `arguments` is `Some` for a
    /// new shell, and starts at `$0`.
    Code {
        code: Option<Word>,
        arguments: Option<Vec<Word>>,
    },
}

/// Where the items of a batch come from.
pub enum Items {
    /// Standard input, and whether no item is longer than a line.
    Input {
        by_line: bool,
    },
    File(Word),
    /// The paths that the wrapper itself finds.
    Found,
}

/// How a wrapper runs its command.
pub struct Wrapping {
    pub runs: Runs,
    /// How many words belong to the wrapper.
    pub own_words: usize,
    /// The variables that it sets for the command.
    pub environment: Vec<(String, Values)>,
    /// Whether it may remove variables from the command's environment.
    pub clears_variables: bool,
    /// The folder that it moves to first.
    pub folder: Option<Word>,
    /// Whether it waits for the command, and exits with 0 only if that did.
    pub passes_status: bool,
}

impl Wrapping {
    pub fn of(runs: Runs) -> Self {
        Self {
            runs,
            own_words: 0,
            environment: Vec::new(),
            clears_variables: false,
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
        _ if fd::NAMES.contains(&program) => return found_by_fd(arguments),
        _ if SHELLS.contains(&program) => return shell(words),
        _ => return listed_wrapper(program, words),
    };
    let arguments = new_shell.then(Vec::new);
    Some(Wrapping {
        own_words: words.len(),
        passes_status,
        ..Wrapping::of(Runs::Code { code, arguments })
    })
}

/// What `fd -x` runs.
fn found_by_fd(arguments: &[Word]) -> Option<Wrapping> {
    let (at, words) = fd::command(arguments)?;
    let is_marked = |word: &Word| word.always(|value| value.contains("{}"));
    // One word can become several: `-X` repeats it for each path.
    let spread = |word: &Word| Word {
        spreads: word.spreads || word.values.iter().any(|value| value.contains("{}")),
        ..word.clone()
    };
    let runs = Runs::Batches {
        appended: !words.iter().any(is_marked),
        words: words.iter().map(spread).collect(),
        marker: Some("{}".into()),
        items: Items::Found,
    };
    Some(Wrapping {
        own_words: 1 + at,
        ..Wrapping::of(runs)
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
        .all(|value| word::process_content(value).is_some());
    piped.then(|| Some(file.clone()))
}

/// What a shell runs: the code after `-c`, or its standard input.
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
        own_words: words.len(),
        passes_status: letters.chars().all(|letter| "-ceuxlo".contains(letter))
            && !words.iter().any(|word| word.may_be("noexec")),
        ..Wrapping::of(Runs::Code { code, arguments })
    })
}

/// What a program of [`WRAPPERS`] runs.
fn listed_wrapper(program: &str, words: &[Word]) -> Option<Wrapping> {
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
        own_words: words.len() - rest.len(),
        environment,
        clears_variables: program == "env"
            && parsed
                .flags
                .iter()
                .any(|flag| !moves.contains(&&*flag.name)),
        folder: parsed.values(moves).last().cloned(),
        passes_status: waits.contains(&program)
            && parsed.possible_flag.is_none()
            && parsed.flags.iter().all(|flag| flag.listed),
    })
}

/// How `xargs` or `parallel` passes items to the command `words`.
fn batches(program: &str, parsed: &Parsed, words: &[Word]) -> Runs {
    let last = parsed.named(&["-I", "-i", "-J", "--replace"]).last();
    let named = last.and_then(|flag| flag.value.as_ref());
    let braces = last.is_some()
        || program == "parallel" && words.iter().any(|word| word.text.contains("{}"));
    // A marker that is not known could be in any word, as the empty one is.
    let marker = named.map(|marker| marker.literal().unwrap_or_default());
    Runs::Batches {
        words: words.to_vec(),
        marker: marker.or(braces.then_some("{}")).map(String::from),
        // A later limit on the batch cancels the marker.
        appended: !braces || parsed.has(&["-L", "-l", "-n", "--max-args"]),
        items: match parsed.values(&["-a", "--arg-file"]).last() {
            Some(file) => Items::File(file.clone()),
            None => Items::Input {
                by_line: !parsed.has(&["-0", "--null", "-d", "--delimiter"]),
            },
        },
    }
}

/// `words` joined by spaces, as `eval` joins them. Words that vary are not tried in every
/// combination: the first values go together, then the second, and an unknown stands for the rest.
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
