//! The backslash escapes of C, which `$'…'`, `printf` and `echo -e` all read.

/// `text` with each escape replaced by its character. An unknown escape stays as it is.
pub fn unescape(text: &str) -> String {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        result.push_str(before);
        let (digits, radix, most) = match after.chars().next() {
            Some('x') => (&after[1..], 16, 2),
            Some('u') => (&after[1..], 16, 4),
            Some('U') => (&after[1..], 16, 8),
            _ => (after, 8, 3),
        };
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix));
        let (digits, tail) = digits.split_at(length.count());
        let named = after.chars().next().and_then(|c| "abeEfnrtv\\'\"?".find(c));
        let (c, tail) = match (u32::from_str_radix(digits, radix), named) {
            (Ok(code), _) if radix == 8 => (char::from(code as u8), tail),
            (Ok(code), _) => (char::from_u32(code).unwrap_or('\u{fffd}'), tail),
            (_, Some(at)) => (
                b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"[at].into(),
                &after[1..],
            ),
            _ => ('\\', after),
        };
        result.push(c);
        rest = tail;
    }
    result + rest
}
