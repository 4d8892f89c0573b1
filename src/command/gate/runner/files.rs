//! Measurements that were taken elsewhere: `--from`.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::command::base::store::{folder, text};
use crate::command::gate::verdict::document;
use crate::command::gate::verdict::measurement::Measurement;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] text::Error),
    #[error(
        "cannot use the measurement {name}: {cause}.\nProduce it again, as `check-perf --emit FILE` does."
    )]
    Invalid {
        name: String,
        cause: document::Error,
    },
    #[error(
        "scenario {scenario:?} is in both {first} and {second}. Give each scenario to --from once."
    )]
    Twice {
        scenario: String,
        first: String,
        second: String,
    },
    #[error(
        "the parts of the measurement are of different sources: {first}, and {second}. Give --from the parts of one run, and remove the others."
    )]
    Mixed { first: String, second: String },
    #[error(
        "--from names no .json file, so nothing was measured. Check that the parts were saved there."
    )]
    Nothing,
}

/// The parts as one measurement. `-` is standard input, and a folder is its `.json` files.
pub fn join(paths: &[PathBuf]) -> Result<Measurement, Error> {
    let mut parts = Vec::new();
    for path in paths {
        for file in files(path)? {
            parts.push(read(&file)?);
        }
    }
    if parts.len() > 1 {
        refuse_mixture(&parts)?;
        refuse_overlap(&parts)?;
    }
    let measurements = parts.into_iter().map(|(_, part)| part);
    measurements.reduce(Measurement::join).ok_or(Error::Nothing)
}

fn files(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.to_path_buf()]);
    }
    let name = path.display().to_string();
    let names = folder::names(path).map_err(|cause| text::Error::Io { name, cause })?;
    let mut files = Vec::from_iter(names.iter().map(|name| path.join(name)));
    files.retain(|file| {
        file.extension()
            .is_some_and(|extension| extension == "json")
    });
    files.sort();
    Ok(files)
}

fn read(path: &Path) -> Result<(String, Measurement), Error> {
    let (name, text) = if path == Path::new("-") {
        let name = "standard input";
        (
            format!("on {name}"),
            text::read_stream(io::stdin().lock(), name, text::DATA_LIMIT)?,
        )
    } else {
        (
            path.display().to_string(),
            text::read(path, text::DATA_LIMIT)?,
        )
    };
    match Measurement::parse(&text) {
        Ok(measurement) => Ok((name, measurement)),
        Err(cause) => Err(Error::Invalid { name, cause }),
    }
}

fn refuse_mixture(parts: &[(String, Measurement)]) -> Result<(), Error> {
    let known = (parts.iter()).filter_map(|(name, part)| Some((name, part.sources.as_ref()?)));
    let Some((first, sources)) = known
        .clone()
        .max_by_key(|(_, sources)| sources.edits.is_some())
    else {
        return Ok(());
    };
    match { known }.find(|(_, others)| !others.agrees_with(sources)) {
        Some((second, others)) => Err(Error::Mixed {
            first: format!("{first} is of {sources}"),
            second: format!("{second} is of {others}"),
        }),
        None => Ok(()),
    }
}

fn refuse_overlap(parts: &[(String, Measurement)]) -> Result<(), Error> {
    let mut sources = BTreeMap::new();
    for (name, part) in parts {
        for scenario in part.scenarios.keys() {
            if let Some(first) = sources.insert(scenario, name) {
                return Err(Error::Twice {
                    scenario: scenario.clone(),
                    first: first.clone(),
                    second: name.clone(),
                });
            }
        }
    }
    Ok(())
}
