//! Turns one YAML document into the JSON that kubectl would send, event by event and without a tree.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use libyaml_safer::ScalarStyle;
use serde_json::Value;
use serde_json::value::RawValue;

use super::events::{self, Event, EventData, Events, Fault};
use super::scalars::Scalar;

pub const MAX_DEPTH: usize = 127;
const TOO_DEEP: &str = "it is nested more than 127 levels deep";
const MOST_REPEATED_KEYS: usize = 1_000;

/// A key that one map has twice, with different values. The later one counts.
pub struct RepeatedKey {
    /// Keys and indices.
    pub path: Vec<String>,
    /// The offset of the one that is lost.
    pub earlier: usize,
}

#[derive(Default)]
pub struct Converted {
    /// Empty if the document is.
    pub json: String,
    /// Where the root node begins.
    pub start: usize,
    /// Where each of the root's `items` stands in the text.
    pub items: Vec<Range<usize>>,
    pub repeated_keys: Vec<RepeatedKey>,
    /// The start of text after the document's end, which kubectl does not read.
    pub unread: Option<usize>,
}

pub fn convert(text: &str) -> Result<Converted, Fault> {
    events::read(text, 0, |events| {
        let converter = Converter {
            events,
            json: Vec::with_capacity(text.len()),
            members: Vec::new(),
            path: Vec::new(),
            deepest: 0,
            anchors: HashMap::new(),
            // A request to the server has at most 3 MiB.
            allowance: text.len().saturating_mul(100).min(text.len().saturating_mul(4).saturating_add(4 << 20)),
            converted: Converted::default(),
        };
        converter.document()
    })
}

/// Ranges of the JSON.
struct Member {
    key: Range<usize>,
    value: Range<usize>,
    /// Its offset in the text; `None` if `<<` brought it in.
    written_at: Option<usize>,
}

enum Step {
    Key(Range<usize>),
    Index(usize),
}

struct Anchored {
    json: Vec<u8>,
    height: usize,
}

struct Converter<'t> {
    events: Events<'t>,
    json: Vec<u8>,
    /// Those of every map that is open.
    members: Vec<Member>,
    path: Vec<Step>,
    deepest: usize,
    anchors: HashMap<String, Anchored>,
    /// The bytes that anchors and aliases may still copy.
    allowance: usize,
    converted: Converted,
}

