//! An object's state: what it means, without times, the order of lists and words, or repeats.
//!
//! A state is the sum of the weights of its values. So a write moves it by the weights of what it has changed, and the
//! rest of the object need not be read.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use write_guard_server::metadata::SERVER_METADATA;
use write_guard_value::json::Json;
use write_guard_value::time::{Nanos, SECOND, parse_duration};

/// The members that usually tell the items of a list apart.
const ITEM_KEYS: [&str; 3] = ["name", "type", "key"];
/// A number that is this close to the present is taken for a time.
const NEAR_SECONDS: f64 = 7.0 * 86_400.0;

pub fn fingerprint(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The name by which a list's item is known, if it has one.
pub fn item_name(item: Json<'_>) -> Option<&str> {
    ITEM_KEYS.iter().find_map(|key| item.get(key).as_text())
}

/// Whether a member repeats the object's generation, which is no part of its state.
pub fn is_generation(key: &str, value: Json<'_>) -> bool {
    key == "observedGeneration" && !value.is_map() && !value.is_list()
}

/// Splits a text at the marks that join a list or a map into one string.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_ascii_whitespace() || ",;|/&\"'()[]{}".contains(c)).filter(|word| !word.is_empty())
}

/// Weighs values as they were at one moment.
#[derive(Clone, Copy)]
pub struct Scales {
    pub now: Nanos,
    /// In a status, a duration is a time that has passed. In a spec it is a setting.
    pub is_status: bool,
}

impl Scales {
    /// The weight of a value at a place. `place` is the fingerprint of the way that leads there.
    pub fn weight(self, place: u64, value: Json<'_>) -> u64 {
        match value.read() {
            Json::Null => 0,
            Json::Map(members) => {
                let counted = members.iter().filter(|(key, member)| !is_generation(key, *member));
                counted.map(|(key, member)| self.weight(fingerprint((place, key)), *member)).fold(0, u64::wrapping_add)
            }
            Json::List(_) => self.parts(place, value).into_iter().fold(0, u64::wrapping_add),
            Json::Text(_) => fingerprint((place, self.parts(place, value))),
            scalar => fingerprint((place, self.in_order(scalar))),
        }
    }

    /// The distinct weights of a list's items, or of a text's words, sorted.
    pub fn parts(self, place: u64, value: Json<'_>) -> Vec<u64> {
        let items = value.items().iter().map(|item| self.item_weight(place, *item));
        let mut parts: Vec<_> = items.chain(words(value.text()).map(|word| self.word_weight(word))).collect();
        parts.sort_unstable();
        parts.dedup();
        parts
    }

    pub fn item_weight(self, list: u64, item: Json<'_>) -> u64 {
        match item_name(item) {
            Some(name) => self.weight(fingerprint((list, name)), item),
            None => fingerprint((list, self.weight(0, item))),
        }
    }

    pub fn word_weight(self, word: &str) -> u64 {
        if self.is_time(word) { 0 } else { fingerprint(word) }
    }

    /// A fingerprint that leaves out only times.
    pub fn in_order(self, value: Json<'_>) -> u64 {
        match value.read() {
            Json::Map(members) => {
                members.iter().fold(1, |sum, (key, member)| fingerprint((sum, key, self.in_order(*member))))
            }
            Json::List(items) => items.iter().fold(2, |sum, item| fingerprint((sum, self.in_order(*item)))),
            Json::Text(text) if words(text).any(|word| self.is_time(word)) => {
                words(text).fold(3, |sum, word| fingerprint((sum, self.word_weight(word))))
            }
            Json::Int(number) if self.is_near(number as f64) => 4,
            Json::Float(number) if self.is_near(number) => 4,
            scalar => fingerprint(scalar),
        }
    }

    /// The weight of what a request asks for, so that a retry has the same as the first try.
    pub fn of_request(self, body: Json<'_>, subresource: &str) -> u64 {
        let is_generated = body.at("metadata.generateName").is_set();
        let is_own = |key: &str| key == "uid" || !(SERVER_METADATA.contains(&key) || is_generated && key == "name");
        let weigh = |&(key, member): &(&str, Json<'_>)| match key {
            "metadata" => {
                let own = member.members().iter().filter(|(key, _)| is_own(key));
                own.map(|(key, value)| self.weight(fingerprint(key), *value)).fold(0, u64::wrapping_add)
            }
            // A whole object carries the status that was read along.
            "status" if subresource.is_empty() && body.get("kind").is_set() => 0,
            _ => Self { is_status: key == "status", ..self }.weight(fingerprint(key), member),
        };
        if body.is_map() { body.members().iter().map(weigh).fold(0, u64::wrapping_add) } else { self.weight(0, body) }
    }

    fn is_time(self, word: &str) -> bool {
        let is_like = |bytes: &[u8], form: &[u8]| {
            let fits =
                |(byte, wanted): (&u8, &u8)| if *wanted == b'#' { byte.is_ascii_digit() } else { byte == wanted };
            bytes.len() >= form.len() && bytes.iter().zip(form).all(fits)
        };
        let bytes = word.as_bytes();
        if bytes.len() < 2 || !bytes.iter().any(u8::is_ascii_digit) {
            return false;
        }
        let word = word.trim_end_matches(['.', ':']);
        bytes.windows(16).any(|window| is_like(window, b"####-##-##T##:##"))
            // A MAC address begins like a time of day.
            || is_like(bytes, b"##:##:##") && !is_like(bytes, b"##:##:##:")
            // Go prints its monotonic clock after a time.
            || word.starts_with("m=+")
            || word.rsplit(['=', ':']).next().and_then(|tail| tail.parse().ok()).is_some_and(|tail| self.is_near(tail))
            || self.is_status && word.ends_with('s') && parse_duration(word).is_some()
    }

    /// Whether a number is about the present, in seconds since 1970 or in a smaller unit.
    fn is_near(self, number: f64) -> bool {
        let now = (self.now / SECOND) as f64;
        number > 1e9 && [1.0, 1e3, 1e6, 1e9].iter().any(|unit| (number / unit - now).abs() < NEAR_SECONDS)
    }
}
