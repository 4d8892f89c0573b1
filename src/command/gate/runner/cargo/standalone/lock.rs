//! A `Cargo.lock`, and how the project's is laid over that of its suite.
//!
//! Cargo keeps every version that it finds in a lock file and can still use, and drops the entries
//! that nothing needs. So the two files need only be joined, and cargo does the rest.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Lock {
    version: Option<u32>,
    #[serde(rename = "package")]
    pins: Vec<Pin>,
}

/// One package, at the version that is pinned.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pin {
    pub name: String,
    version: String,
    /// `None` for a package in a folder. A git source ends in `#` and its commit.
    source: Option<String>,
    checksum: Option<String>,
    /// Each as [`Pin::id`] spells it.
    #[serde(default)]
    dependencies: Vec<String>,
}

impl Lock {
    pub fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let mut lock: Self = toml::from_str(text)?;
        // The file spells only as much of an id as it takes to tell its own packages apart.
        let mut ids = BTreeMap::new();
        for pin in &lock.pins {
            ids.entry(pin.name.clone()).or_insert(pin.id());
            (ids.entry(format!("{} {}", pin.name, pin.version))).or_insert(pin.id());
            ids.insert(pin.id(), pin.id());
        }
        for pin in &mut lock.pins {
            let whole = (pin.dependencies.iter()).filter_map(|short| ids.get(short).cloned());
            pin.dependencies = whole.collect();
        }
        Ok(lock)
    }

    /// The packages that `roots` depend on, with those themselves, but for this library.
    pub fn used_by(&self, roots: &[String]) -> Vec<&Pin> {
        let mut unseen = BTreeMap::from_iter(self.pins.iter().map(|pin| (pin.id(), pin)));
        let is_root = |pin: &&Pin| pin.source.is_none() && roots.contains(&pin.name);
        let mut waiting = Vec::from_iter(self.pins.iter().filter(is_root).map(Pin::id));
        let mut used = Vec::new();
        while let Some(id) = waiting.pop() {
            if let Some(pin) = unseen.remove(&id)
                && pin.name != env!("CARGO_PKG_NAME")
            {
                waiting.extend_from_slice(&pin.dependencies);
                used.push(pin);
            }
        }
        used
    }

    /// The packages that `roots` use here, and that `project` has only at other versions.
    pub fn strays(&self, roots: &[String], project: &Self) -> Vec<&Pin> {
        let mut used = self.used_by(roots);
        used.retain(|pin| !project.has(pin) && project.named(&pin.name).next().is_some());
        used
    }

    /// A stray that has taken the place of one of the project's packages, with that package.
    /// Versions that are not compatible may stand side by side.
    pub fn conflict<'a>(
        &'a self,
        roots: &[String],
        project: &'a Self,
    ) -> Option<(&'a Pin, &'a Pin)> {
        self.strays(roots, project).into_iter().find_map(|stray| {
            let mut pinned = project.named(&stray.name);
            Some((stray, pinned.find(|pin| pin.series() == stray.series())?))
        })
    }

    /// This lock file with the project's packages in it. The project decides the versions of what
    /// `roots` use, and the suite keeps those of what only it uses.
    pub fn overlaid(&self, roots: &[String], project: &Self) -> Self {
        let used = BTreeSet::from_iter(self.used_by(roots).into_iter().map(Pin::id));
        let rivals = |lock: &Self, pin: &Pin| {
            let rivals = lock.named(&pin.name).filter(|p| p.series() == pin.series());
            Vec::from_iter(rivals.map(Pin::id))
        };
        let theirs = (project.pins.iter())
            .filter(|pin| rivals(self, pin).iter().all(|id| used.contains(id)));
        let own = (self.pins.iter())
            .filter(|pin| !used.contains(&pin.id()) || rivals(project, pin).is_empty());
        Self {
            version: self.version.or(project.version),
            pins: theirs.chain(own).cloned().collect(),
        }
    }

    /// Whether it pins a download that none of `others` does.
    pub fn has_pins_beyond(&self, others: &[&Self]) -> bool {
        let mut downloads = self.pins.iter().filter(|pin| pin.source.is_some());
        downloads.any(|pin| !others.iter().any(|other| other.has(pin)))
    }

    fn has(&self, pin: &Pin) -> bool {
        let mut named = self.named(&pin.name);
        named.any(|own| own.version == pin.version && own.source == pin.source)
    }

    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Pin> {
        self.pins.iter().filter(move |pin| pin.name == name)
    }
}

impl Pin {
    /// `NAME VERSION (SOURCE)`, without the commit of a git source.
    fn id(&self) -> String {
        let Self { name, version, .. } = self;
        match self.source.as_ref().and_then(|s| s.split('#').next()) {
            Some(source) => format!("{name} {version} ({source})"),
            None => format!("{name} {version}"),
        }
    }

    /// The start of its version, up to the first number that is not 0. Compatible versions share it.
    fn series(&self) -> Vec<&str> {
        let numbers = Vec::from_iter(self.version.split(['.', '-', '+']).take(3));
        let leading = numbers.iter().take_while(|number| **number == "0").count();
        numbers.into_iter().take(leading + 1).collect()
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.name, self.version)?;
        match &self.source {
            Some(source) if source.starts_with("git+") => write!(formatter, " ({source})"),
            Some(_) => Ok(()),
            None => formatter.write_str(" (from a folder)"),
        }
    }
}

impl fmt::Display for Lock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&toml::to_string(self).map_err(|_| fmt::Error)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A lock file in which `app` uses each of `used`, and nothing uses `others`.
    fn lock(used: &[(char, String)], others: &[(char, String)]) -> Lock {
        let names = Vec::from_iter(used.iter().map(|(name, _)| name.to_string()));
        let mut text =
            format!("[[package]]\nname='app'\nversion='1.0.0'\ndependencies={names:?}\n");
        for (name, version) in used.iter().chain(others) {
            text += &format!("[[package]]\nname='{name}'\nversion='{version}'\nsource='r+x'\n");
        }
        Lock::parse(&text).unwrap()
    }

    #[test]
    fn an_overlaid_lock_has_the_project_s_versions_and_keeps_the_suite_s_own() {
        let (mut random, roots) = (fastrand::Rng::with_seed(3), ["app".to_owned()]);
        let mut pins = |names: &str| {
            let mut version = || format!("{}.{}.0", random.u8(..3), random.u8(..3));
            Vec::from_iter(names.chars().map(|name| (name, version())))
        };
        let mut had_strays = 0;
        for _ in 0..200 {
            let extras = pins("xy");
            let (own, project) = (lock(&pins("abc"), &extras), lock(&pins("bcd"), &pins("y")));
            had_strays += own.strays(&roots, &project).len();
            let merged = Lock::parse(&own.overlaid(&roots, &project).to_string()).unwrap();
            let ids = |pins: Vec<&Pin>| BTreeSet::from_iter(pins.into_iter().map(Pin::id));
            assert_eq!(ids(merged.used_by(&roots)), ids(project.used_by(&roots)));
            assert!(!lock(&[], &extras).has_pins_beyond(&[&merged]));
            assert_eq!(ids(merged.pins.iter().collect()).len(), merged.pins.len());
        }
        assert!(had_strays > 200);
    }
}
