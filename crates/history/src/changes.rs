//! What one write has changed, and what each change means for the object's state.

use rustc_hash::FxHashMap;
use write_guard_server::metadata::SERVER_METADATA;
use write_guard_server::shape::Shape;
use write_guard_server::{compare, privacy};
use write_guard_value::json::{Json, zip_members};
use write_guard_value::path::{Path, Step};
use write_guard_value::time::{Nanos, SECOND, parse_timestamp};

use crate::state::{Scales, fingerprint, is_generation, item_name};

/// Parts of a field's name that mark it as a count of attempts, in lower case.
const ATTEMPTS: [&str; 5] = ["attempt", "retry", "retries", "reconcilecount", "reconciles"];
/// Parts of a field's name that mark its time as a heartbeat, in lower case.
const HEARTBEATS: [&str; 3] = ["heartbeat", "renew", "keepalive"];
/// Two values that differ over fewer characters may be a counter, or a pod's name.
const SHORTEST_TOKEN: usize = 8;
/// How far a time may lie back and still stand for the present, given that clocks differ.
const OLDEST_STAMP: Nanos = 60 * SECOND;

/// What a change means. All but the first leave the state as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meaning {
    Value,
    /// A list or a text has grown by what it held already.
    Duplicate,
    Order,
    /// One random text has replaced another.
    Token,
    Attempts,
    /// The field repeats the object's own generation or resource version.
    Version,
    Time,
}

/// One changed value.
pub struct Change<'a> {
    pub path: Path<'a>,
    /// The fingerprint of the place, in which a list's items go by their names.
    pub place: u64,
    pub old: Json<'a>,
    pub new: Json<'a>,
    pub old_weight: u64,
    pub new_weight: u64,
    pub meaning: Meaning,
}

impl<'a> Change<'a> {
    pub fn is_heartbeat(&self) -> bool {
        self.meaning == Meaning::Time && name_has(&self.path, &HEARTBEATS)
    }

    /// The place to report, and the change in words, for an object of this kind.
    pub fn shown(&self, kind: &str) -> (Path<'a>, String) {
        let (mut path, mut old, mut new) = (self.path.clone(), self.old, self.new);
        if self.meaning == Meaning::Value && old.is_list() && new.is_list() {
            let mut first = None;
            compare::changes(&mut path, Shape::default(), old, new, &mut |path, old, new| {
                first.get_or_insert_with(|| (path.clone(), old, new));
            });
            (path, old, new) = first.unwrap_or((path, old, new));
        }
        let values = privacy::change(kind, &path, old, new);
        let is_private = privacy::is_private(kind, &path) && path.keys().next_back() != Some("env");
        if let Some(last @ (Step::Index(_) | Step::Removed(_))) = path.0.last_mut()
            && let Some(name) = item_name(old).or(item_name(new)).filter(|_| !is_private)
        {
            *last = Step::Named(name);
        }
        (path, values)
    }
}

/// Lists the changes between two versions of an object.
pub fn between<'a>(old: Json<'a>, new: Json<'a>, now: Nanos) -> Vec<Change<'a>> {
    let old_version = old.at("metadata.resourceVersion").text();
    let scales = Scales { now, is_status: false };
    let mut walk = Walk { scales, old_version, path: Path::default(), changes: Vec::new() };
    for (key, old, new) in zip_members(old, new).filter(|(key, ..)| !matches!(*key, "apiVersion" | "kind")) {
        walk.scales.is_status = key == "status";
        walk.step(Step::Key(key), fingerprint(key), old, new);
    }
    walk.changes
}

struct Walk<'a> {
    scales: Scales,
    old_version: &'a str,
    path: Path<'a>,
    changes: Vec<Change<'a>>,
}

impl<'a> Walk<'a> {
    fn step(&mut self, step: Step<'a>, place: u64, old: Json<'a>, new: Json<'a>) {
        if old.is_plainly_equal(new) {
            return;
        }
        self.path.0.push(step);
        match (old.read(), new.read()) {
            (Json::Map(_) | Json::Null, Json::Map(_) | Json::Null) => self.members(place, old, new),
            (Json::List(_) | Json::Null, Json::List(_) | Json::Null) => self.items(place, old, new),
            _ if old == new => {}
            _ => self.leaf(place, old, new),
        }
        self.path.0.pop();
    }

    fn members(&mut self, place: u64, old: Json<'a>, new: Json<'a>) {
        let is_metadata = self.path.0 == [Step::Key("metadata")];
        for (key, old, new) in zip_members(old, new) {
            if !(is_metadata && SERVER_METADATA.contains(&key) || old.is_plainly_equal(new)) {
                self.step(Step::Key(key), fingerprint((place, key)), old, new);
            }
        }
    }

