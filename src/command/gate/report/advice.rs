//! What to do next: every failing report ends with the way back to green.

use std::collections::BTreeSet;

use chrono::NaiveDate;

use super::rank::{self, Headline};
use super::time::Timed;
use crate::command::base::display::{plain, quoted, shell_word};
use crate::command::gate::ledger::{self, BaselineName};
use crate::command::gate::verdict::accept::Orphan;
use crate::command::gate::verdict::finding::{Detail, Finding, Kind};
use crate::command::gate::verdict::marks::Cause;
use crate::command::gate::verdict::retirement::Flaw;
use crate::command::gate::verdict::vanished::Vanished;
use crate::runtime::family::{CEILING_SUFFIX, work::STEPS};

/// The name under which CI keeps its measurement, unless it is given another.
pub const ARTIFACT: &str = "measured";

/// Past this many, a list of commands or entries is cut short.
const MOST: usize = 20;
/// The most entries that a check prints. An update that lacks more prints those.
const ENTRIES: usize = 3;

/// One thing to know or to do next.
#[derive(Debug)]
pub struct Advice {
    /// A sentence of ours. It never holds users' text, so formats need not escape it.
    pub text: String,
    /// Commands or a file's lines, to be copied.
    pub block: Vec<String>,
}

/// The flags that the user gave, which a suggested command repeats.
#[derive(Clone, Debug, Default)]
pub struct CommandLine {
    pub program: &'static str,
    pub baseline: Option<String>,
    pub base: Option<String>,
    pub from: Vec<String>,
    /// The `--only`, `--shard` and `--without` flags, with their values.
    pub selection: Vec<(&'static str, String)>,
    pub reason: Option<String>,
    pub retire: BTreeSet<String>,
    pub rename: Vec<String>,
    /// Whether `propose` is suggested in place of an update: the command was that, or a guarded agent's.
    pub is_proposing: bool,
    /// The pull request and its artifact, if the counts are CI's, and a comment that accepts them.
    pub pull: Option<(u64, String)>,
    pub comment: Option<String>,
    /// Whether the counts are those of a merge queue, where nothing can be accepted.
    pub is_queued: bool,
    /// Whether a part of the change is known to be the toolchain's.
    pub has_toolchain_part: bool,
}

/// The advice after a failed check. `traceable` says whether `explain` can run a scenario.
pub fn after_check(
    findings: &[Finding],
    vanished: &Vanished,
    call: &CommandLine,
    today: NaiveDate,
    traceable: impl Fn(&str) -> bool,
    time: &Timed,
) -> Vec<Advice> {
    let any = |test: fn(&Finding) -> bool| findings.iter().any(test);
    let mut steps = cures(findings);
    let mut say = |wanted: bool, text: &str| steps.extend(wanted.then(|| Advice::text(text)));
    let groups = rank::groups(findings, &[]);
    let leads = |headline| groups.iter().any(|group| group.headline == headline);
    say(
        leads(Headline::Leak),
        "Fewer frees for as many allocations means that memory is kept: it leaks, or something now holds on to it.",
    );
    let is_doubtful = |finding: &Finding| {
        finding.kind == Kind::Improvement
            && finding.counter.as_deref() == Some(STEPS)
            && !(finding.scenario.as_deref()).is_some_and(|name| time.is_faster(name))
    };
    say(
        leads(Headline::Kind(Kind::Improvement)),
        match (findings.iter().any(is_doubtful), time.timings.is_empty()) {
            (true, true) => {
                "A fall fails too: work may now be silently skipped. Fewer steps can even take longer, which `--time` on `diff` or `explain --base` shows."
            }
            (true, false) => {
                "A fall fails too: work may now be silently skipped, and the timing does not show that every fall in steps is faster."
            }
            (false, _) => {
                "An improvement fails too: it is either a gain to lock in, or work that is now silently skipped."
            }
        },
    );
    say(
        !any(|finding| finding.kind == Kind::EmptyBaseline)
            && any(|finding| {
                matches!(
                    finding.detail,
                    Detail::Edited { .. } | Detail::OneSided { .. }
                )
            }),
        "The baseline differs from its reviews: it was edited by hand, an update was interrupted, or a review was not committed. An update writes it afresh.",
    );
    say(
        any(|finding| matches!(finding.detail, Detail::Lost { .. })),
        "A revert takes a review away with the code. An update with --base puts the review back, and records the way back as a new one.",
    );
    say(
        any(|finding| finding.kind == Kind::BuildChanged),
        "The profile and the compiler's flags can make the code several times slower while no count moves. Restore the setting, or time the change before you accept it.",
    );
    say(
        any(|finding| finding.kind == Kind::Diverged),
        "Merged branches have each accepted a change of one scenario. Their changes do not add up, or the code has changed since. One update settles it.",
    );
    say(
        any(|finding| finding.kind == Kind::SuiteChanged),
        "A change of the suite can make slower code look the same. Restore the suite, or accept its change along with the counts.",
    );
    say(
        any(|finding| matches!(finding.detail, Detail::Toolchain { .. })),
        "The toolchain's part must be measured on the base branch, or it could hold this branch's own change. Delete that review, and accept again.",
    );

    let is_change = |finding: &&Finding| {
        finding.is_forbidden()
            || finding.counter.is_some()
                && matches!(finding.detail, Detail::None {} | Detail::Sum { .. })
    };
    let changed: Vec<&str> = groups
        .iter()
        .filter(|group| group.findings.iter().any(is_change))
        .filter_map(|group| group.scenario)
        .filter(|name| traceable(name))
        .take(2)
        .collect();
    if !changed.is_empty() {
        let base = if call.base.is_some() {
            ""
        } else {
            " since the last commit (for an earlier change, name the commit before it)"
        };
        let block = changed.into_iter().map(|name| call.explain(name)).collect();
        let text = format!("To see which lines changed the counts{base}:");
        steps.push(Advice::new(text, block));
    }

    steps.extend(offer_of_renames(vanished));
    let gone: BTreeSet<&str> = vanished.retire.values().map(String::as_str).collect();
    let gone = Vec::from_iter(gone);
    if !gone.is_empty() {
        let lost = if call.from.is_empty() {
            ""
        } else {
            " Check first that --from has every part of the measurement."
        };
        let text = format!(
            "A scenario is no longer measured.{lost} Bring it back or, to retire it, fill this in and add it to {}:",
            ledger::retirements_path()
        );
        steps.push(Advice::new(text, entries(&gone, ENTRIES, today)));
    }
    if call.is_queued {
        steps.push(Advice::text("Nothing can be accepted in a merge queue. Merge the base branch into the pull request, and accept what its check then finds."));
        return steps;
    }
    if call.has_toolchain_part {
        let flags = flags("--baseline", &call.baseline) + &flags("--base", &call.base);
        let command = format!(
            "{} --update --toolchain-only --reason \"...\"{flags}",
            call.program
        );
        steps.push(Advice::new(
            match call.is_proposing {
                true => {
                    "A person can accept the toolchain's part alone, so that the code's stays red:"
                }
                false => "To accept the toolchain's part alone, so that the code's stays red:",
            },
            vec![command],
        ));
    }
    let is_plain = |finding: &Finding| finding.kind != Kind::Unstable && !finding.is_forbidden();
    let comment = (call.comment.clone())
        .filter(|_| gone.is_empty() && vanished.rename.is_empty() && findings.iter().all(is_plain));
    let text = if let Some(comment) = comment {
        let text = "If the change is intended, a maintainer can accept it by this comment, with a reason in place of the dots:";
        steps.push(Advice::new(text, vec![comment]));
        "Or accept it in a checkout of this branch, then commit and push:"
    } else if call.is_proposing {
        let needs_person = !gone.is_empty()
            || !vanished.rename.is_empty()
            || any(|finding| finding.kind == Kind::SuiteChanged);
        if needs_person {
            let update = call.of_a_person().update(&gone, &vanished.rename);
            steps.push(Advice::new(
                "No proposal can hold this. If it is intended, ask a person to run:",
                vec![update],
            ));
            return steps;
        }
        "If the change is intended, propose it with a reason, for a person to accept:"
    } else if any(|finding| finding.kind == Kind::Unstable) {
        "Once the counts repeat, accept them:"
    } else if any(Finding::is_forbidden) {
        "After that, accept whatever counts have changed:"
    } else if any(|finding| finding.kind == Kind::EmptyBaseline) {
        "To accept these counts as the baseline, give a reason:"
    } else if call.pull.is_some() {
        "If the change is intended, accept it in a checkout of this branch, then commit and push:"
    } else {
        "If the change is intended, accept it with a reason:"
    };
    let update = call.update(&gone, &vanished.rename);
    steps.push(Advice::new(text, vec![update]));
    steps
}

/// The advice where the counts are the accepted ones, and the baseline is not.
pub fn after_stale_file(call: &CommandLine) -> Vec<Advice> {
    let text = "The counts are the accepted ones, but the baseline differs from its reviews, as after a merge or an edit by hand. Write it afresh, and commit it:";
    vec![Advice::new(text, vec![format!("{} fold", call.program)])]
}

/// The advice after an update that was refused for its findings.
pub fn after_refusal(
    findings: &[Finding],
    orphans: &[Orphan],
    vanished: &Vanished,
    call: &CommandLine,
    today: NaiveDate,
) -> Vec<Advice> {
    let mut steps = cures(findings);
    steps.extend(offer_of_renames(vanished));
    let path = ledger::retirements_path();
    let names: Vec<&str> = orphans.iter().map(|orphan| &*orphan.scenario).collect();
    if !orphans.is_empty() {
        let partial = if call.selection.is_empty() {
            ""
        } else {
            ", in an update without --only or --shard"
        };
        let text = format!(
            "A scenario leaves the baseline only with both the --retire flag and an entry in {path}{partial}:"
        );
        let lacks = orphans.iter().take(MOST).map(lack).collect();
        steps.push(Advice::new(text, lacks));
        let unwritten = orphans.iter().filter(|orphan| orphan.flaw.is_some());
        let unwritten: Vec<&str> = unwritten.map(|orphan| &*orphan.scenario).collect();
        let (text, shown) = match unwritten[..] {
            [] => (
                format!("{path} already has what is needed, in this form:"),
                &names,
            ),
            _ => (format!("Fill this in, and put it in {path}:"), &unwritten),
        };
        steps.push(Advice::new(text, entries(shown, MOST, today)));
    }
    let update = call.update(&names, &vanished.rename);
    let text = match call.is_proposing && !(names.is_empty() && vanished.rename.is_empty()) {
        true => "No proposal can hold this. Ask a person to run:",
        false => "Then run:",
    };
    steps.push(Advice::new(text, vec![update]));
    steps
}

fn offer_of_renames(vanished: &Vanished) -> Option<Advice> {
    (!vanished.renames.is_empty()).then(|| {
        Advice::text("With --rename, a renamed scenario keeps its history. If the old one is really gone, give its name to --retire instead.")
    })
}

/// What the retirement of `orphan` still lacks.
fn lack(orphan: &Orphan) -> String {
    let flag = (!orphan.flagged).then(|| "the flag is missing".to_owned());
    let entry = orphan.flaw.as_ref().map(|flaw| match flaw {
        Flaw::Absent => "the entry is missing".to_owned(),
        flaw => format!("the entry is not valid: {flaw}"),
    });
    let lacks = Vec::from_iter(flag.into_iter().chain(entry)).join(", and ");
    format!("{}: {}", quoted(&orphan.scenario), plain(&lacks))
}

fn entries(scenarios: &[&str], most: usize, today: NaiveDate) -> Vec<String> {
    let entry = |name: &&str| {
        let fields = [
            format!("scenario = {}", quoted(name)),
            format!("date = {today}"),
            "reviewer = \"\"".into(),
            "reason = \"\"".into(),
        ];
        ["[[retired]]".to_owned()].into_iter().chain(fields)
    };
    let rest = scenarios.len().saturating_sub(most);
    scenarios
        .iter()
        .take(most)
        .flat_map(entry)
        .chain((rest > 0).then(|| format!("# and likewise for {rest} more")))
        .collect()
}

/// The cures for what no reason can accept: unstable counters, growth and breached ceilings.
fn cures(findings: &[Finding]) -> Vec<Advice> {
    let cure = |cause| match cause {
        Cause::Peak => {
            "Only the peak varies. It is summed over threads, and outside the simulation the system decides which of them allocates or frees a block. \
             `join` every handle yourself, also in `thread::scope`; with a pool, ignore `alloc.peak_bytes`."
        }
        Cause::Threads => {
            "Several threads counted. Outside the simulation, scheduling is the likely cause: use one thread, or threads that you `join` and that \
             share no channel or lock. In it, look for another process, a transfer that fills a socket's buffer, or a thread that a C library starts by itself."
        }
        Cause::Randomness => {
            "The scenario did different work from run to run. Outside the simulation, the likely cause is hash order, random numbers or the clock: \
             give each a fixed seed or value. In it, look for another process, a process's id or a port's number, the address of a static or a local, or `rdtsc`."
        }
    };
    let cause = |finding: &Finding| match finding.detail {
        Detail::Varied { cause, .. } => Some(cause),
        _ => None,
    };
    let causes: BTreeSet<Cause> = findings.iter().filter_map(cause).collect();
    let causes = causes.into_iter().map(cure).map(Advice::text);
    causes
        .chain(ceilings(findings))
        .chain(limits(findings))
        .collect()
}

/// The lines that would give the unstable counters ceilings, with room above the values seen.
fn ceilings(findings: &[Finding]) -> Option<Advice> {
    let (mut block, mut scenario) = (Vec::new(), None);
    for finding in findings {
        let (Detail::Varied { values, .. }, Some(counter)) = (&finding.detail, &finding.counter)
        else {
            continue;
        };
        if scenario != finding.scenario.as_deref() {
            if block.len() >= MOST {
                break;
            }
            scenario = finding.scenario.as_deref();
            block.extend(scenario.map(|name| format!("[scenario.{}]", quoted(name))));
        }
        let values = values.iter().map(|value| value.map_or(0, |count| count.0));
        let (least, most) = (values.clone().min()?, values.max()?);
        // A few runs do not show the whole spread. Round up to two significant digits.
        let room = most.saturating_add((most - least).max(most / 10));
        let unit = 10_u64.pow(room.max(10).ilog10() - 1);
        let counter = counter.strip_suffix(CEILING_SUFFIX).unwrap_or(counter);
        block.push(format!(
            "at_most.{} = {}",
            quoted(counter),
            room.div_ceil(unit).saturating_mul(unit)
        ));
    }
    (!block.is_empty()).then(|| Advice {
        text: "Where a counter cannot be made exact, leave it out with `ignore = [\"NAME\"]`, or give it a ceiling, in check-perf.toml:".into(),
        block,
    })
}

/// What to do about the counts that the suite's own declarations forbid.
fn limits(findings: &[Finding]) -> impl Iterator<Item = Advice> {
    let growth = findings.iter().any(|finding| finding.kind == Kind::Growth).then_some(
        "No reason accepts growth that is faster than declared. Fix the code or, if the growth is intended, change the sweep's `Growth`. \
         If the work only sets in at the largest size, add a larger one.",
    );
    let breach = findings.iter().any(|finding| matches!(finding.detail, Detail::Breach { .. })).then_some(
        "No reason accepts a count above its ceiling. Fix the code or, if the rise is intended, raise the scenario's `at_most`.",
    );
    growth.into_iter().chain(breach).map(Advice::text)
}

impl Advice {
    pub fn new(text: impl Into<String>, block: Vec<String>) -> Self {
        let text = text.into();
        Self { text, block }
    }

