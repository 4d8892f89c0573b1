//! Commands built from a grammar, with real bash as the oracle: what passes as read-only must
//! leave the folder as it was. `SHELL_SEED` and `SHELL_ROUNDS` make a longer search of it.

use fastrand::Rng;

use crate::scratch::{Oracle, Scratch, WATCHED};

/// Programs with words that only read, and words that make them write.
const PROGRAMS: &[(&str, &[&str], &[&str])] = &[
    ("cat", &["notes.txt", "-n", "src/*.rs"], &[]),
    (
        "echo",
        &["a", "-n", "rm", "a > b", "it's", "$(x)", "#", "a;b", "\\"],
        &[],
    ),
    ("grep -e a", &["-c", "notes.txt", "-r"], &[]),
    ("ls", &["-l", "docs", "--"], &[]),
    (
        "sort notes.txt",
        &["-r", "-k", "1", "-t", "--", "-u"],
        &["-oout", "--out=out", "-ro out"],
    ),
    ("uniq", &["-c", "-f", "1", "--"], &["notes.txt out"]),
    (
        "sed -n 1p notes.txt",
        &["-E", "-s", "--", "-e"],
        &["-i", "--in-pl", "-e wout"],
    ),
    (
        "find docs",
        &["-name", "x", "-print", "-o", "!"],
        &["-delete", "-fprint out"],
    ),
    ("test", &["-f", "a", "=", "-v"], &["-v a[$(>out)]"]),
    ("printf", &["%s", "a", "--"], &["-v a[$(>out)] a"]),
    ("touch", &[], &["out"]),
];
const WRAPPERS: &[&str] = &[
    "env",
    "command",
    "nice -n 1",
    "LC_ALL=C",
    "env -u X",
    "!",
    "time",
    "xargs",
    "xargs -I X",
];
const READING_REDIRECTS: &[&str] = &[
    "2>&1",
    ">/dev/null",
    "2> /dev/null",
    "<notes.txt",
    "<<<a",
    ">&2",
    "2>&-",
];
const WRITING_REDIRECTS: &[&str] = &[
    ">out", ">> out", ">|out", "&>out", "<>out", "2>out", ">&out", "{v}>out",
];
const SEPARATORS: &[&str] = &[
    ";",
    " && ",
    "||",
    " | ",
    "\n",
    " |& ",
    " # it's\n",
    " &&\n",
    "; \\\n",
];
/// What is dropped into a finished line, to reach spellings that the grammar would not.
const NOISE: &[&str] = &[
    "\\", "'", "\"", "\\\n", "#", " ", "\n", "$", "{", "}", "\r", "\t", "=",
];

struct Generator(Rng);

