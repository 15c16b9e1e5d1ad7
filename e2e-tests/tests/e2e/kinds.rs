//! Sends the cases of test_data/kinds to a real API server. It must do what the policy says, and the remedy must work.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};
use e2e_tests::cluster::{Cluster, JSON, MERGE, Reply};
use e2e_tests::engine::{Engine, no_lookups};
use e2e_tests::process::wait_until;
use e2e_tests::webhooks::Webhooks;
use e2e_tests::{findings, in_project};
use serde_json::{Value, json};

use crate::kind_table::{self, Case, SERVER_VERSION, Subject};

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_default_server_agrees_with_each_case() -> Result<()> {
    try_all(Cluster::start()?, |subject| !subject.gated)
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_server_with_all_apis_agrees_on_the_gated_kinds() -> Result<()> {
    let gates = "--feature-gates=ClusterTrustBundle=true,CoordinatedLeaderElection=true,MutatingAdmissionPolicy=true,\
        StorageVersionMigrator=true,StorageVersionAPI=true";
    try_all(Cluster::start_with(&["--runtime-config=api/all=true", gates])?, |subject| subject.gated)
}

/// Tries the cases of the subjects that this cluster serves, and reports every subject that fails.
fn try_all(cluster: Cluster, is_served: fn(&Subject) -> bool) -> Result<()> {
    let watched = WatchedCluster::new(cluster)?;
    let (mut tried, mut failures) = (0, Vec::new());
    for (index, subject) in kind_table::subjects(&in_project("test_data/kinds")).iter().enumerate() {
        let runs_here = |case: &&Case| is_served(subject) && subject.version_of(case) == SERVER_VERSION;
        let cases: Vec<_> = subject.cases.iter().filter(runs_here).collect();
        if !cases.is_empty() {
            tried += cases.len();
            let outcome = watched.try_subject(subject, &format!("subject-{index}"), &cases);
            failures.extend(outcome.err().map(|error| format!("{}: {error:#}", subject.object["kind"])));
        }
    }
    ensure!(tried > 0 && failures.is_empty(), "{}", failures.join("\n\n"));
    println!("{tried} cases");
    Ok(())
}

/// A cluster whose webhook runs the policy on every dry run, records its response, and lets the write through.
struct WatchedCluster {
    cluster: Cluster,
    _webhooks: Webhooks,
    /// The policy's response to the last dry run.
    verdict: Arc<Mutex<Option<Value>>>,
}

impl WatchedCluster {
    fn new(cluster: Cluster) -> Result<Self> {
        let minor = cluster.admin.get("/version")?["minor"].take();
        ensure!(format!("1.{}", minor.as_str().unwrap()) == SERVER_VERSION, "kube-apiserver must be {SERVER_VERSION}");
        let engine = Engine::load(&e2e_tests::module())?;
        let verdict = Arc::new(Mutex::new(None));
        let last = Arc::clone(&verdict);
        let webhooks = Webhooks::embedded(&cluster.workspace, move |_, request| {
            let answer = engine.validate(request, &json!({"kubernetesVersion": SERVER_VERSION}), no_lookups());
            *last.lock().unwrap() = Some(answer.unwrap().response);
            json!({"allowed": true})
        })?;
        let everything =
            json!({"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*/*"], "operations": ["CREATE", "UPDATE"]});
        let dry_runs = json!({"name": "dry-runs", "expression": "request.dryRun"});
        webhooks.register(
            &cluster,
            "recorder",
            &json!({"mutating": true, "rules": [everything], "matchConditions": [dry_runs]}),
        )?;
        let watched = Self { cluster, _webhooks: webhooks, verdict };
        let probe = json!({"metadata": {"name": "probe"}});
        wait_until(|| {
            watched.dry_run("POST", "/api/v1/namespaces", &probe).is_ok_and(|(_, verdict)| verdict.is_some())
        })?;
        Ok(watched)
    }

    fn dry_run(&self, method: &str, path: &str, object: &Value) -> Result<(Reply, Option<Value>)> {
        let reply =
            self.cluster.admin.send(method, &format!("{path}?dryRun=All&fieldValidation=Strict"), JSON, object)?;
        Ok((reply, self.verdict.lock().unwrap().take()))
    }

    fn collection(&self, subject: &Subject) -> Result<String> {
        let [group, version, kind] = subject.identity();
        let base = if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") };
        let discovery = self.cluster.admin.get(&base)?;
        let is_own = |resource: &&Value| resource["kind"] == kind && !resource["name"].as_str().unwrap().contains('/');
        let resource = discovery["resources"].as_array().unwrap().iter().find(is_own).context("it is not served")?;
        let scope = if resource["namespaced"] == true { "/namespaces/default" } else { "" };
        Ok(format!("{base}{scope}/{}", resource["name"].as_str().unwrap()))
    }

    fn try_subject(&self, subject: &Subject, name: &str, cases: &[&Case]) -> Result<()> {
        let admin = &self.cluster.admin;
        let collection = self.collection(subject)?;
        let mut manifest = subject.object.clone();
        let name = subject.object["metadata"]["name"].as_str().unwrap_or(name);
        manifest["metadata"]["name"] = name.into();
        let path = format!("{collection}/{name}");

        for case in cases.iter().filter(|case| case.create) {
            let sent = case.edit(&manifest);
            let (reply, verdict) = self.dry_run("POST", &collection, &sent)?;
            check_agreement(subject, case, &sent, &reply, verdict).with_context(|| format!("{case:?}"))?;
        }
        admin.create(&collection, &manifest)?;
        if let Some(status) = &subject.status {
            admin.must("PATCH", &format!("{path}/status"), MERGE, &json!({"status": status}))?;
        }
        for case in cases.iter().filter(|case| !case.create) {
            self.try_update(subject, case, &path).with_context(|| format!("{case:?}"))?;
        }

        admin.must("PATCH", &path, MERGE, &json!({"metadata": {"finalizers": null}}))?;
        admin.must("DELETE", &path, JSON, &json!({"propagationPolicy": "Background"}))?;
        // What was refused is the change and not the value, so a new object can have it.
        let is_for_a_new_object =
            |case: &&&Case| !case.refused.is_empty() && case.via.is_empty() && !case.remedy.is_empty();
        for case in cases.iter().filter(is_for_a_new_object).filter(|case| remedy_endpoint(case).is_none()) {
            wait_until(|| admin.get(&path).is_err())?;
            let (reply, _) = self.dry_run("POST", &collection, &case.edit(&manifest))?;
            ensure!(reply.code == 201, "{case:?}: a new object is refused too: {}", reply.body["message"]);
        }
        Ok(())
    }

    fn try_update(&self, subject: &Subject, case: &Case, path: &str) -> Result<()> {
        let (sent, reply, verdict) = self.put(case, path, &case.via)?;
        check_agreement(subject, case, &sent, &reply, verdict)?;
        if let Some(endpoint) = remedy_endpoint(case) {
            let (sent, reply, _) = self.put(case, path, endpoint)?;
            let is_kept = |pointer: &String| is_stored(reply.body.pointer(pointer), sent.pointer(pointer));
            ensure!(case.refused.iter().chain(&case.dropped).all(is_kept), "the remedy fails: {reply:?}");
        }
        Ok(())
    }

    /// Sends the case as an update. The server's own controllers write to some kinds, so it tries again after a
    /// conflict.
    fn put(&self, case: &Case, path: &str, subresource: &str) -> Result<(Value, Reply, Option<Value>)> {
        for _ in 0..10 {
            let sent = case.edit(&self.cluster.admin.get(path)?);
            let (reply, verdict) = self.dry_run("PUT", format!("{path}/{subresource}").trim_end_matches('/'), &sent)?;
            if reply.code != 409 {
                return Ok((sent, reply, verdict));
            }
        }
        bail!("every write met a conflict")
    }
}

