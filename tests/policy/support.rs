//! Builds requests and runs them.

use std::cell::RefCell;

use serde_json::{Value, json};
use write_guard_policy::lookup::Parent;
use write_guard_policy::{Host, Response};
use write_guard_value::time::{Nanos, SECOND};

pub use crate::pointer::set;

/// The clock of every test: 2030-01-01T00:00:00Z.
const NOW: Nanos = 1_893_456_000 * SECOND;
pub const SPEC_SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

pub fn test_data(name: &str) -> Value {
    yaml(&std::fs::read_to_string(format!("{}/test_data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap())
}

pub fn widget_crd() -> Value {
    test_data("widget-crd.yaml")
}

/// `value` with edits, given as a YAML map from pointers to values.
pub fn edited(mut value: Value, edits: &str) -> Value {
    yaml(&format!("{{{edits}}}"))
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(pointer, new)| set(&mut value, pointer, new.clone()));
    value
}

#[derive(Clone, Debug)]
pub struct Case {
    pub request: Value,
    pub settings: Value,
    pub crd: Result<Value, String>,
    pub lookups: RefCell<Vec<Vec<String>>>,
    /// The stored object behind a Scale or a Binding.
    pub parent: Result<Value, String>,
}

impl Host for Case {
    fn now(&self) -> Option<Nanos> {
        Some(NOW)
    }

    fn get_crd(&self, _: &str, field_masks: &[&str]) -> Result<Vec<u8>, String> {
        self.lookups.borrow_mut().push(field_masks.iter().map(|mask| (*mask).into()).collect());
        self.crd.as_ref().map(|crd| crd.to_string().into()).map_err(Clone::clone)
    }

    fn get_parent(&self, _: &Parent<'_>) -> Result<Vec<u8>, String> {
        self.parent.as_ref().map(|parent| parent.to_string().into()).map_err(Clone::clone)
    }
}

impl Case {
    pub fn of(request: Value) -> Self {
        let parent = Err("Policy has not been granted access to Kubernetes resources".into());
        Self { request, settings: json!({}), crd: Ok(widget_crd()), lookups: RefCell::default(), parent }
    }

    pub fn recorded(name: &str) -> Self {
        Self::of(test_data(&format!("{name}.json"))["request"].take())
    }

    /// `target` is `group/Kind` with an optional `/subresource`. The new object is the old one with `edits`.
    pub fn update(target: &str, old: &str, edits: &str) -> Self {
        let [group, kind, subresource] = [0, 1, 2].map(|part| target.split('/').nth(part).unwrap_or_default());
        let old = edited(yaml(&format!("{{{old}}}")), "/metadata/name: a, /metadata/resourceVersion: '7'");
        Self::of(json!({
            "uid": "1", "operation": "UPDATE", "name": "a", "namespace": "shop", "subResource": subresource,
            "kind": {"group": group, "version": "v1", "kind": if subresource == "scale" { "Scale" } else { kind }},
            "resource": {"group": group, "version": "v1", "resource": format!("{}s", kind.to_lowercase())},
            "userInfo": {"username": "dev", "groups": ["developers"]}, "object": edited(old.clone(), edits), "oldObject": old,
        }))
    }

    pub fn create(target: &str, object: &str) -> Self {
        Self::update(target, object, "/metadata/resourceVersion: null").edit("/operation: CREATE, /oldObject: null")
    }

    pub fn edit(self, edits: &str) -> Self {
        Self { request: edited(self.request, edits), ..self }
    }

    pub fn settings(self, settings: &str) -> Self {
        Self { settings: yaml(&format!("{{{settings}}}")), ..self }
    }

    pub fn crd(self, crd: Value) -> Self {
        Self { crd: Ok(crd), ..self }
    }

    pub fn parent(self, parent: &str) -> Self {
        Self { parent: Ok(yaml(&format!("{{{parent}}}"))), ..self }
    }

    pub fn lookup_fails(self, error: &str) -> Self {
        Self { crd: Err(error.into()), ..self }
    }

    /// As the audit scanner sends the stored object.
    pub fn audited(self, side: &str) -> Self {
        let (object, kind) = (&self.request[side], &self.request["kind"]);
        let resource = json!({"group": kind["group"], "version": kind["version"], "resource": kind["kind"]});
        Self::of(
            json!({"uid": object["metadata"]["uid"], "kind": kind, "resource": resource, "operation": "CREATE", "userInfo": {}, "object": object}),
        )
    }

    pub fn run(&self) -> Response {
        write_guard_policy::validate(
            json!({"request": self.request, "settings": self.settings}).to_string().as_bytes(),
            self,
        )
    }

    /// Each as `rule path action`.
    pub fn findings(&self) -> Vec<String> {
        let findings =
            self.run().audit_annotations.get("findings").map_or(json!([]), |text| serde_json::from_str(text).unwrap());
        let line = |finding: &Value| ["rule", "path", "action"].map(|key| finding[key].as_str().unwrap()).join(" ");
        findings.as_array().unwrap().iter().map(line).collect()
    }

    /// The paths that one rule reports. Silence counts only if all was checked.
    pub fn paths(&self, rule: &str) -> Vec<String> {
        let path = |finding: &String| Some(finding.strip_prefix(&format!("{rule} "))?.rsplit_once(' ')?.0.to_owned());
        let findings = self.findings();
        let paths: Vec<_> = findings.iter().filter_map(path).collect();
        let is_unchecked = findings.iter().any(|finding| finding.starts_with("not-checked"));
        assert!(!paths.is_empty() || !is_unchecked, "{:?}", self.run().warnings);
        paths
    }

    pub fn repaired(&self) -> Option<Value> {
        self.run().mutated_object.map(|object| serde_json::from_str(object.get()).unwrap())
    }
}

/// Makes a test of each row: a case, and the paths that the rule must report.
macro_rules! cases {
    ($rule:literal: $($name:ident: $case:expr => [$($path:literal),*];)+) => {$(
        #[test]
        fn $name() {
            assert_eq!($case.paths($rule), <[&str]>::to_vec(&[$($path),*]));
        }
    )+};
}
pub(crate) use cases;
