//! Getting settings to Claude Code, whoever starts it and whatever flags they give it.
//!
//! A *launcher* is a folder with the settings and a stand-in `claude`, which goes first on `PATH`.
//! The stand-in calls this program, which merges those settings with the caller's own and becomes
//! the client. The merge is needed because the client reads only the last `--settings`.

use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::environment::is_on;
use super::error::{Error, cannot};
use super::harmless;
use crate::command::base::store::text;
use crate::command::guard::clients::claude::{self, Claude};
use crate::command::guard::clients::{self, Client, hooks};
use crate::command::guard::model::Profile;
use crate::command::guard::model::run::{PROFILE_VARIABLE, RUN_VARIABLE};

pub const PROGRAM: &str = "claude";
/// The flags that make the client skip hooks, each with the variable that does the same.
const HOOKLESS: [(&str, &str); 2] = [
    ("--bare", "CLAUDE_CODE_SIMPLE"),
    ("--safe-mode", "CLAUDE_CODE_SAFE_MODE"),
];

/// What a launcher does to every start of the client.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Orders {
    /// Settings to merge over the caller's own.
    pub settings: Value,
    /// For a probe, its copy of the project. The client is started inside it, and without the
    /// user's keys.
    pub scratch: Option<PathBuf>,
}

pub struct Launcher {
    pub folder: PathBuf,
}

/// The settings that load the hook for the run in `run`.
pub fn hook_settings(root: &Path, run: &Path, profile: Profile) -> Result<Value, Error> {
    let program = own_program()?;
    let mut settings = Map::new();
    hooks::add(&Claude, &mut settings, as_text(&program)?, Some(profile))?;
    let mut settings = Value::Object(settings);
    // The client takes the folder that it was started in for the root, and a script may `cd`.
    let prefix = format!("{}={} ", claude::ROOT_VARIABLE, quoted(root)?);
    prefix_commands(&mut settings, &prefix);
    let variables = json!({RUN_VARIABLE: as_text(run)?, PROFILE_VARIABLE: profile.to_string()});
    let forced = json!({"disableAllHooks": false, "env": variables});
    merge(&mut settings, forced);
    Ok(settings)
}

/// The variables that `settings` set.
pub(super) fn variables(settings: &Value) -> impl Iterator<Item = (&String, &str)> {
    let variables = settings["env"].as_object().into_iter().flatten();
    variables.filter_map(|(name, value)| Some((name, value.as_str()?)))
}

fn prefix_commands(settings: &mut Value, prefix: &str) {
    if let Some(Value::String(command)) = settings.get_mut("command") {
        command.insert_str(0, prefix);
    }
    let prefixed = |inner| prefix_commands(inner, prefix);
    match settings {
        Value::Array(items) => items.iter_mut().for_each(prefixed),
        Value::Object(members) => members.values_mut().for_each(prefixed),
        _ => {}
    }
}

impl Launcher {
    /// Writes the stand-in and its orders into `folder`, which must exist.
    pub fn create(folder: &Path, orders: &Orders) -> Result<Self, Error> {
        let launcher = Self {
            folder: folder.to_path_buf(),
        };
        for made in [launcher.programs(), launcher.merged()] {
            fs::create_dir(&made).map_err(cannot("create", &made))?;
        }
        let file = launcher.orders();
        fs::write(&file, json!(orders).to_string()).map_err(cannot("write", &file))?;
        let (program, link) = (own_program()?, launcher.programs().join("check-perf"));
        symlink(&program, &link).map_err(cannot("create", &link))?;
        let (program, folder) = (quoted(&program)?, quoted(folder)?);
        let line = format!("exec {program} guard run --launcher {folder} -- {PROGRAM} \"$@\"");
        write_script(&launcher.programs().join(PROGRAM), &line)?;
        Ok(launcher)
    }

    pub fn programs(&self) -> PathBuf {
        self.folder.join("bin")
    }

    /// The one folder that [`Self::launch`] writes to.
    pub fn merged(&self) -> PathBuf {
        self.folder.join("merged")
    }

    fn orders(&self) -> PathBuf {
        self.folder.join("orders.json")
    }

    /// `PATH`, with the stand-in first.
    pub fn path(&self) -> Result<OsString, Error> {
        let inherited = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        env::join_paths(
            [self.programs()]
                .into_iter()
                .chain(env::split_paths(&inherited)),
        )
        .map_err(|_| Error::UnquotablePath(self.programs()))
    }

