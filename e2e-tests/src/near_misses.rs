//! Makes the mistakes that keep a field's type: strings that are nearly right, numbers at a boundary, and fields that
//! are valid elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use write_guard_server::shape::{GoStruct, Shape, Type};

/// The limits that occur somewhere in the server's validation. Each is tried with its two neighbours.
const LIMITS: [i64; 14] =
    [0, 2, 30, 100, 255, 511, 600, 1000, 1800, 3600, 65_535, 86_400, 100_000, i32::MAX as i64 - 1];
const WORDS: [&str; 13] =
    ["", "*", "1", "0%", "101%", "None", "a.b", "a_b", "a/b", "a=b", "..", "192.0.2.1", "https://a.example"];
const QUANTITIES: [&str; 9] = ["0", "-1", "1m", "1", "1500m", "2", "3Mi", "1e3", "100Gi"];
#[rustfmt::skip]
const ADDRESSES: [&str; 12] = [
    "0.0.0.0", "127.0.0.1", "169.254.0.1", "192.0.2.256", "192.0.02.1", "::ffff:192.0.2.1", "2001:DB8::1", "fe80::1",
    "0.0.0.0/0", "192.0.2.1/24", "192.0.2.0/33", "192.0.2.128/26",
];
#[rustfmt::skip]
const SCHEDULES: [&str; 20] = [
    "60 * * * *", "0 24 * * *", "* * 0 * *", "* * 32 * *", "* * * 13 *", "* * * * 7", "* * * * 1-7", "* * * * MONDAY",
    "*/0 * * * *", "5/10 ? * * sun", "5-1 * * * *", "1-2-3 * * * *", "* * L * *", "0 0 0 * * *", "1,,2 *-3 * * +1",
    "TZ=UTC * * * * *", "@reboot", "@Daily", "@midnight", "@every 1d",
];
const ZONES: [&str; 6] = ["UTC", "Local", "CET", "PST", "Etc/GMT+1", "Europe/Munich"];

/// One change to a manifest: a new value at a JSON Pointer, or with `Null` its removal.
#[derive(Clone)]
pub struct Edit {
    pub pointer: String,
    pub value: Value,
    /// Whether it only respells a text. Other edits are more likely to matter to a second field.
    pub is_respelling: bool,
}

impl Edit {
    /// Makes the change. Returns `None` if an earlier one has taken its place away.
    pub fn apply(&self, object: &mut Value) -> Option<()> {
        let (parent, last) = self.pointer.rsplit_once('/')?;
        let key = last.replace("~1", "/").replace("~0", "~");
        match (object.pointer_mut(parent)?, self.value.clone()) {
            (Value::Object(members), Value::Null) => _ = members.remove(&key)?,
            (Value::Object(members), value) => _ = members.insert(key, value),
            (Value::Array(items), value) => *items.get_mut(key.parse::<usize>().ok()?)? = value,
            _ => return None,
        }
        Some(())
    }
}

/// Calls `visit` with the pointer, the shape and the value of each part of an object of a built-in kind.
pub fn each_part(object: &Value, visit: &mut impl FnMut(&str, Shape<'static>, &Value)) {
    fn walk(pointer: &str, shape: Shape<'static>, value: &Value, visit: &mut impl FnMut(&str, Shape<'static>, &Value)) {
        visit(pointer, shape, value);
        for (key, member) in value.as_object().into_iter().flatten() {
            walk(&child(pointer, key), shape.member(key).unwrap_or_default(), member, visit);
        }
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            walk(&format!("{pointer}/{index}"), shape.items(), item, visit);
        }
    }
    let text = |key: &str| object[key].as_str().unwrap_or_default();
    let (group, version) = text("apiVersion").split_once('/').unwrap_or(("", text("apiVersion")));
    walk("", Shape::of_kind(group, version, text("kind")).expect("a built-in kind"), object, visit);
}

fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Makes the edits for a set of manifests, each of which lends its fields to the others.
pub struct Editor {
    /// The values that each field of each struct has in some manifest.
    seen: BTreeMap<GoStruct, BTreeMap<String, Vec<Value>>>,
    /// The texts that have been respelt already, with their places. Many manifests share some.
    respelt: BTreeSet<(String, String, String)>,
}

impl Editor {
    pub fn new(objects: &[Value]) -> Self {
        let mut seen: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
        for object in objects {
            each_part(object, &mut |_, shape, value| {
                for (key, member) in
                    value.as_object().into_iter().flatten().filter(|_| shape.value_type() == Type::Struct)
                {
                    let values = seen.entry(shape.go_struct()).or_default().entry(key.clone()).or_default();
                    values.extend((!values.contains(member)).then(|| member.clone()));
                }
            });
        }
        Self { seen, respelt: BTreeSet::new() }
    }

    /// Whether some manifest has this field.
    pub fn has_seen(&self, go_struct: GoStruct, key: &str) -> bool {
        self.seen.get(&go_struct).is_some_and(|fields| fields.contains_key(key))
    }

