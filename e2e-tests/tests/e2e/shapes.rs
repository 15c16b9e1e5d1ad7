//! Compares the shapes of the built-in kinds with a real API server: with its OpenAPI documents, and with how it treats
//! zeros and absent values.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use e2e_tests::cluster::{Cluster, JSON};
use e2e_tests::process::wait_until;
use e2e_tests::webhooks::Webhooks;
use serde_json::{Value, json};
use write_guard_server::shape::{self, GoStruct, ListType, Resource, Shape, Type};
use write_guard_server::versions::Versions;
use write_guard_value::json::Arena;

/// Starts a server with every API version turned on, and returns it with its release.
fn start_server() -> Result<(Cluster, Versions)> {
    let cluster =
        Cluster::start_with(&["--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true"])?;
    let release = Versions::parse(cluster.admin.get("/version")?["gitVersion"].as_str().unwrap());
    Ok((cluster, release.expect("a supported release")))
}

fn group_path(resource: &Resource) -> String {
    match resource.group {
        "" => format!("api/{}", resource.version),
        group => format!("apis/{group}/{}", resource.version),
    }
}

/// Walks a shape beside its OpenAPI schema, and collects the differences in `faults`. `seen` holds the Go types that
/// have been compared already.
struct Comparison<'c> {
    schemas: &'c Value,
    release: Versions,
    seen: &'c mut BTreeSet<GoStruct>,
    faults: &'c mut BTreeSet<String>,
}

