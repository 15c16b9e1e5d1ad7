//! Decides whether Go's `regexp` package compiles a pattern. Rust's engines cannot tell: each accepts patterns that Go
//! refuses, and the reverse.

use write_guard_value::text::shorten;

use crate::refusal::Refusal;

/// The most repeats of anything, with nested counts multiplied. It also limits the nesting of groups.
const MOST_REPEATS: u32 = 1000;
const POSIX_CLASSES: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

/// Returns the first fault in a pattern.
pub(crate) fn check(pattern: &str) -> Result<(), Refusal> {
    let mut reader = Reader { rest: pattern, groups: Vec::new(), group_repeats: 1, operand: None };
    let mut follows_repetition = false;
    while let Some(first) = reader.next() {
        let counts = if first == '{' { reader.counts() } else { None };
        let is_repetition = matches!(first, '*' | '+' | '?') || counts.is_some();
        match is_repetition {
            true if follows_repetition => {
                let remedy = "Remove the second, or put the first in a group. Go has no possessive repetition.";
                return Err(fault("one repetition follows another", remedy));
            }
            true => reader.repeat(first, counts)?,
            false => reader.atom(first)?,
        }
        follows_repetition = is_repetition;
    }
    if reader.groups.is_empty() { Ok(()) } else { Err(fault("a ( is not closed", r"Close it, or write \(.")) }
}

fn fault(problem: impl AsRef<str>, remedy: impl Into<String>) -> Refusal {
    Refusal::new(format!("it must be a regular expression in Go's syntax, but {}", problem.as_ref()), remedy)
}

struct Reader<'p> {
    rest: &'p str,
    /// The `group_repeats` of each enclosing group.
    groups: Vec<u32>,
    /// How often the most repeated part of the open group is repeated.
    group_repeats: u32,
    /// The same for what a repetition here would apply to, if there is anything.
    operand: Option<u32>,
}

