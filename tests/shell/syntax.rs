//! The parser against `bash -n`, on generated lines and on broken copies of them. We never accept
//! what bash rejects, and we refuse what it accepts only for the reasons in `NOT_FOLLOWED`.

use std::process::{Command, Stdio};

use check_perf::internal::shell::{self, Error};
use fastrand::Rng;

use crate::grammar::setting;

/// The syntax that bash accepts and the guard refuses: the reason given, and an example.
const NOT_FOLLOWED: &[(&str, &str)] = &[
    ("does not know `select` or `coproc`", "coproc ls"),
    ("`!` or `time` has no command", "time"),
    ("is not plain", "cat <<$E\n$E"),
    ("`do` is missing", "for a in b; { ls; }"),
    ("`((` opens two subshells", "((ls) )"),
    ("arithmetic holds a quote", "echo $(('1'))"),
    ("a `${…}` has a form", "echo ${a b}"),
    ("a subscript is not closed", "a[1 + 1]=b"),
    ("text follows an array", "a=(1)b"),
    ("a here-document has no body", "cat <<E"),
    ("runs into a here-document", "cat <<E $(ls\n)\nE"),
    ("makes a control character", "echo $'\\ca'"),
    // bash reads these only when it comes to run them, and then rejects them too.
    ("in backticks or in a here-document", "echo `ls |`"),
];

/// Scripts, in which `@` stands for a further script and `%` for a word.
const SCRIPTS: &[&str] = &[
    "ls % %",
    "a=% b+=% ls",
    "a=( % % )",
    "declare -a a=( %\n% )",
    "a[1]=%",
    "ls > % 2>&1",
    "< % cat {v}>> % &> %",
    "cat <<< % >&-",
    "@ ; @",
    "@ \n @",
    "@ & @",
    "@ && @",
    "@ ||\n @",
    "@ | cat %",
    "@ |& { @ ; }",
    "! ls %",
    "time -p ls %",
    "( @ )",
    "{ @ ; } > %",
    "{ ( @ ) }",
    "if @ ; then @ ; fi",
    "if @ \n then @ ; elif @ ; then @ ; else @ ; fi",
    "while @ ; do @ ; done < %",
    "until ( @ ) do @ \n done",
    "for a in % % ; do @ ; done",
    "for a do @ ; done",
    "for (( a = 0 ; a < 2 ; a++ )) ; do @ ; done",
    "case % in % | % ) @ ;; ( % ) ;& * ) @ \n esac",
    "case % \n in \n esac",
    "f ( ) { @ ; }",
    "function f { @ ; }",
    "function f ( ) \n ( @ )",
    "[[ % ]]",
    "[[ ! -f % && ( % == % || % < % ) ]]",
    "[[ % =~ ^(a|b c)$ ]]",
    "(( a = ( 1 + $b ) ))",
    "cat <<E \n a % \nE\n ls",
    "cat <<-'E' | cat \n ) \" \n\tE\n ls",
    "ls # ) '\n ls",
];
const WORDS: &[&str] = &[
    "a",
    "a",
    "a",
    "2",
    "a=b",
    "'a )'",
    "\"a $b\"",
    "\\;",
    "$a",
    "${a}",
    "${a:-%}",
    "\"${a#b}\"",
    "${a[1]}",
    "$'\\''",
    "$( @ )",
    "\"$( @ )\"",
    "<( @ )",
    "`ls a`",
    "$(( 1 + 2 ))",
    "{a,b}",
    "*.[ch]",
    "a\\\nb",
];
/// What is put into a line to break it.
const TOKENS: &[&str] = &[
    ";", ";;", "&", "&&", "|", "(", ")", "((", "))", "{", "}", "[", "]", "[[", "]]", "<", ">",
    "2>", "<<E", "\n", "'", "\"", "`", "\\", "$", "$(", "${", "#", "!", "=", "a=(", "if", "then",
    "else", "fi", "for", "in", "do", "done", "case", "esac", "function", "time", "-f",
];

fn generate(random: &mut Rng, shape: &str, depth: u8) -> String {
    let mut text = String::new();
    for c in shape.chars() {
        let shapes = match (c, depth) {
            ('@' | '%', 0) => &["a"],
            ('@', _) => SCRIPTS,
            ('%', _) => WORDS,
            _ => {
                text.push(c);
                continue;
            }
        };
        let inner = shapes[random.usize(..shapes.len())];
        text += &generate(random, inner, depth.saturating_sub(1));
    }
    text
}

/// `line` with one piece added, removed, replaced or moved, or with two pieces joined.
fn mutate(random: &mut Rng, line: &str) -> String {
    let mut pieces: Vec<String> = line.split(' ').map(String::from).collect();
    let (at, other) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
    let token = TOKENS[random.usize(..TOKENS.len())];
    match random.u8(..6) {
        0 => pieces.insert(at, token.into()),
        1 => drop(pieces.remove(at)),
        2 => pieces[at] = token.into(),
        3 => pieces.swap(at, other),
        4 if at > 0 => pieces[at - 1] = pieces[at - 1].clone() + &pieces.remove(at),
        _ => {
            let offset = random.usize(..=pieces[at].len());
            pieces[at].insert_str(offset, token);
        }
    }
    pieces.join(" ")
}

/// Whether bash reads all of `line` without an error. Nothing is run.
fn bash_accepts(line: &str) -> bool {
    let mut bash = Command::new("bash");
    bash.args(["--norc", "-n", "-c", "--", line]);
    let output = bash
        .env("LC_ALL", "C")
        .stdin(Stdio::null())
        .output()
        .unwrap();
    // After an error in `[[ … ]]` it still exits with 0.
    let complaints = String::from_utf8_lossy(&output.stderr);
    let is_error = |text: &str| text.starts_with("bash:") && !text.contains("warning:");
    output.status.success() && !complaints.lines().any(is_error)
}

/// Whether bash gives up at a `[[ … ]]` in `line`, as it does at some without a word.
fn bash_stops_early(line: &str) -> bool {
    line.contains("[[") && bash_accepts(&format!("{line}\n\nE\n)"))
}

fn is_listed(error: &Error) -> bool {
    let message = error.to_string();
    NOT_FOLLOWED.iter().any(|(why, _)| message.contains(why))
}

#[test]
fn the_parser_agrees_with_bash() {
    let mut random = Rng::with_seed(setting("SHELL_SEED", 1));
    let rounds = setting("SHELL_ROUNDS", 1000);
    let (mut accepted, mut rejected, mut wrong) = (0, 0, Vec::new());
    for round in 0..rounds {
        let depth = random.u8(1..4);
        let mut line = generate(&mut random, "@", depth);
        for _ in 0..round % 3 {
            line = mutate(&mut random, &line);
        }
        match (shell::check_syntax(&line), bash_accepts(&line)) {
            (Ok(()), true) => accepted += 1,
            (Err(_), false) => rejected += 1,
            (Ok(()), false) => wrong.push(format!("bash rejects {line:?}")),
            (Err(error), true) if is_listed(&error) || bash_stops_early(&line) => {}
            (Err(error), true) => wrong.push(format!("bash accepts {line:?}: {error}")),
        }
    }
    println!("of {rounds} lines, both accept {accepted} and both reject {rejected}");
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(accepted > rounds / 3 && rejected > rounds / 4);
    assert!(accepted + rejected > rounds * 95 / 100);
}

#[test]
fn each_listed_difference_is_one() {
    for (why, example) in NOT_FOLLOWED {
        assert!(bash_accepts(example), "{example}");
        let error = shell::check_syntax(example).unwrap_err().to_string();
        assert!(error.contains(why), "{example}: {error}");
    }
}
