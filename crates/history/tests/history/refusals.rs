//! `refused-write`.

use write_guard_history::{Source, Verb};

use crate::support::{NOTHING, STATUS, Server, WIDGET, rounds};

const INVALID: &str = "{details: {causes: [{field: 'spec.ports[0].port', message: 'Invalid value: 0: too small'}]}}";

fn invalid(server: &mut Server, _: usize) {
    server.refuse("operator", Verb::Patch, WIDGET, "{spec: {ports: [{port: 0}]}}", 422, INVALID);
}

#[test]
fn ten_refusals_are_reported_with_the_field() {
    assert_eq!(rounds(9, invalid).found(), NOTHING);
    assert_eq!(rounds(12, invalid).found(), ["refused-write /spec/ports/0/port x12"]);
    let words = rounds(10, invalid).words();
    assert!(
        words.contains("this patch by operator with 422: spec.ports[0].port: Invalid value: 0: too small"),
        "{words}"
    );
}

#[test]
fn only_a_later_success_of_that_write_withdraws_the_finding() {
    let then = |who, place, patch| {
        let mut server = rounds(12, invalid);
        server.patch(who, place, patch);
        server.found().len()
    };
    assert_eq!(then("operator", WIDGET, "{spec: {ports: [{port: 80}]}}"), 0);
    assert_eq!(then("operator", WIDGET, "{spec: {size: 1}}"), 1);
    assert_eq!(then("operator", STATUS, "{status: {phase: Failed}}"), 1);
    assert_eq!(then("user", WIDGET, "{spec: {size: 2}}"), 1);
}

#[test]
fn a_retry_may_differ_in_times_and_versions_but_a_conflict_may_not() {
    let retried = |code, body: fn(&Server, usize) -> String| {
        rounds(12, |server, number| server.refuse("operator", Verb::Update, WIDGET, &body(server, number), code, "{}"))
            .found()
            .len()
    };
    assert_eq!(
        retried(422, |server, number| format!(
            "{{metadata: {{resourceVersion: '{number}'}}, spec: {{at: '{}'}}}}",
            server.stamp()
        )),
        1
    );
    assert_eq!(retried(422, |_, number| format!("{{spec: {{size: {number}}}}}")), 0);
    assert_eq!(retried(409, |_, _| "{metadata: {resourceVersion: '7'}}".into()), 1);
    assert_eq!(retried(409, |_, number| format!("{{metadata: {{resourceVersion: '{number}'}}}}")), 0);
}

#[test]
fn waiting_is_right_for_some_answers() {
    let count = |(verb, code, message): (Verb, u16, &str)| {
        let status = format!("{{message: '{message}'}}");
        rounds(20, |server, _| server.refuse("operator", verb, "pods/shop/a", "{spec: {}}", code, &status))
            .found()
            .len()
    };
    let sound = [
        (Verb::Create, 409, "already exists"),
        (Verb::Delete, 404, "not found"),
        (Verb::Create, 403, "exceeded quota: small"),
        (Verb::Create, 403, "unable to create new content in namespace shop because it is being terminated"),
        (Verb::Create, 429, "slow down"),
        (Verb::Patch, 500, "failed calling webhook"),
    ];
    assert_eq!(sound.map(count), [0; 6]);
    assert_eq!(
        [(Verb::Create, 403, "is forbidden"), (Verb::Patch, 500, "failed to create typed patch object")].map(count),
        [1; 2]
    );
}

#[test]
fn the_servers_words_never_carry_a_private_value() {
    let messages = [
        "{details: {causes: [{field: 'data[key]', message: 'Invalid value: \"hunter2\": too short'}]}}",
        "{details: {causes: [{field: spec.template, message: 'Invalid value: {\"env\":\"hunter2\"}: field is immutable'}]}}",
        "{message: 'admission webhook \"a\" denied the request: hunter2 is weak'}",
    ];
    for (place, body) in [
        ("secrets/shop/a", "{metadata: {name: a}}"),
        ("pods/shop/a", "{metadata: {name: a}, env: x}"),
        ("pods/shop/a", "{}"),
    ] {
        for status in messages {
            let mut server = Server::new(Source::AuditLog);
            (0..10).for_each(|_| server.refuse("operator", Verb::Update, place, body, 422, status));
            let words = server.words();
            assert!(!words.contains("hunter2"), "{words}");
        }
    }
}
