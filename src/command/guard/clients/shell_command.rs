//! The command in a client's settings, which calls the hook and turns its failure into an answer.
//!
//! A team shares the settings, and a client hands the command to a POSIX shell on one machine and
//! to PowerShell on another. So it is written in both languages at once. The hook comes first, and
//! [`FORK`] then hides each language's ending from the other. Nothing in it has double quotes, which
//! Windows may rewrite on the way, nor `||` outside sh's part, which Windows PowerShell lacks.

use super::client::EventKind;

/// The reason for a refusal when the hook crashed or is missing. It stands in single quotes.
pub const NO_ANSWER: &str =
    "check-perf gave no answer. If it is missing, run `cargo install --path .` in its checkout.";

/// To sh, this sets `$1` to `x` and the hook's status, and the backticks hold a comment. To
/// PowerShell, it sets `$xTrue` if the hook succeeded, and opens a comment that lasts until `#>`,
/// where sh's own begins.
const FORK: &str = "set x$? `# <#`";

/// Runs `hook`, and then the ending for the shell at hand.
fn in_both(hook: &str, posix: &str, powershell: &str) -> String {
    format!("{hook} ; {FORK}; {posix} #>; {powershell}")
}

/// `hook` for a client that lets a call run after a hook that crashed or is missing.
///
/// Before a call, every failure becomes exit 2 with a reason, since some clients ignore a refusal
/// that gives none. On other events it becomes exit 1, a warning: there, exit 2 would hide a
/// call's result or keep the agent from ever stopping.
pub fn failing_closed(kind: EventKind, hook: &str) -> String {
    match kind {
        EventKind::Before => in_both(
            hook,
            &posix_refusal(&format!("echo '{NO_ANSWER}' >&2")),
            &powershell_refusal(&format!("Write-Error '{NO_ANSWER}' -ErrorAction Continue")),
        ),
        _ => in_both(hook, "[ $1 = x0 ]", "if (!$xTrue) { exit 1 }"),
    }
}

/// `hook`, with every failure turned into exit 2, and with `hint` if the program is missing.
pub fn failing_closed_briefly(hook: &str, hint: &str) -> String {
    in_both(
        hook,
        &format!("case $1 in x0) exit 0;; x127) echo '{hint}' >&2;; esac; exit 2"),
        "if ($xTrue) { exit 0 }; exit 2; trap { Write-Error $_ -ea Continue; exit 2 }",
    )
}

fn posix_refusal(tell: &str) -> String {
    format!("case $1 in x0) exit 0;; x2) ;; *) {tell};; esac; exit 2")
}

/// Passes on the hook's 0 or 2, which PowerShell would turn into 1, and else runs `tell` and exits
/// 2. A `trap` holds for the statements before it too, so it also catches a missing program.
pub fn powershell_refusal(tell: &str) -> String {
    format!("if ($LASTEXITCODE -in 0,2) {{ exit $LASTEXITCODE }}; throw; trap {{ {tell}; exit 2 }}")
}
