//! Follows redirections, to find the files that they write and the input that they give.

use std::rc::Rc;

use super::state::{Surroundings, Walk};
use crate::command::guard::shell::command::Source;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::fault::FaultKind;
use crate::command::guard::shell::syntax::Redirect;
use crate::command::guard::shell::word::Word;

/// The paths that can be written without changing a file.
const SINKS: [&str; 3] = ["/dev/null", "/dev/stdout", "/dev/stderr"];

/// Whether `redirect` may add other text to what its command prints, as `2>&1` does.
pub fn may_mix_output(redirect: &Redirect) -> bool {
    let target = redirect.target.get().and_then(|target| target.bare());
    !matches!(
        (redirect.operator, target),
        ("<" | "<<" | "<<-" | "<<<", _) | (">", Some("/dev/null"))
    )
}

impl Walk<'_> {
    /// Notes what `redirects` do, and gives the surroundings of the command that they belong to.
    pub(super) fn redirects(
        &mut self,
        redirects: &[Redirect],
        outer: &Surroundings,
    ) -> Result<Surroundings, Error> {
        let mut around = outer.clone();
        for redirect in redirects {
            let (descriptor, operator) = (redirect.descriptor.as_str(), redirect.operator);
            let text = redirect.target.get();
            let text = text.ok_or(Error::Syntax("a here-document has no body"))?;
            let targets = match operator.starts_with("<<") {
                true => vec![Word::new(
                    &text.typed,
                    self.value(&text.parts, outer)?,
                    false,
                )],
                false => self.words(std::slice::from_ref(text), outer)?,
            };
            let is_input = match descriptor {
                "" => operator.starts_with('<'),
                number => number.trim_start_matches('0').is_empty(),
            };
            if is_input {
                around.input = Rc::new([Source::Unknown]);
            }
            let mut why = None;
            for target in targets {
                let source = match operator {
                    "<<" | "<<-" | "<<<" => Source::Text(target),
                    "<" => {
                        let remote = ["/dev/tcp/", "/dev/udp/"].map(String::from);
                        let mut values = target.values.iter();
                        if values.any(|path| remote.iter().any(|start| path.starts_with(start))) {
                            why = Some("opens a network connection");
                        }
                        Source::File(target)
                    }
                    "<&" | ">&" if target.always(|target| ["1", "2", "-"].contains(&target)) => {
                        continue;
                    }
                    _ if target.always(|target| SINKS.contains(&target)) => continue,
                    _ => {
                        why = Some("writes to a file");
                        self.line.written.push((target, self.folders()));
                        continue;
                    }
                };
                match descriptor.trim_start_matches('0') {
                    "" => around.input = Rc::new([source]),
                    // `/dev/stdout` would open that file again, for writing.
                    "1" | "2" => why = Some("puts a file behind an output"),
                    _ => {}
                }
            }
            if descriptor.starts_with('{') {
                why = why.or(Some("leaves a descriptor open"));
            } else if descriptor.len() > 1 {
                // To dash, the `10` of `10>file` is an argument.
                why = why.or(Some("means different things to different shells"));
            }
            if let Some(why) = why {
                let typed = format!("{descriptor}{operator} {}", text.typed);
                self.fault(FaultKind::Redirection, &typed, why);
            }
        }
        Ok(around)
    }
}
