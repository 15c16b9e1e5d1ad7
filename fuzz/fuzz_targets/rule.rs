//! Any text as a transition rule gets an answer: neither the rewriting nor the `cel` crate panics.
#![no_main]

use serde_json::{Value, json};

struct Crd(Value);

impl write_guard_policy::Host for Crd {
    fn now(&self) -> Option<i128> {
        None
    }

    fn get_crd(&self, _: &str, _: &[&str]) -> Result<Vec<u8>, String> {
        Ok(self.0.to_string().into())
    }
}

libfuzzer_sys::fuzz_target!(|rule: &str| {
    let set = json!({"type": "array", "x-kubernetes-list-type": "set", "items": {}});
    let properties =
        json!({"s": {}, "n": {}, "l": set, "m": {"additionalProperties": {}}, "t": {"format": "date-time"}});
    let rules = json!([{"rule": format!("oldSelf != self && {rule}")}]);
    let schema = json!({"properties": {"spec": {"type": "object", "properties": properties, "x-kubernetes-validations": rules}}});
    let crd = Crd(json!({"spec": {"versions": [{"name": "v1", "schema": {"openAPIV3Schema": schema}}]}}));
    let object = |s, n| json!({"spec": {"s": s, "n": n, "l": [s, "b"], "m": {"a": n}, "t": "2026-01-01T00:00:00Z"}});
    let request = json!({"kind": {"group": "example.com", "version": "v1", "kind": "A"}, "operation": "UPDATE",
        "oldObject": object("1Gi", i64::MIN), "object": object("é😀", i64::MAX)});
    assert!(write_guard_policy::validate(json!({"request": request}).to_string().as_bytes(), &crd).accepted);
});
