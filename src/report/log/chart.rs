//! A step chart of one counter, as SVG.

use crate::display::markup;
use crate::gate::counters::Count;
use crate::report::wording::{difference, number};

const WIDTH: f64 = 300.0;
const LEFT: f64 = 6.0;
const TOP: f64 = 18.0;
const BOTTOM: f64 = 96.0;
/// With more steps than this, their labels would overlap.
const LABELLED: usize = 12;

/// One review's value for the counter.
pub struct Point<'a> {
    /// `None` while the counter, or its scenario, did not exist.
    pub value: Option<Count>,
    pub reason: &'a str,
    /// The id of its row in the table.
    pub anchor: &'a str,
}

/// Draws the chart. Steps are evenly spaced, since reviews come in bursts. The scale starts at zero.
pub fn render(counter: &str, steps: &[Point<'_>]) -> String {
    let highest = steps
        .iter()
        .filter_map(|step| step.value)
        .max()
        .unwrap_or(Count(0));
    let run = (WIDTH - 2.0 * LEFT) / steps.len() as f64;
    let (mut line, mut marks, mut last) = (String::new(), String::new(), None);
    for (index, step) in steps.iter().enumerate() {
        let (x, place) = (LEFT + run * index as f64, index + 1);
        if steps.len() <= LABELLED || index % steps.len().div_ceil(LABELLED / 2) == 0 {
            marks += &format!(
                r#"<text x="{:.1}" y="{}">{place}</text>"#,
                x - 3.0,
                BOTTOM + 17.0
            );
        }
        if let Some(value) = step.value {
            let y = BOTTOM - (BOTTOM - TOP) * value.0 as f64 / highest.0.max(1) as f64;
            line += &if last.is_some() {
                format!("V{y:.1}h{run:.3}")
            } else {
                format!("M{x:.1} {y:.1}h{run:.3}")
            };
            if last != step.value {
                let class = last.map_or("new", |last| if value > last { "up" } else { "down" });
                let title = markup(&format!(
                    "{place}. {value}{}: {}",
                    difference(last, step.value),
                    step.reason
                ));
                marks += &format!(
                    r##"<a href="#{}"><circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="4"><title>{title}</title></circle></a>"##,
                    step.anchor
                );
            }
        }
        last = step.value;
    }
    let (name, now) = (markup(counter), number(last));
    format!(
        r#"<figure><figcaption><span>{name}</span><b>{now}</b></figcaption>
<svg viewBox="0 0 {WIDTH} 118" role="group" aria-label="{name}, by review"><path class="grid" d="M0 {TOP}H{WIDTH}M0 {BOTTOM}H{WIDTH}"/>
<text class="scale" x="{WIDTH}" y="{}">scale 0 to {highest}</text><path class="line" d="{line}"/>{marks}</svg></figure>
"#,
        TOP - 7.0
    )
}
