//! From paths to Kubernetes objects. What cannot be read becomes an error, and the rest is still read.

mod documents;
mod edits;
mod events;
pub mod files;
mod json;
mod json_events;
pub mod kustomize;
pub mod locate;
mod object;
mod scalars;
mod sort;
mod source;
pub mod templates;
mod yaml;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;
use write_guard_policy::internal::value::url::without_passwords;

pub use events::silence_parser_panics;
pub use files::{Exclusions, is_stdin};
pub use object::{Draft, Object};
pub use source::{Origin, Source};

use crate::progress;
use documents::{Broken, Document};
use files::File;
use kustomize::Drafts;
use object::Recogniser;

/// A problem with the input, as against a finding in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Error {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub message: String,
}

impl Error {
    pub fn general(message: String) -> Self {
        Self { file: None, line: None, message: without_passwords(message) }
    }

    pub fn in_file(file: &str, line: Option<usize>, message: String) -> Self {
        Self { file: Some(without_passwords(file.into())), line, message: without_passwords(message) }
    }
}

/// Text that was passed over on purpose, and which the user should know of.
pub struct Unread {
    pub source: Arc<Source>,
    pub at: Option<usize>,
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    ChartTemplate,
    Template,
    /// JSON with comments, say, that belongs to some other tool.
    OtherJson,
    Encrypted,
    /// A file that holds only unquoted text, such as a link's target or an encrypted file in ASCII.
    BareText,
    /// A document with a type that is not known, and without metadata.
    Nameless,
}

impl Reason {
    /// Whether the text stands for content that cannot be seen here.
    pub fn hides_objects(self) -> bool {
        matches!(self, Self::ChartTemplate | Self::Template | Self::Encrypted | Self::BareText)
    }
}

#[derive(Default)]
pub struct Input {
    pub objects: Vec<Object>,
    /// Kustomize patches, which must not be taken for the objects that they name.
    pub patches: Vec<Object>,
    pub files: usize,
    /// Documents that are not Kubernetes objects.
    pub skipped: usize,
    pub unread: Vec<Unread>,
    pub errors: Vec<Error>,
    /// Where skipped documents begin that are errors if they follow an object.
    fragments: Vec<(Arc<Source>, usize)>,
}

impl Input {
    /// The objects under some paths, of which there must be at least one.
    pub fn read(paths: &[PathBuf]) -> Self {
        let (files, errors) = files::find(paths, |_| false);
        let mut input = Self::from_files(&files, File::read);
        input.errors.extend(errors);
        input.expect_objects(&paths.iter().map(|path| files::name(path)).collect::<Vec<_>>().join(", "), "");
        input
    }

    /// YAML or JSON that is in no file. It may hold no object.
    pub fn from_texts(name: &str, texts: Vec<String>) -> Self {
        Self::from_sources(texts.into_iter().map(|text| Source::new(name.into(), text, Origin::Stream)))
    }

    pub fn from_sources(sources: impl IntoIterator<Item = Source>) -> Self {
        Self::from_drafts(&sources.into_iter().map(|source| (Arc::new(source), None)).collect::<Vec<_>>())
    }

    pub fn from_files(files: &[File], read: impl Fn(&File) -> Result<Source, Error> + Sync) -> Self {
        let drafts = Drafts::around(files.iter().map(|file| file.real_path.as_path()));
        let with_edits = |file: &File| {
            let mut source = read(file)?;
            source.edits = drafts.edits_of(&file.real_path);
            Ok(Arc::new(source))
        };
        let texts: Vec<_> = files.par_iter().map(with_edits).collect();
        let (mut input, mut sources) = (Self::default(), Vec::new());
        for (file, text) in files.iter().zip(texts) {
            match text {
                Ok(source) if source.text.contains("{{") && templates::chart_of(&file.real_path).is_some() => {
                    input.unread.push(Unread { source, at: None, reason: Reason::ChartTemplate });
                }
                Ok(source) if source.text.starts_with("version https://git-lfs.") => {
                    let message = "it is only a pointer of Git LFS, so its content was not read";
                    input.errors.push(Error::in_file(&source.name, None, message.into()));
                }
                Ok(source) => sources.push((source, drafts.of(&file.real_path))),
                Err(error) => input.errors.push(error),
            }
        }
        input.joined(Self::from_drafts(&sources))
    }

    fn from_drafts(sources: &[(Arc<Source>, Option<Draft>)]) -> Self {
        let documents: Vec<_> = sources
            .par_iter()
            .flat_map_iter(|(source, draft)| documents::split(source).into_iter().map(|document| (document, *draft)))
            .collect();
        let bar = progress::bar("Reading", documents.len());
        let add = |mut input: Self, (document, draft): &(Document<'_>, Option<Draft>)| {
            input.add(document, *draft);
            bar.inc(1);
            input
        };
        let parts: Vec<_> = documents.par_iter().fold(Self::default, add).collect();
        let mut input = parts.into_iter().fold(Self { files: sources.len(), ..Self::default() }, Self::joined);
        input.unread.dedup_by(|later, kept| Arc::ptr_eq(&later.source, &kept.source) && later.reason == kept.reason);
        input.refuse_fragments();
        input
    }

