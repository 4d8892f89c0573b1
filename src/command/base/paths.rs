//! Arithmetic on paths as they are written, without asking the file system.

use std::path::{Component, Path, PathBuf};

/// An absolute `path` without `.` and `..`, as cargo reads it.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

/// `path` as seen from `folder`, with `/` on every system. Both come from [`normal`].
pub fn relative(folder: &Path, path: &Path) -> String {
    let mut ways = folder.ancestors().enumerate();
    match ways.find_map(|(ups, ancestor)| Some((ups, path.strip_prefix(ancestor).ok()?))) {
        Some((ups, rest)) => {
            let ups = std::iter::repeat_n("..".into(), ups);
            let steps: Vec<_> = ups
                .chain(rest.iter().map(|s| s.to_string_lossy()))
                .collect();
            steps.join("/")
        }
        // Another drive.
        None => path.display().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_leads_back_to_its_file() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut path = || {
            let steps = (0..random.u8(..6)).map(|_| ["a", "ab", "..", "."][random.usize(..4)]);
            normal(&Path::new("/").join(steps.collect::<PathBuf>()))
        };
        for _ in 0..500 {
            let (folder, file) = (path(), path());
            assert_eq!(normal(&folder.join(relative(&folder, &file))), file);
        }
        assert_eq!(relative(Path::new("/a/b"), Path::new("/a/bc/d")), "../bc/d");
    }
}
