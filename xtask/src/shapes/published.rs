//! Reads k8s-openapi's source: the kinds, fields and value types of each release.
//! The crate compiles for one release at a time, so its schemas are read as text.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use regex_lite::Regex;
use serde_json::Value;
use walkdir::WalkDir;

/// Kubernetes releases, by their minor numbers.
pub type Releases = BTreeSet<u32>;

pub struct Field {
    /// The field's schema in the newest release that has it.
    pub schema: Value,
    pub releases: Releases,
    pub is_always_required: bool,
}

#[derive(Default)]
pub struct Type {
    pub fields: BTreeMap<String, Field>,
    pub releases: Releases,
    pub resource: Option<Resource>,
}

pub struct Resource {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub is_namespaced: bool,
}

/// The published types, by names such as `core/v1.Probe`.
pub type Types = BTreeMap<String, Type>;

struct Reader {
    name: Regex,
    reference: Regex,
    constant: Regex,
}

/// Each source is a release's minor number and its folder, oldest first.
pub fn read(sources: &[(u32, &Path)]) -> Result<Types> {
    let reader = Reader {
        name: Regex::new(r"^// Generated from definition .*\.([\w-]+)\.(\w+)\.(\w+)\n")?,
        reference: Regex::new(r"__gen\.subschema_for::<.*::(\w+)::(\w+)::(\w+)>\(\)")?,
        constant: Regex::new(r#"const (\w+): &'static str = "(.*)";"#)?,
    };
    let mut types = Types::new();
    for (release, folder) in sources {
        for file in WalkDir::new(folder).sort_by_file_name() {
            let file = file?;
            if file.file_type().is_file() {
                let text = std::fs::read_to_string(file.path())?;
                reader.add(&mut types, *release, &text).with_context(|| format!("in {}", file.path().display()))?;
            }
        }
    }
    Ok(types)
}

impl Reader {
    fn add(&self, types: &mut Types, release: u32, text: &str) -> Result<()> {
        let Some(name) = self.name.captures(text) else { return Ok(()) };
        let published = types.entry(format!("{}/{}.{}", &name[1], &name[2], &name[3])).or_default();
        published.releases.insert(release);
        published.resource = self.resource(text);
        let schema = self.schema(text)?;
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        for (name, schema) in schema["properties"].as_object().into_iter().flatten() {
            let unseen = Field { schema: Value::Null, releases: Releases::new(), is_always_required: true };
            let field = published.fields.entry(name.clone()).or_insert(unseen);
            field.schema = schema.clone();
            field.releases.insert(release);
            field.is_always_required &= required.contains(&name.as_str().into());
        }
        Ok(())
    }

    fn resource(&self, text: &str) -> Option<Resource> {
        let constants: BTreeMap<_, _> =
            self.constant.captures_iter(text).map(|found| (found[1].to_owned(), found[2].to_owned())).collect();
        let plural = constants.get("URL_PATH_SEGMENT").filter(|plural| !plural.is_empty())?;
        (!text.contains("SubResourceScope")).then(|| Resource {
            group: constants["GROUP"].clone(),
            version: constants["VERSION"].clone(),
            kind: constants["KIND"].clone(),
            plural: plural.clone(),
            is_namespaced: text.contains("NamespaceResourceScope"),
        })
    }

    /// The `json_schema!` block is YAML once each reference is written as `"$ref"`, and descriptions are gone.
    fn schema(&self, text: &str) -> Result<Value> {
        let Some((_, block)) = text.split_once("json_schema!(").filter(|(_, block)| block.contains("\"properties\""))
        else {
            return Ok(Value::Null);
        };
        let mut yaml = String::new();
        for line in block.lines().take_while(|line| *line != "        })").map(str::trim) {
            let line = self.reference.replace(line, r#"{"$$ref": "$1/$2.$3"}"#);
            if let Some(reference) = line.strip_prefix("let mut schema_obj = {") {
                yaml += reference.trim_end_matches("};");
            } else if !line.starts_with("\"description\": \"") && !line.starts_with("schema_obj") {
                yaml += &line.replace("({", "{").replace("})", "}");
            }
        }
        Ok(serde_saphyr::from_str(&(yaml + "}"))?)
    }
}