    fn refuse_fragments(&mut self) {
        let starts = self.objects.iter().rev().map(|object| (Arc::as_ptr(&object.source), object.start()));
        let first_object: HashMap<_, _> = starts.collect();
        for (source, at) in std::mem::take(&mut self.fragments) {
            if first_object.get(&Arc::as_ptr(&source)).is_some_and(|first| *first < at) {
                let message = "this document is no Kubernetes object, and looks like a part of the one before it: \
                    remove the --- line between them";
                self.errors.push(source.error_at(at, message.into()));
                self.skipped -= 1;
            }
        }
    }

    pub fn joined(mut self, other: Self) -> Self {
        self.objects.extend(other.objects);
        self.patches.extend(other.patches);
        self.files += other.files;
        self.skipped += other.skipped;
        self.unread.extend(other.unread);
        self.errors.extend(other.errors);
        self.fragments.extend(other.fragments);
        self
    }

    fn add(&mut self, document: &Document<'_>, draft: Option<Draft>) {
        let unread = |at, reason| Unread { source: Arc::clone(document.source), at: Some(at), reason };
        if let Some(at) = document.text().find('\0') {
            let message = "it has a NUL byte, so it is no UTF-8 text: it may be compressed, encrypted or damaged, \
                or be UTF-16 without a byte-order mark";
            return self.errors.push(document.source.error_at(document.span.start + at, message.into()));
        }
        match document.parse() {
            Ok(parsed) => {
                let may_matter = |_: &usize| mentions_a_type(document.text());
                match parsed.unread.filter(may_matter) {
                    Some(at) if templates::explains(document, at) => {
                        return self.unread.push(unread(at, Reason::Template));
                    }
                    Some(at) => {
                        let remedy = if document.text().contains("\r---") {
                            "its lines end in a lone carriage return, so save it with LF or CRLF"
                        } else {
                            "mend the indentation, or begin the next document with a --- line"
                        };
                        let message = format!("the document ends here, and kubectl ignores the rest of it: {remedy}");
                        self.errors.push(document.source.error_at(at, message));
                    }
                    None => {}
                }
                Recogniser { document, draft, input: self }.add_document(parsed);
            }
            Err(Broken { at, .. }) if templates::explains(document, at) => {
                self.unread.push(unread(at, Reason::Template))
            }
            Err(Broken { at, .. }) if is_other_json(document.source) => self.unread.push(unread(at, Reason::OtherJson)),
            Err(Broken { at, message }) => self.errors.push(document.source.error_at(at, message)),
        }
    }

    /// Makes it an error if there is nothing to check, so that a failed rendering cannot pass a gate.
    pub fn expect_objects(&mut self, place: &str, advice: &str) {
        if self.objects.is_empty() && self.patches.is_empty() && self.errors.is_empty() {
            let has_chart = self.unread.iter().any(|unread| unread.reason == Reason::ChartTemplate);
            let advice = if has_chart { ": to check a chart, add --render" } else { advice };
            self.errors.push(Error::general(format!("no Kubernetes object in {place}{advice}")));
        }
    }

    /// Turns every repeat of an object into an error. Namespaces must be settled.
    pub fn refuse_repeats(&mut self) {
        let mut first = HashMap::with_capacity(self.objects.len());
        let mut is_first = Vec::with_capacity(self.objects.len());
        for object in &self.objects {
            // A chart may hold a hook twice, for different moments.
            let may_repeat = object.name.is_empty() || object.is_hook;
            let identity = [&object.group, &object.kind, &object.name, &object.namespace];
            let earlier: &Object = if may_repeat { object } else { first.entry(identity).or_insert(object) };
            is_first.push(std::ptr::eq(earlier, object));
            if !std::ptr::eq(earlier, object) {
                let (file, line) = (&earlier.source.name, earlier.source.line_of(earlier.start()));
                self.errors.push(object.error(format!(
                    "{} {} is given twice: also at {file}:{line}. Compare one environment at a time",
                    object.kind, object.name
                )));
            }
        }
        let mut is_first = is_first.into_iter();
        self.objects.retain(|_| is_first.next() == Some(true));
    }
}

fn is_other_json(source: &Source) -> bool {
    matches!(source.origin, Origin::Found(_) | Origin::Revision(_))
        && source.name.ends_with(".json")
        && !mentions_a_type(&source.text)
}

fn mentions_a_type(text: &str) -> bool {
    text.contains("apiVersion") || text.contains("kind") && text.contains("metadata")
}

/// A file that holds one YAML or JSON document, such as the settings.
pub fn read_single(path: &Path) -> Result<Value, Error> {
    let mut values = values_in(files::name(path), files::read_text(path)?)?;
    match (values.pop(), values.is_empty()) {
        (value, true) => Ok(value.unwrap_or_default()),
        _ => Err(Error::in_file(&files::name(path), None, "expected one document, found more".into())),
    }
}

/// The documents of a text that are not empty.
pub fn values_in(name: String, text: String) -> Result<Vec<Value>, Error> {
    let source = Arc::new(Source::new(name, text, Origin::Stream));
    let mut values = Vec::new();
    for document in documents::split(&source) {
        let parsed = document.parse().map_err(|broken| source.error_at(broken.at, broken.message))?;
        if let Some(at) = parsed.unread {
            return Err(source.error_at(at, "expected one document, found more".into()));
        }
        values.extend(serde_json::from_str(&parsed.json).ok().filter(|value: &Value| !value.is_null()));
    }
    Ok(values)
}
