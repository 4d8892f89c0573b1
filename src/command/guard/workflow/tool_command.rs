//! One spelling for the many ways to start a developer's tool, so that commands can be compared.
//!
//! `python -m pytest`, `uv run pytest` and `.venv/bin/pytest` all become `pytest`. `npm t`,
//! `pnpm test` and `yarn run test` all become `npm run test`.

/// The folders in which a project keeps its own tools.
const TOOL_FOLDERS: [&str; 3] = [".venv/bin/", "venv/bin/", "node_modules/.bin/"];
/// The flags of a launcher that do not change what it starts.
const LAUNCHER_FLAGS: [&str; 9] = [
    "--",
    "-q",
    "--quiet",
    "--frozen",
    "--locked",
    "--no-sync",
    "-y",
    "--yes",
    "--no-install",
];
/// The commands of pnpm and yarn that are not the name of a script.
const PACKAGE_COMMANDS: [&str; 5] = ["install", "i", "ci", "add", "remove"];

#[derive(Debug)]
pub struct ToolCommand<'a> {
    /// What chooses the tool's environment: a program such as `uv`, or a folder such as `.venv/bin/`.
    pub launcher: Option<&'a str>,
    /// The tool and its arguments.
    pub words: Vec<&'a str>,
}

impl<'a> ToolCommand<'a> {
    pub fn of(words: impl IntoIterator<Item = &'a str>) -> Self {
        let mut words: Vec<&str> = words.into_iter().collect();
        let length = match words[..] {
            ["uv" | "poetry" | "pdm" | "pipenv", "run", ..]
            | ["npm" | "pnpm" | "yarn", "exec", ..] => 2,
            ["npx" | "bunx" | "uvx", ..] => 1,
            _ => 0,
        };
        let mut launcher = words[..length].first().copied();
        if launcher.is_some() {
            let rest = words[length..].iter();
            let flags = rest
                .take_while(|word| LAUNCHER_FLAGS.contains(word))
                .count();
            words.drain(..length + flags);
        }
        if let Some(program) = words.first_mut() {
            let path = program.strip_prefix("./").unwrap_or(program);
            if let Some(folder) = TOOL_FOLDERS
                .iter()
                .find(|folder| path.starts_with(**folder))
            {
                (launcher, *program) = (Some(*folder), &path[folder.len()..]);
            }
        }
        match words[..] {
            ["python" | "python3", "-m", _, ..] => drop(words.drain(..2)),
            ["npm" | "pnpm" | "yarn" | "bun", ..] => words = as_npm(words),
            _ => {}
        }
        Self { launcher, words }
    }

    /// The words that are not flags: the tool, its subcommands and its operands.
    pub fn operands(&self) -> Vec<&'a str> {
        let words = self.words.iter().copied();
        words.filter(|word| !word.starts_with(['-', '+'])).collect()
    }

    /// Whether it begins with the words of `other`, whatever their launchers.
    pub fn starts_with(&self, other: &ToolCommand<'_>) -> bool {
        !other.words.is_empty() && self.words.starts_with(&other.words)
    }
}

/// A package manager's command as npm would spell it.
fn as_npm(mut words: Vec<&str>) -> Vec<&str> {
    words.retain(|word| !matches!(*word, "-s" | "--silent"));
    let (start, rest): (&[&str], _) = match &words[..] {
        ["bun", "test", ..] => return words,
        ["yarn"] => (&["npm", "install"], &[][..]),
        [_, "test" | "t", rest @ ..] => (&["npm", "run", "test"], rest),
        [_, "run" | "run-script", rest @ ..] => (&["npm", "run"], rest),
        ["pnpm" | "yarn", name, ..] if !PACKAGE_COMMANDS.contains(name) => {
            (&["npm", "run"], &words[1..])
        }
        _ => (&["npm"], &words[1..]),
    };
    [start, rest].concat()
}
