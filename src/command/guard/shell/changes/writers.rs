//! The programs that write, and which of their arguments they write to.

use std::path::{Path, PathBuf};

use super::collector::Collector;
use crate::command::base::paths::normal;
use crate::command::guard::shell::command::Command;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::programs::find::Search;
use crate::command::guard::shell::programs::options::{self, Order, Parsed};
use crate::command::guard::shell::programs::readers::{self, AWKS, GREPS};
use crate::command::guard::shell::programs::{awk, sed};
use crate::command::guard::shell::word::{self, Word};
use crate::command::guard::wording::is_in;

/// Programs that write only to the values of some flags: their names, and those flags.
const WRITING_FLAGS: &[(&str, &str)] = &[
    (
        "alias bat batcat check-perf declare delta export less local more printf readonly set \
         typeset unset xargs diffstat tokei cloc hexyl lsattr getfacl lsof",
        "--html= --emit= --flame=",
    ),
    ("cargo", "--target-dir= --html= --emit= --flame= --root="),
    (
        "sort shuf tree time strace base64 iconv curl",
        "-o= --output= -D= --dump-header=",
    ),
    ("gh", "-O= --output= -D= --dir="),
    ("wget", "-O= --output-document= -o= -P= --directory-prefix="),
];
const RECURSIVE: [&str; 3] = ["-r", "-R", "--recursive"];