impl Comparison<'_> {
    fn expect(&mut self, at: &str, what: &str, ours: Value, theirs: Value) {
        if ours != theirs {
            self.faults.insert(format!("{at}: {what} is {ours}, and on the server {theirs}"));
        }
    }

    fn field(&mut self, at: &str, shape: Shape<'_>, field: &Value) {
        let reference = field["$ref"].as_str().or(field["allOf"][0]["$ref"].as_str());
        let name = reference.and_then(|reference| reference.rsplit('/').next());
        let node = name.map_or(field, |name| &self.schemas[name]);
        let their_type =
            match (name.and_then(|name| name.rsplit('.').next()), node["type"].as_str(), node["format"].as_str()) {
                (Some("Quantity"), ..) => Type::Quantity,
                (Some("IntOrString"), ..) => Type::IntOrText,
                (Some("Time"), ..) => Type::Time,
                (Some("MicroTime"), ..) => Type::MicroTime,
                (Some("RawExtension" | "FieldsV1"), ..) | (_, None, _) => Type::Any,
                (Some(_), ..) => Type::Struct,
                (_, Some("object"), _) => Type::Map,
                (_, Some("array"), _) => Type::List,
                (_, Some("boolean"), _) => Type::Bool,
                (_, Some("integer"), Some("int32")) => Type::Int32,
                (_, Some("integer"), _) => Type::Int64,
                (_, Some("number"), _) => Type::Number,
                (.., Some("byte")) => Type::Bytes,
                _ => Type::Text,
            };
        self.expect(at, "the type", format!("{:?}", shape.value_type()).into(), format!("{their_type:?}").into());
        for allowed in field["enum"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let ours = shape.allowed_values();
            self.expect(
                at,
                &format!("allowing {allowed}"),
                (ours.is_empty() || ours.contains(&allowed)).into(),
                true.into(),
            );
        }
        match their_type {
            Type::List => self.list(at, shape, field),
            Type::Map | Type::Struct => {
                let map_type = field.get("x-kubernetes-map-type").or(node.get("x-kubernetes-map-type"));
                self.expect(at, "atomic", shape.is_atomic().into(), map_type.is_some_and(|it| it == "atomic").into());
                match node.get("additionalProperties") {
                    Some(values) => self.field(&format!("{at}[*]"), shape.member("").unwrap_or_default(), values),
                    None => self.record(shape, node),
                }
            }
            _ => {}
        }
    }

    fn list(&mut self, at: &str, shape: Shape<'_>, field: &Value) {
        let list_type = match (field["x-kubernetes-list-type"].as_str(), field.get("x-kubernetes-patch-merge-key")) {
            (Some("set"), _) => ListType::Set,
            (Some("map"), _) | (None, Some(_)) => ListType::Map,
            _ => ListType::Atomic,
        };
        self.expect(at, "the list type", format!("{:?}", shape.list_type()).into(), format!("{list_type:?}").into());
        let keys = field.get("x-kubernetes-list-map-keys").cloned().unwrap_or(json!([]));
        self.expect(at, "the list's key", shape.list_keys().into(), keys);
        self.field(&format!("{at}[*]"), shape.items(), &field["items"]);
    }

    fn record(&mut self, shape: Shape<'_>, node: &Value) {
        if !self.seen.insert(shape.go_struct()) {
            return;
        }
        let fields: BTreeMap<_, _> =
            shape.fields().filter(|(_, field)| field.releases().include(self.release)).collect();
        let published = node["properties"].as_object().cloned().unwrap_or_default();
        self.expect(
            &format!("{:?}", shape.go_struct()),
            "the fields",
            fields.keys().copied().collect(),
            published.keys().cloned().collect(),
        );
        for (name, field) in fields {
            let (at, Some(theirs)) = (format!("{:?}.{name}", shape.go_struct()), published.get(name)) else { continue };
            let strategy = theirs["x-kubernetes-patch-strategy"].as_str().unwrap_or_default();
            let ours = json!([field.patch_merges(), field.retains_keys(), field.patch_replaces()]);
            self.expect(
                &at,
                "the patch strategy",
                ours,
                ["merge", "retainKeys", "replace"].map(|it| strategy.contains(it)).into(),
            );
            let merge_key =
                if field.patch_merges() { theirs["x-kubernetes-patch-merge-key"].clone() } else { Value::Null };
            self.expect(&at, "the merge key", field.patch_merge_key().into(), merge_key);
            self.field(&at, field, theirs);
        }
    }
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn every_shape_agrees_with_the_servers_openapi() -> Result<()> {
    let (cluster, release) = start_server()?;
    let (mut seen, mut faults, mut documents) = (BTreeSet::new(), BTreeSet::new(), BTreeMap::new());
    wait_until(|| cluster.admin.get("/openapi/v3/apis/apiregistration.k8s.io/v1").is_ok())?;
    for resource in shape::resources().filter(|resource| resource.releases.include(release)) {
        let path = format!("/openapi/v3/{}", group_path(resource));
        let document = documents.entry(path.clone()).or_insert_with(|| cluster.admin.get(&path).unwrap());
        let schemas = &document["components"]["schemas"];
        let name = json!({"group": resource.group, "version": resource.version, "kind": resource.kind});
        let root =
            schemas.as_object().unwrap().values().find(|schema| schema["x-kubernetes-group-version-kind"][0] == name);
        let mut comparison = Comparison { schemas, release, seen: &mut seen, faults: &mut faults };
        comparison.record(resource.shape(), root.expect(resource.kind));
    }
    assert!(seen.len() > 500 && faults.is_empty(), "{} types: {faults:#?}", seen.len());
    Ok(())
}

/// What a skeleton has in its boolean, integer and text fields.
#[derive(Clone, Copy, PartialEq)]
enum Scalars {
    Absent,
    Zero,
}