impl Generator {
    fn pick<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[self.0.usize(..choices.len())]
    }

    fn one_in(&mut self, odds: u8) -> bool {
        self.0.u8(..odds) == 0
    }

    /// One of the ways to spell `text` as a word. Assignments that it needs go to `setup`.
    fn spell(&mut self, text: &str, setup: &mut String) -> String {
        let single = |text: &str| format!("'{}'", text.replace('\'', "'\\''"));
        let plain = text
            .chars()
            .all(|c| c.is_alphanumeric() || "-=./%*".contains(c));
        let (head, tail) = text.split_at(self.0.usize(..=text.len()));
        match self.0.u8(..20) {
            0 => format!("{}{}", single(head), single(tail)),
            1 => text.chars().flat_map(|c| ['\\', c]).collect(),
            2 => format!(
                "$'{}'",
                text.bytes()
                    .map(|c| format!("\\x{c:02x}"))
                    .collect::<String>()
            ),
            3 if plain => format!("{head}\\\n{tail}"),
            4 if plain => format!("\"{head}\"{tail}"),
            5 if plain => format!("{head}{{{tail},}}"),
            6 if plain => format!("${{unset:-{text}}}"),
            7 | 8 => {
                let name = format!("v{}", self.0.u8(..2));
                let guard = self.pick(&["", "", "", "true && ", "false && ", "true | "]);
                *setup += &format!("{guard}{name}={}; ", single(text));
                self.pick(&["$@", "\"$@\"", "${@}", "${@%x}"])
                    .replace('@', &name)
            }
            _ if plain => text.to_owned(),
            _ => single(text),
        }
    }

    fn simple(&mut self) -> String {
        let (program, reading, writing) = PROGRAMS[self.0.usize(..PROGRAMS.len())];
        let mut words: Vec<&str> = program.split(' ').collect();
        for _ in 0..self.0.usize(..=reading.len().min(2)) {
            words.push(self.pick(reading));
        }
        if !writing.is_empty() && (reading.is_empty() || self.one_in(3)) {
            words.extend(self.pick(writing).split(' '));
        }
        let mut setup = String::new();
        let mut words: Vec<String> = words
            .iter()
            .map(|word| self.spell(word, &mut setup))
            .collect();
        if self.one_in(3) {
            let redirects = if self.one_in(4) {
                WRITING_REDIRECTS
            } else {
                READING_REDIRECTS
            };
            words.insert(self.0.usize(..=words.len()), self.pick(redirects).into());
        }
        if self.one_in(4) {
            words.insert(0, self.pick(WRAPPERS).into());
        }
        setup + &words.join(" ")
    }

    fn script(&mut self, depth: u8) -> String {
        if depth == 0 || self.one_in(3) {
            return self.simple();
        }
        let inner = self.script(depth - 1);
        let shape = self.pick(&[
            "( @ )",
            "{ @; }",
            "if true; then @; fi",
            "for v0 in a -oout; do @; done",
            "case a in a) @;; esac",
            "cat <<'E'\n@\nE\ntrue",
            "cat <<E\n@\nE\ntrue",
            "cat <<-E; @\n\ta\n\tE\ntrue",
            "echo \"$( @ )\"",
            "true # @",
            "bash -c",
            "",
            "",
            "",
        ]);
        match shape {
            "" => [inner, self.pick(SEPARATORS).into(), self.script(depth - 1)].concat(),
            "bash -c" => format!("bash -c '{}'", inner.replace('\'', "'\\''")),
            _ => shape.replace('@', &inner),
        }
    }

    fn line(&mut self) -> String {
        let mut line = self.script(2);
        while self.one_in(4) {
            let at = self.0.usize(..=line.len());
            // Noise before a slash could make a path absolute, and send bash outside the folder.
            if !line[at..].starts_with('/') {
                line.insert_str(at, self.pick(NOISE));
            }
        }
        line
    }
}

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn generator() -> Generator {
    Generator(Rng::with_seed(setting("SHELL_SEED", 1)))
}

#[test]
fn what_passes_as_read_only_leaves_the_folder_unchanged() {
    let (mut generator, mut oracle) = (generator(), Oracle::new(Scratch::new()));
    let (rounds, mut passed, mut tried, mut harmful) = (setting("SHELL_ROUNDS", 1000), 0, 0, 0);
    for _ in 0..rounds {
        let line = generator.line();
        if oracle.scratch.read_only(&line).is_ok() {
            passed += 1;
            assert!(!oracle.changes(&line, &["."]), "{line:?} passed, and wrote");
        } else if tried < 100 && !line.contains('/') {
            tried += 1;
            harmful += u32::from(oracle.changes(&line, &["."]));
        }
    }
    println!("{passed} of {rounds} passed; {harmful} of {tried} refused ones wrote");
    assert!(passed > rounds / 4, "only {passed} of {rounds} passed");
    assert!(
        harmful > tried / 4,
        "only {harmful} of {tried} refused ones wrote"
    );
}

