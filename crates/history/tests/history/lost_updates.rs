//! `erased-value`, where a suite's reads show a lost update.

use serde_json::Value;
use write_guard_history::{ReadKind, Source};

use crate::support::{NOTHING, Server, WIDGET};

/// The operator reads a Widget, and the user then makes this change.
fn outdated(change: &str) -> (Server, Value) {
    let mut server = Server::new(Source::Suite);
    server.create("user", WIDGET, "{spec: {size: 1, hosts: [a], users: 'a,b', taints: [{key: a}]}}");
    let copy = server.get("operator", WIDGET);
    server.patch("user", WIDGET, change);
    (server, copy)
}

fn patched(change: &str, patch: &str) -> Vec<String> {
    let (mut server, _) = outdated(change);
    server.patch("operator", WIDGET, patch);
    server.found()
}

#[test]
fn a_patch_from_the_copy_loses_what_the_other_has_added() {
    let taints = patched("{spec: {taints: [{key: a}, {key: b}]}}", "{spec: {taints: [{key: a}, {key: c}]}}");
    assert_eq!(taints, ["erased-value /spec/taints x1"]);
    assert_eq!(patched("{spec: {hosts: [a, b]}}", "{spec: {hosts: [a, c]}}"), ["erased-value /spec/hosts/1 x1"]);
    assert_eq!(patched("{spec: {users: 'a,b,c'}}", "{spec: {users: 'a,b,d'}}"), ["erased-value /spec/users x1"]);
}

#[test]
fn an_update_without_a_version_puts_the_old_value_back() {
    let (mut server, copy) = outdated("{spec: {size: 2}}");
    server.put("operator", WIDGET, copy, "{metadata: {resourceVersion: null}, spec: {mine: 1}}");
    assert!(
        server
            .words()
            .starts_with("this write by operator undid spec.size (2 -> 1), as it read the object before user")
    );
}

#[test]
fn what_the_writer_means_to_do_is_silent() {
    assert_eq!(patched("{spec: {size: 2}}", "{spec: {mine: 1}}"), NOTHING);
    assert_eq!(patched("{spec: {size: 2}}", "{spec: {size: 1}}"), NOTHING);
    assert_eq!(patched("{spec: {size: 2}}", "{spec: {size: 3, mine: 1}}"), NOTHING);
    assert_eq!(patched("{spec: {run: now}}", "{spec: {run: null, runs: 1}}"), NOTHING);
}

#[test]
fn a_writer_that_may_have_seen_the_change_is_silent() {
    for (place, kind) in
        [(WIDGET, ReadKind::Answered), ("widgets/shop", ReadKind::Answered), ("widgets", ReadKind::WatchOpened)]
    {
        let (mut server, _) = outdated("{spec: {hosts: [a, b]}}");
        server.read("operator", place, kind);
        server.patch("operator", WIDGET, "{spec: {hosts: [a, c]}}");
        assert_eq!(server.found(), NOTHING, "{place}");
    }
}
