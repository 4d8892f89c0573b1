//! The families of counters that check-perf counts by itself, as opposed to those that a project
//! names with `count!`. Each is defined here and nowhere else.

/// A group of counters that are collected together.
#[derive(Debug)]
pub struct Family {
    pub counters: &'static [Counter],
}

#[derive(Debug)]
pub struct Counter {
    pub name: &'static str,
    /// The heading of its column in `explain`. A counter that no line has a share of has none.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub column: Option<&'static str>,
}

/// The names of the allocator's counters.
pub mod alloc {
    pub const COUNT: &str = "alloc.count";
    pub const REALLOCS: &str = "alloc.reallocs";
    pub const FREES: &str = "alloc.frees";
    pub const BYTES: &str = "alloc.bytes";
    pub const PEAK_BYTES: &str = "alloc.peak_bytes";
}

/// What the global allocator is asked for.
pub const ALLOC: Family = Family {
    counters: &[
        Counter::new(alloc::COUNT, Some("allocs")),
        Counter::new(alloc::REALLOCS, Some("reallocs")),
        Counter::new(alloc::FREES, Some("frees")),
        Counter::new(alloc::BYTES, Some("bytes")),
        Counter::new(alloc::PEAK_BYTES, None),
    ],
};

impl Counter {
    const fn new(name: &'static str, column: Option<&'static str>) -> Self {
        Self { name, column }
    }
}

impl Family {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.counters.iter().map(|counter| counter.name)
    }

    #[cfg(feature = "cli")]
    pub fn has(&self, counter: &str) -> bool {
        self.names().any(|name| name == counter)
    }

    /// The counters that `explain` divides among lines, each with its heading.
    #[cfg(feature = "cli")]
    pub fn columns(&self) -> Vec<(&'static str, &'static str)> {
        let column = |counter: &Counter| Some((counter.name, counter.column?));
        self.counters.iter().filter_map(column).collect()
    }
}
