//! From paths to Kubernetes objects. What cannot be read becomes an error, and the rest is still read.

mod documents;
mod files;
pub mod locate;

use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;
use write_guard_policy::path::{Path, Step};

pub use documents::Document;
pub use files::{Source, is_stdin};

use crate::progress;

/// A problem with the input, as against a finding in it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Error {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub message: String,
}

impl Error {
    pub fn general(message: String) -> Self {
        Self { file: None, line: None, message }
    }

    pub fn in_file(file: &str, line: Option<usize>, message: String) -> Self {
        Self { file: Some(file.into()), line, message }
    }
}

/// One Kubernetes object and where it came from.
pub struct Object {
    pub document: Arc<Document>,
    /// Its place in the `items` of each `List` around it.
    pub within: Vec<usize>,
    pub group: String,
    pub version: String,
    pub kind: String,
    pub namespace: String,
    /// Empty if the server is to generate it.
    pub name: String,
    /// Read from a cluster, rather than written by a person or a tool.
    pub is_stored: bool,
    /// Deleted and made again by Helm or Argo CD.
    pub is_hook: bool,
    /// Text takes a fraction of the memory of a tree.
    pub json: String,
    /// The path in Helm's `# Source:` comment, such as `shop/crds/widget.yaml`.
    pub helm_source: Option<String>,
}

impl Object {
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    pub fn is_crd(&self) -> bool {
        self.kind == "CustomResourceDefinition" && self.group == "apiextensions.k8s.io"
    }

    /// An error at the place where the object begins.
    pub fn error(&self, message: String) -> Error {
        let line = locate::Outline::of(&self.document).find(&self.path()).line;
        Error::in_file(&self.document.source.name, Some(line), message)
    }

    /// From the root of its document.
    pub fn path(&self) -> Path<'static> {
        path_within(&self.within)
    }
}

fn path_within(within: &[usize]) -> Path<'static> {
    Path(within.iter().flat_map(|index| [Step::Key("items"), Step::Index(*index)]).collect())
}

#[derive(Default)]
pub struct Input {
    pub objects: Vec<Object>,
    pub files: usize,
    /// Documents that are not Kubernetes objects.
    pub skipped: usize,
    pub errors: Vec<Error>,
}

impl Input {
    pub fn read(paths: &[PathBuf]) -> Self {
        let (sources, errors) = files::read(paths);
        let mut input = Self::from_sources(&sources);
        input.errors.extend(errors);
        if input.objects.is_empty() && input.errors.is_empty() {
            let names = paths.iter().map(|path| files::name(path)).collect::<Vec<_>>().join(", ");
            input.errors.push(Error::general(format!("no Kubernetes object in {names}")));
        }
        input
    }

    /// YAML or JSON that is in no file. It may hold no object.
    pub fn from_texts(name: &str, texts: Vec<String>) -> Self {
        let sources: Vec<_> = texts.into_iter().map(|text| Arc::new(Source { name: name.into(), text })).collect();
        Self::from_sources(&sources)
    }

    /// Turns every repeat of an object into an error. Namespaces must be settled.
    pub fn refuse_repeats(&mut self) {
        let mut first = std::collections::HashMap::new();
        for object in std::mem::take(&mut self.objects) {
            let identity = [&object.group, &object.kind, &object.name, &object.namespace].map(String::clone);
            let earlier = *first.entry(identity).or_insert(self.objects.len());
            // A chart may hold a hook twice, for different moments.
            match self.objects.get(earlier).filter(|_| !object.name.is_empty() && !object.is_hook) {
                Some(earlier) => {
                    let Error { file, line, .. } = earlier.error(String::new());
                    let place = format!("{}:{}", file.unwrap_or_default(), line.unwrap_or(1));
                    self.errors
                        .push(object.error(format!("{} {} is given twice: also at {place}", object.kind, object.name)));
                }
                None => self.objects.push(object),
            }
        }
    }

    fn from_sources(sources: &[Arc<Source>]) -> Self {
        let documents: Vec<_> = sources.par_iter().flat_map_iter(documents::split).collect();
        let bar = progress::bar("Reading", documents.len());
        let parts: Vec<Self> = documents.into_par_iter().map(Self::from_document).inspect(|_| bar.inc(1)).collect();
        let mut input = Self { files: sources.len(), ..Self::default() };
        for part in parts {
            input.objects.extend(part.objects);
            input.errors.extend(part.errors);
            input.skipped += part.skipped;
        }
        input
    }

