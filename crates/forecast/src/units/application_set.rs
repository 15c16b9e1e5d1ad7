//! Works out the Applications that an ApplicationSet generates.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::definition::{ARGO_FINALIZER, Definition};
use super::fields::{Fields, is_zero, overlay};
use super::selector::selects;

/// A matrix multiplies its generators, so their results are limited.
const MOST_APPLICATIONS: usize = 5_000;

/// What a generator needs of the world. An error is a clause that says why the result is not known.
pub trait Surroundings {
    /// The folders of a git repository that fit a pattern, in which `*` stays within one part of a path.
    fn folders(&self, repository: &str, pattern: &str) -> Result<Vec<String>, String>;
    /// The path and the content of each file of a git repository that fits a pattern, in which `*` crosses slashes.
    fn files(&self, repository: &str, pattern: &str) -> Result<Vec<(String, Value)>, String>;
    /// Runs each Go template with each set of parameters. The result has a list of texts for each set.
    fn run_templates(&self, templates: &[&str], parameters: &[Value]) -> Result<Vec<Vec<String>>, String>;
    /// Parses YAML.
    fn parse(&self, yaml: &str) -> Result<Value, String>;
}

/// The result of an ApplicationSet.
#[derive(Default)]
pub struct Generated {
    /// The Applications that are known.
    pub applications: Vec<Value>,
    /// For each generator whose Applications are not known, a clause that says why.
    pub gaps: Vec<String>,
}

/// Runs the generators of an ApplicationSet.
pub fn generate(set: &Definition, world: &dyn Surroundings) -> Generated {
    let generation = Generation { spec: set.spec(), is_go: set.spec().is_on("goTemplate"), world };
    let mut generated = Generated::default();
    for generator in set.spec().items("generators") {
        match generation.applications(generator) {
            Ok(applications) => generated.applications.extend(applications),
            Err(gap) => generated.gaps.push(gap),
        }
    }
    generated
}

struct Generation<'g> {
    spec: &'g Value,
    /// Whether the templates are Go's. Otherwise `{{name}}` is merely replaced, and the parameters are flat.
    is_go: bool,
    world: &'g dyn Surroundings,
}

/// Returns a generator's type and its settings.
fn type_of(generator: &Value) -> (&str, &Value) {
    let mut members = generator.as_object().into_iter().flatten();
    members.find(|(key, _)| *key != "selector").map_or(("empty", &Value::Null), |(key, settings)| (key, settings))
}

