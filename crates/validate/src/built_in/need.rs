//! The constraints that the server can put on a single field.

use write_guard_server::formats::{
    DNS_LABEL, DNS_SUBDOMAIN, Format, LABEL_VALUE, QUALIFIED_NAME, format, is_dns_label, is_dns_subdomain,
};
use write_guard_server::shape::{GoStruct, Shape};
use write_guard_server::validation::{Cause, Form, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

/// A constraint on one field. Except for `Set`, each ignores an absent or empty value, and applies to every item of a
/// list.
#[derive(Clone, Copy)]
pub(super) enum Need {
    /// The field is required.
    Set,
    /// One of the values that the field's Go type declares.
    Declared,
    /// One of these values.
    Among(&'static [&'static str]),
    /// A string in this format.
    In(&'static Format),
    /// A number in this inclusive range.
    Within(i64, i64),
    /// A port's number or name.
    Port,
    /// A map whose keys are in this format.
    KeysIn(&'static Format),
    /// A map of valid label keys and values.
    Labels,
}

/// The constraints on the fields of several Go structs, sorted by struct.
pub(super) type FieldTable = &'static [(GoStruct, &'static [(&'static str, Need)])];

pub(super) const COUNT: Need = Need::Within(0, i64::MAX);
pub(super) const POSITIVE: Need = Need::Within(1, i64::MAX);
pub(super) const ID: Need = Need::Within(0, i32::MAX as i64);
pub(super) const MODE: Need = Need::Within(0, 0o777);
pub(super) const LABEL: Need = Need::In(&DNS_LABEL);
pub(super) const SUBDOMAIN: Need = Need::In(&DNS_SUBDOMAIN);
pub(super) const QUALIFIED: Need = Need::In(&QUALIFIED_NAME);

pub(super) static CONFIG_KEY: Format =
    format("", is_config_key, "at most 253 letters, digits, '-', '_' or '.', and not start with '..'");
pub(super) static PORT_NAME: Format =
    format("", is_port_name, "at most 15 lower-case letters, digits and single inner dashes, with a letter among them");
pub(super) static HOST: Format =
    format("", |host| is_dns_subdomain(host.strip_prefix("*.").unwrap_or(host)), "a DNS name in lower case");

pub(super) static SCHEDULE: Format = format(
    "",
    |schedule| schedule.starts_with('@') || schedule.contains("TZ=") || schedule.split_whitespace().count() == 5,
    "five fields, or a name such as @daily",
);

fn is_config_key(key: &str) -> bool {
    let is_plain = key.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_.".contains(&c));
    is_plain && (1..=253).contains(&key.len()) && key != "." && !key.starts_with("..")
}

fn is_port_name(name: &str) -> bool {
    name.len() <= 15 && is_dns_label(name) && !name.contains("--") && name.contains(|c: char| c.is_ascii_lowercase())
}

pub(super) fn check_all<'a>(
    needs: &[(&'static str, Need)],
    path: &mut Path<'a>,
    shape: Shape<'a>,
    object: Json<'a>,
    found: &mut Vec<Violation<'a>>,
) {
    for &(key, need) in needs {
        let value = object.get(key);
        if !value.is_set() && !matches!(need, Need::Set) {
            continue;
        }
        let field = shape.step(Step::Key(key));
        let is_empty = field.is_nothing(value) || value.as_text() == Some("");
        path.within(Step::Key(key), |path| match need {
            Need::Set => found.extend(is_empty.then(|| Violation::missing(path))),
            _ if is_empty => {}
            _ if value.is_list() => {
                for (index, item) in value.items().iter().enumerate() {
                    path.within(Step::Index(index), |path| check(need, path, field.items(), *item, found));
                }
            }
            _ => check(need, path, field, value, found),
        });
    }
}

pub(super) fn check<'a>(
    need: Need,
    path: &Path<'a>,
    shape: Shape<'a>,
    value: Json<'a>,
    found: &mut Vec<Violation<'a>>,
) {
    let unless_among = |allowed: &'static [&'static str], text| {
        let is_refused = !allowed.is_empty() && !allowed.contains(&text);
        is_refused.then(|| Violation::not_among(path, value, allowed.iter().map(|value| Json::Text(value))))
    };
    match (need, value.read()) {
        (Need::Declared, Json::Text(text)) => found.extend(unless_among(shape.allowed_values(), text)),
        (Need::Among(allowed), Json::Text(text)) => found.extend(unless_among(allowed, text)),
        (Need::In(format), Json::Text(text)) => found.extend(Violation::unless_in(format, path, text)),
        (Need::Port, Json::Text(name)) if name.parse::<u16>().is_ok() => {
            found.push(Violation::must_be(path, value, "a number without quotes, or a port's name"));
        }
        (Need::Port, Json::Text(name)) => found.extend(Violation::unless_in(&PORT_NAME, path, name)),
        (Need::Port, _) => check(Need::Within(1, 65_535), path, shape, value, found),
        (Need::Within(least, i64::MAX), Json::Int(number)) if number < least => {
            found.push(Violation::must_be(path, value, format_args!("at least {least}")));
        }
        (Need::Within(least, most), Json::Int(number)) if !(least..=most).contains(&number) => {
            found.push(Violation::must_be(path, value, format_args!("from {least} to {most}")));
        }
        (Need::KeysIn(format), Json::Map(members)) => {
            for &(key, member) in members.iter().filter(|(key, _)| !(format.holds)(key)) {
                let demand = format!("its key must be {}", format.words);
                let violation = Violation::new(Cause::Value, &path.join(&[Step::Key(key)]), member, demand);
                found.push(Violation { form: Form::Key(format.holds), ..violation });
            }
        }
        (Need::Labels, Json::Map(members)) => {
            check(Need::KeysIn(&QUALIFIED_NAME), path, shape, value, found);
            for &(key, label) in members.iter().filter(|(_, label)| !(LABEL_VALUE.holds)(label.text())) {
                found.extend(Violation::unless_in(&LABEL_VALUE, &path.join(&[Step::Key(key)]), label.text()));
            }
        }
        _ => {}
    }
}
