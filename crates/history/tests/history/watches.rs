//! What a watch shows: writers by their `managedFields`, and the faults of stored objects.

use serde_json::{Value, json};
use write_guard_history::{News, Source};

use crate::support::{NOTHING, START, Server, WIDGET, target, yaml};

fn entry(manager: &str, fields: &str) -> Value {
    json!({"manager": manager, "operation": "Update", "time": "2030-01-01T00:00:00Z", "fieldsV1": yaml(fields)})
}

fn widget(version: usize, entries: &[Value], rest: &str) -> String {
    let mut object =
        json!({"metadata": {"uid": "a", "resourceVersion": version.to_string(), "managedFields": entries}});
    json_patch::merge(&mut object, &yaml(rest));
    object.to_string()
}

fn changes(source: Source, milliseconds: i64, object: impl Fn(usize) -> String) -> Server {
    let mut server = Server::new(source);
    for version in 1..=24 {
        server.wait(milliseconds);
        server.history.changed(target(WIDGET).0, &object(version), server.now);
    }
    server
}

fn sized(version: usize, manager: &str, others: &[Value]) -> String {
    let entries = [&[entry(manager, "{f:spec: {f:size: {}}}")], others].concat();
    widget(version, &entries, &format!("{{spec: {{size: {}}}}}", version % 2))
}

#[test]
fn the_owner_of_the_changed_field_is_the_writer_even_within_one_second() {
    let bystander = [entry("user", "{f:spec: {.: {}}, f:metadata: {f:labels: {}}}")];
    let words =
        changes(Source::Watch, 500, |version| sized(version, ["one", "other"][version % 2], &bystander)).words();
    assert!(words.starts_with("one and other take turns at spec.size"), "{words}");
}

#[test]
fn a_writer_that_only_removes_is_unknown() {
    let object = |version| match version % 2 {
        0 => {
            widget(version, &[entry("injector", "{f:metadata: {f:labels: {f:a: {}}}}")], "{metadata: {labels: {a: b}}}")
        }
        _ => widget(version, &[entry("injector", "{f:metadata: {f:labels: {}}}")], "{}"),
    };
    assert_eq!(changes(Source::Watch, 2000, object).found(), ["not-checked /metadata/labels/a x21"]);
    // At this pace it is a fight or a loop, and a fault either way.
    assert_eq!(changes(Source::Watch, 5, object).found(), ["write-loop /metadata/labels/a x23"]);
}

#[test]
fn a_flip_is_undecided_where_its_cause_may_be_out_of_sight() {
    let flips = |source, others: &[Value]| changes(source, 5, |version| sized(version, "one", others)).found();
    assert_eq!(flips(Source::Watch, &[]), ["write-loop /spec/size x23"]);
    assert_eq!(flips(Source::PartialWatch, &[]), ["not-checked /spec/size x23"]);
    let mut controller = entry("operator", "{f:status: {}}");
    controller["subresource"] = "status".into();
    assert_eq!(flips(Source::Watch, &[controller]), ["not-checked /spec/size x23"]);
}

#[test]
fn a_timer_whose_changes_arrive_in_a_burst_is_no_loop() {
    let object = |version: usize| {
        let time = format!("2030-01-01T00:00:{:02}Z", version / 4);
        let mut own = entry("operator", "{f:status: {f:at: {}}}");
        own["time"] = time.as_str().into();
        widget(version, &[own], &format!("{{status: {{at: '2030-01-01T00:00:00.{version:03}Z'}}}}"))
    };
    assert_eq!(changes(Source::Watch, 1, object).found(), NOTHING);
}

#[test]
fn a_stall_and_a_stuck_deletion_are_reported_when_their_time_has_passed() {
    let entries = [entry("user", "{f:spec: {}}")];
    for (rest, minutes, rule) in [
        ("{metadata: {generation: 2}, status: {observedGeneration: 1}}", 5, "stalled-controller"),
        ("{metadata: {deletionTimestamp: '2030-01-01T00:00:00Z', finalizers: [a/b]}}", 10, "stuck-finalizer"),
    ] {
        let mut server = Server::new(Source::Watch);
        server.history.listed(target(WIDGET).0, &widget(1, &entries, rest), START);
        server.wait(minutes * 60_000 - 10_000);
        assert!(server.history.news().is_empty());
        server.wait(20_000);
        assert!(matches!(server.history.news().as_slice(), [News::Found(found)] if found.finding.rule().id == rule));
        server.wait(60_000);
        assert!(server.history.news().is_empty());
        assert_eq!(server.found().len(), 1);
    }
}

#[test]
fn a_second_list_tells_what_has_changed_unseen() {
    let mut history = Server::new(Source::Watch).history;
    let list = |history: &mut write_guard_history::History, now, objects: &[(&str, usize)]| {
        let listed = objects
            .iter()
            .filter(|(place, version)| history.listed(target(place).0, &widget(*version, &[], "{}"), now));
        (listed.count(), history.list_ended(target("widgets").0, now, now))
    };
    assert_eq!(list(&mut history, 1, &[("widgets/shop/a", 1), ("widgets/shop/b", 2)]), (2, 0));
    assert_eq!(list(&mut history, 2, &[("widgets/shop/a", 1), ("widgets/shop/b", 2)]), (0, 0));
    assert_eq!(list(&mut history, 3, &[("widgets/shop/a", 3)]), (1, 1));
}

#[test]
fn a_value_of_kubernetes_own_that_keeps_being_removed_is_not_checked() {
    let mut creator = entry("operator", "{f:spec: {}}");
    creator["time"] = "2029-01-01T00:00:00Z".into();
    let object = |version| {
        let (fields, rest) =
            [("{f:metadata: {f:labels: {f:a: {}}}}", "{metadata: {labels: {a: b}}}"), ("{f:status: {}}", "{}")]
                [version % 2];
        widget(version, &[creator.clone(), entry("kube-controller-manager", fields)], rest)
    };
    assert_eq!(changes(Source::Watch, 2000, object).found(), ["not-checked /metadata/labels/a x22"]);
}
