//! Mutates valid manifests, and compares the command's verdict on each with a real server's.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cluster::{Cluster, JSON, Reply};
use crate::command::program;

/// A manifest with one edit.
pub struct Mutant {
    pub edit: String,
    pub object: Value,
}

/// Returns the object itself, and then each copy of it that has one mistake. A mistake is a misspelt key, or a value
/// that is removed, emptied, misspelt, of another type or out of range.
pub fn mutants(object: &Value) -> Vec<Mutant> {
    let mut all = vec![Mutant { edit: "none".into(), object: object.clone() }];
    let mut pending = vec![String::new()];
    while let Some(pointer) = pending.pop() {
        let value = object.pointer(&pointer).expect("a place in the object");
        let keys = value.as_object().into_iter().flat_map(|members| members.keys());
        pending.extend(keys.map(|key| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))));
        pending.extend((0..value.as_array().map_or(0, Vec::len)).map(|index| format!("{pointer}/{index}")));
        for other in variants(value) {
            let mut mutant = object.clone();
            *mutant.pointer_mut(&pointer).expect("a place in the object") = other;
            // The command does not take a document for an object unless it has a name, an apiVersion and a kind.
            let has_name = ["name", "generateName"]
                .iter()
                .any(|key| mutant["metadata"][key].as_str().is_some_and(|name| !name.is_empty()));
            if has_name && ["apiVersion", "kind"].iter().all(|key| mutant[key] == object[key]) {
                all.push(Mutant {
                    edit: format!("{pointer} = {:.200}", mutant.pointer(&pointer).unwrap().to_string()),
                    object: mutant,
                });
            }
        }
    }
    all
}

/// Returns the wrong values that are tried in the place of this one.
fn variants(value: &Value) -> Vec<Value> {
    let mut variants = match value {
        Value::String(text) => {
            let clipped: String = text.chars().skip(1).collect();
            vec![
                json!("Bad value!"),
                json!(""),
                json!(clipped),
                json!(format!("{text}-x")),
                json!(text.to_uppercase()),
                json!(7),
            ]
        }
        Value::Number(_) => vec![json!(-7), json!(0), json!(70_000), json!(1u64 << 40), json!(1.55), json!("7")],
        Value::Bool(_) => vec![json!("true")],
        Value::Array(items) => vec![json!([]), json!([items.as_slice(), items].concat()), json!({"a": "b"})],
        Value::Object(members) => {
            let without = |key: &String| {
                members
                    .iter()
                    .filter(move |member| member.0 != key)
                    .map(|(key, value)| (key.clone(), value.clone()))
                    .collect::<serde_json::Map<_, _>>()
            };
            let mut variants = vec![json!({}), json!([value])];
            for (key, member) in members {
                let mut misspelt = without(key);
                variants.push(misspelt.clone().into());
                misspelt.insert(format!("{} ", key.to_uppercase()), member.clone());
                variants.push(misspelt.into());
            }
            variants
        }
        Value::Null => Vec::new(),
    };
    variants.push(Value::Null);
    variants.retain(|variant| variant != value);
    variants
}

/// The rules that the command reported for one document, each with its paths.
#[derive(Default, Debug)]
pub struct Verdict {
    pub findings: BTreeMap<String, BTreeSet<String>>,
    pub notes: BTreeMap<String, BTreeSet<String>>,
    pub is_error: bool,
    /// The path and the message of each finding of `invalid-value`.
    pub invalid_values: Vec<(String, String)>,
}

/// Writes each object as a YAML document of one line, so that a line number in a report identifies the object.
pub fn documents<'o>(objects: impl IntoIterator<Item = &'o Value>) -> String {
    objects.into_iter().map(|object| format!("--- {object}\n")).collect()
}

/// Runs the command in the cluster's workspace, and returns its verdict on each of the `count` lines of `new.yaml`.
/// The release is the server's, unless `args` name another.
pub fn verdicts(cluster: &Cluster, args: &str, count: usize) -> Result<Vec<Verdict>> {
    let release = format!("1.{}", cluster.admin.get("/version")?["minor"].as_str().context("the server's version")?);
    let mut command = Command::new(program());
    command.args(args.split(' ')).args(["--output", "json", "--namespace", "default"]);
    if !args.contains("--kubernetes-version") {
        command.args(["--kubernetes-version", &release]);
    }
    let output = command.current_dir(cluster.workspace.path()).output()?;
    let report: Value =
        serde_json::from_slice(&output.stdout).with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
    let mut verdicts: Vec<_> = (0..count).map(|_| Verdict::default()).collect();
    for list in ["findings", "notes", "errors"] {
        for entry in report[list].as_array().context(list)? {
            let line =
                entry["line"].as_u64().filter(|_| entry["file"] == "new.yaml").with_context(|| entry.to_string())?;
            let verdict = &mut verdicts[line as usize - 1];
            let [rule, path] = ["rule", "path"].map(|key| entry[key].as_str().unwrap_or_default().to_owned());
            if list == "findings" {
                if rule == "invalid-value" {
                    verdict.invalid_values.push((path.clone(), entry["message"].as_str().unwrap_or_default().into()));
                }
                verdict.findings.entry(rule).or_default().insert(path);
            } else if list == "notes" {
                verdict.notes.entry(rule).or_default().insert(path);
            } else {
                verdict.is_error = true;
            }
        }
    }
    Ok(verdicts)
}

/// Counts where the command agrees with the server, and lists where it does not.
#[derive(Default)]
pub struct Tally {
    pub tried: usize,
    pub refused: usize,
    pub unknown_fields: usize,
    /// The writes that the server refused and the command passed.
    pub missed: Vec<String>,
    /// The writes that the server accepted, but where the command foresaw a refusal or miscounted the unknown fields.
    pub wrong: Vec<String>,
}

