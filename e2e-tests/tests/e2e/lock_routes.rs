//! The property of `scaffold`: whatever write the module would refuse, its registration lets reach the module.
//!
//! Each lock of test_data/lock-routes.yaml is registered as scaffolded, but with a webhook that only takes note. One more
//! webhook gets every write, and that request is put to the module under each lock.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use e2e_tests::cluster::{Client, Cluster, JSON, MERGE};
use e2e_tests::engine::Engine;
use e2e_tests::process::wait_until;
use e2e_tests::webhooks::{Webhooks, lookups};
use e2e_tests::{in_project, read_value, scaffold};
use serde_json::{Value, json};

use crate::pointer::set;

const WRITES: usize = 1_500;
const EVERYTHING: &str = "everything";

/// The request that each webhook has received for the last write.
type Received = Arc<Mutex<BTreeMap<String, Value>>>;

/// A seeded generator, so that a failure repeats.
struct Dice(u64);

impl Dice {
    fn pick<'i, T>(&mut self, choices: &'i [T]) -> &'i T {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        &choices[(self.0 >> 33) as usize % choices.len()]
    }

    /// Makes one or two of the edits that a kind has, or that all kinds have.
    fn edit(&mut self, object: &mut Value, data: &Value, kind: &Value) {
        let edits: Vec<_> = [data, kind, kind].iter().flat_map(|table| table["edits"].as_object().unwrap()).collect();
        for _ in 0..*self.pick(&[1, 1, 2]) {
            let (pointer, values) = *self.pick(&edits);
            set(object, pointer, self.pick(values.as_array().unwrap()).clone());
        }
    }
}

/// Stores several variants of a kind's object, and returns them as they are stored.
fn store(admin: &Client, dice: &mut Dice, data: &Value, kind: &Value) -> Result<Vec<Value>> {
    let collection = kind["collection"].as_str().unwrap();
    let store_one = |name: &str| {
        let mut object = kind["object"].clone();
        object["metadata"] =
            json!({"name": name, "labels": {"tier": "db", "a.b/c": "1"}, "annotations": {"it-s": "1"}});
        if name != "x" {
            dice.edit(&mut object, data, kind);
            object["spec"].as_object_mut().map(|spec| spec.remove("ephemeralContainers"));
        }
        admin.create(collection, &object)?;
        admin.send("PATCH", &format!("{collection}/{name}/status"), MERGE, &json!({"status": object["status"]}))?;
        admin.get(&format!("{collection}/{name}"))
    };
    ["x", "a", "b", "c", "d", "e", "f", "g"].map(store_one).into_iter().collect()
}

