//! `stuck-finalizer`.

use serde_json::json;
use write_guard_history::{ReadKind, Source, Verb};

use crate::support::{NOTHING, STATUS, Server, WIDGET};

const STUCK: [&str; 1] = ["stuck-finalizer /metadata/finalizers x0"];

fn deleting(source: Source, [manager, deleter]: [&str; 2], finalizer: &str) -> Server {
    let fields = json!({"f:metadata": {"f:finalizers": {format!("v:\"{finalizer}\""): {}}}});
    let metadata = json!({"finalizers": [finalizer], "managedFields": [{"manager": manager, "fieldsV1": fields}]});
    let mut server = Server::new(source);
    server.create(manager, WIDGET, &json!({"metadata": metadata}).to_string());
    server.delete(deleter, WIDGET);
    server
}

/// Lets some seconds of a suite pass, with a step in each.
fn in_suite(writers: [&str; 2], finalizer: &str, seconds: usize, step: fn(&mut Server, usize)) -> Vec<String> {
    let mut server = deleting(Source::Suite, writers, finalizer);
    for second in 0..seconds {
        server.wait(1000);
        step(&mut server, second);
    }
    server.found()
}

fn poll(server: &mut Server, _: usize) {
    server.get("operator", WIDGET);
}

#[test]
fn five_seconds_count_at_a_suites_end_if_the_manager_is_active() {
    let after = |seconds, step| in_suite(["operator", "test"], "example.com/a", seconds, step);
    assert_eq!(after(4, poll), NOTHING);
    assert_eq!(after(6, poll), STUCK);
    let watch = |server: &mut Server, second| {
        if second == 0 {
            server.read("operator", "widgets", ReadKind::WatchOpened);
        }
    };
    assert_eq!(after(6, watch), STUCK);
    assert_eq!(after(60, |server, _| drop(server.get("test", WIDGET))), NOTHING);
}

#[test]
fn progress_puts_the_finding_off_and_a_count_of_attempts_does_not() {
    let after = |step| in_suite(["operator", "test"], "example.com/a", 10, step);
    assert_eq!(
        after(|server, second| server.patch("operator", STATUS, &format!("{{status: {{left: {}}}}}", 99 - second))),
        NOTHING
    );
    assert_eq!(
        after(|server, second| server.patch("operator", STATUS, &format!("{{status: {{attempts: {second}}}}}"))),
        STUCK
    );
    let delete_children = |server: &mut Server, second| {
        server.create("test", &format!("pods/shop/{second}"), "{}");
        server.delete("operator", &format!("pods/shop/{second}"));
    };
    assert_eq!(after(delete_children), NOTHING);
}

#[test]
fn kubernetes_own_finalizer_and_the_deleters_do_not_count_in_a_suite() {
    assert_eq!(in_suite(["operator", "test"], "kubernetes.io/pvc-protection", 700, poll), NOTHING);
    assert_eq!(in_suite(["operator", "operator"], "example.com/a", 10, poll), NOTHING);
    assert_eq!(in_suite(["operator", "test"], "kueue.x-k8s.io/a", 10, poll), STUCK);
}

#[test]
fn a_cluster_waits_ten_minutes_and_the_last_update_ends_it() {
    let after = |minutes: i64, is_released: bool| {
        let mut server = deleting(Source::AuditLog, ["operator", "user"], "example.com/a");
        server.wait(minutes * 60_000);
        if is_released {
            server.patch("operator", WIDGET, "{metadata: {finalizers: null}}");
        }
        server.found()
    };
    assert_eq!(after(9, false), NOTHING);
    assert_eq!(after(11, false), STUCK);
    assert_eq!(after(11, true), NOTHING);
}

#[test]
fn a_deleted_collection_is_unpacked() {
    let item = |name, finalizers| json!({"metadata": {"name": name, "namespace": "shop", "uid": name, "finalizers": finalizers}});
    let list =
        json!({"kind": "WidgetList", "items": [item("held", json!(["example.com/a"])), item("free", json!(null))]});
    let mut server = Server::new(Source::AuditLog);
    server.send("user", Verb::Delete, "widgets/shop", &json!(null), (200, &list), None);
    server.wait(11 * 60_000);
    assert_eq!(server.incidents().iter().map(|incident| incident.name.as_str()).collect::<Vec<_>>(), ["held"]);
}

#[test]
fn a_write_without_its_object_may_have_ended_the_deletion() {
    let mut server = deleting(Source::AuditLog, ["operator", "user"], "example.com/a");
    server.send("operator", Verb::Patch, WIDGET, &json!(null), (200, &json!(null)), None);
    server.wait(11 * 60_000);
    let ending = server.history.finish(server.now);
    assert_eq!((ending.incidents.len(), ending.valueless_writes), (0, 1));
}
