//! The report as GitHub Actions workflow commands, which become annotations.

use super::outcome::{Comparison, Note, Outcome, Report};
use super::{human, rank, wording};
use crate::command::base::display::plain_lines;

pub fn render(report: &Report) -> String {
    match &report.outcome {
        Outcome::Compared(comparison) => {
            let file = Some(&*comparison.baseline_in_repository).filter(|file| !file.is_empty());
            // GitHub shows ten errors of a step, so the worst come first, and each scenario gets
            // one for all of its findings.
            let groups = rank::groups(&comparison.findings, &[]);
            let findings = groups.iter().map(|group| {
                let (title, _) = wording::headline(group.headline, &comparison.sides);
                let lines = wording::lines(group, &comparison.sides);
                annotation(
                    "error",
                    file.map(|file| (file, None)),
                    title,
                    &lines.join("\n"),
                )
            });
            let (word, sentence) = wording::verdict(comparison, report.partial);
            let next = (!comparison.next.is_empty()).then(|| {
                annotation(
                    "notice",
                    None,
                    "what to do",
                    &human::steps(&comparison.next),
                )
            });
            let accepted = Some(human::uncoloured(&human::accepted(comparison, report.all)))
                .filter(|accepted| !accepted.is_empty())
                .map(|accepted| annotation("notice", None, "accepted changes", &accepted));
            let time = Some(human::uncoloured(&human::time(
                &comparison.time,
                report.all,
            )))
            .filter(|time| !time.is_empty())
            .map(|time| annotation("notice", None, "time", &time));
            [warnings(&wording::notes(comparison))]
                .into_iter()
                .chain(accepted)
                .chain(findings)
                .chain(causes(comparison))
                .chain(time)
                .chain([format!("{word}: {}\n", sentence.plain())])
                .chain(next)
                .collect()
        }
        Outcome::Updated(update) => {
            let (word, sentence) = wording::update(update, report.partial);
            let changes = human::uncoloured(&human::preview(update, report.all));
            warnings(&update.notes)
                + &annotation("notice", None, word, &(changes + &sentence.plain()))
        }
        Outcome::Error(message) => {
            annotation("error", None, "could not check", &plain_lines(message))
        }
    }
}

/// An annotation for each cause, on the first of its lines that is still there.
fn causes(comparison: &Comparison) -> impl Iterator<Item = String> {
    let project = (comparison
        .baseline_in_repository
        .strip_suffix(&comparison.baseline))
    .unwrap_or_default();
    let causes = comparison.explained.iter().flat_map(|all| &all.causes);
    causes.map(move |cause| {
        let mut lines = cause.lines.iter().filter(|line| !line.is_gone);
        let place =
            lines.find_map(|line| Some((format!("{project}{}", line.file.as_ref()?), line.line)));
        let place = place.as_ref().map(|(file, line)| (&**file, *line));
        annotation(
            "notice",
            place,
            "cause",
            &human::uncoloured(&human::cause(cause)),
        )
    })
}

fn warnings(notes: &[Note]) -> String {
    let warning = |note: &Note| annotation("warning", None, note.kind, &note.text.plain());
    notes.iter().map(warning).collect()
}

/// Users' text appears only inside a command, where the runner looks for no other command.
fn annotation(
    level: &str,
    place: Option<(&str, Option<u32>)>,
    title: &str,
    message: &str,
) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut file = String::new();
    if let Some((name, line)) = place {
        file = format!("file={},", property(name));
        file.extend(line.map(|line| format!("line={line},")));
    }
    format!(
        "::{level} {file}title={}::{}\n",
        property(&format!("check-perf {title}")),
        data(message.trim_end())
    )
}
