//! `fought-field`.

use write_guard_history::Source;

use crate::support::{NOTHING, STATUS, Server, WIDGET, rounds, rounds_on, settings};

fn fight(server: &mut Server, _: usize) {
    server.patch("gitops", WIDGET, "{spec: {size: 2}}");
    server.patch("operator", WIDGET, "{spec: {size: 1}}");
}

#[test]
fn sixteen_turns_make_a_fight() {
    assert_eq!(rounds(8, fight).found(), NOTHING);
    assert_eq!(rounds(9, fight).found(), ["fought-field /spec/size x17"]);
    assert!(rounds(9, fight).words().starts_with("gitops and operator take turns at spec.size (1 -> 2). Let one"));
}

#[test]
fn the_turns_must_fall_within_an_hour() {
    let every = |minutes: i64| {
        let round = |server: &mut Server, number| {
            fight(server, number);
            server.wait(minutes * 60_000);
        };
        rounds(20, round).found()
    };
    assert_eq!(every(5), ["fought-field /spec/size x39"]);
    assert_eq!(every(10), NOTHING);
}

#[test]
fn a_scale_counts_for_its_parent_and_kubernetes_may_be_one_side() {
    let between = |scaler: &str, other: &str| {
        let mut server = Server::new(Source::AuditLog);
        server.create("user", "deployments/shop/web", "{spec: {replicas: 1}}");
        for _ in 0..10 {
            server.patch(scaler, "deployments/shop/web/scale", "{spec: {replicas: 4}}");
            server.patch(other, "deployments/shop/web", "{spec: {replicas: 1}}");
        }
        server.found()
    };
    assert_eq!(between("kube-controller-manager", "gitops"), ["fought-field /spec/replicas x19"]);
    assert_eq!(between("kube-controller-manager", "kubelet"), NOTHING);
}

#[test]
fn an_item_is_followed_by_its_name_while_a_third_writer_changes_the_list() {
    let round = |server: &mut Server, number| {
        let mut set = |who, ready, count| {
            let conditions = format!("[{{type: Count, message: '{count}'}}, {{type: Ready, status: '{ready}'}}]");
            server.patch(who, STATUS, &format!("{{status: {{conditions: {conditions}}}}}"));
        };
        set("one", "True", number);
        set("other", "False", number);
        set("counter", "False", number + 1);
    };
    assert_eq!(rounds(12, round).found(), ["fought-field /status/conditions/1/status x22"]);
}

#[test]
fn a_new_value_from_either_writer_is_no_fight() {
    let drift = |server: &mut Server, number| {
        server.patch("test", WIDGET, &format!("{{spec: {{size: {}}}}}", number + 2));
        server.patch("operator", WIDGET, "{spec: {size: 1}}");
    };
    assert_eq!(rounds(30, drift).found(), NOTHING);
    let progress = |server: &mut Server, number| {
        fight(server, number);
        server.patch("operator", STATUS, &format!("{{status: {{runs: {number}}}}}"));
    };
    assert_eq!(rounds(30, progress).found(), NOTHING);
}

#[test]
fn a_request_that_is_answered_is_no_fight() {
    let with_answer = |ask: &'static str, take: &'static str, answer: fn(&mut Server, usize)| {
        let round = |server: &mut Server, number| {
            server.patch("user", WIDGET, ask);
            server.patch("operator", WIDGET, take);
            answer(server, number);
        };
        rounds(20, round).found().len()
    };
    for (ask, take) in [
        ("{metadata: {annotations: {run: now}}}", "{metadata: {annotations: {run: null}}}"),
        ("{spec: {run: true}}", "{spec: {run: false}}"),
    ] {
        assert_eq!(with_answer(ask, take, |_, _| {}), 1);
        let stamp = |server: &mut Server, _| {
            server.patch("operator", STATUS, &format!("{{status: {{at: '{}'}}}}", server.stamp()))
        };
        assert_eq!(with_answer(ask, take, stamp), 0);
        assert_eq!(
            with_answer(ask, take, |server, number| drop(server.create(
                "operator",
                &format!("pods/shop/{number}"),
                "{}"
            ))),
            0
        );
    }
}

#[test]
fn an_override_for_either_writer_or_for_the_path_exempts() {
    let under = |scope: &str| {
        let settings = settings(&format!("overrides: [{{match: {scope}, rules: {{fought-field: 'off'}}}}]"));
        rounds_on(Server::with(Source::AuditLog, settings), 10, fight).found().len()
    };
    assert_eq!(
        ["{users: [gitops]}", "{users: [operator]}", "{paths: [spec.size]}", "{kinds: [Widget]}"].map(under),
        [0; 4]
    );
    assert_eq!(["{users: [other]}", "{paths: [status]}", "{labels: {a: b}}"].map(under), [1; 3]);
}

#[test]
fn private_values_are_hidden() {
    let mut server = Server::new(Source::AuditLog);
    server.create("user", "secrets/shop/a", "{data: {key: first}}");
    for _ in 0..10 {
        server.patch("one", "secrets/shop/a", "{data: {key: second}}");
        server.patch("other", "secrets/shop/a", "{data: {key: first}}");
    }
    assert!(server.words().contains("data.key (changed, values hidden)"));
}

#[test]
fn two_orders_are_a_fight_in_a_spec_but_not_in_a_status() {
    let reordering = |part: &str| {
        let round = |server: &mut Server, _| {
            server.patch("one", WIDGET, &format!("{{{part}: {{hosts: [a, b]}}}}"));
            server.patch("other", WIDGET, &format!("{{{part}: {{hosts: [b, a]}}}}"));
            server.wait(10_000);
        };
        rounds(20, round).found().len()
    };
    assert_eq!(["spec", "status"].map(reordering), [1, 0]);
}

#[test]
fn a_custom_kind_may_be_called_table() {
    let mut server = Server::new(Source::AuditLog);
    server.create("user", WIDGET, "{kind: Table, spec: {size: 1}}");
    (0..10).for_each(|number| fight(&mut server, number));
    assert_eq!(server.found(), ["fought-field /spec/size x19"]);
}