    fn items(&mut self, place: u64, old: Json<'a>, new: Json<'a>) {
        let Some((before, after)) = by_name(old).zip(by_name(new)) else {
            if self.scales.in_order(old) != self.scales.in_order(new) {
                return self.leaf(place, old, new);
            }
            // Only times differ, and the walk goes on to find them.
            for (index, (old, new)) in old.items().iter().zip(new.items()).enumerate() {
                self.step(Step::Index(index), place, *old, *new);
            }
            return;
        };
        let mut old_order = Vec::new();
        for (index, item) in new.items().iter().enumerate() {
            let name = item_name(*item).unwrap_or_default();
            let place = fingerprint((place, name));
            if let Some(&earlier) = before.get(name) {
                old_order.push(earlier);
                self.step(Step::Index(index), place, old.item(earlier), *item);
            } else {
                self.whole_item(Step::Index(index), place, Json::Null, *item);
            }
        }
        for (index, item) in old.items().iter().enumerate() {
            if let Some(name) = item_name(*item).filter(|name| !after.contains_key(name)) {
                self.whole_item(Step::Removed(index), fingerprint((place, name)), *item, Json::Null);
            }
        }
        if !old_order.is_sorted() {
            let path = self.path.clone();
            self.changes.push(Change { path, place, old, new, old_weight: 0, new_weight: 0, meaning: Meaning::Order });
        }
    }

    fn whole_item(&mut self, step: Step<'a>, place: u64, old: Json<'a>, new: Json<'a>) {
        self.path.0.push(step);
        self.leaf(place, old, new);
        self.path.0.pop();
    }

    fn leaf(&mut self, place: u64, old: Json<'a>, new: Json<'a>) {
        let echoes_version = !self.old_version.is_empty()
            && new.text() == self.old_version
            && name_has(&self.path, &["version", "revision"]);
        let is_echo = |value| matches!(self.path.0.last(), Some(Step::Key(key)) if is_generation(key, value));
        // A time that is well in the past tells how far the work has got, and not when it was written.
        let is_progress = old.is_set()
            && parse_timestamp(new.text()).is_some_and(|time| self.scales.now - time > OLDEST_STAMP)
            && !name_has(&self.path, &["lasttransitiontime"]);
        let weigh = |value| match (is_echo(value), is_progress) {
            (true, _) => 0,
            (_, true) => fingerprint((place, value)),
            _ => self.scales.weight(place, value),
        };
        let [old_weight, new_weight] = [old, new].map(weigh);
        let meaning = if is_echo(old) && is_echo(new) || echoes_version {
            Meaning::Version
        } else if old_weight == new_weight {
            if old.is_set() != new.is_set() {
                return;
            } else if self.scales.in_order(old) == self.scales.in_order(new) {
                Meaning::Time
            } else if new.items().len() > old.items().len() || is_extended(old.text(), new.text()) {
                Meaning::Duplicate
            } else {
                Meaning::Order
            }
        } else if is_regenerated(old.text(), new.text()) {
            Meaning::Token
        } else if count(old).is_some_and(|old| count(new) == old.checked_add(1)) && name_has(&self.path, &ATTEMPTS) {
            Meaning::Attempts
        } else {
            Meaning::Value
        };
        self.changes.push(Change { path: self.path.clone(), place, old, new, old_weight, new_weight, meaning });
    }
}

/// The index of each item by its name. Returns `None` unless all have names, and no two the same.
fn by_name(list: Json<'_>) -> Option<FxHashMap<&str, usize>> {
    let named = list.items().iter().enumerate().map(|(index, item)| Some((item_name(*item)?, index)));
    named.collect::<Option<FxHashMap<_, _>>>().filter(|named| named.len() == list.items().len())
}

fn name_has(path: &Path<'_>, parts: &[&str]) -> bool {
    let name = path.keys().next_back().unwrap_or_default().to_ascii_lowercase().replace(['-', '_'], "");
    parts.iter().any(|part| name.contains(part))
}

fn count(value: Json<'_>) -> Option<i64> {
    value.int().or_else(|| value.text().parse().ok())
}

fn is_extended(old: &str, new: &str) -> bool {
    new.len() > old.len() && (new.starts_with(old) || new.ends_with(old))
}

/// Whether two texts are the same but for one long run of random characters, as with a password, a salted hash, a
/// certificate or a request's id.
fn is_regenerated(old: &str, new: &str) -> bool {
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let [old, new] = [old, new].map(|text| text.get(head..).unwrap_or_default());
    let tail = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let [old, new] = [old, new].map(|text| text.get(..text.len() - tail).unwrap_or_default());
    let is_random = |text: &[u8]| {
        // Words and names have long runs of one sort of character, and random texts do not.
        let sort = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        let switches = text.iter().zip(text.iter().skip(1)).filter(|(one, next)| sort(one) != sort(next)).count();
        text.len() >= SHORTEST_TOKEN && !text.contains(&b' ') && 6 * switches >= text.len()
    };
    let differing = old.iter().zip(new).filter(|(old, new)| old != new).count();
    10 * old.len().abs_diff(new.len()) <= old.len() && 3 * differing > old.len() && is_random(old) && is_random(new)
}
