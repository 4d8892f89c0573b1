//! Proves that a call of `gh api` only asks: it is a GET or a HEAD, or a GraphQL query.

use crate::command::guard::shell::fault::{Fault, refuse};
use crate::command::guard::shell::programs::options::Parsed;
use crate::command::guard::shell::word::Word;

const FIELDS: [&str; 4] = ["-f", "--raw-field", "-F", "--field"];
/// The headers that only choose the form of the answer. Another could override the method.
const HEADERS: [&str; 2] = ["accept:", "x-github-api-version:"];
/// What `-F` replaces by names from the repository, which could spell anything.
const PLACEHOLDERS: [&str; 6] = [
    "{owner}", "{repo}", "{branch}", ":owner", ":repo", ":branch",
];

/// Checks the method, the fields and the headers of a call whose flags are all on the allowlist.
pub fn check(parsed: &Parsed) -> Result<(), Fault> {
    for header in parsed.values(&["-H", "--header"]) {
        let start = header.prefix().to_lowercase();
        if !HEADERS.iter().any(|name| start.starts_with(name)) {
            return refuse(
                &header.text,
                "is not a header that is known to be read-only",
            );
        }
    }
    let is_graphql = |word: &Word| matches!(word.literal(), Some("graphql" | "/graphql"));
    let is_query = matches!(parsed.operands[..], [only] if is_graphql(only));
    if is_query {
        check_query(parsed)?;
    }
    for endpoint in &parsed.operands {
        let lower = endpoint.map(str::to_lowercase);
        let is_url = lower.may_start_with("http:") || lower.may_start_with("https:");
        if is_url && !endpoint.prefix().starts_with("https://api.github.com/") {
            return refuse(&endpoint.text, "may be an address outside GitHub's API");
        }
    }
    let reads = |method: &str| {
        ["GET", "HEAD"].contains(&&*method.to_uppercase()) || is_query && method == "POST"
    };
    let methods = ["-X", "--method"];
    if let Some(method) = parsed.values(&methods).find(|method| !method.always(reads)) {
        return refuse(&method.text, "is a method that can write");
    }
    match parsed.values(&FIELDS).next() {
        Some(field) if !is_query && !parsed.has(&methods) => refuse(
            &field.text,
            "makes the request a POST, unless `-X GET` is given",
        ),
        _ => Ok(()),
    }
}

/// Checks that the field `query` is known, and has no mutation. Other fields are its variables.
fn check_query(parsed: &Parsed) -> Result<(), Fault> {
    for flag in parsed.named(&FIELDS) {
        let Some(field) = &flag.value else { continue };
        let key = field.prefix().split_once('=').map(|(key, _)| key);
        if key.is_some_and(|key| !key.to_lowercase().starts_with("query")) {
            continue;
        }
        let is_typed = matches!(&*flag.name, "-F" | "--field");
        let only_asks = |text: &str| {
            let is_filled_in = text.contains("=@") || PLACEHOLDERS.iter().any(|p| text.contains(p));
            !(text.to_lowercase().contains("mutation") || is_typed && is_filled_in)
        };
        if !field.with_sample_numbers().always(only_asks) {
            return refuse(&field.text, "may be a GraphQL mutation");
        }
    }
    Ok(())
}
