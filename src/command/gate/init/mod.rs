//! `check-perf init`: gates the benchmarks that a project has, or else gives a crate a suite of
//! scenarios, and the lines of manifest and settings that run it.
//!
//! Every edit is made in memory first. The files are written together, and only once cargo has
//! shown that it can get the library.

mod adopt;
mod error;
pub mod github;
mod manifest;
mod native;
mod origin;
mod package;
mod settings;
mod standalone;
mod toml_file;
mod warnings;

use std::path::{Path, PathBuf};

use cargo_metadata::Package;

pub use self::adopt::Adoption;
use self::error::Error;
use self::manifest::Manifests;
use self::origin::Origin;
use self::toml_file::TomlFile;
pub use self::warnings::live_counters;
use crate::command::base::layout;
use crate::command::base::paths;
use crate::command::base::store::{atomic, text};
use crate::command::gate::runner::Workspace;

/// What `init` is asked to do. Each field but `here` is the flag of its name.
pub struct Options {
    /// The folder that the command was started in.
    pub here: PathBuf,
    pub git: Option<String>,
    pub path: Option<PathBuf>,
    pub standalone: Option<PathBuf>,
    pub in_crate: bool,
}

/// What `init` did.
pub struct Done {
    /// The files that it wrote. There are none in a crate that was set up already.
    pub files: Vec<Written>,
    /// The source of a suite of scenarios, unless the project's own benchmarks are the suite.
    pub suite: Option<PathBuf>,
    /// What was found of those, if they were tried.
    pub adoption: Option<Adoption>,
    /// The dependency that `count!` in the crate's own code needs, if adding it would be harmless.
    pub line_for_count: Option<String>,
    /// What the user should know or put right, each with its cure.
    pub warnings: Vec<String>,
}

pub struct Written {
    pub path: PathBuf,
    pub is_new: bool,
}

/// Sets `key` to true in `table` of the settings at `root`. All else in them stays as it is.
pub fn switch_on(root: &Path, table: &'static str, key: &str) -> Result<(), Error> {
    let mut settings = TomlFile::open(root.join(layout::SETTINGS))?;
    let item = settings.document.entry(table).or_insert(toml_edit::table());
    match item.as_table_like_mut() {
        Some(table) => table.insert(key, toml_edit::value(true)),
        None => return Err(settings.unexpected(table)),
    };
    let contents = settings.edited().map(|text| (settings.path.clone(), text));
    write_together(Vec::from_iter(contents))?;
    Ok(())
}

/// Sets up the crate that `options.here` is in.
pub fn init(options: &Options) -> Result<Done, Error> {
    let (workspace, mut subject) = open(&options.here)?;
    let mut packages = workspace.packages.iter();
    let package = packages.find(|package| package.manifest_path == subject.member.path);
    let root = root_after_init(&options.here, &workspace);
    let mut settings = TomlFile::open(root.join(layout::SETTINGS))?;
    let asks_for_suite = options.git.is_some()
        || options.path.is_some()
        || options.standalone.is_some()
        || options.in_crate;
    let mut adoption = None;
    if !asks_for_suite
        && cfg!(target_os = "linux")
        && root == workspace.root
        && !workspace.has_bench(manifest::BENCH)
    {
        let is_done = adopt::is_adopted(&mut settings);
        if !is_done && settings.tables("suite").is_empty() {
            let member = package.filter(|_| subject.workspace.is_some());
            adoption = Some(adopt::adopt(&mut settings, &workspace, member)?);
        }
        if is_done || adoption.as_ref().is_some_and(|found| found.gated > 0) {
            let contents = settings.edited().map(|text| (settings.path.clone(), text));
            return Ok(Done {
                files: write_together(Vec::from_iter(contents))?,
                suite: None,
                adoption,
                line_for_count: None,
                warnings: Vec::from_iter(warnings::ignored(&root, &root.join(layout::BASELINE))),
            });
        }
    }
    let package = package.ok_or_else(|| Error::NoPackage(subject.member.path.clone()))?;
    let is_first_use = package::uses_of_library(package).next().is_none();

    let mut contents = Vec::new();
    let mut own = match &options.standalone {
        Some(folder) => {
            let folder = paths::normal(&subject.member.folder().join(folder));
            if !folder.starts_with(&root) {
                return Err(Error::OutsideRoot { folder, root });
            }
            standalone::exclude(subject.root_mut(), &folder);
            Some(own_crate(&folder, package, subject.root(), &mut contents)?)
        }
        None => match package::older_rust(package) {
            Some(theirs) if is_first_use && !options.in_crate => {
                return Err(Error::OlderRust { theirs });
            }
            _ => None,
        },
    };

    let named = match (&options.git, &options.path) {
        (Some(url), _) => Some(Origin::git(url)),
        (None, Some(path)) => Some(Origin::path(path, &options.here)?),
        (None, None) => None,
    };
    if let Some(origin) = &named {
        let all = own.iter_mut().chain([&mut subject]);
        all.for_each(|manifests| manifests.set_origin(origin));
    }
    let known = own.iter().chain([&subject]).find_map(Manifests::origin);
    let is_guess = named.is_none() && known.is_none();
    let needs_proof = named.is_some() || is_guess;
    let origin = known.or(named).unwrap_or_else(Origin::of_this_command);

    let edition = own.as_ref().map_or(package.edition.as_str(), |_| "2024");
    let host = own.as_mut().unwrap_or(&mut subject);
    host.add_dependency(&origin)?;
    let suite = host.add_bench(edition)?;
    let suite = host.member.folder().join(suite);
    match text::read_if_present(&suite, text::SETTINGS_LIMIT)? {
        // The suite goes first: a manifest that names a missing file stops every cargo command.
        None => contents.insert(0, (suite.clone(), first_suite(&package.name, edition))),
        Some(source) if source.contains("check_perf") => {}
        Some(_) => return Err(Error::ForeignSuite(suite)),
    }
    let is_new_project = settings::collect_work(&mut settings);
    if !contents.is_empty() {
        let standalone = own.as_ref().map(|own| own.member.folder());
        settings::list_suite(&mut settings, package, standalone, &workspace)?;
    }

    let manifests = own.iter().map(|own| &own.member);
    let manifests = manifests.chain([&subject.member]).chain(&subject.workspace);
    let edited = |file: &TomlFile| Some((file.path.clone(), file.edited()?));
    contents.extend(manifests.filter_map(edited));
    if needs_proof && !contents.is_empty() {
        origin.prove(subject.member.folder())?;
    }
    contents.extend(edited(&settings));
    let files = write_together(contents)?;

    let is_exposed = package::is_published(package) || package::older_rust(package).is_some();
    let line_for_count = subject.line_for_count(&origin).filter(|_| !is_exposed);
    let mut warnings = Vec::from_iter(warnings::obstacle(package));
    let locked = own
        .as_ref()
        .map_or(&*workspace.root, |own| own.member.folder());
    let committed = [root.join(layout::BASELINE), locked.join("Cargo.lock")].into_iter();
    warnings.extend(committed.filter_map(|file| warnings::ignored(&root, &file)));
    let host = own.as_ref().unwrap_or(&subject).member.folder();
    if is_new_project && native::is_present(host, &package.name) {
        match native::try_building(&root) {
            Ok(()) => {
                settings::collect_native(&mut settings);
                write_together(Vec::from_iter(edited(&settings)))?;
            }
            Err(cause) => warnings.push(warnings::native_fails(&cause)),
        }
    }
    warnings.extend(live_counters(&workspace.root)?);
    if line_for_count.is_some() && warnings::has_resolver_1(&workspace)? {
        warnings.push(warnings::resolver_1());
    }
    if let Some(folder) = origin.library_folder().filter(|_| is_guess) {
        warnings.push(warnings::local_library(&folder));
    }
    if package::is_published(package) && is_first_use && own.is_none() {
        warnings.push(warnings::PUBLISHED.to_owned());
    }
    Ok(Done {
        files,
        suite: Some(suite),
        adoption,
        line_for_count,
        warnings,
    })
}

