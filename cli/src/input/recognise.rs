//! Tells Kubernetes objects from other documents, and takes lists apart.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use write_guard_forecast::{Draft, DuplicateKey};

use super::classify::{self, DocumentClass};
use super::collection::{Input, Reason, Unread};
use super::documents::{Document, Parsed};
use super::json::{self, Members};
use super::object::Object;
use super::source::Origin;
use super::yaml::RepeatedKey;

/// A value that may be an object or a list of them.
struct Candidate<'j> {
    json: Cow<'j, str>,
    /// The part of the source's text that holds it, or that holds the list around it.
    span: Range<usize>,
    /// Its index in each list between the root of that text and itself.
    within: Vec<usize>,
    repeated_keys: Vec<RepeatedKey>,
    /// Whether it is in a `List` or in Helm's output, where anything but an object makes the tool fail.
    must_be_object: bool,
}

/// What to do with a candidate that is not a list.
enum Treatment {
    ReadAsObject,
    /// It is no object, and stands where the tool demands one.
    Refuse,
    /// Skip it, and tell the user.
    PassOver(Reason),
    /// Skip it, unless it follows an object that it may have been cut off from.
    SkipAsFragment,
    Skip,
}

/// Adds the objects of one document to an [`Input`].
pub struct Recogniser<'r> {
    pub document: &'r Document<'r>,
    /// What kustomizations say of the file.
    pub draft: Option<Draft>,
    pub input: &'r mut Input,
}

