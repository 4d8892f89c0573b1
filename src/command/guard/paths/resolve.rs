//! Where a path really leads, after `..` and symbolic links, whether or not it exists yet.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::globs::FOLDS_CASE;
use crate::command::base::paths::normal;

/// As many links as Linux follows in one path.
const LINKS: u32 = 40;

#[derive(Debug, thiserror::Error)]
#[error("{} passes through more than {LINKS} symbolic links", crate::command::guard::wording::code(.0))]
pub struct Error(PathBuf);

#[derive(Debug, thiserror::Error)]
#[error("cannot use {} as the project's root: {cause}", path.display())]
pub struct RootError {
    path: PathBuf,
    cause: io::Error,
}

/// The file that opening the absolute `path` would reach. `root` is known to hold no links, which
/// saves asking about each of its folders.
pub fn resolve(root: &Path, path: &Path) -> Result<PathBuf, Error> {
    resolve_noting(root, path, &mut |_, _| {})
}

/// As [`resolve`], and gives `note` each link on the way, with its target.
pub fn resolve_noting(
    root: &Path,
    path: &Path,
    note: &mut impl FnMut(&Path, &Path),
) -> Result<PathBuf, Error> {
    let (mut resolved, rest) = match path.strip_prefix(root) {
        Ok(rest) => (root.to_path_buf(), rest),
        Err(_) => (PathBuf::new(), path),
    };
    let mut links = LINKS;
    follow(&mut resolved, rest, &mut links, note).ok_or_else(|| Error(path.to_path_buf()))?;
    Ok(resolved)
}

fn follow(
    resolved: &mut PathBuf,
    rest: &Path,
    links: &mut u32,
    note: &mut impl FnMut(&Path, &Path),
) -> Option<()> {
    for component in rest.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
        // What cannot be read as a link cannot be followed as one either.
        if let Component::Normal(_) = component
            && let Ok(target) = resolved.read_link()
        {
            *links = links.checked_sub(1)?;
            note(resolved, &target);
            resolved.pop();
            follow(resolved, &target, links, note)?;
        }
    }
    Some(())
}

/// Every place that a change of `path` may land, the likeliest first: where it leads; a link
/// itself, which `rm` and `mv` act on; and where it leads if a tool drops `..` before it looks.
pub fn landings(root: &Path, path: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut places = vec![resolve(root, path)?];
    if let (Some(folder), Some(name)) = (path.parent(), path.file_name())
        && path.is_symlink()
    {
        places.push(resolve(root, folder)?.join(name));
    }
    if path
        .components()
        .any(|component| component == Component::ParentDir)
    {
        places.push(resolve(root, &normal(path))?);
    }
    places.dedup();
    Ok(places)
}

/// The project's root without links, spelt as [`resolve`] spells it. It must exist.
pub fn real_root(root: &Path) -> Result<PathBuf, RootError> {
    let resolved = || {
        if !root.metadata()?.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        resolve(Path::new(""), &std::path::absolute(root)?).map_err(io::Error::other)
    };
    resolved().map_err(|cause| RootError {
        path: root.into(),
        cause,
    })
}

/// What is left of `path` below `folder`: empty for the folder itself, `None` outside it.
pub fn below<'a>(folder: &Path, path: &'a Path) -> Option<&'a Path> {
    let mut rest = path.components();
    let mut names = folder.components().map(Component::as_os_str);
    let inside = names.all(|name| {
        rest.next().map(Component::as_os_str).is_some_and(|own| {
            if FOLDS_CASE {
                own.eq_ignore_ascii_case(name)
            } else {
                own == name
            }
        })
    });
    inside.then_some(rest.as_path())
}

/// `path` as messages and records show it: relative, where it is in the project.
pub fn shown(root: &Path, path: &Path) -> String {
    match below(root, path) {
        Some(rest) if rest.as_os_str().is_empty() => ".".to_owned(),
        rest => rest.unwrap_or(path).to_string_lossy().into_owned(),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_path_resolves_as_the_system_resolves_it() {
        let folder = tempfile::tempdir().unwrap();
        let root = real_root(folder.path()).unwrap();
        std::fs::create_dir_all(root.join("a/b")).unwrap();
        symlink("a/b", root.join("down")).unwrap();
        symlink("..", root.join("a/b/up")).unwrap();
        symlink(root.join("down"), root.join("a/far")).unwrap();
        let mut random = fastrand::Rng::with_seed(3);
        let mut compared = 0;
        for _ in 0..3000 {
            let names = ["a", "b", "down", "up", "far", ".", ".."];
            let mut path = root.clone();
            (0..random.u8(1..6)).for_each(|_| path.push(random.choice(names).unwrap()));
            if let Ok(real) = path.canonicalize() {
                assert_eq!(resolve(&root, &path).unwrap(), real, "{path:?}");
                compared += 1;
            }
        }
        assert!(compared > 300);
    }

    #[test]
    fn a_dangling_link_leads_to_the_file_it_would_create_and_a_loop_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let root = real_root(folder.path()).unwrap();
        symlink("new/file", root.join("link")).unwrap();
        symlink("loop", root.join("loop")).unwrap();
        let places = landings(&root, &root.join("link")).unwrap();
        assert_eq!(places, [root.join("new/file"), root.join("link")]);
        let places = landings(&root, &root.join("link/../x")).unwrap();
        assert_eq!(places, [root.join("new/x"), root.join("x")]);
        assert!(resolve(&root, &root.join("loop")).is_err());
    }
}
