//! Turns one YAML document into the JSON that kubectl would send. It works event by event, and builds no tree.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use libyaml_safer::ScalarStyle;
use serde_json::Value;
use serde_json::value::RawValue;

use super::events::{Event, EventData, Events, SyntaxError};
use super::scalars::Scalar;

pub const MAX_DEPTH: usize = 127;
const TOO_DEEP: &str = "it is nested more than 127 levels deep";
const MAX_REPEATED_KEYS: usize = 1_000;

/// A key that one map has twice, with different values. The later value counts.
pub struct RepeatedKey {
    /// The keys and indices that lead to it.
    pub path: Vec<String>,
    /// The offset of the key whose value is lost.
    pub earlier: usize,
}

#[derive(Default)]
pub struct Converted {
    /// This is empty if the document is empty.
    pub json: String,
    /// Where the root node begins.
    pub start: usize,
    /// Where each of the root's `items` stands in the text.
    pub items: Vec<Range<usize>>,
    pub repeated_keys: Vec<RepeatedKey>,
    /// The start of text after the document's end, which kubectl does not read.
    pub unread: Option<usize>,
}

pub fn convert(events: Events<'_>) -> Result<Converted, SyntaxError> {
    let size = events.text().len();
    // A request to the server has at most 3 MiB, so no real manifest needs its aliases to add more than this.
    let alias_budget = size.saturating_mul(100).min(size.saturating_mul(4).saturating_add(4 << 20));
    let converter = Converter {
        events,
        json: Vec::with_capacity(size),
        members: Vec::new(),
        path: Vec::new(),
        deepest: 0,
        anchors: HashMap::new(),
        alias_budget,
        converted: Converted::default(),
    };
    converter.document()
}

/// A key and its value, as ranges of the JSON that has been written.
struct Member {
    key: Range<usize>,
    value: Range<usize>,
    /// Its offset in the text, or `None` if `<<` brought it in.
    written_at: Option<usize>,
}

enum Step {
    Key(Range<usize>),
    Index(usize),
}

/// A node that has an anchor, kept so that aliases can copy it.
struct Anchored {
    json: Vec<u8>,
    /// The levels of nesting inside it.
    height: usize,
}

struct Converter<'t> {
    events: Events<'t>,
    json: Vec<u8>,
    /// The members of every map that is still open, the innermost map's last.
    members: Vec<Member>,
    path: Vec<Step>,
    /// The greatest depth that the current node has reached.
    deepest: usize,
    anchors: HashMap<String, Anchored>,
    /// The bytes that anchors and aliases may still copy.
    alias_budget: usize,
    converted: Converted,
}