/// Builds an object in which every struct is present, and every list of structs has one item.
fn skeleton(shape: Shape<'_>, release: Versions, scalars: Scalars) -> Option<Value> {
    match shape.value_type() {
        Type::Struct
            if matches!(shape.go_struct(), GoStruct::ApiextensionsV1JSONSchemaProps | GoStruct::MetaV1ObjectMeta) =>
        {
            None
        }
        Type::Struct => {
            let fields = shape.fields().filter(|(_, field)| field.releases().include(release));
            Some(fields.filter_map(|(name, field)| Some((name, skeleton(field, release, scalars)?))).collect())
        }
        Type::List if shape.items().value_type() == Type::Struct => {
            Some(json!([skeleton(shape.items(), release, scalars)?]))
        }
        Type::Bool if scalars == Scalars::Zero => Some(false.into()),
        Type::Int32 | Type::Int64 | Type::IntOrText if scalars == Scalars::Zero => Some(0.into()),
        Type::Text if scalars == Scalars::Zero => Some("".into()),
        _ => None,
    }
}

/// Compares what admission saw of the skeleton without zeros and with them. Returns the number of fields compared.
fn compare_seen<'a>(
    arena: &'a Arena,
    shape: Shape<'a>,
    sent: &Value,
    [bare, zeroed]: [&Value; 2],
    faults: &mut BTreeSet<String>,
) -> usize {
    if sent.is_array() {
        return compare_seen(arena, shape.items(), &sent[0], [&bare[0], &zeroed[0]], faults);
    }
    let mut count = 0;
    for (name, sent) in sent.as_object().into_iter().flatten().filter(|_| bare.is_object() && zeroed.is_object()) {
        let (field, seen) = (shape.member(name).unwrap(), [&bare[name], &zeroed[name]]);
        if sent.is_object() || sent.is_array() {
            count += compare_seen(arena, field, sent, seen, faults);
            continue;
        }
        let (at, default) = (format!("{:?}.{name}", shape.go_struct()), field.default_value(arena).to_value());
        if !default.is_null() && *seen[0] != default {
            faults.insert(format!("{at}: the default is {default}, and on the server {}", seen[0]));
        }
        // Where an absent value comes back as zero too, the type cannot be told.
        if seen[0] != sent && field.keeps_zero() != (seen[1] == sent) {
            faults.insert(format!("{at}: sent {sent}, and the server made {} of it", seen[1]));
        }
        count += 1;
    }
    count
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn zeros_are_kept_and_defaults_filled_in_as_the_shapes_say() -> Result<()> {
    let (cluster, release) = start_server()?;
    let last = Arc::new(Mutex::new(Value::Null));
    let seen = Arc::clone(&last);
    // Admission sees an object decoded and defaulted, before validation refuses it.
    let recorder = Webhooks::embedded(&cluster.workspace, move |_, request| {
        if request["name"] == "probe" {
            *seen.lock().unwrap() = request["object"].clone();
        }
        json!({"allowed": true})
    })?;
    let rule = json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE"]});
    recorder.register(&cluster, "recorder", &json!({"mutating": true, "rules": [rule]}))?;
    let admitted = |resource: &Resource, mut object: Value| {
        let scope = if resource.is_namespaced { "/namespaces/default" } else { "" };
        object["metadata"] = json!({"name": "probe"});
        let url = format!("/{}{scope}/{}?dryRun=All", group_path(resource), resource.plural);
        cluster.admin.send("POST", &url, JSON, &object).unwrap();
        last.lock().unwrap().take()
    };
    wait_until(|| admitted(shape::versions_of("", "ConfigMap").next().unwrap(), json!({})).is_object())?;
    let (mut count, mut faults) = (0, BTreeSet::new());
    for resource in shape::resources().filter(|resource| resource.releases.include(release)) {
        let [bare, mut zeroed] =
            [Scalars::Absent, Scalars::Zero].map(|scalars| skeleton(resource.shape(), release, scalars).unwrap());
        zeroed.as_object_mut().unwrap().retain(|key, _| key != "apiVersion" && key != "kind");
        let seen = [admitted(resource, bare), admitted(resource, zeroed.clone())];
        count += compare_seen(&Arena::default(), resource.shape(), &zeroed, [&seen[0], &seen[1]], &mut faults);
    }
    assert!(count > 4_000 && faults.is_empty(), "{count} fields: {faults:#?}");
    Ok(())
}
