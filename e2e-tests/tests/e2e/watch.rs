//! Tests `write-guard watch` against a real API server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;

use anyhow::Result;
use e2e_tests::cluster::{CRDS, Cluster, JSON, MERGE};
use e2e_tests::command::{OpenWatch, entries, program, with_kubeconfig};
use e2e_tests::documented::blocks;
use e2e_tests::process::{output_of, status_and_output, wait_until};
use e2e_tests::widget_crd;
use serde_json::{Value, json};

use crate::support::{deployment, fight_over_replicas};

/// The token of a user who has no permission until a test grants one.
const UNPRIVILEGED: &str = "policy-server";

fn write_guard(cluster: &Cluster, token: &str) -> Result<Command> {
    Ok(with_kubeconfig(&program(), &cluster.kubeconfig(token)?))
}

fn report_of(watch: &mut OpenWatch) -> Result<(Option<i32>, Value)> {
    let (status, printed) = watch.finish()?;
    Ok((status, serde_json::from_str(&printed)?))
}

/// Leaves out the numbers and the unit of a rate, which differ from run to run.
fn without_numbers(text: &str) -> String {
    let words = text.split(' ').map(|word| word.split(|c: char| c.is_ascii_digit()).collect::<String>());
    words.collect::<Vec<_>>().join(" ").replace("a minute", "a second")
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn the_documented_role_is_enough_and_the_readme_shows_the_output() -> Result<()> {
    let cluster = Cluster::start()?;
    let role: Value = serde_saphyr::from_str(&blocks("docs/histories.md", "Watch a cluster", "yaml")?[0])?;
    let binding = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "watch"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role["metadata"]["name"]},
        "subjects": [{"kind": "ServiceAccount", "namespace": "kubewarden", "name": "policy-server"}],
    });
    cluster.apply(&[role, binding])?;
    wait_until(|| cluster.admin.as_user(UNPRIVILEGED).get("/api/v1/pods").is_ok())?;

    let mut watch = OpenWatch::start(write_guard(&cluster, UNPRIVILEGED)?, &[])?;
    fight_over_replicas(&cluster.admin, &deployment(&cluster.admin, "web")?)?;
    watch.wait_for("fought-field: Deployment default/web")?;
    let (status, printed) = watch.finish()?;
    let shown = &blocks("README.md", "Watch a cluster", "text")?[0];
    assert_eq!((status, without_numbers(&printed)), (Some(1), without_numbers(shown)), "{printed}");
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_new_crd_is_followed_into_its_next_version_and_its_removal_is_no_error() -> Result<()> {
    let cluster = Cluster::start()?;
    let mut watch = OpenWatch::start(write_guard(&cluster, "admin")?, &["--output=json", "--namespace=default"])?;
    cluster.install_crd(&widget_crd())?;
    let widgets = "/apis/example.com/v1/namespaces/default/widgets";
    cluster.admin.create(
        widgets,
        &json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": {"size": 1}}),
    )?;
    let mut versions = widget_crd()["spec"]["versions"].take();
    let next = versions[0].clone();
    versions.as_array_mut().unwrap().push(next);
    (versions[0]["served"], versions[0]["storage"], versions[1]["name"]) = (false.into(), false.into(), "v2".into());
    // The watch must have seen the creation, or that would count as missed.
    thread::sleep(std::time::Duration::from_secs(3));
    cluster.admin.must(
        "PATCH",
        &format!("{CRDS}/widgets.example.com"),
        MERGE,
        &json!({"spec": {"versions": versions}}),
    )?;
    watch.wait_for("in step again")?;
    let widgets = &widgets.replace("/v1/", "/v2/");
    for (writer, size) in [("one", 1), ("other", 2)].repeat(15) {
        let status = json!({"status": {"size": size}});
        cluster.admin.with_user_agent(writer).must("PATCH", &format!("{widgets}/a/status"), MERGE, &status)?;
    }
    watch.wait_for("fought-field")?;
    cluster.admin.must("DELETE", &format!("{CRDS}/widgets.example.com"), JSON, &Value::Null)?;
    wait_until(|| cluster.admin.get(widgets).is_err())?;
    thread::sleep(std::time::Duration::from_secs(3));
    let (status, report) = report_of(&mut watch)?;
    assert_eq!(entries(&report["findings"], &["rule", "path", "writer"]), ["fought-field /status/size one and other"]);
    assert_eq!((status, &report["errors"]), (Some(1), &json!([])));
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn stored_objects_are_judged_and_the_flags_narrow_the_watch() -> Result<()> {
    let cluster = Cluster::start()?;
    let path = deployment(&cluster.admin, "web")?;
    cluster.admin.must("PATCH", &format!("{path}/status"), MERGE, &json!({"status": {"observedGeneration": 1}}))?;
    cluster.admin.must("PATCH", &path, MERGE, &json!({"spec": {"replicas": 2}}))?;
    let uid = &cluster.admin.get(&path)?["metadata"]["uid"];
    let owners = json!([{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": uid}]);
    cluster.admin.create(
        "/api/v1/namespaces/kube-public/secrets",
        &json!({"metadata": {"name": "a", "ownerReferences": owners}}),
    )?;
    let settings = cluster.workspace.write("settings.yaml", "stalledAfter: 1s")?;
    let watch = |flags: &str| {
        let mut command = write_guard(&cluster, "admin")?;
        status_and_output(
            command.args(["watch", "--for=1s", "--settings"]).arg(&settings).args(flags.split_whitespace()),
        )
    };
    for (flags, expected) in [
        ("", "bad-owner stalled-controller"),
        ("--namespace default", "stalled-controller"),
        ("--kinds Secret,deployments.apps", "bad-owner stalled-controller"),
        ("--exclude-kinds deployment --strict", ""),
    ] {
        let (status, printed) = watch(flags)?;
        let rules: Vec<_> = printed.lines().filter_map(|line| line.strip_prefix("error[")?.split(']').next()).collect();
        assert_eq!((status, rules.join(" ").as_str()), (Some(i32::from(!expected.is_empty())), expected), "{printed}");
        assert!(printed.contains("so refused-write and erased-value did not run"), "{printed}");
    }
    for (flags, expected) in [
        ("--kinds Deploymnet", "Did you mean Deployment?"),
        ("--kinds Node --namespace default", "Node is cluster-scoped"),
        ("--kinds leases", "repeat by design"),
        ("--namespace absent", "no namespace \"absent\""),
    ] {
        let (status, printed) = watch(flags)?;
        assert!(status == Some(2) && printed.contains(expected), "{printed}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_kind_that_may_not_be_listed_or_watched_is_an_error() -> Result<()> {
    let cluster = Cluster::start()?;
    for arguments in [
        "create role a --verb=list,watch --resource=configmaps",
        "create role b --verb=list --resource=pods",
        "create rolebinding a --role=a --serviceaccount=kubewarden:policy-server",
        "create rolebinding b --role=b --serviceaccount=kubewarden:policy-server",
    ] {
        output_of(cluster.kubectl()?.args(arguments.split(' ')))?;
    }
    wait_until(|| cluster.admin.as_user(UNPRIVILEGED).get("/api/v1/namespaces/default/pods").is_ok())?;
    for (kinds, status, words) in [
        ("configmaps", 0, "0 findings"),
        ("configmaps,pods", 2, "may not watch pods in the namespace default"),
        ("configmaps,secrets", 2, "may not list secrets in the namespace default"),
    ] {
        let flags = ["watch", "--for=1s", "--namespace=default", "--kinds", kinds];
        let (actual, printed) = status_and_output(write_guard(&cluster, UNPRIVILEGED)?.args(flags))?;
        assert!(actual == Some(status) && printed.contains(words), "{printed}");
    }
    Ok(())
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_restart_is_reported_and_the_watch_goes_on() -> Result<()> {
    let mut cluster = Cluster::start()?;
    let mut watches =
        [(); 3].map(|()| OpenWatch::start(write_guard(&cluster, "admin")?, &["--output=json", "--kinds=deployments"]));
    let [Ok(ended_early), Ok(asleep), Ok(awake)] = &mut watches else { panic!("a watch did not start") };
    let path = deployment(&cluster.admin, "web")?;
    let signal = |watch: &OpenWatch, name| {
        Command::new("sh").args(["-c", &format!("kill -{name} {}", watch.child.id())]).status()
    };
    signal(asleep, "STOP")?;
    cluster.stop_api();
    let (status, report) = report_of(ended_early)?;
    assert!(status == Some(2) && report["errors"].to_string().contains("it did not resume"), "{report}");

    cluster.start_api()?;
    awake.wait_for("in step again")?;
    // A server that was still starting may yet tell the watch to list again.
    thread::sleep(std::time::Duration::from_secs(2));
    fight_over_replicas(&cluster.admin, &path)?;
    awake.wait_for("fought-field")?;
    let (_, report) = report_of(awake)?;
    assert!(json!([report["notChecked"], report["errors"]]).to_string().contains("was interrupted"), "{report}");

    // After a second restart the server no longer has the changes that this watch has slept through.
    cluster.stop_api();
    cluster.start_api()?;
    signal(asleep, "CONT")?;
    asleep.wait_for("in step again")?;
    thread::sleep(std::time::Duration::from_secs(2));
    let (status, report) = report_of(asleep)?;
    assert!(
        status == Some(2) && report["errors"].to_string().contains("changes to 1 object were not seen"),
        "{report}"
    );
    Ok(())
}

/// Passes connections on to a port of this machine, and keeps all that comes back.
fn relay(port: u16) -> Result<(u16, Arc<Mutex<Vec<u8>>>)> {
    let (listener, answers) = (TcpListener::bind("127.0.0.1:0")?, Arc::new(Mutex::new(Vec::new())));
    let (own_port, kept) = (listener.local_addr()?.port(), Arc::clone(&answers));
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            let (mut requests, mut to_server, kept) =
                (client.try_clone().unwrap(), server.try_clone().unwrap(), Arc::clone(&kept));
            thread::spawn(move || std::io::copy(&mut requests, &mut to_server));
            thread::spawn(move || {
                let mut buffer = [0; 65_536];
                while let Ok(length @ 1..) = server.read(&mut buffer) {
                    kept.lock().unwrap().extend(&buffer[..length]);
                    let _ = client.write_all(&buffer[..length]);
                }
            });
        }
    });
    Ok((own_port, answers))
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn no_value_of_a_secret_reaches_the_command() -> Result<()> {
    let cluster = Cluster::start()?;
    let create = |resource: &str, name: &str, value: &str| {
        let object = json!({"metadata": {"name": name}, "data": {"key": value}});
        cluster.admin.create(&format!("/api/v1/namespaces/default/{resource}"), &object)
    };
    create("secrets", "listed-secret", "c2VjcmV0")?;
    let mut proxy =
        cluster.kubectl()?.args(["proxy", "--address=127.0.0.1", "--port=0"]).stdout(Stdio::piped()).spawn()?;
    let seen = (|| {
        let mut greeting = String::new();
        BufReader::new(proxy.stdout.as_mut().unwrap()).read_line(&mut greeting)?;
        let (port, answers) = relay(greeting.trim().rsplit(':').next().unwrap().parse()?)?;
        let config = json!({
            "current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
            "clusters": [{"name": "a", "cluster": {"server": format!("http://127.0.0.1:{port}")}}],
        });
        let kubeconfig = cluster.workspace.write("relay.kubeconfig", config.to_string())?;
        let _watch = OpenWatch::start(with_kubeconfig(&program(), &kubeconfig), &[])?;
        create("secrets", "watched-secret", "c2VjcmV0")?;
        create("configmaps", "a", "cHVibGlj")?;
        let seen = || String::from_utf8_lossy(&answers.lock().unwrap()).into_owned();
        wait_until(|| ["listed-secret", "watched-secret", "cHVibGlj"].iter().all(|words| seen().contains(words)))?;
        anyhow::Ok(seen())
    })();
    proxy.kill()?;
    proxy.wait()?;
    assert!(!seen?.contains("c2VjcmV0"));
    Ok(())
}
