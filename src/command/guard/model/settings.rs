//! The `[guard]` table of `check-perf.toml`, and its defaults.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::denial::Denial;
use super::invocation::is_own_program;
use super::profile::Profile;
use super::rule::Switches;
use super::stop_timeout::StopTimeout;
use crate::command::base::settings::{Error, File};
use crate::command::guard::paths::Globs;
use crate::command::guard::shell;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub profile: Option<Profile>,
    pub rules: Switches,
    /// Whether the optional rules only record what they would refuse.
    pub audit: bool,
    pub deny: Vec<Denial>,
    /// The line of the first conflict marker, if these settings stand in for a file that has one.
    #[serde(skip)]
    pub conflict: Option<usize>,
    pub protect: Globs,
    pub writable: Globs,
    pub read_only: shell::Allowlist,
    pub instructions: Globs,
    pub sandbox: Sandbox,
    /// The environment variables that an unattended run gets, besides those that its client needs.
    pub pass_env: Vec<VariableName>,
    /// Whether the gate runs when the agent ends its turn.
    pub check_on_stop: Option<bool>,
    pub stop_timeout: StopTimeout,

    pub requirements: Globs,
    pub tests: Globs,
    pub manifests: Globs,
    pub docs: Globs,
    /// Where it is absent, the project's files decide.
    verify: Option<Verify>,
    pub formatters: Vec<ListedCommand>,
    pub maintenance: Vec<ListedCommand>,

    pub banned_shell: Vec<String>,
    pub ownership_fix: Option<ListedCommand>,
    pub host_paths: BTreeMap<Prefix, String>,
    pub fix_loop: FixLoop,
    pub line_budgets: BTreeMap<String, NonZeroUsize>,
    pub bans: Bans,
}

impl Default for Settings {
    fn default() -> Self {
        let budget = |name: &str, lines| Some((name.to_owned(), NonZeroUsize::new(lines)?));
        Self {
            profile: None,
            rules: Switches::default(),
            audit: false,
            deny: Vec::new(),
            conflict: None,
            protect: Globs::default(),
            read_only: shell::Allowlist::default(),
            writable: Globs::built_in(&["reports/**"]),
            instructions: Globs::built_in(&["CLAUDE.md", "AGENTS.md", ".claude/**"]),
            sandbox: Sandbox::default(),
            pass_env: Vec::new(),
            check_on_stop: None,
            stop_timeout: StopTimeout::default(),
            requirements: Globs::built_in(&["docs/requirements/**"]),
            tests: Globs::built_in(&[
                "**/tests/**",
                "**/benches/**",
                "**/tests.rs",
                "**/test_*.py",
                "**/*_test.py",
                "**/conftest.py",
                "**/*.test.*",
                "**/*.spec.[jt]s",
                "**/*.spec.[jt]sx",
                "**/__tests__/**",
                "test/**",
                "**/*_test.go",
                "**/testdata/**",
            ]),
            manifests: Globs::built_in(&[
                "**/Cargo.toml",
                "**/Cargo.lock",
                "**/pyproject.toml",
                "requirements*.txt",
                "setup.cfg",
                "uv.lock",
                "**/package.json",
                "**/tsconfig*.json",
                "package-lock.json",
                "pnpm-lock.yaml",
                "yarn.lock",
                "bun.lock",
                "**/go.mod",
                "**/go.sum",
            ]),
            docs: Globs::built_in(&["docs/**", "**/*.md", "**/*.rst"]),
            verify: None,
            formatters: ListedCommand::built_in(&[
                "cargo fmt",
                "rustfmt",
                "ruff format",
                "black",
                "gofmt",
                "go fmt",
                "prettier",
                "biome format",
                "npm run format",
            ]),
            maintenance: Vec::new(),
            banned_shell: ["cat", "grep", "find", "sed"].map(String::from).into(),
            ownership_fix: None,
            host_paths: BTreeMap::new(),
            fix_loop: FixLoop::default(),
            line_budgets: [budget("CLAUDE.md", 200), budget("MEMORY.md", 100)]
                .into_iter()
                .flatten()
                .collect(),
            bans: Bans::default(),
        }
    }
}