impl Recogniser<'_> {
    pub fn add_document(&mut self, parsed: Parsed<'_>) {
        let Parsed { json, start, items, repeated_keys, .. } = parsed;
        let span = start..self.document.span.end;
        let must_be_object = self.is_rendered();
        self.add(Candidate { json, span, within: Vec::new(), repeated_keys, must_be_object }, &items);
    }

    fn is_rendered(&self) -> bool {
        self.document.helm_source.is_some() || matches!(self.document.source.origin, Origin::Chart(_))
    }

    /// Whether the whole file is one unquoted string. Nearly any text parses so, which says nothing about its content.
    fn is_bare_text(&self, candidate: &Candidate<'_>) -> bool {
        let file = self.document.source.text.trim();
        candidate.json.starts_with('"') && !file.starts_with('"') && self.document.text().trim().len() == file.len()
    }

    fn fail(&mut self, candidate: &Candidate<'_>, fault: &str) {
        let template = self.document.helm_source.map(|template| format!(" (from {template})")).unwrap_or_default();
        self.input.errors.push(self.document.source.error_at(candidate.span.start, format!("{fault}{template}")));
    }

    fn pass_over(&mut self, candidate: &Candidate<'_>, reason: Reason) {
        let source = Arc::clone(self.document.source);
        self.input.unread.push(Unread { source, at: Some(candidate.span.start), reason });
    }

    /// Adds a candidate, or each of its items if it is a list. `spans` are the items' places, if they are known.
    fn add(&mut self, mut candidate: Candidate<'_>, spans: &[Range<usize>]) {
        if matches!(&*candidate.json, "" | "null") {
            return;
        }
        let repeated_keys = std::mem::take(&mut candidate.repeated_keys);
        let members = Members::of(&candidate.json);
        let [api_version, kind] = ["apiVersion", "kind"].map(|key| members.text(key).unwrap_or_default());
        if kind.starts_with("ENC[") || is_encrypted_whole(&members) {
            return self.pass_over(&candidate, Reason::Encrypted);
        }
        let items = list_items(&members).filter(|_| !kind.is_empty());
        let is_repeated = |name: &str| repeated_keys.iter().any(|key| key.path == [name]);
        if items.is_some() && is_repeated("items") || is_repeated("metadata") && members.members("metadata").has("uid")
        {
            return self.fail(
                &candidate,
                "two documents have run into one, so the first is lost: put a --- line between them",
            );
        }
        if let Some(items) = items {
            return self.add_items(&candidate, &items, spans, repeated_keys, &api_version, &kind);
        }
        if kind == "List" && members.keys().all(|key| ["apiVersion", "kind", "metadata"].contains(&key)) {
            self.input.skipped += 1;
            return;
        }
        if candidate.json.starts_with('[') && classify::holds_objects(&candidate.json) {
            return self
                .fail(&candidate, "objects must be separate documents or the items of a List, not a bare array");
        }
        let draft = self.draft_of(&candidate, &members);
        match self.treatment(&candidate, &members, draft) {
            Treatment::ReadAsObject => match self.recognise(&members, &api_version, kind, draft) {
                Ok(object) => self.add_object(object, candidate, repeated_keys),
                // A patch with a target needs no name of its own.
                Err(_) if draft.is_some_and(Draft::is_patch) => self.input.skipped += 1,
                Err(fault) => self.fail(&candidate, fault),
            },
            Treatment::Refuse => self.fail(
                &candidate,
                "this is no Kubernetes object, and the tool will refuse it: it has no apiVersion and kind",
            ),
            Treatment::PassOver(reason) => self.pass_over(&candidate, reason),
            Treatment::SkipAsFragment => {
                self.input.fragments.push((Arc::clone(self.document.source), candidate.span.start));
                self.input.skipped += 1;
            }
            Treatment::Skip => self.input.skipped += 1,
        }
    }

    fn treatment(&self, candidate: &Candidate<'_>, members: &Members<'_>, draft: Option<Draft>) -> Treatment {
        let source = self.document.source;
        let is_patch = draft.is_some_and(Draft::is_patch);
        let text = if candidate.within.is_empty() { &source.text[candidate.span.clone()] } else { "" };
        let may_be_fragment = || {
            let is_indented = source.before(candidate.span.start).starts_with(' ');
            is_indented || classify::may_be_fragment(&candidate.json, members)
        };
        match classify::document(members, text) {
            DocumentClass::Object => Treatment::ReadAsObject,
            DocumentClass::Other if candidate.must_be_object => Treatment::Refuse,
            _ if candidate.must_be_object && self.is_rendered() => Treatment::ReadAsObject,
            DocumentClass::Other if self.is_bare_text(candidate) => Treatment::PassOver(Reason::BareText),
            _ if is_patch => Treatment::Skip,
            DocumentClass::UnknownType => Treatment::PassOver(Reason::Nameless),
            DocumentClass::Other if may_be_fragment() => Treatment::SkipAsFragment,
            DocumentClass::Other | DocumentClass::Configuration => Treatment::Skip,
        }
    }

    /// Gives a recognised object its text and its place, and adds it to the objects or the patches.
    fn add_object(&mut self, mut object: Object, candidate: Candidate<'_>, repeated_keys: Vec<RepeatedKey>) {
        object.duplicate_keys = repeated_keys.into_iter().map(|key| self.duplicate_key(key)).collect();
        object.json = candidate.json.into_owned();
        let is_helms = object.helm_source.is_some() && candidate.within.is_empty();
        object.helm_text = is_helms.then(|| self.document.source.text[candidate.span.clone()].into());
        object.span = candidate.span;
        object.within = candidate.within;
        if object.draft.is_some_and(Draft::is_patch) {
            self.input.patches.push(object);
        } else {
            self.input.objects.push(object);
        }
    }

    fn add_items(
        &mut self,
        list: &Candidate<'_>,
        items: &[&str],
        spans: &[Range<usize>],
        mut repeated_keys: Vec<RepeatedKey>,
        api_version: &str,
        kind: &str,
    ) {
        let item_kind = kind.strip_suffix("List").unwrap_or(kind);
        for (index, item) in items.iter().enumerate() {
            let span =
                self.span_in_source(item).or_else(|| spans.get(index).filter(|_| spans.len() == items.len()).cloned());
            let within = if span.is_some() { Vec::new() } else { [list.within.as_slice(), &[index]].concat() };
            let is_inside = |key: &mut RepeatedKey| {
                key.path.len() > 2 && key.path[0] == "items" && key.path[1].parse() == Ok(index)
            };
            let from_item = |key: RepeatedKey| RepeatedKey { path: key.path[2..].to_vec(), ..key };
            let repeated_keys = repeated_keys.extract_if(.., is_inside).map(from_item).collect();
            let json = if item_kind.is_empty() { Cow::from(*item) } else { with_type(item, api_version, item_kind) };
            let span = span.unwrap_or(list.span.clone());
            let must_be_object = list.must_be_object || !api_version.is_empty();
            self.add(Candidate { json, span, within, repeated_keys, must_be_object }, &[]);
        }
    }

    /// Returns the place of `json` in the source's text, if it is a slice of that text and not a copy.
    fn span_in_source(&self, json: &str) -> Option<Range<usize>> {
        let text = &self.document.source.text;
        let start = json.as_ptr().addr().checked_sub(text.as_ptr().addr()).filter(|start| *start < text.len())?;
        Some(start..start + json.len())
    }

    /// Reads an object's type and metadata. [`Self::add_object`] fills in its text and its place.
    fn recognise(
        &self,
        members: &Members<'_>,
        api_version: &str,
        kind: String,
        draft: Option<Draft>,
    ) -> Result<Object, &'static str> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let metadata = members.members("metadata");
        let annotations = metadata.members("annotations");
        let [name, generate_name, namespace] =
            ["name", "generateName", "namespace"].map(|key| metadata.text(key).unwrap_or_default());
        if api_version.is_empty() {
            return Err("the object has no apiVersion");
        }
        if kind.is_empty() {
            return Err("the object has no kind");
        }
        if kind == "List" {
            return Err("the List has no items that are a list");
        }
        if !members.has("metadata") {
            return Err("the object has no metadata: check that key's spelling, and the indentation under it");
        }
        if name.is_empty() && generate_name.is_empty() {
            return Err("the object has no metadata.name that is a string");
        }
        if metadata.has("namespace") && metadata.text("namespace").is_none() {
            return Err("metadata.namespace is not a string: put it in quotes");
        }
        let is_filled = |key| metadata.raw(key).is_some_and(|value| !matches!(value, "null" | "\"\""));
        let source = self.document.source;
        let model = write_guard_forecast::Object {
            group: group.into(),
            version: version.into(),
            kind,
            namespace,
            name,
            is_stored: ["uid", "resourceVersion", "managedFields"].into_iter().any(is_filled),
            is_hook: annotations.has("helm.sh/hook") || annotations.has("argocd.argoproj.io/hook"),
            file: source.name.clone(),
            helm_source: self.document.helm_source.map(String::from),
            is_rendered_here: matches!(source.origin, Origin::Chart(_)),
            draft,
            edits: source.edits.clone(),
            ..Default::default()
        };
        Ok(Object { model, source: Arc::clone(source), span: 0..0, within: Vec::new(), generate_name })
    }

    fn duplicate_key(&self, key: RepeatedKey) -> DuplicateKey {
        let source = self.document.source;
        // A line number in a chart's rendered output would not help, because the user never sees that text.
        let first_line = (!matches!(source.origin, Origin::Chart(_))).then(|| source.line_of(key.earlier));
        DuplicateKey { path: key.path, first_line }
    }

    fn draft_of(&self, candidate: &Candidate<'_>, members: &Members<'_>) -> Option<Draft> {
        let has_directive = || {
            ["delete", "replace", "merge"].iter().any(|how| candidate.json.contains(&format!(r#""$patch":"{how}""#)))
        };
        if self.draft.is_some_and(Draft::is_patch) {
            self.draft
        } else if !self.is_rendered() && candidate.json.contains("\"$patch\"") && has_directive() {
            Some(Draft::Patch)
        } else if members.has("sops") && candidate.json.contains("ENC[") {
            Some(Draft::Encrypted)
        } else {
            self.draft
        }
    }
}

/// Whether SOPS has encrypted the file as a whole, in which case it keeps all of it under `data`.
fn is_encrypted_whole(members: &Members<'_>) -> bool {
    members.has("sops")
        && members.keys().all(|key| ["data", "sops"].contains(&key))
        && members.text("data").is_some_and(|data| data.starts_with("ENC["))
}

/// Returns the JSON of each item. kubectl treats anything with `items` as a list, whatever its kind and name.
fn list_items<'m>(members: &'m Members<'_>) -> Option<Vec<&'m str>> {
    let items = members.raw("items")?;
    if items == "null" { Some(Vec::new()) } else { json::items(items) }
}

/// Adds the `apiVersion` and `kind` that the API server leaves out of the items of a typed list, such as a PodList.
fn with_type<'j>(item: &'j str, api_version: &str, kind: &str) -> Cow<'j, str> {
    let members = Members::of(item);
    match item.strip_prefix('{').filter(|_| members.raw("kind").is_none() && members.has("metadata")) {
        Some(rest) if members.raw("apiVersion").is_some() => format!(r#"{{"kind":{},{rest}"#, Value::from(kind)).into(),
        Some(rest) => {
            format!(r#"{{"apiVersion":{},"kind":{},{rest}"#, Value::from(api_version), Value::from(kind)).into()
        }
        None => item.into(),
    }
}