    fn from_document(document: Document) -> Self {
        let (mut input, mut faults) = (Self::default(), Vec::new());
        let document = Arc::new(document);
        match document.parse() {
            Ok(values) => values.into_iter().for_each(|value| input.add(&document, Vec::new(), value, &mut faults)),
            Err(error) => input.errors.push(error),
        }
        let outline = (!faults.is_empty()).then(|| locate::Outline::of(&document));
        for (within, message) in faults {
            let line = outline.as_ref().map(|outline| outline.find(&path_within(&within)).line);
            input.errors.push(Error::in_file(&document.source.name, line, message.into()));
        }
        input
    }

    fn add(
        &mut self,
        document: &Arc<Document>,
        within: Vec<usize>,
        mut value: Value,
        faults: &mut Vec<(Vec<usize>, &str)>,
    ) {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let (api_version, kind) = (text(&value["apiVersion"]), text(&value["kind"]));
        if let Some(item_kind) = kind.strip_suffix("List").filter(|_| value["metadata"]["name"].is_null())
            && let Some(items) = value.get_mut("items").and_then(Value::as_array_mut)
        {
            for (index, mut item) in std::mem::take(items).into_iter().enumerate() {
                // The API server leaves these out of the items of a typed list.
                if item.is_object() && item["kind"].is_null() && !item_kind.is_empty() {
                    (item["apiVersion"], item["kind"]) = (api_version.as_str().into(), item_kind.into());
                }
                self.add(document, [within.as_slice(), &[index]].concat(), item, faults);
            }
            return;
        }
        let (group, version) = api_version.split_once('/').unwrap_or(("", &api_version));
        let metadata = &value["metadata"];
        let has_name =
            ["name", "generateName"].iter().any(|key| metadata[key].as_str().is_some_and(|name| !name.is_empty()));
        let is_attempt = !metadata.is_null() && (!api_version.is_empty() || !kind.is_empty())
            || !kind.is_empty()
                && value.get("spec").is_some()
                && write_guard_policy::builtin::is_builtin_group(group)
                && !version.is_empty();
        match () {
            () if value.is_null() => {}
            () if value.as_array().is_some_and(|items| {
                items.iter().any(|item| {
                    item.get("apiVersion").is_some() && item.get("kind").is_some() && item.get("metadata").is_some()
                })
            }) =>
            {
                faults.push((within, "objects must be separate documents or the items of a List, not a bare array"));
            }
            () if !is_attempt || group == "kustomize.config.k8s.io" => self.skipped += 1,
            () if api_version.is_empty() => faults.push((within, "the object has no apiVersion")),
            () if kind.is_empty() => faults.push((within, "the object has no kind")),
            () if !has_name => faults.push((within, "the object has no metadata.name that is a string")),
            () if !metadata["namespace"].is_null() && !metadata["namespace"].is_string() => {
                faults.push((within, "metadata.namespace is not a string: put it in quotes"));
            }
            () => self.objects.push(Object {
                document: Arc::clone(document),
                within,
                group: group.into(),
                version: version.into(),
                kind,
                namespace: text(&metadata["namespace"]),
                name: text(&metadata["name"]),
                is_stored: ["uid", "resourceVersion", "managedFields"]
                    .iter()
                    .any(|key| !metadata[key].is_null() && metadata[key] != ""),
                is_hook: ["helm.sh/hook", "argocd.argoproj.io/hook"]
                    .iter()
                    .any(|key| !metadata["annotations"][key].is_null()),
                json: value.to_string(),
                helm_source: document.helm_source().map(String::from),
            }),
        }
    }
}

/// A file that holds one YAML or JSON document, such as the settings.
pub fn read_single(path: &std::path::Path) -> Result<Value, Error> {
    let source = files::read_file(path)?;
    let values: Result<Vec<_>, _> = documents::split(&source).iter().map(Document::parse).collect();
    let mut values = values?.into_iter().flatten().filter(|value| !value.is_null());
    match (values.next(), values.next()) {
        (value, None) => Ok(value.unwrap_or_default()),
        _ => Err(Error::in_file(&source.name, None, "expected one document, found more".into())),
    }
}
