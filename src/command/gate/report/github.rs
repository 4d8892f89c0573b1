//! The report as GitHub Actions workflow commands, which become annotations.

use super::outcome::{Note, Outcome, Report};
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
                annotation("error", file, title, &lines.join("\n"))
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
            [warnings(&wording::notes(comparison))]
                .into_iter()
                .chain(accepted)
                .chain(findings)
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

fn warnings(notes: &[Note]) -> String {
    let warning = |note: &Note| annotation("warning", None, note.kind, &note.text.plain());
    notes.iter().map(warning).collect()
}

/// Users' text appears only inside a command, where the runner looks for no other command.
fn annotation(level: &str, file: Option<&str>, title: &str, message: &str) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = file
        .map(|file| format!("file={},", property(file)))
        .unwrap_or_default();
    format!(
        "::{level} {file}title={}::{}\n",
        property(&format!("check-perf {title}")),
        data(message.trim_end())
    )
}
