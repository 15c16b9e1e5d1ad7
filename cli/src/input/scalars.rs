//! What a YAML scalar means to kubectl: YAML 1.1, with numbers as Go reads them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use libyaml_safer::ScalarStyle;

const STANDARD_TAG: &str = "tag:yaml.org,2002:";

pub enum Scalar {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(String),
}

impl Scalar {
    pub fn read(text: String, tag: Option<&str>, style: ScalarStyle) -> Result<Self, &'static str> {
        let Some(tag) = tag else {
            let typed = if style == ScalarStyle::Plain { Self::plain(&text) } else { None };
            return Ok(typed.unwrap_or(Self::Text(text)));
        };
        match (tag.strip_prefix(STANDARD_TAG), Self::plain(&text)) {
            (Some("null"), Some(value @ Self::Null))
            | (Some("bool"), Some(value @ Self::Bool(_)))
            | (Some("int" | "float"), Some(value @ Self::Int(_)))
            | (Some("float"), Some(value @ Self::Float(_))) => Ok(value),
            (Some("null" | "bool" | "int" | "float"), _) => Err("a value does not fit its tag"),
            (Some("binary"), _) => match BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")) {
                Ok(bytes) => Ok(Self::Text(String::from_utf8_lossy(&bytes).into())),
                Err(_) => Err("a !!binary value is not base64"),
            },
            _ => Ok(Self::Text(text)),
        }
    }

    /// Reads a scalar that has no quotes. Returns `None` if it is ordinary text.
    fn plain(text: &str) -> Option<Self> {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Some(Self::Null),
            "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Some(Self::Bool(true)),
            "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
                Some(Self::Bool(false))
            }
            ".nan" | ".NaN" | ".NAN" => Some(Self::Float(f64::NAN)),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(Self::Float(f64::INFINITY)),
            "-.inf" | "-.Inf" | "-.INF" => Some(Self::Float(f64::NEG_INFINITY)),
            _ => match text.as_bytes()[0] {
                b'0'..=b'9' | b'+' | b'-' => {
                    let digits = text.replace('_', "");
                    integer(&digits).map(Self::Int).or_else(|| float(&digits))
                }
                b'.' if has_only_inner_underscores(text) => float(&text.replace('_', "")),
                _ => None,
            },
        }
    }

    /// Turns the value into text, since JSON has no other keys.
    pub fn into_key(self) -> Result<String, &'static str> {
        match self {
            Self::Null => Err("a key is empty or null: put it in quotes"),
            Self::Bool(value) => Ok(value.to_string()),
            Self::Int(number) => Ok(number.to_string()),
            Self::Float(number) => Ok(float_key(number as f32)),
            Self::Text(text) => Ok(text),
        }
    }

    pub fn write_json(&self, json: &mut Vec<u8>) -> Result<(), &'static str> {
        let written = match self {
            Self::Null => serde_json::to_writer(json, &()),
            Self::Bool(value) => serde_json::to_writer(json, value),
            Self::Int(number) => serde_json::to_writer(json, number),
            Self::Float(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                serde_json::to_writer(json, &(*number as i64))
            }
            Self::Float(number) if number.is_finite() => serde_json::to_writer(json, number),
            Self::Float(_) => return Err("JSON has no .inf or .nan: put it in quotes"),
            Self::Text(text) => serde_json::to_writer(json, text),
        };
        written.map_err(|_| "a value cannot be written as JSON")
    }
}

/// Reads an integer of up to 64 bits. It may begin with `0x`, `0o` or `0b`, and a leading zero alone makes it octal.
fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    // Rust would accept a second sign here.
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let number = if text.starts_with('-') { -magnitude } else { magnitude };
    // Go reads a number with a sign as an int64, and one without as a uint64 too.
    let has_sign = unsigned != text;
    (!has_sign || i64::try_from(number).is_ok()).then_some(number)
}

/// A number that is too large, such as the hash `123e456`, stays text.
fn float(text: &str) -> Option<Scalar> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).map(Scalar::Float)
}

fn has_only_inner_underscores(text: &str) -> bool {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    text.match_indices('_').all(|(at, _)| is_digit(at - 1) && is_digit(at + 1))
}

/// Writes a number as Go's `%g` does, which is how kubectl makes a key of it.
fn float_key(number: f32) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
        Some((_, -4..6)) => number.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => scientific.to_lowercase().replace("inf", ".inf").replace("nan", ".nan"),
    }
}
