//! Reads paths into Kubernetes objects. What cannot be read becomes an error, and the rest is still read.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use write_guard_forecast::Draft;

use super::collection::{Input, Reason, Unread};
use super::documents::{self, Document};
use super::files::{self, File};
use super::kustomize::Drafts;
use super::recognise::Recogniser;
use super::source::{Origin, Source};
use super::templates;
use crate::error::Error;
use crate::progress;

impl Input {
    /// Reads the objects under some paths. Finding no object at all is an error.
    pub fn read(paths: &[PathBuf]) -> Self {
        let (files, errors) = files::find(paths, |_| false);
        let mut input = Self::from_files(&files, File::read);
        input.errors.extend(errors);
        input.expect_objects(&paths.iter().map(|path| files::name(path)).collect::<Vec<_>>().join(", "), "");
        input
    }

    /// Reads the paths of `--crds`, of which there may be none.
    pub fn read_crds(paths: &[PathBuf]) -> Self {
        let mut crds = if paths.is_empty() { Self::default() } else { Self::read(paths) };
        if !crds.objects.is_empty() && !crds.objects.iter().any(|object| object.is_crd()) {
            crds.errors.push(Error::general("--crds leads to no CustomResourceDefinition".into()));
        }
        crds
    }

    /// Reads YAML or JSON that comes from no file. Finding no object is not an error here.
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
        let mut input = Self::default();
        let mut sources = Vec::new();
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

    /// Gives each object its JSON from a second rendering of the chart, if that differs, as it does with random values.
    pub fn add_second_rendering(&mut self, text: Option<String>) {
        let second = Self::from_texts("", text.into_iter().collect()).objects;
        let mut second: HashMap<_, _> =
            second.into_iter().map(|object| (object.identity(), object.model.json)).collect();
        for object in &mut self.objects {
            object.second_rendering = second.remove(&object.identity()).filter(|json| *json != object.json);
        }
    }

    /// Turns each fragment that follows an object in the same source into an error.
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

    fn add(&mut self, document: &Document<'_>, draft: Option<Draft>) {
        let unread = |at, reason| Unread { source: Arc::clone(document.source), at: Some(at), reason };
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
            Err(error) if !error.is_binary && templates::explains(document, error.at) => {
                self.unread.push(unread(error.at, Reason::Template));
            }
            Err(error) if !error.is_binary && is_other_json(document.source) => {
                self.unread.push(unread(error.at, Reason::OtherJson));
            }
            Err(error) => self.errors.push(document.source.error_at(error.at, error.message)),
        }
    }
}

/// Whether a source is a `.json` file that was merely found in a folder, and shows no sign of a Kubernetes object.
fn is_other_json(source: &Source) -> bool {
    matches!(source.origin, Origin::Found(_) | Origin::Revision(_))
        && source.name.ends_with(".json")
        && !mentions_a_type(&source.text)
}

fn mentions_a_type(text: &str) -> bool {
    text.contains("apiVersion") || text.contains("kind") && text.contains("metadata")
}
