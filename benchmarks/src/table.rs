//! The Markdown table of results.

use std::fmt;

pub const HEAD: &str = "| Work | check-perf | Beside it | Aim | Met |\n|---|---|---|---|---|";

pub struct Row {
    pub work: String,
    pub ours: String,
    pub beside: Vec<String>,
    pub aim: &'static str,
    pub met: bool,
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            work, ours, aim, ..
        } = self;
        let (beside, met) = (
            self.beside.join("; "),
            if self.met { "yes" } else { "**no**" },
        );
        write!(f, "| {work} | {ours} | {beside} | {aim} | {met} |")
    }
}

/// To three figures, in the unit that suits it.
pub fn duration(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let (scale, unit) =
        (units.into_iter().find(|(scale, _)| seconds >= *scale)).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", three_figures(seconds / scale))
}

pub fn times(ratio: f64) -> String {
    format!("{}×", three_figures(ratio))
}

pub fn megabytes(bytes: f64) -> String {
    format!("{} MB", three_figures(bytes / 1e6))
}

fn three_figures(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}