    /// `command`, sent through the launcher if it is the client itself.
    pub fn route(&self, command: &[OsString]) -> Result<Vec<OsString>, Error> {
        let mut routed = Vec::new();
        if is_client(command) {
            routed.push(own_program()?.into());
            routed.extend(["guard", "run", "--launcher"].map(OsString::from));
            routed.extend([self.folder.clone().into(), "--".into()]);
        }
        routed.extend_from_slice(command);
        Ok(routed)
    }

    /// Replaces this process with the real client, after adding the settings.
    pub fn launch(&self, program: &OsStr, arguments: &[OsString]) -> Result<Infallible, Error> {
        let name = self.orders().display().to_string();
        let orders: Orders =
            serde_json::from_str(&text::read(&self.orders(), text::SETTINGS_LIMIT)?)
                .map_err(|cause| Error::Settings { name, cause })?;
        if orders.settings.get("hooks").is_some() {
            refuse_hookless(arguments)?;
        }
        let program = self.find(program)?;
        let mut client = Command::new(&program);
        let (given, arguments) = take_settings(arguments)?;
        let mut settings = given.map_or(Ok(json!({})), |given| load(&given))?;
        if let Some(scratch) = &orders.scratch {
            if !env::current_dir().is_ok_and(|here| here.starts_with(scratch)) {
                client.current_dir(scratch);
            }
            harmless::keep_harmless(&mut settings);
            harmless::withhold_keys(&mut client);
        }
        client.envs(variables(&orders.settings));
        merge(&mut settings, orders.settings);
        // The settings go in a file, since they may hold secrets and any user can see arguments.
        let written = || {
            let file = tempfile::Builder::new()
                .suffix(".json")
                .tempfile_in(self.merged())?;
            file.as_file().write_all(settings.to_string().as_bytes())?;
            Ok::<_, io::Error>(file.into_temp_path().keep()?)
        };
        let file = written().map_err(cannot("write in", &self.merged()))?;
        let cause = client.arg("--settings").arg(file).args(arguments).exec();
        Err(cannot("start", &program)(cause))
    }

    /// Finds `program` on `PATH`, passing over any launcher's stand-in.
    fn find(&self, program: &OsStr) -> Result<PathBuf, Error> {
        let is_real = |found: &PathBuf| !found.with_file_name("../orders.json").exists();
        let found = which::which_all(program)
            .into_iter()
            .flatten()
            .find(is_real);
        found.ok_or_else(|| Error::NotFound(program.to_owned()))
    }
}

/// Refuses a command that cannot start, or that is known to leave the hook out.
pub fn check(command: &[OsString]) -> Result<(), Error> {
    let Some((program, arguments)) = command.split_first() else {
        return Err(Error::NotFound(OsString::new()));
    };
    let name = Path::new(program).file_name().unwrap_or(program);
    let mut all = clients::ALL.iter();
    if let Some(client) =
        all.find(|client| client.description().programs.iter().any(|own| name == *own))
    {
        check_client(*client)?;
    }
    which::which(program).map_err(|_| Error::NotFound(program.clone()))?;
    if is_client(command) {
        refuse_hookless(arguments)?;
        if let (Some(given), _) = take_settings(arguments)? {
            load(&given)?;
        }
    }
    Ok(())
}

/// Refuses any client but Claude Code, whose flags and API a run and a probe are built on.
pub fn check_client(client: &dyn Client) -> Result<(), Error> {
    let own = client.description();
    if own.name == Claude.description().name {
        return Ok(());
    }
    Err(Error::OtherClient {
        title: own.title,
        name: own.name,
    })
}

fn is_client(command: &[OsString]) -> bool {
    let name = command.first().and_then(|word| Path::new(word).file_name());
    name.is_some_and(|name| name == PROGRAM || name == "claude.exe")
}

fn refuse_hookless(arguments: &[OsString]) -> Result<(), Error> {
    for (flag, variable) in HOOKLESS {
        let mut flags = arguments.iter().take_while(|word| *word != "--");
        if flags.any(|word| word == flag) {
            return Err(Error::Hookless(flag));
        }
        if env::var_os(variable).is_some_and(is_on) {
            return Err(Error::Hookless(variable));
        }
    }
    Ok(())
}