impl Tally {
    pub fn add(&mut self, name: &str, reply: &Reply, verdict: &Verdict) {
        let refusing = ["invalid-value", "clashing-fields", "immutable-field", "unserved-api"];
        let foresees_refusal = verdict.is_error || refusing.iter().any(|rule| verdict.findings.contains_key(*rule));
        let case = format!(
            "{name}: the server: {} {:.300} {:?}; the command: {verdict:?}",
            reply.code,
            reply.body["message"].to_string(),
            reply.warnings
        );
        self.tried += 1;
        match reply.code {
            200 | 201 if foresees_refusal => self.wrong.push(case),
            200 | 201 => {
                let unknown = reply.warnings.iter().filter(|warning| warning.contains("unknown field")).count();
                let pruned =
                    |by_rule: &BTreeMap<String, BTreeSet<String>>| by_rule.get("pruned-field").map_or(0, BTreeSet::len);
                self.unknown_fields += unknown;
                if unknown != pruned(&verdict.findings) + pruned(&verdict.notes) {
                    self.wrong.push(case);
                }
            }
            400 | 422 | 500 => {
                self.refused += 1;
                if !foresees_refusal {
                    self.missed.push(case);
                }
            }
            // An admission plug-in answered before the server validated the object, so there is nothing to compare.
            _ => self.tried -= 1,
        }
    }

    pub fn share_found(&self) -> f64 {
        1.0 - self.missed.len() as f64 / self.refused as f64
    }

    /// Fails on any wrong verdict, or if less than this share of the refusals was found.
    pub fn require(&self, share: f64) -> Result<()> {
        println!("{}\n{self}", self.missed.join("\n"));
        ensure!(self.wrong.is_empty(), "{}\n{} wrong", self.wrong.join("\n"), self.wrong.len());
        ensure!(self.share_found() >= share, "{self}");
        Ok(())
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tried, refused, unknown_fields, .. } = self;
        let found = refused - self.missed.len();
        let percent = 100.0 * self.share_found();
        write!(
            f,
            "{tried} writes, {unknown_fields} unknown fields, {found} of {refused} refusals found ({percent:.1}%)"
        )
    }
}

/// Returns the URL path at which objects of this kind are created, or `None` if the server does not serve the kind.
pub fn collection(cluster: &Cluster, object: &Value) -> Result<Option<String>> {
    let version = object["apiVersion"].as_str().context("an apiVersion")?;
    let root = format!("/{}/{version}", if version.contains('/') { "apis" } else { "api" });
    let resources = cluster.admin.send("GET", &root, JSON, &Value::Null)?.body["resources"].take();
    let is_of_this_kind =
        |resource: &&Value| resource["kind"] == object["kind"] && !resource["name"].to_string().contains('/');
    Ok(resources.as_array().and_then(|resources| resources.iter().find(is_of_this_kind)).map(|resource| {
        let scope = if resource["namespaced"] == true { "/namespaces/default" } else { "" };
        format!("{root}{scope}/{}", resource["name"].as_str().unwrap_or_default())
    }))
}

/// Whether the Service in the reply has a node port that cannot exist. A dry run allocates none, and so lets it pass.
pub fn has_impossible_node_port(reply: &Reply) -> bool {
    let ports = reply.body["spec"]["ports"].as_array().into_iter().flatten();
    ports.filter_map(|port| port["nodePort"].as_i64()).any(|port| !(0..=65_535).contains(&port))
}

/// Returns what the server says to a create, without storing the object.
pub fn create_in_vain(cluster: &Cluster, collection: &str, object: &Value) -> Result<Reply> {
    let send = || cluster.admin.send("POST", &format!("{collection}?dryRun=All"), JSON, object);
    match send().or_else(|_| send()) {
        Ok(reply) if has_impossible_node_port(&reply) => cluster.admin.send("POST", collection, JSON, object),
        Ok(reply) => Ok(reply),
        // Some values make the server's handler panic, and it then drops the connection.
        Err(error) => {
            cluster.admin.get("/version")?;
            Ok(Reply { code: 500, body: json!({"message": error.to_string()}), warnings: Vec::new() })
        }
    }
}

/// Sends every `stride`th mutant of each object to the server as a dry run, and compares the reply with the verdict of
/// `write-guard check`. The command is given `crds`, which must already be installed.
pub fn compare_creates(cluster: &Cluster, objects: &[Value], crds: &[Value], stride: usize) -> Result<Tally> {
    let mut answered = Vec::new();
    for object in objects {
        let Some(collection) = collection(cluster, object)? else { continue };
        for (index, mutant) in mutants(object).into_iter().enumerate().step_by(stride) {
            let reply = create_in_vain(cluster, &collection, &mutant.object)?;
            ensure!(index > 0 || reply.code == 201, "{object} is not valid: {reply:?}");
            answered.push((mutant, Reply { body: json!({"message": reply.body["message"]}), ..reply }));
        }
    }
    cluster.workspace.write("new.yaml", documents(answered.iter().map(|(mutant, _)| &mutant.object)))?;
    cluster.workspace.write("crds.yaml", documents(crds))?;
    let args = if crds.is_empty() { "check new.yaml" } else { "check new.yaml --crds crds.yaml" };
    let mut tally = Tally::default();
    for ((mutant, reply), verdict) in answered.iter().zip(verdicts(cluster, args, answered.len())?) {
        tally.add(&format!("{} {}", mutant.object["kind"], mutant.edit), reply, &verdict);
    }
    Ok(tally)
}
