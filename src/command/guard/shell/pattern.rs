//! Shell patterns: `*`, `?`, `[…]`, and a backslash to take the next character as it is.

enum Token {
    Star,
    /// All that follows the start of a set too long to read. It matches as a star does.
    Rest,
    Any,
    Exact(char),
    Set {
        negated: bool,
        members: Vec<Member>,
    },
}

enum Member {
    Range(char, char),
    Class(String),
}

pub struct Pattern(Vec<Token>);

/// The longest `[…]` that is looked for, which keeps a run of `[` linear.
const SET_LIMIT: usize = 256;

impl Pattern {
    pub fn new(pattern: &str) -> Self {
        let chars: Vec<char> = pattern.chars().collect();
        let (mut tokens, mut rest) = (Vec::new(), chars.as_slice());
        while let [first, after @ ..] = rest {
            let (token, used) = match (first, after) {
                ('*', _) => (Token::Star, 0),
                ('?', _) => (Token::Any, 0),
                ('\\', [escaped, ..]) => (Token::Exact(*escaped), 1),
                ('[', _) => set(after).unwrap_or((Token::Exact('['), 0)),
                _ => (Token::Exact(*first), 0),
            };
            tokens.push(token);
            rest = &after[used..];
        }
        Self(tokens)
    }

    /// Whether it can match more than one text.
    pub fn is_wild(&self) -> bool {
        !self.0.iter().all(|token| matches!(token, Token::Exact(_)))
    }

    /// Whether it matches just what bash would. Otherwise it errs towards matching.
    pub fn is_exact(&self) -> bool {
        self.0.iter().all(|token| match token {
            Token::Set { members, .. } => members.iter().all(|member| member.holds('a').is_some()),
            Token::Rest => false,
            _ => true,
        })
    }

    /// As for a file's name, where only a dot matches a leading dot.
    pub fn matches_name(&self, name: &str) -> bool {
        let hidden = name.starts_with('.') && !matches!(self.0.first(), Some(Token::Exact('.')));
        !hidden && self.matches(name)
    }

    pub fn matches(&self, text: &str) -> bool {
        let (mut tokens, mut text) = (self.0.as_slice(), text.chars());
        let mut last_star = None;
        loop {
            if let [Token::Star | Token::Rest, rest @ ..] = tokens {
                last_star = Some((rest, text.clone()));
                tokens = rest;
                continue;
            }
            match (tokens, text.next()) {
                ([], None) => return true,
                ([token, rest @ ..], Some(c)) if token.accepts(c) => tokens = rest,
                _ => {
                    let Some((rest, from)) = &mut last_star else {
                        return false;
                    };
                    if from.next().is_none() {
                        return false;
                    }
                    (tokens, text) = (rest, from.clone());
                }
            }
        }
    }
}

impl Token {
    fn accepts(&self, c: char) -> bool {
        match self {
            Self::Star | Self::Rest | Self::Any => true,
            Self::Exact(exact) => *exact == c,
            Self::Set { negated, members } => {
                let mut verdicts = members.iter().map(|member| member.holds(c));
                // A member that depends on the locale may match, and may not.
                verdicts.clone().any(|verdict| verdict.is_none())
                    || verdicts.any(|verdict| verdict == Some(true)) != *negated
            }
        }
    }
}

impl Member {
    fn holds(&self, c: char) -> Option<bool> {
        Some(match self {
            Self::Range(low, high) => (*low..=*high).contains(&c),
            Self::Class(name) => match name.as_str() {
                ":alpha" => c.is_alphabetic(),
                ":digit" => c.is_ascii_digit(),
                ":alnum" => c.is_alphanumeric(),
                ":upper" => c.is_uppercase(),
                ":lower" => c.is_lowercase(),
                _ => return None,
            },
        })
    }
}

/// The set that follows a `[`, and its length.
fn set(all: &[char]) -> Option<(Token, usize)> {
    let chars = &all[..all.len().min(SET_LIMIT)];
    let negated = matches!(chars.first(), Some('!' | '^'));
    let (mut members, mut rest) = (Vec::new(), &chars[usize::from(negated)..]);
    loop {
        match rest {
            [']', after @ ..] if !members.is_empty() => {
                return Some((Token::Set { negated, members }, chars.len() - after.len()));
            }
            ['[', mark @ (':' | '=' | '.'), after @ ..] => {
                let end = after.windows(2).position(|pair| pair == [*mark, ']'])?;
                members.push(Member::Class(rest[1..end + 2].iter().collect()));
                rest = &after[end + 2..];
            }
            [] if all.len() > SET_LIMIT => return Some((Token::Rest, all.len())),
            _ => {
                let (low, after) = member(rest)?;
                let (high, after) = match after {
                    ['-', next, ..] if *next != ']' => member(&after[1..])?,
                    _ => (low, after),
                };
                members.push(Member::Range(low, high));
                rest = after;
            }
        }
    }
}

fn member(chars: &[char]) -> Option<(char, &[char])> {
    match chars {
        ['\\', c, rest @ ..] | [c, rest @ ..] => Some((*c, rest)),
        [] => None,
    }
}