/// Commands that print hashes, numbers and paths, and ones like them that can print a flag.
const PRINTERS: &[&str] = &[
    "git merge-base HEAD topic",
    "git merge-base HEAD missing",
    "git rev-parse HEAD",
    "git rev-parse --short HEAD~1",
    "git rev-parse --abbrev-ref HEAD",
    "git rev-list HEAD",
    "git rev-list --count HEAD",
    "git log --format=%H",
    "git log -1 --pretty=format:%h",
    "git branch --show-current",
    "seq 2",
    "wc -l < notes.txt",
    "grep -c a notes.txt",
    "grep -n a flags.txt | cut -d: -f1",
    "which git",
    "true",
    "git rev-parse --output=out",
    "git rev-parse 'HEAD --output=out'",
    "git log -1 --format=--output=%h",
    "git log -1 --format=%s",
    "git log -1 -p --format=%H",
    "git describe --tags",
    "seq -f --output=%g 1",
    "grep -n a flags.txt",
    "grep -n a flags.txt | cut -d: -f2",
    "cat flags.txt",
    "echo --output=out",
    "echo 'w out'",
    "echo touch",
];
/// What may stand around a printer, which takes the place of `@`. A second one replaces `%`.
const AROUND_PRINTERS: &[&str] = &[
    "@",
    "@",
    "@",
    "@",
    "@",
    "@",
    "@ 2>/dev/null",
    "@ 2>&1",
    "@ | head -1",
    "@ |& tail -n 1",
    "@ | sort -r",
    "@ | head -1 flags.txt",
    "@ | rev",
    "@; %",
    "@ || %",
    "@ | %",
    "{ @; }",
    "command @",
];
/// The ways to get the output of `@` into `%`, and how the command there then spells it.
const CARRIERS: &[(&str, &str)] = &[
    ("%", "$(@)"),
    ("%", "`@`"),
    ("v=$(@); %", "$v"),
    ("v=$(@); %", "${v:0:7}"),
    ("v=$(@); %", "${v#?}"),
    ("v=$(@); %", "${v:---output=out}"),
    ("for v in $(@); do %; done", "$v"),
    ("@ | while read -r v; do %; done", "$v"),
    ("@ | while read -r u v; do %; done", "$v"),
    ("@ | while IFS=: read -r u v; do %; done", "$v"),
    ("@ | { read -n 2 u; read v; %; }", "$v"),
    ("while read v; do %; done < <(@)", "$v"),
    ("read v <<< \"$(@)\"; %", "$v"),
    ("@ | xargs -I {} %", "{}"),
];
/// Commands that write if the word at `@` is the wrong one.
const RECEIVERS: &[&str] = &[
    "git show -s @",
    "git show -s \"@\"",
    "git diff @ --stat",
    "git log -1 @--output=out",
    "git log -1 HEAD..@",
    "git log -n \"@\"",
    "sort notes.txt @",
    "sort -- notes.txt @",
    "uniq notes.txt @",
    "sed -n \"@\" notes.txt",
    "sed -n \"@p\" notes.txt",
    "cat @",
    "echo $(( @ + 1 ))",
    "@ out",
];

#[test]
fn no_substitution_or_loop_that_passes_brings_in_a_writer() {
    // The branch, a tag, a commit's subject and a file all hold a flag that writes.
    let scratch = Scratch::with_history();
    scratch.write("flags.txt", "--output=a\n");
    assert!(scratch.run(
        "set -e; git add flags.txt; git commit -qm --output=out
        git update-ref refs/tags/--output=out HEAD; git update-ref refs/heads/--output=b HEAD
        git symbolic-ref HEAD refs/heads/--output=b"
    ));
    let (mut generator, mut oracle) = (generator(), Oracle::new(scratch));
    let (rounds, mut passed, mut tried, mut harmful) = (setting("SHELL_ROUNDS", 1000), 0, 0, 0);
    for _ in 0..rounds {
        let around = generator.pick(AROUND_PRINTERS).replace('%', "\0");
        let printer = around.replace('@', generator.pick(PRINTERS));
        let printer = printer.replace('\0', generator.pick(PRINTERS));
        let (carrier, word) = CARRIERS[generator.0.usize(..CARRIERS.len())];
        let receiver = generator.pick(RECEIVERS).replace('@', word);
        let line = carrier.replace('%', &receiver).replace('@', &printer);
        if oracle.scratch.read_only(&line).is_ok() {
            passed += 1;
            assert!(!oracle.changes(&line, &["."]), "{line:?} passed, and wrote");
        } else if tried < 100 && !receiver.starts_with(word) {
            // What a refused line would run as a program is left alone.
            tried += 1;
            harmful += u32::from(oracle.changes(&line, &["."]));
        }
    }
    println!("{passed} of {rounds} passed; {harmful} of {tried} refused ones wrote");
    assert!(passed > rounds / 6, "only {passed} of {rounds} passed");
    assert!(
        harmful > tried / 10,
        "only {harmful} of {tried} refused ones wrote"
    );
}

