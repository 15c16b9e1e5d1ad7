//! `write-loop`.

use write_guard_history::Source;

use crate::support::{NOTHING, STATUS, Server, WIDGET, rounds, rounds_on};

fn stamp_as(server: &mut Server, who: &str, field: &str) {
    server.patch(who, STATUS, &format!("{{status: {{{field}: '{}'}}}}", server.stamp()));
}

fn stamp(server: &mut Server, _: usize) {
    stamp_as(server, "operator", "checked");
}

fn idle(server: &mut Server, _: usize) {
    server.patch("operator", WIDGET, "{spec: {size: 1}}");
}

fn flip_as(server: &mut Server, who: &str) {
    server.patch(who, STATUS, "{status: {phase: Updating}}");
    server.patch(who, STATUS, "{status: {phase: Ready}}");
}

/// Plays 20 quick status writes, each with the value that `value` gives.
fn statuses(value: impl Fn(&Server, usize) -> String) -> Server {
    rounds(20, |server, number| server.patch("operator", STATUS, &format!("{{status: {}}}", value(server, number))))
}

fn paced(milliseconds: i64, count: usize, round: impl Fn(&mut Server, usize)) -> Vec<String> {
    let round = |server: &mut Server, number| {
        round(server, number);
        server.wait(milliseconds);
    };
    rounds(count, round).found()
}

#[test]
fn ten_quick_repeats_make_a_loop() {
    assert_eq!(rounds(10, stamp).found(), NOTHING);
    assert_eq!(rounds(11, stamp).found(), ["write-loop /status/checked x11"]);
    assert_eq!(rounds(20, idle).found(), ["write-loop  x20"]);
    assert_eq!(rounds(10, |server, _| flip_as(server, "operator")).found(), ["write-loop /status/phase x19"]);
}