impl Generation<'_> {
    fn applications(&self, generator: &Value) -> Result<Vec<Value>, String> {
        let mut template = self.spec.at("template").clone();
        overlay(&mut template, &without_zeros(type_of(generator).1.at("template")));
        let both = json!({"template": template, "patch": self.spec.text("templatePatch")});
        let complete = |filled: Value| {
            let mut application = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"});
            overlay(&mut application, filled.at("template"));
            if !self.spec.is_on("syncPolicy.preserveResourcesOnDeletion")
                && application.items("metadata.finalizers").is_empty()
            {
                overlay(&mut application, &json!({"metadata": {"finalizers": [ARGO_FINALIZER]}}));
            }
            match self.world.parse(filled.text("patch"))? {
                Value::Null => {}
                patch => json_patch::merge(&mut application, &patch),
            }
            // Argo CD creates each Application in the namespace of its ApplicationSet.
            overlay(&mut application, &json!({"metadata": {"namespace": ""}}));
            Ok(application)
        };
        self.fill(&both, &self.parameters(generator)?)?.into_iter().map(complete).collect()
    }

    fn parameters(&self, generator: &Value) -> Result<Vec<Value>, String> {
        let mut sets = match type_of(generator) {
            ("list", list) => {
                let more = self.world.parse(list.text("elementsYaml"))?;
                let elements = list.items("elements").iter().chain(more.as_array().into_iter().flatten());
                elements.map(|element| self.in_dialect(element)).collect()
            }
            ("git", git) => self.of_git(git)?,
            ("matrix", matrix) => self.of_matrix(matrix.items("generators"))?,
            ("merge", merge) => self.of_merge(merge)?,
            (other, _) => return Err(format!("its generator {other:?} asks something outside the repository")),
        };
        sets.retain(|set| selects(generator.at("selector"), &flat(set)));
        if sets.len() > MOST_APPLICATIONS { Err(too_many()) } else { Ok(sets) }
    }

    fn in_dialect(&self, parameters: &Value) -> Value {
        if self.is_go { parameters.clone() } else { json!(flat(parameters)) }
    }

    fn of_git(&self, git: &Value) -> Result<Vec<Value>, String> {
        let repository = git.text("repoURL");
        let (mut found, mut excluded) = (BTreeMap::new(), Vec::new());
        for (key, entry) in
            ["directories", "files"].iter().flat_map(|key| git.items(key).iter().map(|entry| (*key, entry)))
        {
            let fitting = if key == "files" {
                self.world
                    .files(repository, entry.text("path"))?
                    .into_iter()
                    .map(|(path, content)| (path, Some(content)))
                    .collect()
            } else {
                Vec::from_iter(self.world.folders(repository, entry.text("path"))?.into_iter().map(|path| (path, None)))
            };
            if entry.is_on("exclude") {
                excluded.extend(fitting.into_iter().map(|(path, _)| path));
            } else {
                found.extend(fitting);
            }
        }
        let mut sets = Vec::new();
        for (path, content) in found.iter().filter(|(path, _)| !excluded.contains(path)) {
            let place = self.path_parameters(path, content.is_some(), git.text("pathParamPrefix"));
            let entries = match content {
                Some(Value::Array(entries)) => entries.clone(),
                Some(entry @ Value::Object(_)) => vec![entry.clone()],
                _ => vec![json!({})],
            };
            for entry in entries {
                let mut set = self.in_dialect(&entry);
                overlay(&mut set, &place);
                sets.push(set);
            }
        }
        let values = self.fill(&json!({"values": git.at("values")}), &sets)?;
        for (set, values) in sets.iter_mut().zip(values).filter(|_| git.at("values").is_object()) {
            overlay(set, &self.in_dialect(&values));
        }
        Ok(sets)
    }

    fn path_parameters(&self, path: &str, is_file: bool, prefix: &str) -> Value {
        let (folder, file) = if is_file { path.rsplit_once('/').unwrap_or((".", path)) } else { (path, "") };
        let segments: Vec<_> = folder.split('/').collect();
        let base = segments.last().copied().unwrap_or_default();
        let mut names = vec![("basename", base.into()), ("basenameNormalized", normalized(base))];
        if is_file {
            names.extend([("filename", file.into()), ("filenameNormalized", normalized(file))]);
        }
        if self.is_go {
            let mut place = json!({"path": folder, "segments": segments});
            overlay(&mut place, &Value::from_iter(names));
            return if prefix.is_empty() { json!({"path": place}) } else { json!({prefix: {"path": place}}) };
        }
        let key = if prefix.is_empty() { "path".into() } else { format!("{prefix}.path") };
        let named = names.into_iter().map(|(name, value)| (format!("{key}.{name}"), value));
        let numbered = segments.iter().enumerate().map(|(index, part)| (format!("{key}[{index}]"), (*part).into()));
        named.chain(numbered).chain([(key.clone(), folder.into())]).collect()
    }

    /// The second generator may use the parameters of the first, which win where both have one.
    fn of_matrix(&self, generators: &[Value]) -> Result<Vec<Value>, String> {
        let [first, second] = generators else { return Err("its matrix does not have two generators".into()) };
        let outer = self.parameters(first)?;
        // A git generator's own values are filled in later, with that generator's parameters.
        let mut without_values = second.clone();
        let values = without_values.pointer_mut("/git/values").map(Value::take);
        let mut sets = Vec::new();
        for (outer, mut second) in outer.iter().zip(self.fill(&without_values, &outer)?) {
            if let Some((place, values)) = second.pointer_mut("/git/values").zip(values.clone()) {
                *place = values;
            }
            for mut set in self.parameters(&second)? {
                overlay(&mut set, outer);
                sets.push(set);
            }
            if sets.len() > MOST_APPLICATIONS {
                return Err(too_many());
            }
        }
        Ok(sets)
    }

    fn of_merge(&self, merge: &Value) -> Result<Vec<Value>, String> {
        let Some((first, others)) = merge.items("generators").split_first() else { return Ok(Vec::new()) };
        let key = |set: &Value| merge.texts("mergeKeys").iter().map(|key| set.get(key).cloned()).collect::<Vec<_>>();
        let mut sets = self.parameters(first)?;
        for generator in others {
            for other in self.parameters(generator)? {
                sets.iter_mut().filter(|set| key(set) == key(&other)).for_each(|set| overlay(set, &other));
            }
        }
        Ok(sets)
    }

    /// Fills in every string and key of a template, once for each set of parameters.
    fn fill(&self, template: &Value, sets: &[Value]) -> Result<Vec<Value>, String> {
        if !self.is_go {
            return Ok(sets.iter().map(|set| with_texts(template, &mut |text| replaced(text, set))).collect());
        }
        let mut templates = Vec::new();
        with_texts(template, &mut |text| {
            templates.push(text);
            String::new()
        });
        if templates.is_empty() || sets.is_empty() {
            return Ok(vec![template.clone(); sets.len()]);
        }
        let put_back = |texts: Vec<String>| {
            let mut texts = texts.into_iter();
            with_texts(template, &mut |_| texts.next().unwrap_or_default())
        };
        Ok(self.world.run_templates(&templates, sets)?.into_iter().map(put_back).collect())
    }
}