    /// Advice to run check-perf with `arguments`, for the suites of `baseline`.
    pub fn command(text: &str, arguments: &str, baseline: Option<&BaselineName>) -> Self {
        let baseline = baseline.map_or(String::new(), |name| format!(" --baseline {name}"));
        Self::new(text, vec![format!("check-perf {arguments}{baseline}")])
    }

    fn text(text: &str) -> Self {
        Self::new(text, Vec::new())
    }
}

impl CommandLine {
    /// The same flags, for a person who is to update and not to propose.
    pub fn of_a_person(&self) -> Self {
        Self {
            is_proposing: false,
            ..self.clone()
        }
    }

    fn explain(&self, scenario: &str) -> String {
        let flags = flags("--baseline", &self.baseline)
            + &flag("--base", self.base.as_deref().unwrap_or("HEAD"));
        match shell_word(scenario) {
            name if scenario.starts_with('-') => {
                format!("{} explain{flags} -- {name}", self.program)
            }
            name => format!("{} explain {name}{flags}", self.program),
        }
    }

    /// The command that accepts the counts. If the user gave no reason, it holds three dots in its
    /// place, which an update refuses.
    pub fn update(&self, orphans: &[&str], renames: &[String]) -> String {
        let reason = match &self.reason {
            Some(reason) => flag("--reason", reason),
            None => " --reason \"...\"".to_owned(),
        };
        let retire: BTreeSet<&str> = self
            .retire
            .iter()
            .map(String::as_str)
            .chain(orphans.iter().copied().take(MOST))
            .collect();
        let rename: Vec<&String> = self
            .rename
            .iter()
            .chain(renames.iter().take(MOST))
            .collect();
        let keeps_names = retire.is_empty() && rename.is_empty();
        let selection = self.selection.iter().filter(|_| keeps_names);
        let (baseline, names) = (
            flags("--baseline", &self.baseline),
            flags("--rename", rename) + &flags("--retire", retire),
        );
        if let Some((number, artifact)) = &self.pull {
            // A job that joins shards has the whole measurement.
            let is_shard = self.selection.iter().any(|(name, _)| *name == "--shard");
            let artifact = flags(
                "--artifact",
                Some(artifact).filter(|name| *name != ARTIFACT && !is_shard),
            );
            let selection = String::from_iter(
                selection
                    .filter(|(name, _)| *name != "--shard")
                    .map(|(name, value)| flag(name, value)),
            );
            return format!(
                "{} accept --pr {number}{reason}{artifact}{baseline}{selection}{names}",
                self.program
            );
        }
        let flags = baseline
            + &flags("--base", &self.base)
            + &flags("--from", &self.from)
            + &String::from_iter(selection.map(|(name, value)| flag(name, value)))
            + &names;
        // Only an update renames or retires a scenario.
        let command = match self.is_proposing && keeps_names {
            true => "propose",
            false => "--update",
        };
        format!("{} {command}{reason}{flags}", self.program)
    }
}

/// The flag `name`, once for each of `values`.
pub(super) fn flags(name: &str, values: impl IntoIterator<Item: AsRef<str>>) -> String {
    let flags = values.into_iter().map(|value| flag(name, value.as_ref()));
    flags.collect()
}

fn flag(name: &str, value: &str) -> String {
    let joint = if value.starts_with('-') && value != "-" {
        '='
    } else {
        ' '
    };
    format!(" {name}{joint}{}", shell_word(value))
}