impl Collector<'_> {
    /// Notes what `program` changes, given its own `arguments`.
    pub(super) fn writer(
        &mut self,
        program: &str,
        arguments: &[Word],
        command: &Command,
    ) -> Result<(), Error> {
        let parse = |flags| options::parse(arguments, flags, Order::Mixed);
        if let Some((_, flags)) = WRITING_FLAGS.iter().find(|entry| is_in(entry.0, program)) {
            let names: Vec<&str> = flags
                .split(' ')
                .map(|flag| flag.trim_end_matches('='))
                .collect();
            // What follows `cargo run --` is flags too.
            let all: Vec<Word> = arguments
                .iter()
                .filter(|word| !word.may_be("--"))
                .cloned()
                .collect();
            return self.files(options::parse(&all, flags, Order::Mixed).values(&names));
        }
        match program {
            _ if command.is_wrapper || GREPS.contains(&program) => Ok(()),
            "rm" | "rimraf" | "trash" | "trash-put" => {
                let parsed = parse("--recursive");
                self.words(
                    parsed.operands.clone(),
                    program != "rm" || parsed.has(&RECURSIVE),
                )
            }
            "chmod" | "chown" | "chgrp" | "chattr" | "setfacl" => {
                let parsed = parse("--recursive --reference=");
                // Even with `-R` only the operands count: on a whole project this is maintenance,
                // and it alters no content.
                self.files(parsed.operands)
            }
            "tee" | "sponge" | "unlink" | "rmdir" | "shred" => self.files(parse("").operands),
            "touch" | "truncate" => {
                self.files(parse("-r= --reference= -d= --date= -t= -s= --size=").operands)
            }
            "mkdir" => self.sparing_folders(|changes| changes.mkdir(&parse("-m= --mode="))),
            "unzip" => {
                self.files(parse("-d=").values(&["-d"]))?;
                self.unknown_program(arguments)
            }
            "cp" | "mv" | "ln" | "install" | "rsync" | "scp" => self.copy(program, arguments),
            "dd" => {
                let outputs = arguments
                    .iter()
                    .filter(|word| word.prefix().starts_with("of="));
                outputs
                    .map(|word| word.map(|value| value[3..].to_owned()))
                    .try_for_each(|file| self.file(&file))
            }
            "uniq" | "xxd" => {
                let files = readers::parse(program, arguments).files;
                let spread = files.first().is_some_and(|file| file.spreads);
                self.files(files.into_iter().skip(usize::from(!spread)))
            }
            "sed" | "gsed" => self.sed(arguments),
            _ if AWKS.contains(&program) => self.awk(arguments),
            "yq" if !parse("--inplace --in-place").has(&["-i", "--inplace", "--in-place"]) => {
                Ok(())
            }
            "find" => {
                let search = Search::parse(arguments);
                self.files(search.written())?;
                self.files(&search.deleted(&self.folders, self.budget)?)
            }
            "tar" | "bsdtar" => self.tar(arguments),
            "zip" => {
                let parsed = parse("--move");
                let moves = parsed.has(&["-m", "--move"]);
                self.words(
                    parsed
                        .operands
                        .into_iter()
                        .take(if moves { usize::MAX } else { 1 }),
                    moves,
                )
            }
            "gzip" | "gunzip" | "bzip2" | "xz" | "zstd" => {
                let parsed = parse("--stdout --keep --recursive -o=");
                self.files(parsed.values(&["-o"]))?;
                let keeps = parsed.has(&["-c", "--stdout", "-k", "--keep"]);
                let written = parsed
                    .operands
                    .iter()
                    .filter(|_| !parsed.has(&["-c", "--stdout"]));
                for file in written {
                    // The result goes beside the file, under a longer or a shorter name.
                    self.file(
                        &file.map(|name| name.rsplit_once('.').map_or("", |cut| cut.0).to_owned()),
                    )?;
                    self.word(
                        &file.map(|name| [name, if keeps { ".gz" } else { "" }].concat()),
                        parsed.has(&RECURSIVE),
                    )?;
                }
                Ok(())
            }
            "patch" => {
                let parsed = parse("-i= --input= -p= -d= --directory= -o= --output= --dry-run");
                if parsed.has(&["--dry-run"]) {
                    return Ok(());
                }
                let files = parsed.values(&["-i", "--input"]);
                let files = files.chain(parsed.operands.iter().copied().skip(1));
                self.patch(command, files, parsed.values(&["-d", "--directory"]).last())?;
                self.files(
                    parsed
                        .values(&["-o", "--output"])
                        .chain(parsed.operands.first().copied()),
                )
            }
            "ed" | "ex" | "vi" | "vim" | "nvim" | "sqlite3" => {
                self.named_in_code(&self.input(command)?)?;
                self.unknown_program(arguments)
            }
            _ => {
                self.handed_on(command)?;
                self.wrapped(command, &command.words[..1], arguments)
            }
        }
    }

    /// Notes the folders that `mkdir` makes. One that is there already does not change.
    fn mkdir(&mut self, parsed: &Parsed) -> Result<(), Error> {
        for word in &parsed.operands {
            for path in self.paths(word)? {
                if !self.budget.disk(&path)?.is_folder(&path) {
                    self.add(path, false, &word.text)?;
                }
            }
        }
        Ok(())
    }

    fn sed(&mut self, arguments: &[Word]) -> Result<(), Error> {
        let reading = readers::parse("sed", arguments);
        for script in reading.scripts.iter().flat_map(|word| word.values.iter()) {
            for effect in sed::effects(script) {
                match effect {
                    sed::Effect::Writes(file) => self.file(&Word::plain(&file))?,
                    sed::Effect::Runs => {
                        self.named_in_code(&[format!("'{}", script.replace('/', " "))])?
                    }
                    sed::Effect::Unknown => {}
                }
            }
        }
        let in_place = reading.parsed.has(&["-i", "-I", "--in-place"]);
        self.files(reading.files.into_iter().filter(|_| in_place))
    }

    fn awk(&mut self, arguments: &[Word]) -> Result<(), Error> {
        let reading = readers::parse("awk", arguments);
        let programs: Vec<String> = reading
            .scripts
            .iter()
            .flat_map(|word| word.values.to_vec())
            .collect();
        let acts = programs
            .iter()
            .any(|program| awk::offence(program).is_some());
        if acts {
            self.named_in_code(&programs)?;
            let variables: Vec<Word> = reading
                .parsed
                .values(&["-v", "--assign"])
                .cloned()
                .collect();
            self.unknown_program(&variables)?;
        }
        let rewrites = reading.parsed.has(&["-i", "--include"])
            || acts
                && programs
                    .iter()
                    .any(|program| program.contains("FILENAME") || program.contains("ARGV"));
        self.files(reading.files.into_iter().filter(|_| rewrites))
    }

    fn tar(&mut self, arguments: &[Word]) -> Result<(), Error> {
        let mut arguments = arguments.to_vec();
        if let Some(first) = arguments
            .first_mut()
            .filter(|first| !first.text.starts_with('-'))
        {
            // In the old style, `f` takes the next word wherever it stands among the letters.
            *first = first.map(|letters| {
                format!(
                    "-{}{}",
                    letters.replace('f', ""),
                    if letters.contains('f') { "f" } else { "" }
                )
            });
        }
        let flags = "-f= --file= -C= --directory= -T= -X= --exclude= --extract --get --remove-files --list --to-stdout";
        let parsed = options::parse(&arguments, flags, Order::Mixed);
        let extracts = parsed.has(&["-x", "--extract", "--get"]);
        if parsed.has(&["-t", "--list", "-O", "--to-stdout"]) {
            return Ok(());
        }
        self.files(parsed.values(&["-f", "--file"]).filter(|_| !extracts))?;
        parsed
            .values(&["-C", "--directory"])
            .try_for_each(|folder| self.enter(folder))?;
        if extracts && parsed.operands.is_empty() {
            return self.file(&Word::plain("."));
        }
        let changes_members = extracts || parsed.has(&["--remove-files"]);
        self.words(
            parsed.operands.into_iter().filter(|_| changes_members),
            true,
        )
    }

    /// Notes what `cp`, `mv`, `ln`, `install`, `rsync` or `scp` changes.
    pub(super) fn copy(&mut self, program: &str, arguments: &[Word]) -> Result<(), Error> {
        let flags = match program {
            "rsync" | "scp" => {
                "-e= -f= -i -P --exclude= --include= --filter= --exclude-from= --dry-run"
            }
            "install" => {
                "-t= --target-directory= -S= -m= --mode= -o= -g= --no-target-directory --directory"
            }
            _ => {
                "-t= --target-directory= -S= --suffix= --no-target-directory --symbolic --link --parents"
            }
        };
        let parsed = options::parse(arguments, flags, Order::Mixed);
        let named = parsed.values(&["-t", "--target-directory"]).last();
        let here = Word::plain(".");
        let (destination, sources) = match (named, &parsed.operands[..]) {
            _ if parsed.has(&["--dry-run"]) || program == "rsync" && parsed.has(&["-n"]) => {
                return Ok(());
            }
            _ if program == "install" && parsed.has(&["-d", "--directory"]) => {
                return self.mkdir(&parsed);
            }
            (Some(folder), sources) => (folder, sources),
            (None, sources @ [only]) => (if only.spreads { *only } else { &here }, sources),
            (None, [sources @ .., last]) => (*last, sources),
            (None, []) => return Ok(()),
        };
        let symbolic = matches!(program, "ln" | "cp") && parsed.has(&["-s", "--symbolic"]);
        // A hard link is the file itself under a name that nothing watches.
        let aliases =
            !symbolic && (program == "ln" || program == "cp" && parsed.has(&["-l", "--link"]));
        if program == "mv" || aliases || parsed.has(&["--remove-source-files"]) {
            self.words(sources.iter().copied(), true)?;
        }
        let deletes = parsed
            .flags
            .iter()
            .any(|flag| flag.name.starts_with("--del"));
        for folder in self.paths(destination)? {
            self.sparing_folders(|changes| changes.add(folder.clone(), false, &destination.text))?;
            let into = !parsed.has(&["-T", "--no-target-directory"])
                && self.budget.disk(&folder)?.is_folder(&folder);
            for value in sources.iter().flat_map(|source| source.values.iter()) {
                let target = match word::base_name(value) {
                    _ if !into || program == "rsync" && value.ends_with('/') => folder.clone(),
                    _ if parsed.has(&["--parents"]) => folder.join(value.trim_start_matches('/')),
                    name => folder.join(name.replace(word::OPEN, "…")),
                };
                self.add(target.clone(), deletes, &destination.text)?;
                if symbolic {
                    let from = target.parent().unwrap_or(&target).join(value);
                    self.links.push((normal(&target), from));
                } else {
                    self.copied_over(value, &target, &destination.text)?;
                }
            }
        }
        Ok(())
    }

    /// Notes the watched paths below `target` that a copy of the folder `source` would land on.
    fn copied_over(&mut self, source: &str, target: &Path, word: &str) -> Result<(), Error> {
        let (target, budget) = (self.budget.resolve(target)?, self.budget);
        let mut is_folder = false;
        for folder in self.folders.iter() {
            let source = PathBuf::from(word::join(folder, source));
            is_folder |= budget.disk(&source)?.is_folder(&source);
        }
        if !is_folder {
            return Ok(());
        }
        for watched in &budget.watched(&target)? {
            let Ok(below) = watched.strip_prefix(&target) else {
                continue;
            };
            for folder in self.folders.clone().iter() {
                let original = PathBuf::from(word::join(folder, source)).join(below);
                if budget.disk(&original)?.exists(&original) {
                    self.add(watched.clone(), true, word)?;
                }
            }
        }
        Ok(())
    }
}