    pub fn edits_of(&mut self, object: &Value) -> Vec<Edit> {
        let mut edits = Vec::new();
        each_part(object, &mut |pointer, shape, value| {
            if matches!(pointer, "/apiVersion" | "/kind" | "/metadata/namespace") {
                return;
            }
            let mut add = |pointer: &str, values: Vec<Value>, is_respelling| {
                edits.extend(values.into_iter().map(|value| Edit { pointer: pointer.into(), value, is_respelling }));
            };
            let place = pointer.replace(|c: char| c.is_ascii_digit(), "");
            let is_new = self.respelt.insert((object["kind"].to_string(), place, value.to_string()));
            match (value, shape.value_type()) {
                (_, Type::Quantity) => add(pointer, QUANTITIES.map(Value::from).into(), false),
                (Value::String(text), _) => {
                    add(pointer, shape.allowed_values().iter().map(|text| json!(text)).collect(), false);
                    add(
                        pointer,
                        respellings(pointer, text).into_iter().filter(|_| is_new).map(Value::from).collect(),
                        true,
                    );
                }
                (Value::Number(number), _) => add(pointer, boundaries(number.as_i64().unwrap_or_default()), false),
                (Value::Bool(switch), _) => add(pointer, vec![json!(!switch)], false),
                (Value::Array(items), _) if !items.is_empty() => {
                    let reversed = items.iter().rev().cloned().collect();
                    let with_twin = items.iter().chain(items.first()).cloned().collect();
                    add(pointer, vec![reversed, with_twin, items[1..].into(), json!([])], false);
                }
                (Value::Object(members), Type::Map) if is_new => {
                    let renamed =
                        members.iter().flat_map(|(key, _)| respellings("", key).into_iter().map(move |new| (key, new)));
                    let with = |(old, new): (&String, String)| {
                        members
                            .iter()
                            .map(|(key, value)| (if key == old { new.clone() } else { key.clone() }, value.clone()))
                            .collect()
                    };
                    add(pointer, renamed.map(with).collect(), true);
                }
                (Value::Object(members), Type::Struct) => {
                    for (key, values) in self.seen.get(&shape.go_struct()).into_iter().flatten() {
                        let others = values.iter().filter(|other| members.get(key) != Some(other));
                        let is_large = values.iter().any(|value| value.is_object() || value[0].is_object());
                        add(&child(pointer, key), others.take(if is_large { 2 } else { 5 }).cloned().collect(), false);
                    }
                }
                _ => {}
            }
            if value.as_str().is_some() && shape.value_type() == Type::IntOrText {
                add(pointer, boundaries(1), false);
            } else if shape.value_type() == Type::IntOrText {
                add(pointer, ["1", "0%", "100%", "101%", "1.5%", "http"].map(Value::from).into(), false);
            }
            for key in value.as_object().into_iter().flat_map(|members| members.keys()) {
                add(&child(pointer, key), vec![Value::Null], false);
            }
        });
        // The command does not take a document for an object unless it has an apiVersion, a kind and a name.
        edits.retain(|edit| {
            let is_header =
                matches!(edit.pointer.as_str(), "/apiVersion" | "/kind" | "/metadata" | "/metadata/namespace");
            let is_unnamed = edit.pointer == "/metadata/name" && edit.value.as_str().is_none_or(str::is_empty);
            !is_header && !is_unnamed && object.pointer(&edit.pointer) != Some(&edit.value)
        });
        edits
    }
}

fn boundaries(own: i64) -> Vec<Value> {
    let numbers: BTreeSet<_> = LIMITS.iter().chain([&own]).flat_map(|limit| [limit - 1, *limit, limit + 1]).collect();
    numbers.into_iter().map(Value::from).collect()
}

fn respellings(pointer: &str, text: &str) -> BTreeSet<String> {
    let padded = |length: usize| format!("{text}{}", "a".repeat(length.saturating_sub(text.len())));
    let before = ["1", "-", "/", "../", "*.", " "].map(|start| format!("{start}{text}"));
    let after = ["s", "-", ".", "/", "/..", ":80", "?a", " "].map(|end| format!("{text}{end}"));
    let shortened = text.chars().take(text.chars().count().saturating_sub(1)).collect();
    let others =
        [text.to_lowercase(), text.to_uppercase(), shortened, padded(63), padded(64), padded(253), padded(254)];
    let special: &[&str] = match pointer.rsplit('/').next() {
        Some("schedule") => &SCHEDULES,
        Some("timeZone") => &ZONES,
        _ if text.split('/').next().is_some_and(|start| start.parse::<std::net::IpAddr>().is_ok()) => &ADDRESSES,
        _ => &[],
    };
    WORDS.iter().chain(special).map(|word| (*word).to_owned()).chain(before).chain(after).chain(others).collect()
}
