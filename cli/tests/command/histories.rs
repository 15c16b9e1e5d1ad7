//! `summary` on the writes of an audit log, and `watch` without a cluster.

use serde_json::{Value, json};

use crate::support::Folder;

/// A patch that sets a ConfigMap's label, at a second of the first hour of 2030.
fn event(second: usize, writer: &str, value: &str) -> Value {
    let time = format!("2030-01-01T00:{:02}:{:02}.000000Z", second / 60, second % 60);
    let metadata = json!({"name": "a", "namespace": "shop", "uid": "u", "resourceVersion": (second + 1).to_string(), "labels": {"tier": value}});
    json!({
        "kind": "Event", "auditID": second.to_string(), "stage": "ResponseComplete", "verb": "patch",
        "requestURI": "/api/v1/namespaces/shop/configmaps/a", "user": {"username": "ci"}, "userAgent": format!("{writer}/v1"),
        "objectRef": {"resource": "configmaps", "namespace": "shop", "name": "a"}, "responseStatus": {"code": 200},
        "responseObject": {"kind": "ConfigMap", "metadata": metadata}, "requestReceivedTimestamp": time, "stageTimestamp": time,
    })
}

/// The log of a fight, with `edit` applied to each event.
fn fight(edit: impl Fn(&mut Value)) -> String {
    let line = |turn: usize| {
        let mut event = event(10 * turn, ["one", "other"][turn % 2], ["gold", "silver"][turn % 2]);
        edit(&mut event);
        format!("{event}\n")
    };
    (0..20).map(line).collect()
}

#[test]
fn a_row_has_the_values_the_writers_the_count_and_the_rate() {
    let output = Folder::with(&[("log", &fight(|_| {}))]).run("summary log");
    assert_eq!(output.status, 1);
    insta::assert_snapshot!(output.stdout);
}

#[test]
fn dry_runs_early_stages_and_writes_before_since_do_not_count() {
    let dry_runs = fight(|event| event["requestURI"] = "/api/v1/namespaces/shop/configmaps/a?dryRun=All".into());
    let received = fight(|event| event["stage"] = "RequestReceived".into());
    let folder = Folder::with(&[("dry", &dry_runs), ("received", &received), ("log", &fight(|_| {}))]);
    for args in ["dry", "received", "log --since 2030-01-01T00:02:00Z"] {
        assert_eq!(folder.run(&format!("summary {args}")).status, 0, "{args}");
    }
}

#[test]
fn a_log_without_objects_says_which_rules_it_could_not_feed() {
    let report = Folder::with(&[("log", &fight(|event| event["responseObject"] = Value::Null))]).report("summary log");
    assert_eq!(report["findings"], json!([]));
    assert!(
        report["notes"][0]
            .as_str()
            .unwrap()
            .starts_with("Of 20 writes, 20 were logged without their objects, so fought-field")
    );
}

#[test]
fn a_line_that_is_cut_anywhere_is_an_error_and_the_rest_is_judged() {
    let line =
        format!(r#"{{"kind":"Event","apiVersion":"audit.k8s.io/v1",{}"#, &event(999, "one", "gold").to_string()[1..]);
    for cut in [&line[..5], &line[..line.len() / 2], &line[line.len() / 2..]] {
        let output = Folder::with(&[("log", &format!("{}{cut}", fight(|_| {})))]).run("summary log");
        output.fails("1 line shows a finding or an audit event and cannot be read");
        assert!(output.stdout.contains("fought-field"), "{}", output.stdout);
    }
}

#[test]
fn a_write_without_a_readable_code_or_time_is_an_error() {
    let edits: [fn(&mut Value); 2] = [
        |event| event["responseStatus"]["code"] = "200".into(),
        |event| (event["stageTimestamp"], event["requestReceivedTimestamp"]) = ("noon".into(), "noon".into()),
    ];
    for edit in edits {
        Folder::with(&[("log", &fight(edit))]).fails("summary log", "20 lines show a finding or an audit event");
    }
}

#[test]
fn a_write_that_is_far_out_of_order_is_an_error() {
    let padded = |second| {
        let mut event = event(second, "one", "gold");
        event["requestObject"] = json!({"data": {"a": "x".repeat(3 << 20)}});
        event["userAgent"] = "kubelet".into();
        format!("{event}\n")
    };
    let log: String = (100..113).map(padded).chain([format!("{}\n", event(1, "one", "gold"))]).collect();
    Folder::with(&[("log", &log)]).fails("summary log", "1 of them came too far out of the order of time");
}

#[test]
fn a_writers_name_and_values_stay_text() {
    let log = fight(|event| {
        event["userAgent"] = format!("\u{1b}[2J\n::error::{}", event["userAgent"].as_str().unwrap()).into();
        event["requestURI"] = "/\u{1b}[2J".into();
    });
    let printed = Folder::with(&[("log", &log)]).run("summary log").stdout;
    assert!(
        printed.contains("fought-field") && !printed.contains('\u{1b}') && !printed.contains("\n::error"),
        "{printed}"
    );
}

#[test]
fn a_watch_without_a_cluster_is_an_error() {
    let folder = Folder::with(&[]);
    folder.fails("watch --for 1s --kubeconfig absent", "cannot use the kubeconfig");
    folder.fails("watch --for soon", "give a duration");
}
