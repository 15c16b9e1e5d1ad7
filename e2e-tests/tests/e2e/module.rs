//! Runs the built module in the embedded engine, to test its protocol and the five incidents of docs/incidents.md.

use std::sync::{Arc, LazyLock};

use e2e_tests::engine::{Answer, Engine, no_lookups};
use e2e_tests::{findings, recorded, widget_crd};
use serde_json::{Value, json};

static ENGINE: LazyLock<Engine> = LazyLock::new(|| Engine::load(&e2e_tests::module()).unwrap());

fn run(request: &Value, settings: Value) -> Answer {
    assert_eq!(ENGINE.settings_error(&settings).unwrap(), None);
    ENGINE.validate(request, &settings, Arc::new(|_| Ok(widget_crd()))).unwrap()
}

fn found(name: &str, settings: Value) -> Vec<String> {
    findings(&run(&recorded(name), settings).response)
}

#[test]
fn it_speaks_protocol_v1_and_refuses_bad_settings() {
    assert_eq!(ENGINE.call("protocol_version", b"", no_lookups()).unwrap().response, "v1");
    assert!(ENGINE.settings_error(&json!({"lock": []})).unwrap().unwrap().contains(r#"did you mean "locks""#));
}

#[test]
fn an_unreadable_payload_is_accepted_as_not_checked() {
    for payload in [&b""[..], b"\xff", b"[]", b"{\"request\":", br#"{"request":{"kind":7},"settings":{}}"#] {
        let response = ENGINE.call("validate", payload, no_lookups()).unwrap().response;
        assert_eq!((&response["accepted"], findings(&response)), (&json!(true), vec!["not-checked  warn".into()]));
    }
}

#[test]
fn an_ordinary_write_makes_no_sound_and_no_host_call() {
    for name in ["deployment-create", "deployment-image", "deployment-status", "pod-create", "pod-status", "pod-delete"]
    {
        let answer = run(&recorded(&format!("ordinary/{name}")), json!({"preset": "enforce"}));
        assert_eq!(
            (answer.response, answer.log, answer.lookups),
            (json!({"accepted": true}), vec![], vec![]),
            "{name}"
        );
    }
}

#[test]
fn the_interpreter_of_make_demo_answers_as_kubewardens_engine_does() {
    let interpreted = runner::interpreter::load(&e2e_tests::module()).unwrap();
    for name in ["statefulset-claim-label", "pod-stale-status", "widget-tier-change", "ordinary/pod-delete"] {
        // These requests and settings make the module read the clock, write a log line and look up a CRD.
        let settings = json!({"rules": {"early-delete": "deny"}, "minPodAge": "1s"});
        for crds in [no_lookups(), Arc::new(|_| Ok(widget_crd()))] {
            let [own, real] = [&interpreted, &ENGINE]
                .map(|policy| policy.validate(&recorded(name), &settings, crds.clone()).unwrap());
            assert_eq!((own.response, own.log, own.lookups), (real.response, real.log, real.lookups), "{name}");
        }
    }
}

#[test]
fn a_masked_crd_is_enough() {
    assert_eq!(found("widget-tier-change", json!({})), ["immutable-field /spec/tier warn"]);
    assert_eq!(found("widget-applied-typo", json!({})), ["pruned-field /spec/color warn"]);
    assert_eq!(run(&recorded("widget-resize"), json!({})).lookups[0]["name"], "widgets.example.com");
}

#[test]
fn virtual_kubelet_a_stale_status_write_is_repaired() {
    let response = run(&recorded("pod-stale-status"), json!({})).response;
    let pod = &response["mutated_object"];
    assert_eq!([&pod["metadata"]["labels"]["track"], &pod["status"]["phase"]], ["stable", "Running"]);
    assert_eq!(findings(&response)[0], "status-overwrites-metadata /metadata/labels/track repair");
}

#[test]
fn openshift_an_annotation_through_status_passes_and_status_through_main_does_not() {
    assert_eq!(found("node-kubelet-annotation", json!({"preset": "enforce"})), [""; 0]);
    assert_eq!(found("node-status-on-main", json!({})), ["dropped-write /status/capacity/cpu warn"]);
}

#[test]
fn anvil_the_field_is_named_to_the_writer_and_in_the_log() {
    let Answer { response, log, .. } = run(&recorded("statefulset-claim-label"), json!({}));
    assert!(
        response["warnings"][0].as_str().unwrap().contains(r#"spec.volumeClaimTemplates[0].metadata.labels["team"]"#)
    );
    let expected = json!({
        "rule": "immutable-field", "action": "warn", "kind": "StatefulSet", "namespace": "default", "name": "zk", "dryRun": false,
        "user": "system:serviceaccount:operators:controller", "paths": "/spec/volumeClaimTemplates/0/metadata/labels/team",
    });
    assert_eq!(log.len(), 1);
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(log[0][key], *value, "{key}"));
}

#[test]
fn kruise_the_stall_and_its_trigger_are_reported() {
    let lagging_since = |time: &str| {
        let mut request = recorded("widget-unobserved");
        request["oldObject"]["metadata"]["managedFields"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|entry| entry["time"] = time.into());
        findings(&run(&request, json!({})).response)
    };
    assert_eq!(lagging_since("2020-01-01T00:00:00Z"), ["stalled-controller /status/observedGeneration warn"]);
    assert_eq!(lagging_since("2200-01-01T00:00:00Z"), [""; 0]);
    assert_eq!(
        found("ordinary/pod-delete", json!({"rules": {"early-delete": "deny"}, "minPodAge": "900000h"})),
        ["early-delete  deny"]
    );
}

#[test]
fn kopf_the_crd_the_endpoint_and_the_pruned_patch_are_reported() {
    assert_eq!(
        found("crd-bare-status", json!({})),
        ["lossy-crd /spec/versions/0/schema/openAPIV3Schema/properties/status warn"]
    );
    assert_eq!(found("widget-status-on-main", json!({})), ["dropped-write /status/phase warn"]);
    assert_eq!(found("widget-pruned-patch", json!({"rules": {"empty-write": "warn"}})), ["empty-write  warn"]);
}

#[test]
fn a_locks_name_is_in_the_log() {
    let lock = json!({"name": "claims", "paths": ["spec.volumeClaimTemplates"]});
    let log = run(&recorded("statefulset-claim-label"), json!({"preset": "none", "locks": [lock]})).log;
    assert_eq!([&log[0]["rule"], &log[0]["locks"]], ["locked-field", "claims"]);
}