impl Converter<'_> {
    fn document(mut self) -> Result<Converted, SyntaxError> {
        let Some(root) = self.events.root()? else { return Ok(Converted::default()) };
        let start = root.start;
        self.node(root)?;
        let _document_end = self.events.next()?;
        let unread = match self.events.root() {
            Ok(None) => None,
            Ok(Some(event)) => Some(event.start),
            Err(error) => Some(error.at),
        };
        Ok(Converted { json: String::from_utf8(self.json).unwrap_or_default(), start, unread, ..self.converted })
    }

    fn node(&mut self, event: Event) -> Result<(), SyntaxError> {
        let error = |problem| SyntaxError { at: event.start, problem };
        let start = self.json.len();
        let depth = self.path.len();
        let deepest_before = std::mem::replace(&mut self.deepest, depth);
        let anchor = match event.data {
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let scalar = Scalar::read(value, tag.as_deref(), style).map_err(error)?;
                scalar.write_json(&mut self.json).map_err(error)?;
                anchor
            }
            EventData::Alias { anchor } => {
                self.alias(&anchor).map_err(error)?;
                None
            }
            _ if depth >= MAX_DEPTH => return Err(error(TOO_DEEP)),
            EventData::SequenceStart { anchor, .. } => {
                self.list()?;
                anchor
            }
            EventData::MappingStart { anchor, .. } => {
                self.map()?;
                anchor
            }
            _ => return Err(error("a value is missing")),
        };
        if let Some(name) = anchor {
            spend(&mut self.alias_budget, self.json.len() - start).map_err(error)?;
            self.anchors.insert(name, Anchored { json: self.json[start..].to_vec(), height: self.deepest - depth });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(())
    }

    fn alias(&mut self, name: &str) -> Result<(), &'static str> {
        let anchored = self.anchors.get(name).ok_or("an alias has no anchor: put text that begins with * in quotes")?;
        self.deepest += anchored.height;
        if self.deepest >= MAX_DEPTH {
            return Err(TOO_DEEP);
        }
        spend(&mut self.alias_budget, anchored.json.len())?;
        self.json.extend(&anchored.json);
        Ok(())
    }

    fn child(&mut self, step: Step, event: Event) -> Result<(), SyntaxError> {
        self.path.push(step);
        self.node(event)?;
        self.path.pop();
        Ok(())
    }

    fn list(&mut self) -> Result<(), SyntaxError> {
        let is_root_items = matches!(self.path.as_slice(), [Step::Key(key)] if self.json[key.clone()] == *b"\"items\"");
        let mut items = Vec::new();
        self.json.push(b'[');
        for index in 0.. {
            let Some(event) = self.events.child()? else { break };
            if index > 0 {
                self.json.push(b',');
            }
            let start = event.start;
            self.child(Step::Index(index), event)?;
            if is_root_items {
                items.push(start..self.events.position());
            }
        }
        self.json.push(b']');
        if is_root_items {
            self.converted.items = items;
        }
        Ok(())
    }

    fn map(&mut self) -> Result<(), SyntaxError> {
        let start = self.json.len();
        let first_member = self.members.len();
        let mut has_merged = false;
        self.json.push(b'{');
        while let Some(key_event) = self.events.child()? {
            let at = key_event.start;
            let is_merge = is_merge_key(&key_event.data);
            if self.members.len() > first_member {
                self.json.push(b',');
            }
            let key = self.key(key_event)?;
            self.json.push(b':');
            let value_start = self.json.len();
            let value_event = self.events.next()?;
            self.child(Step::Key(key.clone()), value_event)?;
            let value = value_start..self.json.len();
            if is_merge {
                has_merged = true;
                self.merge(value).ok_or(SyntaxError { at, problem: "<< takes a map or a list of maps" })?;
            } else {
                self.members.push(Member { key, value, written_at: Some(at) });
            }
        }
        let json = &self.json;
        let key = |member: &Member| &json[member.key.clone()];
        self.members[first_member..].sort_by(|a, b| key(a).cmp(key(b)));
        let has_repeated_key = self.members[first_member..].windows(2).any(|pair| key(&pair[0]) == key(&pair[1]));
        if has_merged || has_repeated_key {
            self.keep_last_of_each_key(start, first_member);
        }
        self.members.truncate(first_member);
        self.json.push(b'}');
        Ok(())
    }

    /// Writes a key as a JSON string, and returns its range.
    fn key(&mut self, event: Event) -> Result<Range<usize>, SyntaxError> {
        let at = event.start;
        let error = |problem| SyntaxError { at, problem };
        let start = self.json.len();
        match event.data {
            EventData::Scalar { anchor: None, tag, value, style, .. } => {
                let scalar = Scalar::read(value, tag.as_deref(), style).map_err(error)?;
                let key = scalar.into_key().map_err(error)?;
                Scalar::Text(key).write_json(&mut self.json).map_err(error)?;
            }
            // An anchor keeps its value's type, so the key is written as a value first and put in quotes afterwards.
            EventData::Scalar { .. } | EventData::Alias { .. } => {
                self.node(event)?;
                match self.json[start] {
                    b'"' => {}
                    b'{' | b'[' | b'n' => return Err(error("a key is not text")),
                    _ => {
                        self.json.insert(start, b'"');
                        self.json.push(b'"');
                    }
                }
            }
            _ => return Err(error("a key is a map or a list, as happens with an unquoted {{")),
        }
        Ok(start..self.json.len())
    }

    /// Adds the members that `<<` names. To kubectl they replace those before them, and the first map of a list wins.
    fn merge(&mut self, value: Range<usize>) -> Option<()> {
        let json = self.json[value].to_vec();
        let maps: Vec<BTreeMap<String, &RawValue>> = if json.starts_with(b"[") {
            serde_json::from_slice(&json).ok()?
        } else {
            vec![serde_json::from_slice(&json).ok()?]
        };
        for (key, value) in maps.into_iter().rev().flatten() {
            let start = self.json.len();
            Scalar::Text(key).write_json(&mut self.json).ok()?;
            let middle = self.json.len();
            self.json.extend(value.get().as_bytes());
            self.members.push(Member { key: start..middle, value: middle..self.json.len(), written_at: None });
        }
        Some(())
    }

    /// Writes the open map again, with each key once. Its members must be sorted, equal keys in the order of the text.
    fn keep_last_of_each_key(&mut self, start: usize, first_member: usize) {
        let json = &self.json;
        let mut kept = Vec::new();
        for same_key in self.members[first_member..].chunk_by(|a, b| json[a.key.clone()] == json[b.key.clone()]) {
            let Some((last, earlier)) = same_key.split_last() else { continue };
            kept.push([&json[last.key.clone()], &json[last.value.clone()]].join(&b':'));
            if self.converted.repeated_keys.len() < MAX_REPEATED_KEYS
                && let Some(lost_at) = self.first_lost_value(earlier, last)
            {
                let path = self.path_to(last);
                self.converted.repeated_keys.push(RepeatedKey { path, earlier: lost_at });
            }
        }
        self.json.truncate(start + 1);
        self.json.extend(kept.join(&b','));
    }

    /// Returns the offset of the first member whose value `last` replaces with another. What `<<` brought in is meant
    /// to be replaced, and does not count.
    fn first_lost_value(&self, earlier: &[Member], last: &Member) -> Option<usize> {
        if earlier.iter().all(|member| member.written_at.is_none()) {
            return None;
        }
        let value = |member: &Member| serde_json::from_slice::<Value>(&self.json[member.value.clone()]).ok();
        let kept = value(last);
        earlier.iter().find(|member| member.written_at.is_some() && value(member) != kept)?.written_at
    }

    fn path_to(&self, member: &Member) -> Vec<String> {
        let name = |step: &Step| match step {
            Step::Key(key) => serde_json::from_slice(&self.json[key.clone()]).unwrap_or_default(),
            Step::Index(index) => index.to_string(),
        };
        self.path.iter().chain([&Step::Key(member.key.clone())]).map(name).collect()
    }
}

pub fn is_merge_key(event: &EventData) -> bool {
    let EventData::Scalar { value, tag, style, .. } = event else { return false };
    value == "<<" && tag.as_ref().map_or(*style == ScalarStyle::Plain, |tag| tag.ends_with(":merge"))
}

fn spend(budget: &mut usize, bytes: usize) -> Result<(), &'static str> {
    *budget = budget.checked_sub(bytes).ok_or("its aliases expand it too far")?;
    Ok(())
}