#[test]
fn each_kind_of_empty_change_is_named() {
    let id = |number: usize| format!("{:016x}", (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    type Status<'s> = &'s dyn Fn(&Server, usize) -> String;
    let cases: [(Status<'_>, &str); 9] = [
        (&|server, _| format!("{{message: 'failed at {}.'}}", server.stamp()), "only a new time"),
        (&|server, _| format!("{{epoch: {}}}", server.now / 1_000_000), "only a new time"),
        (&|_, number| format!("{{took: {number}.5ms}}"), "only a new time"),
        (&|_, number| format!("{{hosts: {}}}", ["[a, b, c]", "[c, a, b]"][number % 2]), "only the order"),
        (&|_, number| format!("{{hosts: '{}'}}", ["a=1,b=2", "b=2,a=1"][number % 2]), "only the order"),
        (&|_, number| format!("{{message: '{}'}}", "failed; ".repeat(number + 1)), "what it holds already"),
        (&|_, number| format!("{{message: 'denied, request {}'}}", id(number)), "anew"),
        (&|_, number| format!("{{retryCount: {number}}}"), "counting attempts"),
        (
            &|server, _| format!("{{seenVersion: {}}}", server.objects[WIDGET]["metadata"]["resourceVersion"]),
            "own version",
        ),
    ];
    for (value, expected) in cases {
        let words = statuses(value).words();
        assert!(words.contains(expected), "{words}");
    }
}

#[test]
fn progress_is_no_loop() {
    let values: [fn(usize) -> String; 7] = [
        |number| format!("{{processedUpTo: '2029-12-31T{number:02}:00:00Z'}}"),
        |number| format!("{{done: {number}}}"),
        |number| format!("{{bytes: {}}}", (1 << 30) + (number << 26)),
        |number| format!("{{file: /data/part-{number}.tar}}"),
        |number| format!("{{address: '02:42:17:11:00:{number:02}'}}"),
        |number| format!("{{version: 1.{}.{}}}", number / 4, number % 4),
        |number| {
            format!(
                "{{step: {}-the-{}}}",
                ["draining", "stopping", "updating", "starting"][number % 4],
                ["first", "second", "third", "fourth", "fifth"][number / 4]
            )
        },
    ];
    for value in values {
        assert_eq!(statuses(|_, number| value(number)).found(), NOTHING, "{}", value(1));
    }
}

#[test]
fn a_timer_is_no_loop_and_a_long_fast_one_is_a_note() {
    assert_eq!(paced(50, 20, stamp), ["write-loop /status/checked x20"]);
    assert_eq!(paced(100, 90, stamp), NOTHING);
    assert_eq!(paced(300, 40, |server, _| flip_as(server, "operator")), NOTHING);
    assert_eq!(paced(200, 120, stamp), ["note write-loop /status/checked x120"]);
    assert_eq!(paced(200, 500, idle), NOTHING);
    assert_eq!(paced(2000, 500, stamp), NOTHING);
}

#[test]
fn one_hiccup_does_not_hide_a_loop() {
    for slow in 0..20 {
        let round = |server: &mut Server, number| {
            stamp(server, number);
            server.wait(if number == slow { 300 } else { 0 });
        };
        assert_eq!(rounds(20, round).found().len(), 1, "{slow}");
    }
}

#[test]
fn heartbeats_leases_and_kubernetes_never_count() {
    assert_eq!(rounds(200, |server, _| stamp_as(server, "agent", "lastHeartbeatTime")).found(), NOTHING);
    assert_eq!(rounds(200, |server, _| flip_as(server, "kube-controller-manager")).found(), NOTHING);
    let sloppy = |server: &mut Server, _| {
        let times = format!("lastHeartbeatTime: '{0}', lastTransitionTime: '{0}'", server.stamp());
        server.patch("agent", STATUS, &format!("{{status: {{conditions: [{{type: Ready, {times}}}]}}}}"));
    };
    assert_eq!(rounds(200, sloppy).found(), NOTHING);
    let mut server = Server::new(Source::AuditLog);
    server.create("operator", "leases/shop/a", "{}");
    (0..50)
        .for_each(|number| server.patch("operator", "leases/shop/a", &format!("{{spec: {{holder: {}}}}}", number % 2)));
    assert_eq!(server.found(), NOTHING);
}

#[test]
fn changes_by_others_and_own_progress_explain_the_writes() {
    for (who, namespace) in [("user", "shop"), ("user", "elsewhere"), ("operator", "shop"), ("kubelet", "shop")] {
        let round = |server: &mut Server, number| {
            server.create(who, &format!("pods/{namespace}/{number}"), "{}");
            (0..3).for_each(|_| idle(server, 0));
        };
        assert_eq!(rounds(200, round).found(), NOTHING, "{who} {namespace}");
    }
}

#[test]
fn a_queue_of_earlier_changes_explains_as_many_writes() {
    let after_batch = |writes| {
        let mut server = rounds(30, |server, number| drop(server.create("user", &format!("pods/shop/{number}"), "{}")));
        (0..writes).for_each(|number| idle(&mut server, number));
        server.found().len()
    };
    assert_eq!([30, 60].map(after_batch), [0, 1]);
}

#[test]
fn a_busy_cluster_does_not_hide_a_long_loop() {
    let round = |server: &mut Server, number| {
        server.create("user", &format!("pods/elsewhere/{number}"), "{}");
        stamp(server, number);
    };
    assert_eq!(rounds(90, round).found(), NOTHING);
    assert_eq!(rounds(110, round).found(), ["write-loop /status/checked x110"]);
}

#[test]
fn what_follows_from_a_loop_does_not_explain_it() {
    let ping_pong = |server: &mut Server, _| {
        stamp_as(server, "one", "a");
        stamp_as(server, "other", "b");
    };
    assert_eq!(rounds(20, ping_pong).found().len(), 2);

    let mut server = Server::new(Source::AuditLog);
    server.create("operator", "deployments/shop/web", "{spec: {env: [a, b]}}");
    for number in 0..20 {
        server.patch(
            "operator",
            "deployments/shop/web",
            ["{spec: {env: [b, a]}}", "{spec: {env: [a, b]}}"][number % 2],
        );
        server.create("kube-controller-manager", &format!("pods/shop/{number}"), "{}");
    }
    assert_eq!(server.found(), ["write-loop /spec/env x20"]);
}

#[test]
fn a_test_that_waits_for_its_controller_is_no_loop() {
    let answers: [fn(&mut Server); 2] = [
        |server| server.patch("operator", STATUS, "{status: {phase: Ready}}"),
        |server| drop(server.get("operator", WIDGET)),
    ];
    for answer in answers {
        let round = |server: &mut Server, number| {
            server.patch("test", WIDGET, &format!("{{spec: {{size: {}}}}}", number % 2));
            answer(server);
        };
        assert_eq!(rounds_on(Server::new(Source::Suite), 30, round).found(), NOTHING);
    }
}

#[test]
fn different_idle_writes_are_the_steps_of_one_reconcile() {
    let round = |server: &mut Server, _| {
        (0..15).for_each(|step| server.patch("operator", STATUS, &format!("{{status: {{step{step}: done}}}}")));
        server.wait(5000);
    };
    assert_eq!(rounds(5, round).found(), NOTHING);
}

#[test]
fn a_transition_time_and_a_duplicate_count_at_any_pace() {
    let conditions = |server: &mut Server, items: usize, status: &str| {
        let item = format!("{{type: Ready, status: '{status}', lastTransitionTime: '{}'}},", server.stamp());
        server.patch("operator", STATUS, &format!("{{status: {{conditions: [{}]}}}}", item.repeat(items)));
    };
    let slowly = |round: &dyn Fn(&mut Server, usize)| paced(60_000, 12, round);
    assert_eq!(
        slowly(&|server, _| conditions(server, 1, "True")),
        ["write-loop /status/conditions/0/lastTransitionTime x11"]
    );
    assert_eq!(slowly(&|server, number| conditions(server, number + 1, "True")), ["write-loop /status/conditions x11"]);
    assert_eq!(slowly(&|server, number| conditions(server, 1, ["True", "False"][number % 2])), NOTHING);
    // A log of runs and a list of samples may repeat themselves.
    assert_eq!(slowly(&|server, number| conditions(server, number + 1, "Succeeded")), NOTHING);
    let samples = |server: &mut Server, number| {
        server.patch("operator", STATUS, &format!("{{status: {{load: {:?}}}}}", vec![0; number + 1]))
    };
    assert_eq!(slowly(&samples), NOTHING);
}

#[test]
fn a_test_program_leaves_a_short_flip_undecided() {
    let in_suite = |count, round: fn(&mut Server, usize)| rounds_on(Server::new(Source::Suite), count, round);
    let words = in_suite(20, |server, _| flip_as(server, "suite.test")).words();
    assert!(
        words.starts_with("write-loop cannot be decided: suite.test keeps") && words.contains("UserAgent"),
        "{words}"
    );
    assert_eq!(in_suite(60, |server, _| flip_as(server, "suite.test")).found(), ["write-loop /status/phase x119"]);
    assert_eq!(
        in_suite(20, |server, _| flip_as(server, "operator@suite.test")).found(),
        ["write-loop /status/phase x39"]
    );
    assert_eq!(in_suite(20, |server, _| stamp_as(server, "suite.test", "at")).found(), ["write-loop /status/at x20"]);
}
