//! Converts JSON to CEL values, with the types that Kubernetes derives from the schema.

use std::collections::HashMap;

use base64::prelude::{BASE64_URL_SAFE, Engine as _};
use cel::common::types::{CelBool, CelBytes, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString};
use cel::common::value::Val;
use write_guard_value::json::{Arena, Json};
use write_guard_value::pairing::pair_items_by;

use super::budget;
use super::collection::{HIDDEN, Unordered};
use super::error::{CelError, Result};
use super::scalar::Scalar;
use crate::formats;
use crate::shape::{ListType, RESOURCE_MEMBERS, Shape};

/// The formats that make a string a value of another type.
pub(super) const TYPED_FORMATS: [&str; 4] = ["byte", "date", "date-time", "duration"];

/// The values of `self` and `oldSelf` for a rule.
pub struct Operands {
    pub(super) new: Box<dyn Val>,
    pub(super) old: Option<Box<dyn Val>>,
}

impl Operands {
    /// Converts both values. `old` is `Null` if there is no old value.
    pub fn new<'a>(shape: Shape<'a>, old: Json<'a>, new: Json<'a>) -> Result<Self, CelError> {
        let convert = |value| typed(shape, value).map_err(|_| CelError::Budget);
        Ok(Self { new: convert(new)?, old: old.is_set().then(|| convert(old)).transpose()? })
    }

    /// Charges for a value before it is copied for a rule, so that one that is too large is refused cheaply.
    pub(crate) fn pay_for(value: Json<'_>) -> Result<(), CelError> {
        let members = value.members();
        budget::charge(1 + members.len()).map_err(|_| CelError::Budget)?;
        value.items().iter().chain(members.iter().map(|(_, member)| member)).try_for_each(|part| Self::pay_for(*part))
    }
}

/// Parses a string whose format CEL reads as a timestamp or a duration. Returns `None` for any other format.
fn as_time(format: &str, text: &str) -> Option<Scalar> {
    let parsed = match format {
        "date-time" | "date" | "duration" if budget::charge(text.len() / 4).is_err() => None,
        "date-time" => formats::parse_date_time(text).map(|(moment, offset)| Scalar::Timestamp(moment, offset)),
        "date" => formats::parse_date(text).map(|moment| Scalar::Timestamp(moment, 0)),
        "duration" => formats::parse_loose_duration(text).map(Scalar::Duration),
        _ => return None,
    };
    Some(parsed.unwrap_or(Scalar::Invalid))
}

fn typed_text(format: &str, text: &str) -> Box<dyn Val> {
    match as_time(format, text) {
        Some(time) => Box::new(time),
        // The server decodes with the URL alphabet, although the schema lets only the standard one through.
        None if format == "byte" => match BASE64_URL_SAFE.decode(text) {
            Ok(bytes) => Box::new(CelBytes::from(bytes)),
            Err(_) => Box::new(Scalar::Invalid),
        },
        None => Box::new(CelString::from(text.to_owned())),
    }
}

fn typed<'a>(schema: Shape<'a>, value: Json<'a>) -> Result<Box<dyn Val>> {
    budget::charge(value.text().len() / budget::BYTES_PER_UNIT)?;
    Ok(match (value.read(), schema.keyword("type").text()) {
        (Json::Null | Json::Unread(_), _) => Box::new(CelNull),
        (Json::Bool(value), "boolean" | "") => Box::new(CelBool::from(value)),
        (Json::Int(number), "number") => Box::new(CelDouble::from(number as f64)),
        (Json::Int(number), "integer" | "") => Box::new(CelInt::from(number)),
        (Json::Float(number), "number" | "") => Box::new(CelDouble::from(number)),
        (Json::Text(text), "string") => typed_text(schema.keyword("format").text(), text),
        (Json::Text(text), "") => typed_text("", text),
        (Json::List(items), "array" | "") => {
            let list =
                CelList::from(items.iter().map(|item| typed(schema.items(), *item)).collect::<Result<Vec<_>>>()?);
            let keys = || schema.list_keys().into_iter().map(String::from).collect();
            if schema.list_type() == ListType::Atomic {
                Box::new(list)
            } else {
                Box::new(Unordered { list, keys: keys() })
            }
        }
        (Json::Map(members), "object" | "") => {
            let is_object = !schema.keyword("properties").members().is_empty();
            let member = |&(key, value): &(&str, Json<'a>)| {
                budget::charge(key.len() / budget::BYTES_PER_UNIT)?;
                let is_unknown = schema.keyword("type").text() == "object"
                    && schema.member(key).is_none()
                    && !RESOURCE_MEMBERS.contains(&key);
                let name =
                    if is_object && !value.is_set() || is_unknown { format!("{HIDDEN}{key}") } else { key.to_owned() };
                Ok((CelMapKey::from(name), typed(schema.member(key).unwrap_or_default(), value)?))
            };
            Box::new(CelMap::from(members.iter().map(member).collect::<Result<HashMap<_, _>>>()?))
        }
        _ => Box::new(Scalar::Invalid),
    })
}

/// Returns `old`, reordered and respelt to match `new` wherever CEL sees no difference. A plain comparison with `new`
/// then finds only the changes that matter to a rule.
pub(crate) fn aligned<'a>(arena: &'a Arena, schema: Shape<'a>, old: Json<'a>, new: Json<'a>) -> Json<'a> {
    match (old.read(), new.read()) {
        _ if old == new => new,
        (Json::Text(a), Json::Text(b)) => {
            let time = |text| as_time(schema.keyword("format").text(), text);
            if time(a).is_some() && time(a) == time(b) { new } else { old }
        }
        (Json::Map(members), Json::Map(_)) => arena.map(
            members
                .iter()
                .map(|&(key, old)| (key, aligned(arena, schema.member(key).unwrap_or_default(), old, new.get(key)))),
        ),
        (Json::List(_), Json::List(_)) => {
            let keys = schema.list_keys();
            let pairs = pair_items_by(old, new, |index, item| match schema.list_type() {
                ListType::Map => (0, keys.iter().map(|key| item.get(key)).collect()),
                ListType::Set => (0, vec![item]),
                _ => (index, Vec::new()),
            });
            let mut left_over = pairs.iter().filter(|(_, _, new)| !new.is_set()).map(|&(_, old, _)| old);
            let in_place = pairs.iter().filter(|(_, _, new)| new.is_set());
            let mut items: Vec<_> = in_place
                .filter_map(|&(_, old, new)| {
                    if old.is_set() { Some(aligned(arena, schema.items(), old, new)) } else { left_over.next() }
                })
                .collect();
            items.extend(left_over);
            arena.list(items)
        }
        _ => old,
    }
}