impl Converter<'_> {
    fn document(mut self) -> Result<Converted, Fault> {
        let Some(root) = self.events.root()? else { return Ok(Converted::default()) };
        let start = root.start;
        self.node(root)?;
        self.events.next()?;
        let unread = match self.events.root() {
            Ok(None) => None,
            Ok(Some(event)) => Some(event.start),
            Err(fault) => Some(fault.at),
        };
        Ok(Converted { json: String::from_utf8(self.json).unwrap_or_default(), start, unread, ..self.converted })
    }

    fn node(&mut self, event: Event) -> Result<(), Fault> {
        let fault = |problem| Fault { at: event.start, problem };
        let (start, depth) = (self.json.len(), self.path.len());
        let deepest_before = std::mem::replace(&mut self.deepest, depth);
        let anchor = match event.data {
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let scalar = Scalar::read(value, tag.as_deref(), style == ScalarStyle::Plain);
                scalar.and_then(|scalar| scalar.write_json(&mut self.json)).map_err(fault)?;
                anchor
            }
            EventData::Alias { anchor } => self.alias(&anchor).map(|()| None).map_err(fault)?,
            _ if depth >= MAX_DEPTH => return Err(fault(TOO_DEEP)),
            EventData::SequenceStart { anchor, .. } => self.list().map(|()| anchor)?,
            EventData::MappingStart { anchor, .. } => self.map().map(|()| anchor)?,
            _ => return Err(fault("a value is missing")),
        };
        if let Some(name) = anchor {
            spend(&mut self.allowance, self.json.len() - start).map_err(fault)?;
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
        spend(&mut self.allowance, anchored.json.len())?;
        self.json.extend(&anchored.json);
        Ok(())
    }

    fn child(&mut self, step: Step, event: Event) -> Result<(), Fault> {
        self.path.push(step);
        self.node(event)?;
        self.path.pop();
        Ok(())
    }

    fn list(&mut self) -> Result<(), Fault> {
        let is_items = matches!(self.path.as_slice(), [Step::Key(key)] if self.json[key.clone()] == *b"\"items\"");
        let mut items = Vec::new();
        self.json.push(b'[');
        for index in 0.. {
            let Some(event) = self.events.child()? else { break };
            self.json.extend((index > 0).then_some(b','));
            let start = event.start;
            self.child(Step::Index(index), event)?;
            items.extend(is_items.then(|| start..self.events.position()));
        }
        self.json.push(b']');
        if is_items {
            self.converted.items = items;
        }
        Ok(())
    }

    fn map(&mut self) -> Result<(), Fault> {
        let (start, first) = (self.json.len(), self.members.len());
        let mut has_merged = false;
        self.json.push(b'{');
        while let Some(event) = self.events.child()? {
            let (at, is_merge) = (event.start, is_merge_key(&event.data));
            self.json.extend((self.members.len() > first).then_some(b','));
            let key = self.key(event)?;
            self.json.push(b':');
            let (value_start, event) = (self.json.len(), self.events.next()?);
            self.child(Step::Key(key.clone()), event)?;
            let value = value_start..self.json.len();
            if is_merge {
                has_merged = true;
                self.merge(value).ok_or(Fault { at, problem: "<< takes a map or a list of maps" })?;
            } else {
                self.members.push(Member { key, value, written_at: Some(at) });
            }
        }
        let json = &self.json;
        let key = |member: &Member| &json[member.key.clone()];
        self.members[first..].sort_by(|a, b| key(a).cmp(key(b)));
        if has_merged || self.members[first..].windows(2).any(|pair| key(&pair[0]) == key(&pair[1])) {
            self.keep_last_of_each_key(start, first);
        }
        self.members.truncate(first);
        self.json.push(b'}');
        Ok(())
    }

    fn key(&mut self, event: Event) -> Result<Range<usize>, Fault> {
        let fault = |problem| Fault { at: event.start, problem };
        let start = self.json.len();
        if matches!(event.data, EventData::Scalar { anchor: Some(_), .. } | EventData::Alias { .. }) {
            let at = event.start;
            self.node(event)?;
            match self.json[start] {
                b'"' => {}
                b'{' | b'[' | b'n' => return Err(Fault { at, problem: "a key is not text" }),
                _ => {
                    self.json.insert(start, b'"');
                    self.json.push(b'"');
                }
            }
        } else if let EventData::Scalar { tag, value, style, .. } = event.data {
            let key = Scalar::read(value, tag.as_deref(), style == ScalarStyle::Plain).and_then(Scalar::into_key);
            key.and_then(|key| Scalar::Text(key).write_json(&mut self.json)).map_err(fault)?;
        } else {
            return Err(fault("a key is a map or a list, as happens with an unquoted {{"));
        }
        Ok(start..self.json.len())
    }

    /// Adds the members that `<<` names. To kubectl they replace those before them, and the first map of a list wins.
    fn merge(&mut self, value: Range<usize>) -> Option<()> {
        type Members<'j> = BTreeMap<String, &'j RawValue>;
        let json = self.json[value].to_vec();
        let one = serde_json::from_slice::<Members<'_>>(&json).map(|map| vec![map]);
        let maps = one.or_else(|_| serde_json::from_slice(&json)).ok()?;
        for (key, value) in maps.into_iter().rev().flatten() {
            let start = self.json.len();
            Scalar::Text(key).write_json(&mut self.json).ok()?;
            let middle = self.json.len();
            self.json.extend(value.get().as_bytes());
            self.members.push(Member { key: start..middle, value: middle..self.json.len(), written_at: None });
        }
        Some(())
    }

    /// Writes the open map again. Its members are sorted, equal keys in the order of the text.
    fn keep_last_of_each_key(&mut self, start: usize, first: usize) {
        let json = &self.json;
        let value = |member: &Member| serde_json::from_slice::<Value>(&json[member.value.clone()]).ok();
        let mut members = Vec::new();
        for namesakes in self.members[first..].chunk_by(|a, b| json[a.key.clone()] == json[b.key.clone()]) {
            let Some((last, earlier)) = namesakes.split_last() else { continue };
            members.push([&json[last.key.clone()], &json[last.value.clone()]].join(&b':'));
            if earlier.iter().all(|member| member.written_at.is_none()) {
                continue;
            }
            let kept = value(last);
            let lost = earlier.iter().find_map(|member| member.written_at.filter(|_| value(member) != kept));
            if let Some(earlier) = lost.filter(|_| self.converted.repeated_keys.len() < MOST_REPEATED_KEYS) {
                let name = |step: &Step| match step {
                    Step::Key(key) => serde_json::from_slice(&json[key.clone()]).unwrap_or_default(),
                    Step::Index(index) => index.to_string(),
                };
                let path = self.path.iter().chain([&Step::Key(last.key.clone())]).map(name).collect();
                self.converted.repeated_keys.push(RepeatedKey { path, earlier });
            }
        }
        self.json.truncate(start + 1);
        self.json.extend(members.join(&b','));
    }
}

pub fn is_merge_key(event: &EventData) -> bool {
    matches!(event, EventData::Scalar { value, tag, style, .. } if value == "<<"
        && tag.as_ref().map_or(*style == ScalarStyle::Plain, |tag| tag.ends_with(":merge")))
}

fn spend(allowance: &mut usize, bytes: usize) -> Result<(), &'static str> {
    *allowance = allowance.checked_sub(bytes).ok_or("its aliases expand it too far")?;
    Ok(())
}