/// A generator's own template must state some members, and leaves them empty to keep those of the ApplicationSet.
fn without_zeros(template: &Value) -> Value {
    let Value::Object(members) = template else { return template.clone() };
    members
        .iter()
        .filter(|(_, member)| !is_zero(member))
        .map(|(key, member)| (key.clone(), without_zeros(member)))
        .collect()
}

fn too_many() -> String {
    format!("a generator gives more than {MOST_APPLICATIONS} Applications")
}

/// Copies a value, and changes each string and key that has a template's braces.
fn with_texts<'v>(value: &'v Value, change: &mut dyn FnMut(&'v str) -> String) -> Value {
    match value {
        Value::String(text) if text.contains("{{") => change(text).into(),
        Value::Array(items) => items.iter().map(|item| with_texts(item, change)).collect(),
        Value::Object(members) => {
            let changed = |(key, member): (&'v String, &'v Value)| {
                (if key.contains("{{") { change(key) } else { key.clone() }, with_texts(member, change))
            };
            members.iter().map(changed).collect::<Map<_, _>>().into()
        }
        other => other.clone(),
    }
}

/// Replaces each `{{name}}` that is a parameter, and leaves any other as it is.
fn replaced(mut rest: &str, parameters: &Value) -> String {
    let mut result = String::new();
    while let Some((before, (name, after))) =
        rest.split_once("{{").and_then(|(before, open)| Some((before, open.split_once("}}")?)))
    {
        result += before;
        match parameters.get(name.trim()).and_then(Value::as_str) {
            Some(value) => result += value,
            None => result.extend(["{{", name, "}}"]),
        }
        rest = after;
    }
    result + rest
}

/// Returns every scalar of a value as text, under its keys joined with dots.
fn flat(value: &Value) -> BTreeMap<String, String> {
    let members: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(key, member)| (key.clone(), member)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    let mut scalars = BTreeMap::new();
    for (key, member) in members {
        if member.is_object() || member.is_array() {
            scalars.extend(flat(member).into_iter().map(|(inner, text)| (format!("{key}.{inner}"), text)));
        } else {
            scalars.insert(key, member.as_str().map_or_else(|| member.to_string(), String::from));
        }
    }
    scalars
}

/// Makes a name fit for an object.
fn normalized(name: &str) -> String {
    let fit = |c: char| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' };
    name.to_lowercase().chars().map(fit).take(253).collect::<String>().trim_matches(['-', '.']).into()
}
