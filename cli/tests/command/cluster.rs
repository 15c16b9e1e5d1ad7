//! `--cluster` where the cluster does not answer, or a gateway answers for it. A real one is in e2e-tests.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};

/// Gives the status and the output of a command whose kubeconfig names `server`.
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
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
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

const STORED: &str = "/api/v1/namespaces/default/configmaps/a";
const AGGREGATED: &str = "/apis/metrics.example.com/v1";

/// What a sound server with one ConfigMap and one aggregated API answers.
fn sound_answer(path: &str) -> Option<Value> {
    let entry =
        |name: &str| json!({"name": name, "kind": "ConfigMap", "namespaced": true, "verbs": ["get", "list", "update"]});
    let stored = json!({"metadata": {"name": "a", "namespace": "default", "uid": "1"}});
    Some(match path {
        "/version" => json!({"major": "1", "minor": "34"}),
        "/apis" => json!({"groups": [{"name": "metrics.example.com", "versions": [{"version": "v1"}]}]}),
        "/api/v1" => json!({"resources": [entry("configmaps"), entry("configmaps/status")]}),
        "/api/v1/configmaps" => json!({"kind": "ConfigMapList", "items": [stored]}),
        "/api/v1/namespaces/default/secrets" => json!({"kind": "SecretList", "items": []}),
        AGGREGATED => json!({"groupVersion": "metrics.example.com/v1", "resources": []}),
        STORED => stored,
        _ => return None,
    })
}

/// A server that gives one answer for `odd_path`, or with the code 0 none.
fn serve(odd_path: &'static str, code: u16, body: &'static str) -> TcpListener {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let accepting = listener.try_clone().unwrap();
    std::thread::spawn(move || {
        let mut unanswered = Vec::new();
        for mut stream in accepting.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let path = head.first().and_then(|line| line.split([' ', '?']).nth(1)).unwrap_or_default();
            let (code, body) = match sound_answer(path) {
                _ if path == odd_path => (code, body.into()),
                Some(answer) => (200, answer.to_string()),
                None => (404, "404 page not found".into()),
            };
            if code == 0 {
                unanswered.push(stream);
            } else {
                let _ = write!(
                    stream,
                    "HTTP/1.1 {code} X\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                );
            }
        }
    });
    listener
}

#[test]
fn only_the_servers_own_word_makes_an_object_absent() {
    let (diff, audit) = ("diff --cluster new.yaml", "check --cluster");
    for (arguments, path) in
        [(diff, "/version"), (diff, "/api/v1"), (diff, STORED), (audit, "/apis"), (audit, "/api/v1/configmaps")]
    {
        assert_eq!(run(&serve("", 0, ""), arguments).0, Some(0));
        for (code, body) in [
            (404, "default backend - 404"),
            (404, r#"{"code": 404, "message": "no route"}"#),
            (200, "{}"),
            (200, r#"{"items": []}"#),
            (200, "<html>"),
            (302, ""),
            (403, "Forbidden"),
            (502, ""),
        ] {
            let (status, printed) = run(&serve(path, code, body), arguments);
            assert!(status == Some(2) && printed.contains("API server"), "{path} {code} {body}: {printed}");
        }
    }
    let (status, printed) = run(&serve(STORED, 404, r#"{"kind": "Status", "reason": "NotFound"}"#), diff);
    assert!(status == Some(0) && printed.contains("(0 compared"), "{printed}");
    for code in [403, 500] {
        let (status, printed) = run(&serve(STORED, code, r#"{"kind": "Status"}"#), diff);
        assert!(status == Some(2) && printed.contains("ConfigMap a: it is not compared"), "{printed}");
    }
}

#[test]
fn a_dead_aggregated_api_is_not_checked() {
    for code in [0, 503] {
        let (status, printed) = run(&serve(AGGREGATED, code, "service unavailable"), "check --cluster --timeout 2s");
        assert!(status == Some(0) && printed.contains(AGGREGATED) && printed.contains("Checked 1 object"), "{printed}");
    }
}

#[test]
fn a_release_that_objects_name_must_have_a_record() {
    const MARKED: &str = r#"{"metadata": {"name": "a", "namespace": "default", "uid": "1",
        "annotations": {"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "default"}}}"#;
    let server = serve(STORED, 200, MARKED);
    let (status, printed) = run(&server, "diff --cluster new.yaml --applier helm4");
    assert!(status == Some(2) && printed.contains("has no record of it"), "{printed}");
    assert_eq!(run(&server, "diff --cluster new.yaml --applier server-side").0, Some(0));
}
