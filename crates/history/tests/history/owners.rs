//! `bad-owner`, where the history knows the owner.

use serde_json::Value;
use write_guard_history::Source;

use crate::support::{NOTHING, Server, WIDGET, yaml};

fn own(server: &mut Server, who: &str, place: &str, reference: &Value) {
    server.create(who, place, &format!("{{metadata: {{ownerReferences: [{reference}]}}}}"));
}

/// Makes a dependent of a Widget, with this patch to its reference.
fn dependent(place: &str, patch: &str) -> Server {
    let mut server = Server::new(Source::AuditLog);
    let crd = "{spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true}]}}";
    server.create("user", "customresourcedefinitions//widgets.example.com", crd);
    let mut reference = server.create("user", WIDGET, "{}");
    json_patch::merge(&mut reference, &yaml(patch));
    own(&mut server, "operator", place, &reference);
    server
}

#[test]
fn each_way_to_miss_the_owner_is_named() {
    for (place, patch, expected) in [
        ("secrets/elsewhere/a", "{}", "is in the namespace shop"),
        ("nodes//a", "{}", "cluster-scoped"),
        ("nodes//a", "{uid: absent, name: absent}", "cluster-scoped"),
        ("secrets/shop/a", "{apiVersion: other.com/v1}", "has the uid of Widget a"),
        ("secrets/shop/a", "{kind: Gadget}", "has the uid of Widget a"),
        ("secrets/shop/a", "{name: b}", "has the uid of Widget a"),
        ("secrets/shop/a", "{uid: other}", "has another uid"),
        ("secrets/shop/a", "{apiVersion: example.com/v1beta1}", "apiVersion to example.com/v1."),
    ] {
        let words = dependent(place, patch).words();
        assert!(words.contains(expected), "{words}");
    }
}

#[test]
fn a_sound_reference_and_an_absent_owner_are_silent() {
    for patch in ["{}", "{kind: widget}", "{name: absent, uid: absent}"] {
        assert_eq!(dependent("secrets/shop/a", patch).found(), NOTHING, "{patch}");
    }
    let mut server = Server::new(Source::AuditLog);
    let node = server.create("user", "nodes//a", "{}");
    own(&mut server, "operator", "secrets/shop/a", &node);
    assert_eq!(server.found(), NOTHING);
}

#[test]
fn a_replaced_owner_counts_once_the_writer_could_have_known() {
    let after = |meanwhile: fn(&mut Server)| {
        let mut server = Server::new(Source::Suite);
        let reference = server.create("user", WIDGET, "{}");
        server.delete("user", WIDGET);
        server.create("user", WIDGET, "{}");
        meanwhile(&mut server);
        own(&mut server, "operator", "secrets/shop/a", &reference);
        server.found().len()
    };
    assert_eq!(after(|server| server.wait(1000)), 0);
    assert_eq!(after(|server| server.wait(6000)), 1);
    assert_eq!(after(|server| drop(server.get("operator", WIDGET))), 1);
}

#[test]
fn an_owner_that_is_replaced_afterwards_is_merely_absent() {
    let mut server = dependent("secrets/shop/a", "{}");
    server.delete("user", WIDGET);
    server.create("user", WIDGET, "{}");
    server.patch("operator", "secrets/shop/a", "{data: {a: b}}");
    assert_eq!(server.found(), NOTHING);
}

#[test]
fn a_uid_that_a_test_program_has_made_up_is_undecided() {
    let by_test = |place, patch| {
        let mut server = Server::new(Source::Suite);
        let mut reference = server.create("suite.test", WIDGET, "{}");
        json_patch::merge(&mut reference, &yaml(patch));
        own(&mut server, "suite.test", place, &reference);
        server.found()
    };
    assert_eq!(by_test("secrets/shop/a", "{uid: '1234'}"), ["not-checked /metadata/ownerReferences x1"]);
    assert_eq!(by_test("secrets/shop/a", "{apiVersion: v1}"), ["bad-owner /metadata/ownerReferences x1"]);
    assert_eq!(by_test("secrets/elsewhere/a", "{}"), ["bad-owner /metadata/ownerReferences x1"]);
}