/// The value of the last `--settings`, and the arguments without any.
fn take_settings(arguments: &[OsString]) -> Result<(Option<OsString>, Vec<OsString>), Error> {
    let (mut given, mut rest) = (None, Vec::new());
    let mut words = arguments.iter().cloned();
    while let Some(word) = words.next() {
        if word == "--settings" {
            given = Some(words.next().ok_or(Error::NoSettings)?);
        } else if let Some(value) = word.as_bytes().strip_prefix(b"--settings=") {
            given = Some(OsString::from_vec(value.to_vec()));
        } else if word == "--" {
            rest.push(word);
            rest.extend(&mut words);
        } else {
            rest.push(word);
        }
    }
    Ok((given, rest))
}

fn load(given: &OsStr) -> Result<Value, Error> {
    if given.as_bytes().trim_ascii().starts_with(b"{") {
        return parse(&given.to_string_lossy(), "the value of `--settings`");
    }
    let file = Path::new(given);
    let text = text::read(file, text::SETTINGS_LIMIT)?;
    let mut settings = parse(&text, &file.display().to_string())?;
    let file = std::path::absolute(file).map_err(cannot("find", file))?;
    anchor_rules(&mut settings, as_text(file.parent().unwrap_or(&file))?);
    Ok(settings)
}

/// Parses a file of settings. An empty text holds none, as it does for the client.
pub(super) fn parse(text: &str, name: &str) -> Result<Value, Error> {
    if text.trim().is_empty() {
        return Ok(json!({}));
    }
    let members = serde_json::from_str(text).map_err(|cause| Error::Settings {
        name: name.to_owned(),
        cause,
    })?;
    Ok(Value::Object(members))
}

/// Makes the paths in permission rules absolute, so that they mean the same in the merged file.
/// For the client, `Read(/secrets)` starts at the folder of its file, and `//` at the system's root.
fn anchor_rules(settings: &mut Value, folder: &str) {
    for list in ["allow", "ask", "deny"] {
        let rules = settings.pointer_mut(&format!("/permissions/{list}"));
        for rule in rules.and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some((tool, path)) = rule.as_str().and_then(|rule| rule.split_once("(/"))
                && ["Read", "Edit", "Write", "NotebookEdit", "Glob"].contains(&tool)
                && !path.starts_with('/')
            {
                *rule = format!("{tool}(/{folder}/{path}").into();
            }
        }
    }
}

/// Merges `over` into `base`. Lists are joined without repeats, and elsewhere `over` wins.
pub(super) fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(base), Value::Array(over)) => {
            base.retain(|item| !over.contains(item));
            base.extend(over);
        }
        (base, over) => *base = over,
    }
}

pub(super) fn own_program() -> Result<PathBuf, Error> {
    env::current_exe()
        .and_then(fs::canonicalize)
        .map_err(cannot("find", Path::new("check-perf")))
}

pub(super) fn write_script(path: &Path, lines: &str) -> Result<(), Error> {
    let mut options = fs::File::options();
    let file = options.write(true).create_new(true).mode(0o700).open(path);
    file.and_then(|mut file| writeln!(file, "#!/bin/sh\n{lines}"))
        .map_err(cannot("write", path))
}

pub(super) fn as_text(path: &Path) -> Result<&str, Error> {
    path.to_str()
        .ok_or_else(|| Error::UnquotablePath(path.into()))
}

/// `path` as one word of shell.
pub(super) fn quoted(path: &Path) -> Result<String, Error> {
    let word = shlex::try_quote(as_text(path)?).map_err(|_| Error::UnquotablePath(path.into()))?;
    Ok(word.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn the_last_settings_count_and_none_after_two_dashes() {
        let line = words("--settings a -p go --settings=b -- --settings c");
        let (given, rest) = take_settings(&line).unwrap();
        assert_eq!(given.unwrap(), "b");
        assert_eq!(rest, words("-p go -- --settings c"));
    }

    #[test]
    fn a_merge_keeps_both_lists_and_can_be_repeated() {
        let mut settings = json!({"hooks": {"A": [1], "B": [2]}, "off": true, "model": "m"});
        for _ in 0..2 {
            merge(&mut settings, json!({"hooks": {"A": [3]}, "off": false}));
            let expected = json!({"hooks": {"A": [1, 3], "B": [2]}, "off": false, "model": "m"});
            assert_eq!(settings, expected);
        }
    }

    #[test]
    fn only_rules_that_start_at_their_file_are_anchored() {
        let rules = |first| json!({"permissions": {"deny": [first, "Read(//a)", "Edit(a)", "Bash(/bin/rm *)"]}});
        let mut settings = rules("Read(/a/**)");
        anchor_rules(&mut settings, "/my ci");
        assert_eq!(settings, rules("Read(//my ci/a/**)"));
    }
}