impl<'p> Reader<'p> {
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let first = chars.next()?;
        self.rest = chars.as_str();
        Some(first)
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, holds: impl Fn(char) -> bool) -> &'p str {
        let length = self.rest.find(|c| !holds(c)).unwrap_or(self.rest.len());
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length).unwrap_or_default();
        taken
    }

    /// Ends the operand, and starts the given one.
    fn start(&mut self, operand: Option<u32>) {
        self.group_repeats = self.group_repeats.max(self.operand.unwrap_or(1));
        self.operand = operand;
    }

    fn atom(&mut self, first: char) -> Result<(), Refusal> {
        let operand = match first {
            '(' => return self.open_group(),
            ')' => {
                let outer = self.groups.pop().ok_or_else(|| fault("a ) closes nothing", r"Remove it, or write \)."))?;
                let inner = self.group_repeats.max(self.operand.take().unwrap_or(1));
                self.group_repeats = outer;
                Some(inner)
            }
            '|' => None,
            '[' => self.class().map(|()| Some(1))?,
            '\\' if self.skip("Q") => {
                let quoted;
                (quoted, self.rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
                if quoted.is_empty() { self.operand } else { Some(1) }
            }
            '\\' if ["A", "b", "B", "z"].iter().any(|anchor| self.skip(anchor)) => Some(1),
            '\\' => self.escape().map(|_| Some(1))?,
            _ => Some(1),
        };
        self.start(operand);
        Ok(())
    }

    /// Reads the rest of `{2}`, `{2,}` or `{2,5}`. Any other brace is a plain character.
    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let before = self.rest;
        let number = |reader: &mut Self| match reader.take_while(|c| c.is_ascii_digit()) {
            digits if digits.is_empty() || digits.len() > 1 && digits.starts_with('0') => None,
            digits => Some(digits.parse().unwrap_or(u32::MAX)),
        };
        let counts = number(self).and_then(|least| match self.skip(",") {
            true if self.rest.starts_with('}') => Some((least, None)),
            true => Some((least, Some(number(self)?))),
            false => Some((least, Some(least))),
        });
        let counts = counts.filter(|_| self.skip("}"));
        if counts.is_none() {
            self.rest = before;
        }
        counts
    }

    fn repeat(&mut self, sign: char, counts: Option<(u32, Option<u32>)>) -> Result<(), Refusal> {
        self.skip("?");
        let Some(inner) = self.operand else {
            let remedy = format!(r"Put what it repeats before it, as in .{sign}, or write \{sign}.");
            return Err(fault(format!("a {sign} has nothing to repeat"), remedy));
        };
        let Some((least, most)) = counts else { return Ok(()) };
        if most.is_some_and(|most| most < least) {
            return Err(fault("a count's minimum is above its maximum", "Swap the two."));
        }
        let repeats = if most == Some(0) { 1 } else { inner.saturating_mul(most.unwrap_or(least).max(1)) };
        self.operand = Some(repeats);
        if repeats > MOST_REPEATS {
            let problem = "it repeats something more than 1000 times, with nested counts multiplied";
            return Err(fault(problem, "Use + or *, and limit the length with maxLength or size()."));
        }
        Ok(())
    }

    fn open_group(&mut self) -> Result<(), Refusal> {
        if ["?=", "?!", "?<=", "?<!"].iter().any(|kind| self.rest.starts_with(kind)) {
            let remedy = "Test that part with a pattern of its own, in a CEL rule such as !self.matches('^a').";
            return Err(fault("Go has no look-ahead or look-behind", remedy));
        }
        if self.skip("?P<") || self.skip("?<") {
            if self.take_while(|c| c.is_ascii_alphanumeric() || c == '_').is_empty() || !self.skip(">") {
                return Err(fault("a group's name is invalid", "Name it with letters, digits and _."));
            }
        } else if self.skip("?") {
            let is_flag = |c| "imsU".contains(c);
            self.take_while(is_flag);
            let is_complete = !self.skip("-") || !self.take_while(is_flag).is_empty();
            if is_complete && self.skip(")") {
                return Ok(());
            }
            if !is_complete || !self.skip(":") {
                let problem = "(? may be followed only by a name, a colon or the flags i, m, s and U";
                return Err(fault(problem, "Use a plain group, or (?:...)."));
            }
        }
        self.start(None);
        self.groups.push(std::mem::replace(&mut self.group_repeats, 1));
        Ok(())
    }

    /// Reads what follows an opening bracket.
    fn class(&mut self) -> Result<(), Refusal> {
        self.skip("^");
        let mut is_first = true;
        while std::mem::take(&mut is_first) || !self.skip("]") {
            if self.posix_class()? {
                continue;
            }
            let Some(low) = self.class_member()? else { continue };
            if !self.rest.starts_with("-]") && self.skip("-") && self.class_member()?.is_none_or(|high| high < low) {
                let remedy = "Put the lower end first, or move a plain - to the end of the class.";
                return Err(fault("a range in a class does not run from one character up to another", remedy));
            }
        }
        Ok(())
    }

    fn posix_class(&mut self) -> Result<bool, Refusal> {
        let Some(after) = self.rest.strip_prefix("[:") else { return Ok(false) };
        // Only a short way ahead is searched, so that many of these take no quadratic time.
        let near = after.get(..after.floor_char_boundary(256)).unwrap_or_default();
        let Some((name, _)) = near.split_once(":]") else { return Ok(false) };
        self.rest = after.get(name.len() + 2..).unwrap_or_default();
        if POSIX_CLASSES.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name)) {
            return Ok(true);
        }
        Err(fault(format!("[:{}:] is no class", shorten(name, 40)), format!("Use one of {POSIX_CLASSES}.")))
    }

    fn class_member(&mut self) -> Result<Option<u32>, Refusal> {
        match self.next() {
            None => Err(fault("a [ is not closed", r"Close it, or write \[.")),
            Some('\\') => self.escape(),
            Some(plain) => Ok(Some(plain.into())),
        }
    }

    /// Reads what follows a backslash. Returns the character that it stands for, or `None` for a class.
    fn escape(&mut self) -> Result<Option<u32>, Refusal> {
        let letter = self.next().ok_or_else(|| fault("it ends in a backslash", r"Remove it, or write \\."))?;
        let is_octal = |c: char| c.is_digit(8);
        let code = match letter {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => return Ok(None),
            'p' | 'P' => return unicode_class(self.argument(1).unwrap_or_default()).map(|()| None),
            'x' => {
                self.argument(2).filter(|hex| !hex.starts_with('+')).and_then(|hex| u32::from_str_radix(hex, 16).ok())
            }
            '0'..='7' if letter == '0' || self.rest.starts_with(is_octal) => {
                let more = self.rest.chars().take(2).take_while(|c| is_octal(*c)).count();
                self.argument(more).and_then(|digits| u32::from_str_radix(&format!("{letter}{digits}"), 8).ok())
            }
            _ if letter.is_ascii() && !letter.is_ascii_alphanumeric() => Some(letter.into()),
            _ => "aftnrv".chars().zip([7, 12, 9, 10, 13, 11]).find(|(name, _)| *name == letter).map(|(_, code)| code),
        };
        let remedy = match letter {
            '1'..='9' | 'k' => "Go has no back-references. Compare the parts in a CEL rule.",
            'u' | 'U' | 'x' => r"Write a code point as \x41 or \x{20ac}.",
            'Z' => r"Write \z or $.",
            _ => r"Remove the backslash, or write \\ for a plain one.",
        };
        let code = code.filter(|code| *code <= char::MAX.into());
        code.map(Some).ok_or_else(|| fault(format!(r"\{letter} is no valid escape there"), remedy))
    }

    /// Consumes an escape's argument: the text in braces, or else the next `length` bytes.
    fn argument(&mut self, length: usize) -> Option<&'p str> {
        let found;
        (found, self.rest) = match self.rest.strip_prefix('{').filter(|_| length > 0) {
            Some(inner) => inner.split_once('}')?,
            None => self.rest.split_at_checked(length)?,
        };
        Some(found)
    }
}

fn unicode_class(name: &str) -> Result<(), Refusal> {
    let name = name.strip_prefix('^').unwrap_or(name);
    // Rust also takes the prefix of `IsLatin`.
    let is_plain = !name.starts_with("Is") && name.bytes().all(|c| c.is_ascii_alphabetic() || b"_- ".contains(&c));
    let has = |property| is_plain && regex_syntax::parse(&format!(r"\p{{{property}={name}}}")).is_ok();
    // Long names and another case pass since Go 1.25, and a release may be built with either version of Go.
    if matches!(name, "Cs" | "Zl" | "Zp") || has("General_Category") || has("Script") {
        return Ok(());
    }
    let problem = format!(r"\p{{{}}} is no Unicode class", shorten(name, 40));
    Err(fault(problem, r"Use a category such as \p{L} or \p{Nd}, or a script such as \p{Latin}."))
}