/// Returns the method, the path and the body of a random write.
fn random_write(dice: &mut Dice, data: &Value, kind: &Value, stored: &Value) -> (&'static str, String, Value) {
    let (collection, name) = (kind["collection"].as_str().unwrap(), &stored["metadata"]["name"]);
    let path = format!("{collection}/{}", name.as_str().unwrap());
    let mut edited = stored.clone();
    dice.edit(&mut edited, data, kind);
    let subresources = kind["subresources"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match *dice.pick(&subresources.chain(["", "", "", "create", "delete"]).collect::<Vec<_>>()) {
        "" => ("PUT", path, edited),
        "delete" => ("DELETE", path, Value::Null),
        "create" => {
            set(&mut edited, "/metadata/name", "new".into());
            set(&mut edited, "/metadata/resourceVersion", Value::Null);
            ("POST", collection.into(), edited)
        }
        "scale" => ("PATCH", format!("{path}/scale"), json!({"spec": {"replicas": dice.pick(&[0, 1, 2, 3])}})),
        "binding" => {
            let carried =
                [json!({}), json!({"labels": {"a.b/c": "2", "tier": "web"}}), json!({"annotations": {"note": "3"}})];
            let mut binding = json!({"metadata": dice.pick(&carried), "target": {"name": "node"}});
            binding["metadata"]["name"] = name.clone();
            ("POST", dice.pick(&[format!("{path}/binding"), collection.replace("/pods", "/bindings")]).clone(), binding)
        }
        subresource => ("PUT", format!("{path}/{subresource}"), edited),
    }
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn every_write_that_the_module_would_refuse_reaches_it() -> Result<()> {
    let data = read_value(&in_project("test_data/lock-routes.yaml"))?;
    let (locks, kinds) = (data["locks"].as_array().unwrap(), data["kinds"].as_array().unwrap());
    let (cluster, mut dice) = (Cluster::start()?, Dice(1));
    cluster.install_crd(&data["crd"])?;
    cluster.create_namespace("shop")?;
    let stored: Vec<_> =
        kinds.iter().map(|kind| Ok((kind, store(&cluster.admin, &mut dice, &data, kind)?))).collect::<Result<_>>()?;
    let policy =
        |(index, lock)| scaffold::policy(&cluster, &format!("lock-{index}"), &json!({"locks": [lock]}).to_string());
    let policies: Vec<_> = locks.iter().enumerate().map(policy).collect::<Result<_>>()?;

    let received = Received::default();
    let notes = Arc::clone(&received);
    let webhooks = Webhooks::embedded(&cluster.workspace, move |name, request| {
        if request["dryRun"] == true {
            notes.lock().unwrap().insert(name.into(), request.clone());
        }
        json!({"allowed": true})
    })?;
    for (index, policy) in policies.iter().enumerate() {
        webhooks.register(&cluster, &format!("lock-{index}"), &policy["spec"])?;
    }
    let all = json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*/*"], "operations": ["*"]});
    webhooks.register(&cluster, EVERYTHING, &json!({"rules": [all]}))?;
    let writers = ["admin", "dana", "dev"].map(|token| cluster.admin.as_user(token));
    let send = |writer: &Client, (method, path, body): &(&str, String, Value)| {
        let reply =
            writer.send(method, &format!("{path}?dryRun=All"), if *method == "PATCH" { MERGE } else { JSON }, body)?;
        // A match condition that ends in an error refuses the write.
        ensure!(reply.code < 300 || [400, 404, 409, 422].contains(&reply.code), "{method} {path} {body}: {reply:?}");
        Ok(std::mem::take(&mut *received.lock().unwrap()))
    };
    let probe = ("POST", "/api/v1/namespaces/shop/configmaps".into(), json!({"metadata": {"name": "probe"}}));
    wait_until(|| send(&cluster.admin, &probe).unwrap().contains_key(EVERYTHING))?;

    let (engine, server_account) = (Engine::load(&e2e_tests::module())?, cluster.admin.as_user("policy-server"));
    // For each lock: the writes that the module refuses, and the allowed ones that reach it all the same.
    let mut counts = vec![(0, 0); locks.len()];
    let mut admitted = 0;
    for _ in 0..WRITES {
        let (kind, objects) = dice.pick(&stored);
        let object = dice.pick(objects);
        let write = random_write(&mut dice, &data, kind, object);
        let reached = send(dice.pick(&writers), &write)?;
        let Some(request) = reached.get(EVERYTHING) else { continue };
        admitted += 1;
        for (index, policy) in policies.iter().enumerate() {
            let spec = &policy["spec"];
            let response = engine.validate(request, &spec["settings"], lookups(spec, &server_account))?.response;
            let (is_refused, has_reached) =
                (response["accepted"] != true, reached.contains_key(&format!("lock-{index}")));
            ensure!(has_reached || !is_refused, "{} is not routed {write:?}: {}", locks[index], response["message"]);
            let is_unread = response["message"]
                .as_str()
                .is_some_and(|message| message.contains("lacks") || message.contains("may not"));
            ensure!(!is_unread, "{} lacks a look-up: {}", locks[index], response["message"]);
            counts[index].0 += usize::from(is_refused);
            counts[index].1 += usize::from(has_reached && !is_refused);
        }
    }
    e2e_tests::say_aloud(&format!("{admitted} writes; for each lock, (refused, reached and allowed): {counts:?}"));
    for (lock, (refused, needless)) in locks.iter().zip(counts) {
        assert!(
            refused > 0 && needless < admitted / 10,
            "{lock}: {refused} refused, {needless} needless of {admitted}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_lock_holds_in_another_group_of_its_kind_and_a_long_list_stays_within_the_servers_cost_limit() -> Result<()> {
    let cluster = Cluster::start()?;
    cluster.install_crd(&read_value(&in_project("test_data/lock-routes.yaml"))?["crd"])?;
    let locks = "locks:
      - {match: {apiGroups: [''], kinds: [Event]}, paths: [metadata.labels]}
      - {match: {kinds: [Gizmo]}, paths: ['spec.parts[*].weight']}";
    let _webhooks = scaffold::install(&cluster, locks)?;
    let patch =
        |path: &str, body: Value| cluster.admin.send("PATCH", &format!("{path}?dryRun=All"), MERGE, &body).unwrap();

    let event = json!({"metadata": {"name": "a"}, "involvedObject": {"namespace": "default"}});
    cluster.admin.create("/api/v1/namespaces/default/events", &event)?;
    let label = || json!({"metadata": {"labels": {"a": "b"}}});
    wait_until(|| patch("/api/v1/namespaces/default/events/a", label()).code == 403)?;
    assert_eq!(patch("/apis/events.k8s.io/v1/namespaces/default/events/a", label()).code, 403);

    let gizmos = "/apis/example.com/v1/namespaces/default/gizmos";
    let parts: Vec<_> = (0..40_000).map(|id| json!({"id": id.to_string()})).collect();
    let gizmo =
        json!({"apiVersion": "example.com/v1", "kind": "Gizmo", "metadata": {"name": "a"}, "spec": {"parts": parts}});
    cluster.admin.create(gizmos, &gizmo)?;
    let reply = patch(&format!("{gizmos}/a"), json!({"spec": {"size": 2}}));
    assert_eq!(reply.code, 200, "{}", reply.body["message"]);
    Ok(())
}
