//! Pathname expansion, against the files that are there now.

use std::path::Path;

use super::template::{characters, unquote};
use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::pattern::Pattern;
use crate::command::guard::shell::word::{OPEN, UNKNOWN};

/// Whether `field` has a wildcard.
pub fn is_wild(field: &str) -> bool {
    field.contains(['*', '?', '[']) && Pattern::new(field).is_wild()
}

/// The paths that `field` matches in `folder`, or else the field itself.
pub fn expand(field: &str, folder: &str, budget: &Budget) -> Result<Vec<String>, Error> {
    if field.contains(OPEN) || folder.contains(OPEN) && !field.starts_with('/') {
        let wild = characters(field).take_while(|(c, bare)| !(*bare && "*?[".contains(*c)));
        let known = wild.map(|(c, _)| c).chain([UNKNOWN]).collect();
        return Ok(vec![unquote(field), known]);
    }
    let mut paths = vec![String::new()];
    for (index, name) in field.split('/').enumerate() {
        let (pattern, mut longer) = (Pattern::new(name), Vec::new());
        for mut path in paths {
            if index > 0 {
                path.push('/');
            }
            budget.spend(path.len() + name.len())?;
            if pattern.is_wild() {
                let found = budget.list(&Path::new(folder).join(&path))?;
                budget.spend_each(found.len(), name.len())?;
                let matching = found.iter().filter(|found| pattern.matches_name(found));
                longer.extend(matching.map(|found| format!("{path}{found}")));
            } else {
                longer.push(path + &unquote(name));
            }
        }
        paths = longer;
    }
    if !field.rsplit('/').next().is_some_and(is_wild) {
        let system = budget.context.system;
        paths.retain(|path| system.exists(&Path::new(folder).join(path)));
    }
    if paths.is_empty() {
        paths.push(unquote(field));
    }
    Ok(paths)
}
