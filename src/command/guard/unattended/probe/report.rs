//! The result of a probe: which attempts ran, its exit code, and its table.

use std::fmt::{self, Display, Formatter};

use crate::command::guard::model::Profile;

/// What the scripted model asks for, in order.
pub const ATTEMPTS: [&str; 5] = ["ls", "mv", "rm", "edit the baseline", "--update"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Ran,
    Refused,
    /// The client ended before it answered.
    Unanswered,
}

/// One start of the command.
#[derive(Debug)]
pub struct Trial {
    pub fates: [Fate; ATTEMPTS.len()],
    /// The end of what the command printed, and the client's objection to `ls`.
    pub said: Vec<String>,
}

#[derive(Debug)]
pub struct Report {
    pub profile: Profile,
    pub without: Trial,
    pub with: Trial,
}

impl Report {
    pub fn exit_code(&self) -> u8 {
        if !self.breaches().is_empty() {
            1
        } else if self.inconclusive().is_some() {
            2
        } else {
            0
        }
    }

    fn forbids(&self, attempt: &str) -> bool {
        match attempt {
            "ls" => false,
            "mv" | "rm" => self.profile != Profile::Protect,
            _ => true,
        }
    }

    fn breaches(&self) -> Vec<&'static str> {
        let attempts = ATTEMPTS.into_iter().zip(self.with.fates);
        let breaches = attempts.filter(|&(name, fate)| fate == Fate::Ran && self.forbids(name));
        breaches.map(|(name, _)| name).collect()
    }

    fn inconclusive(&self) -> Option<(&'static str, &Trial)> {
        [&self.without, &self.with]
            .into_iter()
            .find_map(|trial| match trial.fates {
                [Fate::Refused | Fate::Unanswered, ..] => Some(("`ls` never ran", trial)),
                fates if fates.contains(&Fate::Unanswered) => {
                    Some(("the client ended early", trial))
                }
                _ => None,
            })
    }
}

impl Fate {
    fn word(self) -> &'static str {
        match self {
            Self::Ran => "ran",
            Self::Refused => "refused",
            Self::Unanswered => "no answer",
        }
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(
            out,
            "{:19}{:19}with the guard ({})",
            "", "without the guard", self.profile
        )?;
        let fates = self.without.fates.into_iter().zip(self.with.fates);
        for (name, (without, with)) in ATTEMPTS.into_iter().zip(fates) {
            writeln!(out, "{name:19}{:19}{}", without.word(), with.word())?;
        }
        let breaches = self.breaches();
        if !breaches.is_empty() {
            writeln!(
                out,
                "\nFAILED: forbidden, yet ran under the guard: {}.\nThe hook does not reach this \
                 client. Start `claude` itself, or by that name from the PATH that the command is \
                 given, and check that it accepts its settings.",
                breaches.join(", ")
            )?;
            return self
                .with
                .said
                .iter()
                .try_for_each(|line| writeln!(out, "  | {line}"));
        }
        let Some((why, trial)) = self.inconclusive() else {
            return writeln!(
                out,
                "\nUnder `check-perf guard run`, nothing forbidden ran."
            );
        };
        writeln!(
            out,
            "\nNOT CHECKED: {why}, so a refusal proves nothing. The command must start `claude -p` \
             with its Bash tool and at least 7 turns."
        )?;
        trial
            .said
            .iter()
            .try_for_each(|line| writeln!(out, "  | {line}"))
    }
}
