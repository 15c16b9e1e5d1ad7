//! `recreate-loop`.

use write_guard_history::{ReadKind, Source};

use crate::support::{NOTHING, Server};

const POD: &str = "pods/shop/a";

fn twenty(source: Source, round: impl Fn(&mut Server, usize)) -> Vec<String> {
    let mut server = Server::new(source);
    (0..20).for_each(|number| round(&mut server, number));
    server.found()
}

fn recreate(server: &mut Server, who: &str, place: &str) {
    server.create(who, place, "{spec: {image: a}}");
    server.delete(who, place);
}

#[test]
fn the_same_name_or_prefix_makes_a_loop() {
    assert_eq!(twenty(Source::Suite, |server, _| recreate(server, "operator", POD)), ["recreate-loop  x39"]);
    let generated = |server: &mut Server, number| {
        server.create("operator", &format!("pods/shop/a-{number}"), "{metadata: {generateName: a-}}");
        server.delete("operator", &format!("pods/shop/a-{number}"));
    };
    assert_eq!(twenty(Source::AuditLog, generated), ["recreate-loop  x37"]);
}

#[test]
fn a_graceful_deletion_does_not_slow_the_loop() {
    let round = |server: &mut Server, _| {
        server.create("operator", POD, "{metadata: {finalizers: [a/b]}}");
        server.delete("operator", POD);
        server.wait(30_000);
        server.patch("kubelet", POD, "{metadata: {finalizers: null}}");
    };
    assert_eq!(twenty(Source::AuditLog, round), ["recreate-loop  x39"]);
}

#[test]
fn another_deleter_new_content_a_finished_pod_and_a_timer_are_sound() {
    let rounds: [fn(&mut Server, usize); 4] = [
        |server, _| {
            server.create("operator", POD, "{}");
            server.delete("user", POD);
        },
        |server, number| {
            server.create("operator", POD, &format!("{{spec: {{item: {number}}}}}"));
            server.delete("operator", POD);
        },
        |server, _| {
            server.create("operator", POD, "{}");
            server.patch("kubelet", "pods/shop/a/status", "{status: {phase: Failed}}");
            server.delete("operator", POD);
        },
        |server, _| {
            recreate(server, "operator", POD);
            server.wait(500);
        },
    ];
    for (index, round) in rounds.into_iter().enumerate() {
        assert_eq!(twenty(Source::Suite, round), NOTHING, "{index}");
    }
}

#[test]
fn a_fixture_is_known_by_its_reader_or_left_undecided() {
    for kind in [ReadKind::Answered, ReadKind::WatchOpened] {
        let round = |server: &mut Server, _| {
            server.create("test", POD, "{}");
            server.read("operator", POD, kind);
            server.delete("test", POD);
        };
        assert_eq!(twenty(Source::Suite, round), NOTHING);
    }
    assert_eq!(twenty(Source::Suite, |server, _| recreate(server, "suite.test", POD)), ["not-checked  x37"]);
    assert_eq!(
        twenty(Source::AuditLog, |server, _| recreate(server, "test", "configmaps/shop/a")),
        ["not-checked  x39"]
    );
}

#[test]
fn a_test_program_is_only_a_test_once_its_controller_has_a_name() {
    let watched_by = |who: &'static str| {
        let mut server = Server::new(Source::Suite);
        server.read(who, "widgets", ReadKind::WatchOpened);
        (0..20).for_each(|_| recreate(&mut server, "suite.test", POD));
        server.found().len()
    };
    assert_eq!(["suite.test", "my-operator"].map(watched_by), [1, 0]);
}
