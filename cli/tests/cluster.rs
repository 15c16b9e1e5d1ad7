//! `--cluster` where the cluster does not answer. The tests with one that does are in e2e-tests.

use std::net::TcpListener;
use std::process::Command;

use serde_json::json;

/// Gives the status and the errors of a command whose kubeconfig names `server`.
fn run(server: &TcpListener, arguments: &str) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    let cluster = json!({"server": format!("http://{}", server.local_addr().unwrap())});
    let context = json!({"name": "test", "context": {"cluster": "test"}});
    let kubeconfig =
        json!({"current-context": "test", "contexts": [context], "clusters": [{"name": "test", "cluster": cluster}]});
    std::fs::write(folder.path().join("config"), kubeconfig.to_string()).unwrap();
    std::fs::write(folder.path().join("new.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_write-guard"));
    let output = command.env("KUBECONFIG", "config").current_dir(&folder).args(arguments.split(' ')).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_cluster_that_cannot_be_read_is_an_error_with_the_cause() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for (arguments, cause) in [
        ("diff --cluster new.yaml --timeout 200ms", "no answer within 0.2 s"),
        ("check --cluster new.yaml --timeout 200ms", "cannot read the cluster http://127.0.0.1:"),
        ("diff --cluster new.yaml --context other", "no context \"other\""),
        ("diff --cluster new.yaml --kubeconfig missing", "missing: No such file"),
        ("diff --cluster new.yaml --timeout soon", "such as 30s"),
        ("diff --cluster new.yaml new.yaml", "cannot be used with"),
        ("check new.yaml --context test", "--cluster"),
    ] {
        let (status, errors) = run(&silent, arguments);
        assert!(status == Some(2) && errors.contains(cause), "{arguments}: {errors}");
    }
}
