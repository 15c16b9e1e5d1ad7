//! Reads Kubernetes' Go types, for what a schema does not tell: pointers, patch strategies and markers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex_lite::Regex;
use walkdir::WalkDir;

/// The `// +key=value` comments above a declaration.
#[derive(Clone, Default)]
pub struct Markers(Vec<(String, String)>);

impl Markers {
    pub fn all(&self, key: &str) -> Vec<&str> {
        self.0.iter().filter(|(name, _)| name == key).map(|(_, value)| value.as_str()).collect()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).first().copied()
    }

    pub fn is_atomic(&self) -> bool {
        self.get("structType").or(self.get("mapType")) == Some("atomic")
    }
}

#[derive(Clone, Default)]
pub struct Field {
    pub is_pointer: bool,
    /// The Go type of the value, or of each item, with its package.
    pub element: String,
    pub markers: Markers,
    pub patch_strategy: String,
    pub patch_merge_key: String,
}

#[derive(Default)]
pub struct Type {
    pub markers: Markers,
    fields: BTreeMap<String, Field>,
    embedded: Vec<String>,
    constants: BTreeSet<String>,
}

/// The Go types, by names such as `core/v1.Probe`.
#[derive(Default)]
pub struct Types(BTreeMap<String, Type>);

struct Reader {
    import: Regex,
    declaration: Regex,
    field: Regex,
    tag: Regex,
    constant: Regex,
}

impl Types {
    /// Reads checkouts of Go modules, oldest first. If several define a field, the last one wins.
    pub fn read(checkouts: &[PathBuf]) -> Result<Self> {
        let reader = Reader {
            import: Regex::new(r#"(?m)^\t(?:(\w+) )?"k8s\.io/.*/(\w+/(\w+))"$"#)?,
            declaration: Regex::new(r"^type (\w+) (?:= )?(\w+\.\w+)?")?,
            field: Regex::new(r"^\t(?:\w+\s+)?(\*?)\S*?([\w.]+)\s+`(.*)`")?,
            tag: Regex::new(r#"(\w+):"([^"]*)""#)?,
            constant: Regex::new(r#"^(?:\t|const )\w+\s+(\w+)\s+= "(.*?)""#)?,
        };
        let mut types = Self::default();
        for file in checkouts.iter().flat_map(|checkout| WalkDir::new(checkout).sort_by_file_name()) {
            let file = file?;
            let name = file.file_name().to_string_lossy();
            if name.starts_with("types") && name.ends_with(".go") || name == "group_version.go" {
                reader.add(&mut types, &package(file.path()), &std::fs::read_to_string(file.path())?);
            }
        }
        Ok(types)
    }

    pub fn is_atomic(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|found| found.markers.is_atomic())
    }

    /// Finds a struct's field by its JSON name, also in embedded structs.
    pub fn field(&self, owner: &str, name: &str) -> Option<&Field> {
        let owner = self.0.get(owner)?;
        owner.fields.get(name).or_else(|| owner.embedded.iter().find_map(|embedded| self.field(embedded, name)))
    }

    /// The values of a type that is marked as an enumeration.
    pub fn enumeration(&self, name: &str) -> Vec<&str> {
        let marked = self.0.get(name).filter(|found| found.markers.get("enum").is_some());
        marked.into_iter().flat_map(|found| &found.constants).map(String::as_str).collect()
    }
}

fn package(file: &Path) -> String {
    let name = |up| file.ancestors().nth(up).and_then(Path::file_name).unwrap_or_default().to_string_lossy();
    format!("{}/{}", name(2), name(1))
}

impl Reader {
    fn add(&self, types: &mut Types, package: &str, text: &str) {
        let import = |found: regex_lite::Captures<'_>| {
            (found.get(1).map_or(&found[3], |alias| alias.as_str()).to_owned(), found[2].to_owned())
        };
        let imports: BTreeMap<_, _> = self.import.captures_iter(text).map(import).collect();
        let qualified = |name: &str| match name.split_once('.') {
            Some((alias, name)) => format!("{}.{name}", imports.get(alias).map_or(alias, String::as_str)),
            None => format!("{package}.{name}"),
        };
        let mut markers = Markers::default();
        let mut owner = String::new();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            if let Some(comment) = line.trim().strip_prefix("//") {
                let marker = comment.trim().strip_prefix('+').map(|text| text.split_once('=').unwrap_or((text, "")));
                markers.0.extend(marker.map(|(key, value)| (key.to_owned(), value.to_owned())));
                continue;
            }
            let markers = std::mem::take(&mut markers);
            if let Some(found) = self.declaration.captures(line) {
                owner = qualified(&found[1]);
                let declared = types.0.entry(owner.clone()).or_default();
                declared.markers = markers;
                // An alias of a struct has the same fields, so it is treated as if it embedded the struct.
                declared.embedded.extend(found.get(2).map(|original| qualified(original.as_str())));
            } else if let Some(found) = self.constant.captures(line) {
                types.0.entry(qualified(&found[1])).or_default().constants.insert(found[2].into());
            } else if let Some(found) = self.field.captures(line) {
                let tag = |key: &str| {
                    self.tag.captures_iter(&found[3]).find(|tag| &tag[1] == key).map(|tag| tag[2].to_owned())
                };
                let Some(json) = tag("json") else { continue };
                let field = Field {
                    is_pointer: !found[1].is_empty(),
                    element: qualified(&found[2]),
                    markers,
                    patch_strategy: tag("patchStrategy").unwrap_or_default(),
                    patch_merge_key: tag("patchMergeKey").unwrap_or_default(),
                };
                let owner = types.0.entry(owner.clone()).or_default();
                match json.split(',').next().unwrap_or_default() {
                    "" => owner.embedded.push(field.element),
                    name => drop(owner.fields.insert(name.into(), field)),
                }
            }
        }
    }
}
