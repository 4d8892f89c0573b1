//! A call, examined: its shell parsed and its paths resolved. The rules then need no I/O.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use super::event::{Action, Edit, Request};
use super::invocation::{is_own_program, program_name, texts};
use super::pattern_search::PatternSearch;
use super::project::Project;
use super::repository::Repository;
use super::settings::ListedCommand;
use super::{patch, protected, run};
use crate::command::base::layout;
use crate::command::base::store::text;
use crate::command::guard::paths;
use crate::command::guard::shell::{self, ByGit, Command, Fault, HandedOn, Line, System};

/// The programs that remove or move a folder as a whole.
const REMOVERS: [&str; 5] = ["rm", "mv", "rimraf", "trash", "trash-put"];

/// How many of one command's words are tried as files that it sends.
const FILES_SENT: usize = 32;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Shell(#[from] shell::Error),
    #[error(transparent)]
    Path(#[from] paths::Error),
    #[error(transparent)]
    Patch(#[from] patch::Error),
    #[error(transparent)]
    Run(#[from] text::Error),
}

pub struct Call<'a> {
    pub project: &'a Project,
    pub request: &'a Request,
    /// Where the agent is, without links.
    pub folder: PathBuf,
    /// The root of the working tree that it is in: the project's, or a worktree's.
    pub tree: PathBuf,
    /// The analysed command line. It is empty unless the action is a shell command.
    pub line: Line,
    /// Why the line is not provably read-only.
    pub fault: Option<Fault>,
    /// The project's `verify` commands. The default ones are left out unless a task is followed
    /// and the line could run one.
    pub verify: &'a [ListedCommand],
    /// The paths that the call would change.
    pub targets: Vec<Target>,
    /// Paths that are handed to something whose effect is not known.
    pub mentions: Vec<Target>,
    /// What the line may send to a server through `gh` or `curl`: its words, its here-documents,
    /// and the files that those two are given.
    pub sent: Vec<String>,
    /// The paths that git would reach without being told to change them.
    pub by_git: Vec<(ByGit, Target)>,
    /// The protected files and folders. They are looked up only for a call that could change one,
    /// and those that match a wildcard only in the folders that it reaches into.
    pub protected: Vec<PathBuf>,
    /// The repository around the project. It is looked up with them.
    repository: Option<Repository>,
    /// Where the project's `baselines` leads. It is looked up with them too.
    real_baselines: Option<PathBuf>,
    search: PatternSearch<'a>,
}

/// A path that a call would change.
#[derive(Debug)]
pub struct Target {
    /// As the agent wrote it.
    pub word: String,
    /// Absolute: where the change would land.
    pub path: PathBuf,
    /// Whether all that is under it changes too.
    pub recursive: bool,
    /// Whether, if it is a folder, there is no sign that the files in it change.
    pub spares_folder: bool,
    /// The protected file that this path is a hard link to, if it is one.
    pub twin: Option<PathBuf>,
    /// A file here that had uncommitted work when the unattended run began.
    pub uncommitted: Option<PathBuf>,
    /// Whether it is a plan or a memory in a client's own folder.
    pub is_note: bool,
    /// Whether it exists already, and is a folder. These are looked up only where a task is followed.
    pub exists: bool,
    pub is_folder: bool,
}

impl<'a> Call<'a> {
    pub fn examine(
        project: &'a Project,
        request: &'a Request,
        folder: &Path,
    ) -> Result<Self, Error> {
        let folder = paths::resolve(&project.root, folder)?;
        let mut call = Self {
            project,
            request,
            tree: project.tree_of(&folder),
            folder,
            line: Line::default(),
            fault: None,
            verify: project.settings.listed_verify().unwrap_or_default(),
            targets: Vec::new(),
            mentions: Vec::new(),
            sent: Vec::new(),
            by_git: Vec::new(),
            protected: Vec::new(),
            repository: None,
            real_baselines: None,
            search: PatternSearch::new(project),
        };
        match &request.action {
            Action::Shell { line, .. } => call.examine_shell(line)?,
            Action::Write(files) => {
                call.find_protected()?;
                for file in files {
                    let is_removed = file.edits.is_empty();
                    let found =
                        call.targets_at(&file.path.to_string_lossy(), &file.path, is_removed)?;
                    call.targets.extend(found);
                }
            }
            Action::Unknown {
                paths,
                code,
                is_powershell,
            } => {
                call.find_protected()?;
                for text in code.iter().filter(|_| *is_powershell) {
                    call.examine_powershell(text)?;
                }
                for word in paths {
                    // A tool is often told the project's root, and hardly ever to remove it.
                    let is_root = project
                        .root
                        .starts_with(paths::resolve(&project.root, &call.folder.join(word))?);
                    let found = call.targets_at(word, Path::new(word), !is_root)?;
                    call.mentions.extend(found);
                }
            }
            Action::Read(_) | Action::Search | Action::Plan | Action::Talk => {}
        }
        call.find_matches();
        call.release_whole_worktrees();
        Ok(call)
    }

    fn protected_names(&self) -> Vec<PathBuf> {
        let root = &self.project.root;
        let trees = [root]
            .into_iter()
            .chain(Some(&self.tree).filter(|tree| *tree != root));
        trees
            .flat_map(|tree| protected::names(self.project, tree))
            .collect()
    }

    fn find_protected(&mut self) -> Result<(), Error> {
        self.protected = protected::places(self.project, self.protected_names())?;
        let root = &self.project.root;
        self.real_baselines = Some(paths::resolve(root, &root.join(layout::BASELINES))?);
        self.repository = Repository::around(&self.project.root);
        if let Some(repository) = &self.repository {
            self.protected
                .extend(protected::in_repository(self.project, repository));
            self.search.add_trees(repository.counterparts(root));
        }
        Ok(())
    }

    /// Stops protecting the files of each linked worktree that the call neither reaches into nor
    /// rewrites. To remove or move such a tree as a whole changes no baseline.
    fn release_whole_worktrees(&mut self) {
        let linked = self
            .repository
            .iter()
            .flat_map(|repository| &repository.linked);
        for top in linked.filter(|top| !self.project.root.starts_with(top)) {
            let is_inside = |path: &Path| path != top && path.starts_with(top);
            let rewrites = |target: &Target| {
                target.recursive && top.starts_with(&target.path) && !self.takes_away(target)
            };
            let mut paths = self.targets.iter().chain(&self.mentions);
            if !self.folder.starts_with(top)
                && !paths.any(|target| is_inside(&target.path))
                && !self.targets.iter().any(rewrites)
            {
                self.protected.retain(|place| !is_inside(place));
            }
        }
    }

    /// Whether the call removes or moves the folder `target` itself, and not only what is in it.
    fn takes_away(&self, target: &Target) -> bool {
        let removes = |command: &Command| {
            command
                .program()
                .is_some_and(|name| REMOVERS.contains(&name))
                && texts(command.arguments()).contains(&target.word.as_str())
        };
        self.text().is_none() || self.line.commands.iter().any(removes)
    }

    /// The part of `path` below the project's root, in this or any other working tree.
    pub fn in_any_tree<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let root = &self.project.root;
        let trees = self
            .repository
            .iter()
            .flat_map(|all| all.counterparts(root));
        let others = trees.filter_map(|tree| paths::below(&tree, path));
        // One tree may be inside another, and the innermost counts.
        let all = self.project.relative(path).into_iter().chain(others);
        all.min_by_key(|rest| rest.as_os_str().len())
    }

    /// Whether `path`, which is absolute, is protected.
    pub fn is_protected(&self, path: &Path) -> bool {
        let covers = |place: &PathBuf| {
            let rest = paths::below(place, path);
            rest.is_some_and(|rest| {
                !self.is_baselines(place) || protected::is_ours_in_baselines(rest)
            })
        };
        let by_name = |rest| protected::is_protected(self.project, rest);
        self.in_any_tree(path).is_some_and(by_name) || self.protected.iter().any(covers)
    }

    /// Whether `path` is the `baselines` folder of a working tree, or where that leads.
    pub fn is_baselines(&self, path: &Path) -> bool {
        self.real_baselines.as_deref() == Some(path)
            || path.ends_with(layout::BASELINES)
                && self.in_any_tree(path) == Some(Path::new(layout::BASELINES))
    }

    fn examine_shell(&mut self, text: &str) -> Result<(), Error> {
        let allowlist = &self.project.settings.read_only;
        let (names, wants_search) = (self.protected_names(), Cell::new(false));
        // A line that only reads is never worth a search, so the first analysis goes without.
        let no_search = |_: &Path| {
            wants_search.set(true);
            Vec::new()
        };
        self.line = self.in_context(&names, &no_search, |context| shell::analyse(text, context))?;
        self.fault = self.line.read_only(allowlist).err();
        if self.fault.is_none() {
            return Ok(());
        }
        let could_verify = |command: &Command| {
            !matches!(command.program(), Some("git" | "gh")) && !self.is_read_only(command)
        };
        if self.project.needs_state() && self.line.commands.iter().any(could_verify) {
            self.verify = self.project.verify();
        }
        self.find_protected()?;
        let watched: Vec<PathBuf> = self
            .protected
            .iter()
            .cloned()
            .chain(self.search.stems())
            .collect();
        let search = |folder: &Path| self.search.below(folder);
        if wants_search.get() {
            self.line =
                self.in_context(&watched, &search, |context| shell::analyse(text, context))?;
        }
        let changes = self.in_context(&watched, &search, |context| {
            self.line.changes(context, allowlist)
        })?;
        self.add_changes(changes)?;
        self.find_sent();
        self.examine_init()?;
        self.examine_patches()
    }

    fn find_sent(&mut self) {
        let sends = |command: &Command| {
            let mut words = command.words.iter();
            words.any(|word| matches!(program_name(&word.text), "gh" | "curl" | "wget"))
                && command.read_only(&self.project.settings.read_only).is_err()
        };
        let commands = &self.line.commands;
        if !commands.iter().any(sends) {
            return;
        }
        for command in commands {
            let words = command.arguments().iter().chain(command.input());
            self.sent.extend(
                words
                    .flat_map(|word| word.known_values().chain([&*word.text]))
                    .map(String::from),
            );
            if !sends(command) && command.program() != Some("cat") {
                continue;
            }
            let given = command.arguments().iter().chain(command.file_operands());
            for word in given.take(FILES_SENT) {
                // As in `-F body=@file` and `--body-file=file`.
                let name = word.text.rsplit(['=', '@']).next().unwrap_or_default();
                let files = command
                    .folders
                    .iter()
                    .take(2)
                    .map(|folder| folder.join(name));
                self.sent
                    .extend(files.filter_map(|file| shell::Host.read(&file)));
            }
        }
    }

    /// Adds the settings that `check-perf init` would edit. It may create them where there are none.
    fn examine_init(&mut self) -> Result<(), Error> {
        for command in &self.line.commands {
            if !command.program().is_some_and(is_own_program) {
                continue;
            }
            let words = texts(command.arguments());
            if words.first() != Some(&"init") || matches!(words[..], [.., "--help" | "-h"]) {
                continue;
            }
            for folder in &command.folders {
                let mut files = folder.ancestors().map(|root| root.join(layout::SETTINGS));
                if let Some(file) = files.find(|file| file.is_file()) {
                    let found = self.targets_at("check-perf init", &file, false)?;
                    self.targets.extend(found);
                }
            }
        }
        Ok(())
    }

    fn examine_powershell(&mut self, text: &str) -> Result<(), Error> {
        let allowlist = &self.project.settings.read_only;
        let changes = self.in_context(
            &self.protected,
            &|folder| self.search.below(folder),
            |context| shell::powershell::changes(text, context, allowlist),
        )?;
        self.add_changes(changes)
    }

    /// Runs `analyse` with what the shell analysis needs to know of this call.
    fn in_context<T>(
        &self,
        watched: &[PathBuf],
        search: &dyn Fn(&Path) -> Vec<PathBuf>,
        analyse: impl FnOnce(&shell::Context) -> T,
    ) -> T {
        let journal = self.project.root.join(layout::STATE).join(layout::JOURNAL);
        analyse(&shell::Context {
            search,
            journal: Some(&journal),
            ..shell::Context::new(&self.folder, watched, &shell::Host)
        })
    }

    fn add_changes(&mut self, changes: Vec<shell::Change>) -> Result<(), Error> {
        for change in changes {
            for mut target in self.targets_at(&change.word, &change.path, change.recursive)? {
                target.spares_folder = change.spares_folder;
                match change.by_git {
                    Some(effect) => self.by_git.push((effect, target)),
                    None if change.mentioned => self.mentions.push(target),
                    None => self.targets.push(target),
                }
            }
        }
        Ok(())
    }

    /// Adds the matches of `protect` in each folder that the call changes as a whole. A folder that
    /// is known to hold something protected needs no search.
    fn find_matches(&mut self) {
        for target in self.targets.iter().chain(&self.mentions) {
            let holds = |place: &PathBuf| place.starts_with(&target.path);
            if target.recursive && !self.protected.iter().any(holds) {
                self.search.below(&target.path);
            }
        }
        self.protected.extend(self.search.found());
    }

    /// Adds the files of a patch that is given to `apply_patch`, which Codex puts on `PATH`.
    fn examine_patches(&mut self) -> Result<(), Error> {
        for command in &self.line.commands {
            if !matches!(command.program(), Some("apply_patch" | "applypatch")) {
                continue;
            }
            for text in command.arguments().iter().chain(command.input()) {
                for file in patch::files(&text.text)? {
                    for folder in &command.folders {
                        let word = file.path.to_string_lossy();
                        let found = self.targets_at(&word, &folder.join(&file.path), false)?;
                        self.targets.extend(found);
                    }
                }
            }
        }
        Ok(())
    }

    fn targets_at(&self, word: &str, path: &Path, recursive: bool) -> Result<Vec<Target>, Error> {
        let mut targets = Vec::new();
        let all_places = || {
            [
                self.protected.clone(),
                self.search.below(&self.project.root),
            ]
            .concat()
        };
        for path in paths::landings(&self.project.root, &self.folder.join(path))? {
            let uncommitted = run::uncommitted_work(&path)?;
            targets.push(Target {
                word: word.to_owned(),
                twin: protected::twin(&path, all_places, |file| self.is_protected(file)),
                uncommitted: uncommitted.filter(|file| recursive || *file == path),
                is_note: self.is_note(&path),
                exists: self.project.needs_state() && path.exists(),
                is_folder: self.project.needs_state() && path.is_dir(),
                path,
                recursive,
                spares_folder: false,
            });
        }
        Ok(targets)
    }

    fn is_note(&self, path: &Path) -> bool {
        let project = self.project;
        project.relative(path).is_none()
            && project.clients.files.iter().any(|files| {
                let folder = (files.user_folder)()
                    .and_then(|folder| paths::resolve(&project.root, &folder).ok());
                folder.is_some_and(|folder| paths::below(&folder, path).is_some_and(files.is_note))
            })
    }

    /// The new text that a file tool gives to the target at `path`.
    pub fn edits(&self, path: &Path) -> &[Edit] {
        let Action::Write(files) = &self.request.action else {
            return &[];
        };
        let target = self.targets.iter().find(|target| target.path == path);
        let file = target.and_then(|target| {
            files
                .iter()
                .find(|file| file.path == Path::new(&target.word))
        });
        file.map_or(&[], |file| &file.edits)
    }

    pub fn is_read_only(&self, command: &Command) -> bool {
        self.fault.is_none() || command.read_only(&self.project.settings.read_only).is_ok()
    }

    /// What `command` may have something else run. One that only reads runs nothing.
    pub fn handed_on<'c>(&self, command: &'c Command) -> HandedOn<'c> {
        match self.is_read_only(command) {
            true => HandedOn::default(),
            false => command.handed_on(),
        }
    }

    /// The code that the call may run and that the guard cannot follow, in pieces: inline code,
    /// what its commands hand on, and what an unknown tool is given.
    pub fn unfollowed_code(&self) -> Vec<&str> {
        let mut pieces: Vec<&str> = self.foreign_code().iter().map(String::as_str).collect();
        for command in &self.line.commands {
            let handed = self.handed_on(command);
            pieces.extend(command.inline_code());
            pieces.extend(handed.statements());
            pieces.extend(handed.code);
        }
        pieces
    }

    /// What an unknown tool is given to run.
    pub fn foreign_code(&self) -> &[String] {
        match &self.request.action {
            Action::Unknown { code, .. } => code,
            _ => &[],
        }
    }

    /// The text of a shell action.
    pub fn text(&self) -> Option<&str> {
        match &self.request.action {
            Action::Shell { line, .. } => Some(line.trim()),
            _ => None,
        }
    }
}