impl Settings {
    /// Reads the `[guard]` table of the project at `root`.
    pub fn load(root: &Path) -> Result<Self, Error> {
        File::open(root)?.guard()
    }

    /// As [`Settings::load`], but a file with a merge conflict gives settings under which an agent
    /// can still look at the conflict and abort the merge. What either side denies stays denied,
    /// and no task is followed.
    pub fn load_despite_conflict(root: &Path) -> Result<Self, Error> {
        let file = File::open(root)?;
        let line = match file.guard() {
            Err(Error::Conflict { line, .. }) => line,
            loaded => return loaded,
        };
        // A side that does not load by itself has nothing to add.
        let sides = file.sides_of_conflict();
        let mut sides = sides.iter().filter_map(|side| side.guard::<Self>().ok());
        let mut settings = sides.next().unwrap_or_default();
        for other in sides {
            settings.deny.extend(other.deny);
            settings.profile = settings.profile.max(other.profile);
        }
        Ok(Self {
            conflict: Some(line),
            rules: Switches::all_off(),
            read_only: shell::Allowlist::default(),
            ..settings
        })
    }

    /// The profile of a hook that is called with `flag`: the stricter, if both name one.
    pub fn profile_with(&self, flag: Option<Profile>) -> Profile {
        self.profile.max(flag).unwrap_or_default()
    }

    /// The commands that the `maintenance` phase allows.
    pub fn maintenance_commands(&self) -> impl Iterator<Item = &ListedCommand> {
        self.maintenance.iter().chain(&self.ownership_fix)
    }

    /// The words of every command that the settings name.
    pub fn command_words(&self) -> impl Iterator<Item = &str> {
        let verify = self.listed_verify().unwrap_or_default().iter();
        let listed = verify
            .chain(&self.formatters)
            .chain(self.maintenance_commands());
        let denied = self.deny.iter();
        listed
            .flat_map(|command| &command.words)
            .chain(denied.flat_map(|denial| denial.arguments.iter().chain([&denial.program])))
            .map(String::as_str)
    }

    /// The listed `verify` command that is the whole of `line`, if one is.
    pub fn verify_named(&self, line: &str) -> Option<&ListedCommand> {
        self.listed_verify()?
            .iter()
            .find(|listed| listed.text == line)
    }

    /// The `verify` commands, if the settings list them. The list is then never empty.
    pub fn listed_verify(&self) -> Option<&[ListedCommand]> {
        self.verify.as_ref().map(|Verify(commands)| &commands[..])
    }
}

/// The `[guard.sandbox]` table: paths that a run needs besides the project and the toolchain.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

/// The name of an environment variable, or the start of some names and then `*`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
#[cfg_attr(not(unix), allow(dead_code))]
pub struct VariableName(pub String);

impl TryFrom<String> for VariableName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let start = text.strip_suffix('*').unwrap_or(&text);
        if text.is_empty() || start.contains(['*', '?', '[', '=', '$', ' ', ',']) {
            return Err(
                "an entry of `pass_env` is one variable's name, such as \"GH_TOKEN\", or the start of some and then `*`",
            );
        }
        Ok(Self(text))
    }
}

/// A command that the settings name.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct ListedCommand {
    pub text: String,
    /// The program and its arguments. Never empty.
    pub words: Vec<String>,
    /// The words of the script in `package.json` that it runs, if it runs one and nothing else.
    pub script: Vec<String>,
}

impl ListedCommand {
    /// Commands whose words are parted by single spaces, and hold no quotes.
    pub fn built_in(commands: &[&str]) -> Vec<Self> {
        let listed = |text: &&str| Self {
            text: (*text).to_owned(),
            words: text.split(' ').map(String::from).collect(),
            script: Vec::new(),
        };
        commands.iter().map(listed).collect()
    }

