//! `run` where there is no cluster to watch. The tests with one are in e2e-tests.

use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};

/// Runs `write-guard run` in an empty folder, and gives its status and all that it printed.
fn run(kubeconfig: Option<&str>, arguments: &[&str]) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    if let Some(text) = kubeconfig {
        std::fs::write(folder.path().join("config"), text).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_write-guard"));
    command.env("KUBECONFIG", "config").env_remove("KUBEBUILDER_ASSETS").env_remove("TEST_ASSET_KUBE_APISERVER");
    let output = command.current_dir(&folder).arg("run").args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn kubeconfig(mut cluster: Value) -> String {
    cluster["insecure-skip-tls-verify"] = true.into();
    let context = json!({"name": "a", "context": {"cluster": "a", "user": "a"}});
    let user = json!({"name": "a", "user": {"token": "t0ps3cret"}});
    json!({"current-context": "a", "contexts": [context], "clusters": [{"name": "a", "cluster": cluster}], "users": [user]}).to_string()
}

#[track_caller]
fn assert_refused((status, printed): (Option<i32>, String), cause: &str) {
    assert!(status == Some(2) && printed.contains(cause), "{printed}");
    assert!(!printed.contains("suite ran") && !printed.contains("t0ps3cret"), "{printed}");
}

const SUITE: &[&str] = &["--", "echo", "suite ran"];

#[test]
fn a_missing_or_broken_kubeconfig_is_named_but_not_quoted() {
    assert_refused(run(None, SUITE), "cannot use the kubeconfig: config: No such file");
    assert_refused(run(Some("users:\n- user: {token: t0ps3cret\n  name: [\n"), SUITE), "malformed at line");
    assert_refused(run(Some("kind: Config"), SUITE), "no current context");
    assert_refused(run(Some("kind: Config"), &["--context=other", "true"]), "no context \"other\"");
}

#[test]
fn a_server_that_hangs_up_is_an_error() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("https://{}", server.local_addr().unwrap());
    std::thread::spawn(move || server.incoming().for_each(drop));
    assert_refused(run(Some(&kubeconfig(json!({"server": url}))), SUITE), &format!("{url}: cannot be reached"));
}

#[test]
fn a_remote_cluster_is_never_contacted_unasked() {
    // Any request would have to come here.
    let gateway = TcpListener::bind("127.0.0.1:0").unwrap();
    gateway.set_nonblocking(true).unwrap();
    let cluster =
        json!({"server": "https://cluster.invalid", "proxy-url": format!("http://{}", gateway.local_addr().unwrap())});
    assert_refused(run(Some(&kubeconfig(cluster)), SUITE), "--advertise HOST");
    assert!(gateway.accept().is_err());
}

#[test]
fn an_envtest_suite_gets_no_cluster_and_must_start_a_server() {
    let (status, printed) =
        run(Some("current-context: production"), &["--envtest", "--", "sh", "-c", "cat \"$KUBECONFIG\""]);
    assert!(status == Some(2) && printed.contains("envtest started none"), "{printed}");
    assert!(printed.contains(r#""kind":"Config""#) && !printed.contains("production"), "{printed}");
}

#[test]
fn a_server_program_that_cannot_start_is_reported_though_envtest_hides_its_output() {
    let suite = "KUBEBUILDER_ASSETS=nowhere \"$TEST_ASSET_KUBE_APISERVER\" --help 2>/dev/null";
    assert_refused(run(None, &["--envtest", "--", "sh", "-c", suite]), "cannot start nowhere/kube-apiserver");
}

#[test]
fn bad_flags_are_errors_before_the_suite_starts() {
    assert_refused(run(None, &[&["--envtest", "--report=missing/report"], SUITE].concat()), "missing/report");
    assert_refused(run(None, &[&["--envtest", "--settings=missing.yaml"], SUITE].concat()), "missing.yaml");
    assert_refused(run(None, &[&["--advertise=127.0.0.1:8443"], SUITE].concat()), "without a scheme or a port");
}