/// The workspace and the manifests of the crate that the folder `here` is in.
fn open(here: &Path) -> Result<(Workspace, Manifests), Error> {
    let mut paths = here.ancestors().map(|folder| folder.join("Cargo.toml"));
    let member = TomlFile::open(paths.find(|path| path.is_file()).ok_or(Error::NoCrate)?)?;
    let workspace = Workspace::read(member.folder())?;
    let root = workspace.root.join("Cargo.toml");
    let manifests = Manifests {
        workspace: (root != member.path)
            .then(|| TomlFile::open(root))
            .transpose()?,
        member,
    };
    Ok((workspace, manifests))
}

/// The root that the gate will find from `here` once the crate has a suite. A workspace that only
/// lies inside another project's folder then becomes a project of its own.
fn root_after_init(here: &Path, workspace: &Workspace) -> PathBuf {
    let root = layout::find_gated_root(here);
    match workspace.root.starts_with(&root) && !workspace.has_bench(manifest::BENCH) {
        true => workspace.root.clone(),
        false => root,
    }
}

/// Opens the standalone crate in `folder`. For a new one, adds its other files to `contents`.
fn own_crate(
    folder: &Path,
    subject: &Package,
    root: &TomlFile,
    contents: &mut Vec<(PathBuf, String)>,
) -> Result<Manifests, Error> {
    let mut own = Manifests {
        member: TomlFile::open(folder.join("Cargo.toml"))?,
        workspace: None,
    };
    if folder.read_dir().is_ok_and(|mut all| all.next().is_some()) {
        let is_ours = own.origin().is_some() && own.member.path != subject.manifest_path;
        return is_ours
            .then_some(own)
            .ok_or(Error::ForeignSuite(folder.into()));
    }
    standalone::fill(&mut own.member, subject, root)?;
    contents.push((folder.join(".gitignore"), "/target\n".to_owned()));
    // The suite starts with the versions of dependencies that the crate is built with.
    let lock = text::read_if_present(&root.folder().join("Cargo.lock"), text::SETTINGS_LIMIT)?;
    contents.extend(lock.map(|lock| (folder.join("Cargo.lock"), lock)));
    Ok(own)
}

/// The source of a suite with one working scenario. It is named after its package, since both
/// names must be unique in a workspace.
fn first_suite(package: &str, edition: &str) -> String {
    let suite = include_str!("suite.rs.in").replace("{package}", package);
    match edition {
        "2015" => suite.replacen("use ", "extern crate check_perf;\n\nuse ", 1),
        _ => suite,
    }
}

/// Stages every file before it replaces any, so that a full disk changes none.
fn write_together(contents: Vec<(PathBuf, String)>) -> Result<Vec<Written>, atomic::Error> {
    let (mut staged, mut files) = (Vec::new(), Vec::new());
    for (path, content) in contents {
        staged.push(atomic::stage(&path, content.as_bytes())?);
        let is_new = !path.exists();
        files.push(Written { path, is_new });
    }
    staged.into_iter().try_for_each(atomic::Staged::commit)?;
    Ok(files)
}