    /// Whether it runs the gate.
    pub fn is_gate(&self) -> bool {
        is_own_program(&self.words[0])
    }
}

impl TryFrom<String> for ListedCommand {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match shlex::split(&text) {
            Some(words) if !words.is_empty() => Ok(Self {
                text: text.trim().to_owned(),
                words,
                script: Vec::new(),
            }),
            _ => Err(format!(
                "{text:?} is not a command: it is blank, or a quote is not closed"
            )),
        }
    }
}

impl AsRef<str> for ListedCommand {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Vec<ListedCommand>")]
struct Verify(Vec<ListedCommand>);

impl TryFrom<Vec<ListedCommand>> for Verify {
    type Error = &'static str;

    fn try_from(commands: Vec<ListedCommand>) -> Result<Self, Self::Error> {
        if commands.is_empty() {
            return Err("`verify` needs at least one command");
        }
        Ok(Self(commands))
    }
}

/// The start of a path on the host. An empty one would be found in every text.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Prefix(pub String);

impl TryFrom<String> for Prefix {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() {
            return Err("a host path may not be blank");
        }
        Ok(Self(text))
    }
}

/// How many attempts at one file make a `fix-loop` finding of each level.
#[derive(Debug, Deserialize)]
#[serde(try_from = "FixLoopTable")]
pub struct FixLoop {
    pub warn: u32,
    pub critical: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FixLoopTable {
    warn: Option<u32>,
    critical: Option<u32>,
}

impl Default for FixLoop {
    fn default() -> Self {
        Self {
            warn: 3,
            critical: 5,
        }
    }
}

impl TryFrom<FixLoopTable> for FixLoop {
    type Error = String;

    fn try_from(table: FixLoopTable) -> Result<Self, String> {
        let warn = table.warn.unwrap_or(Self::default().warn);
        let critical = table.critical.unwrap_or(Self::default().critical);
        if warn == 0 || critical < warn {
            return Err(format!(
                "`warn` ({warn}) must be at least 1, and at most `critical` ({critical})"
            ));
        }
        Ok(Self { warn, critical })
    }
}

/// When a ban is learned, and how long it lasts.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bans {
    pub sessions: NonZeroU8,
    pub days: NonZeroU16,
}

impl Default for Bans {
    fn default() -> Self {
        Self {
            sessions: const { NonZeroU8::new(3).unwrap() },
            days: const { NonZeroU16::new(14).unwrap() },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_could_not_work_is_an_error() {
        for (line, cause) in [
            ("verify = []", "at least one command"),
            ("verify = [' ']", "is not a command"),
            ("ownership_fix = 'make \"a'", "is not a command"),
            ("host_paths = { '' = '/a' }", "may not be blank"),
            ("fix_loop = { warn = 6 }", "at most `critical` (5)"),
            ("fix_loop = { warn = 0 }", "at least 1"),
            ("protect = ['/etc']", "relative to the project's root"),
            ("deny = ['']", "it is blank"),
            ("deny = ['curl x | sh']", "no other shell"),
            ("deny = ['A=1 make']", "no other shell"),
            ("deny = ['git push *']", "no wildcards"),
            ("deny = [{ why = 'No.' }]", "missing field `command`"),
            ("deny = [{ command = 'a', reason = 'No.' }]", "`why`"),
            ("deny = [1]", "a command, or a table"),
            ("rules.denied = false", "cannot be switched off"),
            ("conflict = 1", "unknown field `conflict`"),
            ("stop_timeout = 0", "from 1 to 3600"),
            ("stop_timeout = 3601", "from 1 to 3600"),
            ("pass_env = ['A=1']", "one variable's name"),
            ("pass_env = ['*_TOKEN']", "one variable's name"),
            ("protects = []", "unknown field `protects`"),
        ] {
            let error = toml::from_str::<Settings>(line).unwrap_err().to_string();
            assert!(error.contains(cause), "{line}: {error}");
        }
    }
}