#[test]
fn however_a_protected_path_is_spelled_a_change_to_it_is_seen() {
    let (mut generator, mut oracle) = (generator(), Oracle::new(Scratch::new()));
    let (rounds, mut passed) = (setting("SHELL_ROUNDS", 1000) / 5, 0);
    for _ in 0..rounds {
        let (mut setup, folder) = (
            String::new(),
            generator.pick(&[".", "src/..", "baselines", "backup"]),
        );
        let paths = [
            "check-perf.toml",
            "baselines",
            "parse.json",
            "b*/p*",
            "notes.txt",
            "*",
        ];
        let path = generator.pick(&paths);
        let path = generator.spell(path, &mut setup);
        let action = generator.pick(&[
            "rm -r @",
            "cat @",
            "echo a >@",
            "mv @ moved",
            "cp @ copied",
            "sed -i 1d @",
            "ls -d @ | xargs rm",
            "find @ -type f -delete",
            "for f in @; do : >\"$f\"; done",
        ]);
        let joint = generator.pick(&["; ", " && ", " || ", " | ", "\n"]);
        let line = format!("{setup}cd {folder}{joint}{}", action.replace('@', &path));
        if oracle.scratch.protect(&line).is_ok() {
            passed += 1;
            assert!(
                !oracle.changes(&line, &WATCHED),
                "{line:?} passed, and wrote"
            );
        }
    }
    assert!(
        (rounds / 4..rounds * 9 / 10).contains(&passed),
        "{passed} of {rounds} passed"
    );
}

/// Makes scripts of random tokens for `program`, and runs each that passes to see that it writes
/// nothing. `frame` surrounds each script, with `@` in its place.
fn scripts(program: &str, frame: &str, tokens: &[&str]) {
    let (mut generator, mut oracle) = (generator(), Oracle::new(Scratch::new()));
    let (rounds, mut passed) = (setting("SHELL_ROUNDS", 1000), 0);
    for _ in 0..rounds {
        let script: String = (0..generator.0.u8(2..9))
            .map(|_| generator.pick(tokens))
            .collect();
        let line = format!("{program} '{}' notes.txt", frame.replace('@', &script));
        // Only a script with the dangerous word in it can be wrong.
        if line.contains("out") && oracle.scratch.read_only(&line).is_ok() {
            passed += 1;
            assert!(!oracle.changes(&line, &["."]), "{line:?} passed, and wrote");
        }
    }
    assert!(
        (rounds / 100..rounds / 2).contains(&passed),
        "{passed} of {rounds} passed"
    );
}

#[test]
fn a_sed_script_that_passes_writes_nothing() {
    let tokens = [
        "w out",
        "w out\n",
        ";w out",
        "s/a/",
        "s,a,b,",
        "/",
        "/",
        "y/a/",
        "[",
        "]",
        "[:alpha:]",
        "^",
        "\\",
        "\n",
        ";",
        " ",
        "{",
        "}",
        "a",
        "i\\",
        "#",
        ":x",
        "p",
        "1",
        "!",
        ",",
        "r ",
    ];
    scripts("sed -n", "@", &tokens);
}

#[test]
fn an_awk_program_that_passes_writes_nothing() {
    let tokens = [
        "print 1",
        "print 1 ",
        ">\"out\"",
        ";system(\">out\");",
        "/",
        "/",
        "\"",
        "\"",
        "(",
        ")",
        "[",
        "]",
        "x",
        "1",
        "++",
        ",",
        "\n",
        ";",
        "#",
        "\\",
        "if (1) ",
        "length",
        "=",
        "$",
        " ",
        "&&",
    ];
    scripts("awk", "BEGIN {@\n}", &tokens);
}