/// Returns the subresource to which the case's remedy sends the write. The main endpoint is the empty string.
fn remedy_endpoint(case: &Case) -> Option<&str> {
    case.remedy.strip_suffix(" subresource").or((case.remedy == "main endpoint").then_some(""))
}

/// Checks that the server's reply and the policy's verdict are both what the case expects.
fn check_agreement(subject: &Subject, case: &Case, sent: &Value, reply: &Reply, verdict: Option<Value>) -> Result<()> {
    let is_as_expected = if case.refused.is_empty() { reply.code < 300 } else { reply.code == 422 };
    ensure!(is_as_expected, "the server answers {reply:?}");
    let is_kept = |pointer: &String| is_stored(reply.body.pointer(pointer), sent.pointer(pointer));
    ensure!(!case.dropped.iter().any(is_kept), "the server keeps it: {}", reply.body);
    if case.refused.is_empty() && case.dropped.is_empty() {
        ensure!(case.set.keys().all(is_kept) != case.unmeant, "the server stores {}", reply.body);
    }
    let Some(verdict) = verdict else {
        // No webhook is asked about the configuration of admission itself.
        ensure!(subject.identity()[0] == "admissionregistration.k8s.io", "the policy was not asked");
        return Ok(());
    };
    let warnings: Vec<String> = serde_json::from_value(verdict["warnings"].clone()).unwrap_or_default();
    case.mismatch(findings(&verdict), &warnings).map_or(Ok(()), |mismatch| bail!(mismatch))
}

/// Tells whether everything that was sent is stored. The stored value may have more, as the server adds defaults.
fn is_stored(stored: Option<&Value>, sent: Option<&Value>) -> bool {
    match (stored, sent) {
        (Some(stored), Some(Value::Object(sent))) => {
            sent.iter().all(|(key, value)| is_stored(stored.get(key), Some(value)))
        }
        (Some(stored), Some(Value::Array(sent))) => {
            sent.iter().enumerate().all(|(at, item)| is_stored(stored.get(at), Some(item)))
        }
        (None, Some(Value::Array(sent))) => sent.is_empty(),
        _ => stored == sent,
    }
}
