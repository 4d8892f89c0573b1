//! Turns a `Backtrace` into frames. Stable Rust shows them only as text.

use std::backtrace::Backtrace;
use std::collections::BTreeSet;
use std::path::{self, Path};

use crate::measure::json;
use crate::measure::site::Site;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame {
    function: String,
    file: Option<String>,
    line: Option<u32>,
}

/// The frames from the event outwards, without the tracer's own, and without recursion's repeats.
pub fn of(backtrace: &Backtrace, site: Option<&Site>) -> Vec<Frame> {
    let mut frames = parse(&backtrace.to_string());
    frames.drain(..tracer_depth(&frames));
    for file in frames.iter_mut().filter_map(|frame| frame.file.as_mut()) {
        // std shortens the paths under the current folder.
        if Path::new(file).starts_with(".")
            && let Ok(absolute) = path::absolute(&file)
        {
            *file = absolute.to_string_lossy().into_owned();
        }
    }
    if let Some(site) = site {
        start_at(site, &mut frames);
    }
    let mut seen = BTreeSet::new();
    frames.retain(|frame| seen.insert(frame.clone()));
    frames
}

fn parse(text: &str) -> Vec<Frame> {
    let mut frames: Vec<Frame> = Vec::new();
    for line in text.lines().map(str::trim_start) {
        if let (Some(place), Some(frame)) = (line.strip_prefix("at "), frames.last_mut()) {
            // The column is optional, and a path may hold colons.
            let (file, line) = match without_number(place) {
                Some((rest, last)) => without_number(rest).unwrap_or((rest, last)),
                None => (place, 0),
            };
            frame.file = Some(file.to_owned());
            frame.line = (line != 0).then_some(line);
        } else if let Some((index, function)) = line.split_once(": ")
            && index.parse::<usize>().is_ok()
        {
            frames.push(Frame {
                function: function.to_owned(),
                file: None,
                line: None,
            });
        }
    }
    frames
}

fn without_number(place: &str) -> Option<(&str, u32)> {
    let (rest, number) = place.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}

/// How many of the innermost frames lie between the event and the capture.
fn tracer_depth(frames: &[Frame]) -> usize {
    let entry = frames.iter().position(|frame| {
        let own_name = frame.function.rsplit("::").next();
        frame.is_this_library() && own_name == Some("record")
    });
    let start = entry.unwrap_or(0);
    start
        + frames[start..]
            .iter()
            .take_while(|frame| frame.is_this_library())
            .count()
}

/// Makes the `count!` itself the first frame. The macro knows its line where debug information
/// is absent, or blurred by the optimiser.
fn start_at(site: &Site, frames: &mut Vec<Frame>) {
    let in_file = |file: &String| Path::new(file).ends_with(site.file);
    match frames.first_mut() {
        Some(first) if first.file.as_ref().is_some_and(in_file) => first.line = Some(site.line),
        _ => frames.insert(
            0,
            Frame {
                function: site.module.to_owned(),
                file: Some(site.file.to_owned()),
                line: Some(site.line),
            },
        ),
    }
}

impl Frame {
    /// By name or by file: with line tables alone, an inlined function's name has no path.
    fn is_this_library(&self) -> bool {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/measure");
        let name = self.function.trim_start_matches('<');
        name.starts_with("check_perf::measure::")
            || (self.file.as_ref()).is_some_and(|file| {
                path::absolute(file).is_ok_and(|file| file.starts_with(&folder))
            })
    }

    pub fn to_json(&self) -> String {
        let members = [
            Some(("function", json::string(&self.function))),
            self.file.as_ref().map(|file| ("file", json::string(file))),
            self.line.map(|line| ("line", line.to_string())),
        ];
        json::object(members.into_iter().flatten())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_read_with_or_without_its_column_whatever_its_path_holds() {
        let text = "   0: <a::B as c::D>::e\n             at /x: y/z.rs:12:5\n   \
                    1: f\n             at C:\\g.rs:7\n  \
                    10: <unknown>\n  \
                    11: h\n             at i.rs:0:3\n";
        let frames: Vec<String> = parse(text).iter().map(Frame::to_json).collect();
        assert_eq!(
            frames,
            [
                r#"{"function":"<a::B as c::D>::e","file":"/x: y/z.rs","line":12}"#,
                r#"{"function":"f","file":"C:\\g.rs","line":7}"#,
                r#"{"function":"<unknown>"}"#,
                r#"{"function":"h","file":"i.rs"}"#,
            ]
        );
    }
}
