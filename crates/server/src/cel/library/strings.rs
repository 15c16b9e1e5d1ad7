//! CEL functions for regular expressions and named formats, and those that can build long strings.

use std::rc::Rc;

use cel::common::types::CelString;
use regex_lite::Regex;

use super::declare::Form::{Global, Method};
use super::declare::{Args, Declaration, function};
use super::times;
use crate::cel::budget::{self, BYTES_PER_UNIT};
use crate::cel::error::{Result, Unsupported, mistyped, unsupported};
use crate::cel::scalar::Scalar;
use crate::formats::{self, re2};

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("matches", Method(1), function!(|a| regex(&a)?.is_match(a.text(0)?))),
    ("matches", Global(2), function!(|a| regex(&a)?.is_match(a.text(0)?))),
    ("find", Method(1), function!(|a| regex(&a)?.find(a.text(0)?).map_or("", |found| found.as_str()).to_owned())),
    ("findAll", Method(1), function!(|a| find_all(&a)?)),
    ("findAll", Method(2), function!(|a| find_all(&a)?)),
    ("#replace", Method(2), function!(|a| replace(&a)?)),
    ("#replace", Method(3), function!(|a| replace(&a)?)),
    ("#join", Method(0), function!(|a| join(&a, "")?)),
    ("#join", Method(1), function!(|a| join(&a, a.text(1)?)?)),
    ("string", Global(1), function!(|a| to_text(a.scalar(0)?)?)),
    ("format.named", Global(1), function!(|a| formats::named(a.text(0)?).map(|format| Scalar::Format(format.name)))),
    ("validate", Method(1), function!(|a| complaints(a.scalar(0)?, a.text(1)?)?)),
];

/// Compiles the pattern in the second argument, after charging for a search through the first.
fn regex(args: &Args<'_, '_>) -> Result<Rc<Regex>> {
    let text = args.text(0)?;
    let pattern = args.text(1)?;
    let regex = if budget::origin().has_deadline() {
        let states = if pattern.contains('{') { re2::MOST_STATES } else { pattern.len() };
        budget::charge(states.saturating_mul(text.len() + 8) / 16 + pattern.len())?;
        re2::small(pattern)
    } else {
        budget::charge(pattern.len().saturating_mul(text.len() + 8) / 16)?;
        re2::cached(pattern)
    };
    regex.ok_or_else(|| unsupported(Unsupported::Pattern))
}

fn find_all(args: &Args<'_, '_>) -> Result<Vec<String>> {
    let regex = regex(args)?;
    let text = args.text(0)?;
    // Each match may search to the end of the text again.
    let per_match = if budget::origin().has_deadline() { text.len() } else { text.len() / BYTES_PER_UNIT };
    let paid = |found: regex_lite::Match<'_>| budget::charge(1 + per_match).map(|()| found.as_str().to_owned());
    regex.find_iter(text).take(args.limit(2)?).map(paid).collect()
}

fn replace(args: &Args<'_, '_>) -> Result<String> {
    let text = args.text(0)?;
    let from = args.text(1)?;
    let to = args.text(2)?;
    let limit = args.limit(3)?;
    budget::charge(text.len() / 8)?;
    let count = text.matches(from).take(limit).count();
    budget::charge(count.saturating_mul(to.len()) / BYTES_PER_UNIT)?;
    Ok(text.replacen(from, to, count))
}

fn join(args: &Args<'_, '_>, separator: &str) -> Result<String> {
    let parts = args.list(0)?.iter().map(|part| part.downcast_ref::<CelString>().map(CelString::inner));
    let parts = parts.collect::<Option<Vec<_>>>().ok_or_else(mistyped)?;
    budget::charge(parts.len().saturating_mul(separator.len()) / BYTES_PER_UNIT)?;
    Ok(parts.join(separator))
}

fn to_text(value: &Scalar) -> Result<String> {
    match value {
        Scalar::Timestamp(moment, offset) => times::format_timestamp(*moment, *offset),
        Scalar::Duration(span) => Ok(format!("{}s", *span as f64 / 1e9)),
        Scalar::Address(address) => Ok(address.to_string()),
        Scalar::Network(network) => Ok(network.to_string()),
        _ => Err(mistyped()),
    }
}

/// Implements a format's `validate`. The server words its messages differently, and may return two.
fn complaints(format: &Scalar, text: &str) -> Result<Option<Vec<String>>> {
    let Scalar::Format(name) = format else { return Err(mistyped()) };
    budget::charge(text.len() / 8)?;
    let format = formats::named(name).ok_or_else(mistyped)?;
    Ok((!(format.holds)(text)).then(|| vec![format!("must be {}", format.words)]))
}
