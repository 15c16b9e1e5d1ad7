//! Says what to do about a violation, with the nearest valid value where there is one.

use write_guard_server::formats::is_quantity;
use write_guard_server::privacy;
use write_guard_server::validation::{Cause, Expected, Form, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::Step;
use write_guard_value::text::shorten;

use crate::built_in::syntax::addresses;

/// The remedy for a violation in an object of this kind. It never shows a value that is made from a private one.
pub fn remedy(kind: &str, violation: &Violation<'_>) -> String {
    let Violation { path, value, cause, form, .. } = violation;
    if *cause == Cause::Unknown {
        return "The server will still check it; try --dry-run=server.".into();
    }
    if let (Form::Key(holds), Some(Step::Key(key)), "") = (form, path.0.last(), violation.remedy.as_ref()) {
        return match mended(key, *holds) {
            Some(key) => format!("Rename the key to {}.", quoted(&key)),
            None => "Rename the key.".into(),
        };
    }
    let is_private = privacy::is_private(kind, path) || privacy::embeds_private(value.text());
    let nearest = || match (form, value.read()) {
        // A value that the demand lists anyway gives nothing away.
        _ if is_private => violation.nearest.clone().filter(|nearest| violation.demand.contains(nearest)),
        _ if violation.nearest.is_some() => violation.nearest.clone(),
        (Form::Text(holds), Json::Text(text)) => mended(text, *holds).map(|text| quoted(&text)),
        (Form::Type(Expected::Quantity), Json::Text(text)) => as_quantity(text),
        _ => None,
    };
    // A value of only blanks has nothing in it that could be kept.
    let is_blank = !value.text().is_empty() && value.text().trim().is_empty();
    if let Some(nearest) = nearest().filter(|_| !is_blank) {
        return format!("Use {}.", shorten(&nearest, 300));
    }
    match (cause, form) {
        _ if !violation.remedy.is_empty() => violation.remedy.to_string(),
        (Cause::Unquoted, _) => "Put it in quotes.".into(),
        (Cause::Missing, _) => "Set it.".into(),
        (Cause::Repeat, _) => "Remove one of the two.".into(),
        (_, Form::Type(expected)) => of_type(*expected, *value),
        _ => match violation.demand.strip_prefix("it must be ") {
            Some(what) => format!("Make it {what}."),
            None => format!("Change it, as {}.", violation.demand.trim_end_matches('.')),
        },
    }
}

fn quoted(text: &str) -> String {
    Json::Text(text).to_string()
}

fn of_type(expected: Expected, value: Json<'_>) -> String {
    let text = value.as_text();
    match expected {
        Expected::Bool if matches!(text, Some("true" | "false")) => "Remove the quotes.".into(),
        Expected::Integer | Expected::Int32 if text.is_some_and(|text| text.parse::<i32>().is_ok()) => {
            "Remove the quotes.".into()
        }
        Expected::Number if text.is_some_and(|text| text.parse::<f64>().is_ok_and(f64::is_finite)) => {
            "Remove the quotes.".into()
        }
        Expected::List => "Put it in a list: start each item with \"- \".".into(),
        Expected::Map if value.is_list() => "Write it as keys and values, without \"- \".".into(),
        Expected::Base64 => "Encode it in base64.".into(),
        _ => format!("Write {expected}."),
    }
}

/// Respells the units that people know from elsewhere, as in `512MB`, `1 gi` or `1GiB`.
fn as_quantity(text: &str) -> Option<String> {
    let (number, unit) = text.split_at_checked(text.find(|c: char| !c.is_ascii_digit() && c != '.')?)?;
    let unit = unit.trim().to_ascii_uppercase();
    let unit = match unit.strip_suffix('B').unwrap_or(&unit).replace('I', "i") {
        thousand if thousand == "K" => "k".into(),
        // A lone "m" is a thousandth, which is valid, so only the blank before it was wrong.
        _ if text.trim_end().ends_with('m') => "m".into(),
        other => other,
    };
    let respelt = format!("{number}{unit}");
    (!number.is_empty() && is_quantity(&respelt)).then(|| quoted(&respelt))
}

/// Tries the usual slips of a text one after another, and returns the first result that passes the test.
fn mended(text: &str, holds: fn(&str) -> bool) -> Option<String> {
    let trimmed = text.trim();
    let host = trimmed.split_once("://").map(|(_, rest)| rest.split(['/', ':']).next().unwrap_or(rest));
    let mask = if trimmed.contains(':') { 128 } else { 32 };
    let is_address = trimmed.parse::<std::net::IpAddr>().is_ok();
    let slips = [
        Some(trimmed.to_owned()),
        Some(trimmed.to_lowercase()),
        host.map(str::to_lowercase),
        trimmed.strip_prefix("http://").map(|rest| format!("https://{rest}")),
        addresses::address(trimmed).map(|address| address.to_string()),
        addresses::range(trimmed).map(|range| range.to_string()),
        (is_address && !holds("a/a")).then(|| format!("{trimmed}/{mask}")),
        Some(trimmed.trim_start_matches('/').to_owned()),
        Some(format!("/{trimmed}")).filter(|_| !is_address),
    ];
    let with_dashes = ["-_./", "-_.", "-.", "-"].into_iter().filter(|_| !is_address).flat_map(|kept| {
        let name = dashed(trimmed, kept);
        [Some(name.clone()), Some(name.to_lowercase())]
    });
    slips.into_iter().chain(with_dashes).flatten().find(|candidate| !candidate.is_empty() && holds(candidate))
}

/// Puts one dash in the place of each run of characters that are neither letters, digits nor among `kept`.
fn dashed(text: &str, kept: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !kept.contains(c)).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").trim_matches(|c: char| !c.is_ascii_alphanumeric()).to_owned()
}
