//! Runs Argo CD's application controller. It serves its metrics on all addresses, whatever it is told, so the test runs
//! in a network namespace of its own, which has only a loopback interface.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use e2e_tests::cluster::{Cluster, MERGE};
use e2e_tests::process::{Server, free_port, output_of, status_and_output, wait_until};
use e2e_tests::write_file;
use serde_json::{Value, json};

use super::cases::{Case, stream};
use super::{cases_of, disagreement, open_crd, path_of};

const IS_ISOLATED: &str = "WRITE_GUARD_TEST_IS_ISOLATED";
const APPLICATIONS: &str = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications";

/// Runs the calling test again, in a new network namespace.
fn run_isolated() -> Result<()> {
    let test = std::thread::current().name().context("the test's thread has no name")?.to_owned();
    let mut unshare = Command::new("unshare");
    unshare.args(["--map-root-user", "--net", "sh", "-c", r#"ip link set lo up && exec "$0" "$@""#]);
    unshare.arg(std::env::current_exe()?).args(["--ignored", "--exact", &test]).env(IS_ISOLATED, "1");
    let (status, said) = status_and_output(&mut unshare)?;
    ensure!(status == Some(0) && said.contains("1 passed"), "{said}");
    Ok(())
}

/// Makes a repository with the tags `old` and `new`, and a folder for each case.
fn commit(cases: &[Case], folder: &Path) -> Result<()> {
    for tag in ["old", "new"] {
        for case in cases {
            write_file(
                &folder.join(&case.name).join("all.yaml"),
                &stream(if tag == "old" { &case.old } else { &case.new }),
            )?;
        }
        let script = format!(
            "git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm {tag}; git tag {tag}"
        );
        output_of(Command::new("sh").args(["-ec", &script]).current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null"))?;
    }
    Ok(())
}

fn install_settings(cluster: &Cluster) -> Result<()> {
    for kind in ["Application", "AppProject"] {
        cluster.install_crd(&open_crd("argoproj.io", "v1alpha1", kind))?;
    }
    cluster.create_namespace("argocd")?;
    let metadata =
        |name| json!({"name": name, "namespace": "argocd", "labels": {"app.kubernetes.io/part-of": "argocd"}});
    let anything = json!({
        "sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    });
    cluster.apply(&[
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata("argocd-cm")}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata("argocd-secret"), "stringData": {"server.secretkey": "test"}}),
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": metadata("default"), "spec": anything}),
    ])?;
    Ok(())
}

/// Starts Redis, the repository server and the controller.
fn start_argo(cluster: &Cluster) -> Result<[Server; 3]> {
    let [redis, repository, metrics] = [free_port()?, free_port()?, free_port()?];
    let home = cluster.workspace.path();
    let start = |program: &str, flags: String| {
        let folder = home.join(program);
        std::fs::create_dir(&folder)?;
        let mut command = Command::new("argocd");
        command.args(flags.split(' ')).args(["--redis", &format!("127.0.0.1:{redis}"), "--loglevel=warn"]);
        command.env("ARGOCD_BINARY_NAME", program).env("KUBECONFIG", cluster.kubeconfig("admin")?);
        command
            .env("ARGOCD_FAKE_IN_CLUSTER", "true")
            .env("ARGOCD_GPG_ENABLED", "false")
            .env("ARGOCD_SYNC_WAVE_DELAY", "0");
        command.env("HOME", &folder).env("TMPDIR", &folder).env("ARGOCD_ASK_PASS_SOCK", folder.join("ask.sock"));
        Server::start(&mut command, &folder)
    };
    let cache =
        Server::start(Command::new("redis-server").args(["--bind", "127.0.0.1", "--port", &redis.to_string()]), home)?;
    let mut repository_server = start(
        "argocd-repo-server",
        format!(
            "--address=127.0.0.1 --port={repository} --metrics-address=127.0.0.1 --metrics-port={metrics} --disable-tls"
        ),
    )?;
    repository_server.wait_until(|| std::net::TcpStream::connect(("127.0.0.1", repository)).is_ok())?;
    let controller = start(
        "argocd-application-controller",
        format!(
            "--namespace=argocd --repo-server=127.0.0.1:{repository} --repo-server-plaintext --app-resync=5 --app-resync-jitter=0"
        ),
    )?;
    Ok([controller, repository_server, cache])
}

/// Syncs every case to a tag, with pruning, and returns the error of each sync that has failed.
fn sync(cluster: &Cluster, cases: &[Case], tag: &str, controller: &Server) -> Result<Vec<Option<String>>> {
    let path = |case: &Case| format!("{APPLICATIONS}/{}", case.name);
    for case in cases {
        // Argo CD's API and its automatic sync both copy the Application's options into the operation.
        let sync =
            json!({"revision": tag, "prune": true, "syncOptions": case.row["spec"]["syncPolicy"]["syncOptions"]});
        let patch = json!({"spec": {"source": {"targetRevision": tag}}, "operation": {"sync": sync}});
        cluster.admin.must("PATCH", &path(case), MERGE, &patch)?;
    }
    let error_of = |case| {
        let mut state = Value::Null;
        let waited = wait_until(|| {
            state = cluster.admin.get(&path(case)).unwrap_or_default()["status"]["operationState"].take();
            state["operation"]["sync"]["revision"] == tag && state["finishedAt"].is_string()
        });
        waited.with_context(|| format!("{}: {state}\n{}", path(case), controller.log()))?;
        Ok((state["phase"] != "Succeeded").then(|| state["message"].to_string()))
    };
    cases.iter().map(error_of).collect()
}

/// The object as it is stored, or null if it is gone or going.
fn stored(cluster: &Cluster, case: &Case, object: &Value) -> Value {
    let found = cluster.admin.get(&path_of(object, &case.name)).ok();
    found.filter(|found| found["metadata"]["deletionTimestamp"].is_null()).unwrap_or_default()
}

#[test]
#[ignore = "needs a control plane, argocd, redis-server and unshare: make e2e-tests"]
fn argo_cd_does_as_the_cases_say() -> Result<()> {
    if std::env::var_os(IS_ISOLATED).is_none() {
        return run_isolated();
    }
    // A forced apply does not wait for a finalizer, so with one on each claim it would succeed only now and then.
    let cluster = Cluster::start_with(&["--disable-admission-plugins=StorageObjectInUseProtection"])?;
    let cases = cases_of("argocd")?;
    let _controllers = cluster.start_controllers("garbagecollector,namespace")?;
    let repository = cluster.workspace.path().join("repository");
    commit(&cases, &repository)?;
    install_settings(&cluster)?;
    for case in &cases {
        cluster.create_namespace(&case.name)?;
        cluster.admin.create(APPLICATIONS, &case.application(&format!("file://{}", repository.display())))?;
    }
    let [controller, _repository_server, _cache] = start_argo(&cluster)?;
    let errors: Vec<_> = sync(&cluster, &cases, "old", &controller)?.into_iter().flatten().collect();
    ensure!(errors.is_empty(), "{errors:?}");
    let uid = |case: &Case| stored(&cluster, case, &case.old[0])["metadata"]["uid"].take();
    let uids: Vec<_> = cases.iter().map(uid).collect();

    let errors = sync(&cluster, &cases, "new", &controller)?;
    let mut wrong = Vec::new();
    for ((case, before), error) in cases.iter().zip(uids).zip(errors) {
        let becomes = match uid(case) {
            Value::Null => "gone",
            after if after == before => "same",
            _ => "recreated",
        };
        wrong.extend(disagreement(case, error.as_deref(), becomes));
        let after = stored(&cluster, case, &case.new[0]);
        for (pointer, expected) in case.row["stores"].as_object().into_iter().flatten() {
            let actual = after.pointer(pointer).unwrap_or(&Value::Null);
            wrong.extend((actual != expected).then(|| format!("{}: {pointer} is {actual}", case.name)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}
