//! Programs that read files: which of their operands are files, and which a pattern or a script.

use super::find::Search;
use super::options::{self, Order, Parsed};
use crate::command::guard::shell::command::{Command, Source};
use crate::command::guard::shell::word::Word;

pub const AWKS: [&str; 4] = ["awk", "gawk", "mawk", "nawk"];
pub const GREPS: [&str; 4] = ["grep", "egrep", "fgrep", "rg"];

const GREP: &str = "-e= --regexp= -f= --file= -A= -B= -C= -m= -d= -D= --max-count= --context= \
    --after-context= --before-context= --include= --exclude= --exclude-dir= --exclude-from= --label= \
    --max-depth= --threads=";
const RG: &str = "-e= --regexp= -f= --file= --files -A= -B= -C= -m= -d= -g= --glob= --iglob= -t= \
    --type= -T= --type-not= -r= --replace= -j= -M= -E= --max-count= --max-depth= --context= \
    --after-context= --before-context= --color= --sort= --pre=";
const SED: &str = "-e= --expression= -f= --file= -l= --line-length= -i? --in-place -I?";
const AWK: &str = "-F= --field-separator= -v= --assign= -f= --file= -e= --source= -i= --include=";
/// The flags that give a pattern or a script, so that the first operand is a file too.
const SCRIPTS: [&str; 7] = [
    "-e",
    "--regexp",
    "--expression",
    "--source",
    "-f",
    "--file",
    "--files",
];

/// The arguments of a program that reads files, sorted by what they are.
pub struct ReaderArguments<'w> {
    pub parsed: Parsed<'w>,
    /// Its patterns or scripts.
    pub scripts: Vec<Word>,
    pub files: Vec<&'w Word>,
}

/// Sorts the `arguments` of `program`. One that is not known here has only files and plain flags.
pub fn parse<'w>(program: &str, arguments: &'w [Word]) -> ReaderArguments<'w> {
    let (flags, scripted) = match program {
        "rg" => (RG, true),
        "sed" | "gsed" => (SED, true),
        "jq" => ("--indent=", true),
        _ if GREPS.contains(&program) => (GREP, true),
        _ if AWKS.contains(&program) => (AWK, true),
        "head" | "tail" => ("-n= --lines= -c= --bytes=", false),
        "cut" => ("-d= -f= -c= -b= --delimiter= --fields=", false),
        "sort" => (
            "-k= --key= -t= --field-separator= -S= -T= -o= --output=",
            false,
        ),
        "uniq" => (
            "-f= -s= -w= --skip-fields= --skip-chars= --check-chars=",
            false,
        ),
        "xxd" => ("-c= -g= -l= -s= -o= -n= -ps -len= -cols=", false),
        _ => ("", false),
    };
    let is_awk = AWKS.contains(&program);
    let order = if is_awk {
        Order::FlagsFirst
    } else {
        Order::Mixed
    };
    let parsed = options::parse(arguments, flags, order);
    let mut scripts: Vec<Word> = parsed.values(&SCRIPTS[..4]).cloned().collect();
    let mut files = parsed.operands.clone();
    if scripted && !files.is_empty() && (program == "jq" || !parsed.has(&SCRIPTS)) {
        scripts.push(files.remove(0).clone());
    }
    files.retain(|file| !(is_awk && file.prefix().contains('=')));
    ReaderArguments {
        parsed,
        scripts,
        files,
    }
}

impl Command {
    /// The files and folders that it reads, leaving out patterns, scripts and standard input.
    pub fn file_operands(&self) -> Vec<&Word> {
        let redirected = self.input.iter().filter_map(|source| match source {
            Source::File(file) => Some(file),
            _ => None,
        });
        let mut files = files(self);
        files.extend(redirected);
        files.retain(|file| !matches!(file.literal(), Some("-" | "/dev/stdin" | "/dev/null")));
        files
    }
}

/// The files and folders among a command's arguments.
fn files(command: &Command) -> Vec<&Word> {
    let program = command.program().unwrap_or_default();
    let reading = parse(program, command.arguments());
    let searches_here = match program {
        "find" => true,
        "rg" => command.input.is_empty(),
        _ => GREPS.contains(&program) && reading.parsed.has(&["-r", "-R", "--recursive"]),
    };
    let files = match program {
        "find" => Search::parse(command.arguments()).starts.iter().collect(),
        _ => reading.files,
    };
    // With no operand it searches the current folder. No word names that, so the program's does.
    match searches_here && files.is_empty() {
        true => vec![&command.words[0]],
        false => files,
    }
}
