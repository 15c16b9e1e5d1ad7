//! Tests `write-guard run` against a real API server. Most tests play the suite themselves, and send their requests
//! through the kubeconfig that the command gives to a suite.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use e2e_tests::cluster::{CRDS, Client, Cluster, JSON, MERGE, crypto};
use e2e_tests::command::{OpenRun, entries, program, with_kubeconfig};
use e2e_tests::process::{has_exited, is_running, output_of, status_and_output, wait_until};
use e2e_tests::shared::Shared;
use e2e_tests::{read_value, widget_crd};
use serde_json::{Value, json};
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::support::cases;

const WIDGETS: &str = "/apis/example.com/v1/namespaces/default/widgets";
const CONFIG_MAPS: &str = "/api/v1/namespaces/default/configmaps";
const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

static CLUSTER: Shared<Mutex<Cluster>> = Shared::new(start_cluster);

fn start_cluster() -> Result<Mutex<Cluster>> {
    let cluster = Cluster::start()?;
    cluster.install_crd(&widget_crd())?;
    // Several tests send this Widget a patch that the server discards.
    cluster.admin.create(WIDGETS, &widget("quiet", json!({})))?;
    Ok(Mutex::new(cluster))
}

/// Runs a test on the shared cluster, and checks that the command left no webhook behind. The tests take turns,
/// because the command's webhook sees every write in the cluster.
fn with_cluster(test: impl FnOnce(&Cluster) -> Result<()>) -> Result<()> {
    let shared = CLUSTER.get()?;
    // A test that failed must not fail the next one, so its panic is ignored and its webhooks are removed.
    let cluster = shared.lock().unwrap_or_else(PoisonError::into_inner);
    cluster.admin.must("DELETE", WEBHOOKS, JSON, &Value::Null)?;
    test(&cluster)?;
    assert_eq!(webhook_count(&cluster)?, 0);
    Ok(())
}

fn write_guard(cluster: &Cluster) -> Result<Command> {
    Ok(with_kubeconfig(&program(), &cluster.kubeconfig("admin")?))
}

/// Starts the command, and returns it with a client that writes as its suite.
fn open(cluster: &Cluster, flags: &[&str]) -> Result<(OpenRun, Client)> {
    let run = OpenRun::start(write_guard(cluster)?, flags, "")?;
    let client = Client::from_kubeconfig(&run.file("kubeconfig"))?.with_user_agent("operator/1.0");
    Ok((run, client))
}

fn webhook_count(cluster: &Cluster) -> Result<usize> {
    Ok(cluster.admin.get(WEBHOOKS)?["items"].as_array().unwrap().len())
}

fn widget(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": name}, "spec": spec})
}

/// Ends the suite and returns the findings. It asserts that everything was checked, and that the exit status fits.
fn findings(run: &mut OpenRun) -> Result<Vec<String>> {
    let (status, report) = run.finish()?;
    let found = entries(&report["findings"], &["rule", "path", "count", "writer"]);
    assert_eq!((status, &report["notChecked"]), (Some(i32::from(!found.is_empty())), &json!([])), "{report}");
    Ok(found)
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn retries_give_one_finding_and_conflicts_give_none() -> Result<()> {
    with_cluster(|cluster| {
        let (mut run, client) = open(cluster, &[])?;
        let mut stale = client.create(WIDGETS, &widget("retried", json!({})))?;
        let path = format!("{WIDGETS}/retried");
        client.must("PATCH", &path, MERGE, &json!({"spec": {"size": 2}}))?;
        for _ in 0..20 {
            assert_eq!(client.send("PATCH", &path, MERGE, &json!({"spec": {"tier": "gold"}}))?.code, 422);
        }
        stale["spec"]["zones"] = json!(["a"]);
        stale["status"] = json!({"size": 5});
        assert_eq!(client.send("PUT", &path, JSON, &stale)?.code, 409);
        client.must(
            "PATCH",
            &format!("{path}?dryRun=All"),
            MERGE,
            &json!({"spec": {"shade": "red"}, "status": {"size": 5}}),
        )?;
        // Go writes an unset time as null, which is no mistake of the suite.
        client.create(WIDGETS, &widget("typed", json!({"template": {"metadata": {"creationTimestamp": null}}})))?;
        assert_eq!(findings(&mut run)?, ["immutable-field /spec/tier 20 operator (user admin)"]);
        assert_eq!(run.finish()?.1["objects"], 24);
        Ok(())
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn each_write_is_judged_by_the_crd_of_its_time() -> Result<()> {
    with_cluster(|cluster| {
        let (mut run, client) = open(cluster, &[])?;
        let (path, crd) = (format!("{WIDGETS}/changing"), format!("{CRDS}/widgets.example.com"));
        let set_rules = |rules: Value| {
            let mut versions = widget_crd()["spec"]["versions"].take();
            versions[0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["colour"]["x-kubernetes-validations"] =
                rules;
            client.must("PATCH", &crd, MERGE, &json!({"spec": {"versions": versions}}))
        };
        let paint = |query: &str, colour: &str| {
            client.send("PATCH", &format!("{path}{query}"), MERGE, &json!({"spec": {"colour": colour}}))
        };
        let wait_for = |code| wait_until(|| paint("?dryRun=All", "other").is_ok_and(|reply| reply.code == code));
        client.create(WIDGETS, &widget("changing", json!({"colour": "red"})))?;
        assert_eq!(paint("", "green")?.code, 200);
        set_rules(json!([{"rule": "self == oldSelf"}]))?;
        wait_for(422)?;
        assert_eq!(paint("", "blue")?.code, 422);
        set_rules(json!([]))?;
        wait_for(200)?;
        assert_eq!(paint("", "blue")?.code, 200);
        let found = findings(&mut run)?;
        let on_widgets: Vec<_> = found.iter().filter(|entry| !entry.contains("/versions/")).collect();
        assert_eq!(on_widgets, ["immutable-field /spec/colour 1 operator (user admin)"]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn settings_adjust_the_rules() -> Result<()> {
    with_cluster(|cluster| {
        let misspell = |client: &Client| {
            client.must("PATCH", &format!("{WIDGETS}/quiet"), MERGE, &json!({"spec": {"color": "red"}}))
        };

        let (mut run, client) = open(cluster, &[])?;
        assert_eq!(misspell(&client)?["spec"], json!({"size": 1, "tier": "standard"}));
        assert_eq!(findings(&mut run)?, ["pruned-field /spec/color 1 operator (user admin)"]);
        let report = run.finish()?.1;
        assert!(report["findings"][0]["message"].as_str().unwrap().contains("Did you mean colour?"), "{report}");
        assert_eq!(report["notes"], json!([]));

        let settings =
            "{rules: {empty-write: warn}, overrides: [{match: {paths: [spec.color]}, rules: {pruned-field: off}}]}";
        let (mut run, client) =
            open(cluster, &["--settings", cluster.workspace.write("settings.yaml", settings)?.to_str().unwrap()])?;
        misspell(&client)?;
        assert_eq!(findings(&mut run)?, ["empty-write  1 operator (user admin)"]);
        Ok(())
    })
}

/// Ends the suite, and asserts the exit status and that the one thing that was not checked is explained in these words.
fn assert_not_checked(mut run: OpenRun, expected_status: i32, words: &str) -> Result<()> {
    let (status, report) = run.finish()?;
    let messages = entries(&report["notChecked"], &["message"]);
    assert!(status == Some(expected_status) && messages.len() == 1 && messages[0].contains(words), "{report}");
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_suite_without_writes_fails_under_strict() -> Result<()> {
    with_cluster(|cluster| {
        let (run, client) = open(cluster, &["--strict"])?;
        client.get(WIDGETS)?;
        assert_not_checked(run, 2, "made no write")
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_suite_that_bypasses_its_kubeconfig_is_not_checked() -> Result<()> {
    with_cluster(|cluster| {
        let (run, _) = open(cluster, &[])?;
        cluster.admin.create(WIDGETS, &widget("direct", json!({})))?;
        assert_not_checked(run, 0, "does not use the KUBECONFIG")
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_write_that_ignores_unknown_fields_is_not_checked() -> Result<()> {
    with_cluster(|cluster| {
        let (run, client) = open(cluster, &[])?;
        client.create(&format!("{WIDGETS}?fieldValidation=Ignore"), &widget("ignoring", json!({"color": "red"})))?;
        assert_not_checked(run, 0, "fieldValidation=Ignore")
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_write_after_the_webhook_is_deleted_is_not_checked() -> Result<()> {
    with_cluster(|cluster| {
        let (run, client) = open(cluster, &[])?;
        client.must("DELETE", WEBHOOKS, JSON, &Value::Null)?;
        // The server takes a moment to notice.
        std::thread::sleep(std::time::Duration::from_secs(1));
        client.create(WIDGETS, &widget("unhooked", json!({})))?;
        assert_not_checked(run, 0, "did not call the webhook")
    })
}

/// Runs a shell script as the suite, and returns the command's exit status and standard output.
fn run_script(cluster: &Cluster, flags: &[&str], script: &str) -> Result<(Option<i32>, String)> {
    let mut command = write_guard(cluster)?;
    command.env("KUBECACHEDIR", cluster.workspace.path().join("cache")).stderr(Stdio::inherit());
    let output = command.arg("run").args(flags).args(["--", "sh", "-ec", script]).output()?;
    Ok((output.status.code(), String::from_utf8(output.stdout)?))
}

const LOSES_STATUS: &str = r#"kubectl patch widget/quiet --type=merge --patch='{"status":{"size":9}}' >/dev/null"#;

/// `mark` is text that shows that the report is in this format.
fn check_format(format: &str, mark: &str) -> Result<()> {
    with_cluster(|cluster| {
        let (status, printed) = run_script(cluster, &["--output", format], &format!("{LOSES_STATUS}; {LOSES_STATUS}"))?;
        let names_all = [mark, "status.size", "2 writes", "kubectl-patch"].iter().all(|words| printed.contains(words));
        assert!(status == Some(1) && names_all, "{printed}");
        Ok(())
    })
}

cases! {
    #[ignore = "needs a control plane and kubectl: make e2e-tests"]
    the_text_report_names_the_field_and_the_writer: check_format("text", "error[dropped-write]");
    the_github_report_names_the_field_and_the_writer: check_format("github", "::error ");
    the_sarif_report_names_the_field_and_the_writer: check_format("sarif", r#""ruleId": "dropped-write""#);
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn the_suites_own_failure_is_the_status() -> Result<()> {
    with_cluster(|cluster| {
        let (status, printed) = run_script(cluster, &[], &format!("{LOSES_STATUS}; echo from the suite; exit 7"))?;
        assert!(status == Some(7) && printed.starts_with("from the suite\nerror[dropped-write]"), "{printed}");
        Ok(())
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_suite_that_cannot_start_is_an_error() -> Result<()> {
    with_cluster(|cluster| {
        let output = write_guard(cluster)?.args(["run", "--", "./no-such-suite"]).output()?;
        let errors = String::from_utf8(output.stderr)?;
        assert!(
            output.status.code() == Some(2) && errors.contains("cannot start ./no-such-suite: No such file"),
            "{errors}"
        );
        Ok(())
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn watches_protobuf_and_websockets_pass_through_the_proxy() -> Result<()> {
    with_cluster(|cluster| {
        let (mut run, client) = open(cluster, &[])?;
        let config = read_value(&run.file("kubeconfig"))?;
        let address = config["clusters"][0]["cluster"]["server"].as_str().unwrap().trim_start_matches("https://");
        let token = config["users"][0]["user"]["token"].as_str().unwrap();
        let mut roots = RootCertStore::empty();
        let authority =
            BASE64_STANDARD.decode(config["clusters"][0]["cluster"]["certificate-authority-data"].as_str().unwrap())?;
        roots.add(CertificateDer::from_pem_slice(&authority)?)?;
        let tls = ClientConfig::builder_with_provider(crypto().into()).with_safe_default_protocol_versions()?;
        let tls = Arc::new(tls.with_root_certificates(roots).with_no_client_auth());
        let watch = |headers: &str| -> Result<_> {
            let socket = TcpStream::connect(address)?;
            socket.set_read_timeout(Some(std::time::Duration::from_secs(30)))?;
            let mut stream =
                StreamOwned::new(ClientConnection::new(Arc::clone(&tls), "127.0.0.1".try_into()?)?, socket);
            write!(
                stream,
                "GET {CONFIG_MAPS}?watch=true&resourceVersion=0 HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n{headers}\r\n"
            )?;
            let mut stream = BufReader::new(stream);
            let head: Vec<_> =
                stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            Ok((head.join("\n"), stream))
        };
        let websocket = "Connection: Upgrade\r\nUpgrade: websocket\r\nOrigin: https://127.0.0.1\r\nSec-WebSocket-Version: 13\r\n\
            Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n";
        let watches = [
            (watch("")?, "application/json"),
            (watch("Accept: application/vnd.kubernetes.protobuf\r\n")?, "protobuf;stream=watch"),
            (watch(websocket)?, "101 Switching Protocols"),
        ];
        client.create(CONFIG_MAPS, &json!({"metadata": {"name": "seen-while-watching"}}))?;
        for ((head, stream), expected) in watches {
            assert!(head.contains(expected), "{head}");
            let mut received = Vec::new();
            let has_arrived = stream.bytes().map_while(Result::ok).any(|byte| {
                received.push(byte);
                received.ends_with(b"seen-while-watching")
            });
            assert!(has_arrived, "{head}\n{}", received.escape_ascii());
        }
        // kubectl sends this one as protobuf.
        output_of(cluster.kubectl()?.env("KUBECONFIG", run.file("kubeconfig")).args(["create", "configmap", "typed"]))?;
        assert_eq!((findings(&mut run)?, &run.finish()?.1["objects"]), (vec![], &json!(2)));
        Ok(())
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn credentials_are_lent_only_to_the_suite() -> Result<()> {
    with_cluster(|cluster| {
        let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "admin"}});
        let plugin = json!({"apiVersion": credential["apiVersion"], "command": "echo", "args": [credential.to_string()], "interactiveMode": "Never"});
        let mut config = read_value(&cluster.kubeconfig("admin")?)?;
        config["users"] =
            json!([{"name": "test", "user": {"exec": plugin}}, {"name": "agent", "user": {"token": "node-agent"}}]);
        config["contexts"]
            .as_array_mut()
            .unwrap()
            .push(json!({"name": "agent", "context": {"cluster": "test", "user": "agent"}}));
        let config = cluster.workspace.write("plugin.kubeconfig", config.to_string())?;

        let run = OpenRun::start(with_kubeconfig(&program(), &config), &[], "")?;
        let given = std::fs::read_to_string(run.file("kubeconfig"))?;
        assert!(!given.contains("admin") && !given.contains("node-agent"), "{given}");
        let user = |flag: &str| {
            let mut kubectl = cluster.kubectl()?;
            output_of(kubectl.env("KUBECONFIG", run.file("kubeconfig")).args([
                "auth",
                "whoami",
                flag,
                "--output=jsonpath={..username}",
            ]))
        };
        assert_eq!(user("--context=test")?, "admin");
        assert_eq!(user("--context=agent")?, "node-agent");
        assert_eq!(user("--token=policy-server")?, "system:serviceaccount:kubewarden:policy-server");
        let client = Client::from_kubeconfig(&run.file("kubeconfig"))?;
        assert_eq!(client.as_user("guessed").send("GET", CONFIG_MAPS, JSON, &Value::Null)?.code, 401);
        let anonymous = client.as_user("").send("GET", CONFIG_MAPS, JSON, &Value::Null)?;
        assert!(anonymous.code == 403 && anonymous.body.to_string().contains("system:anonymous"), "{anonymous:?}");
        Ok(())
    })
}

/// Ends a run with a signal, or lets its suite end if there is none. A stray is a process that the suite left running.
fn check_ending(signal: Option<&str>, expected_status: i32) -> Result<()> {
    with_cluster(|cluster| {
        let prelude = "(setsid sleep 600 & echo $! >stray); trap 'touch torn-down; exit 1' INT TERM QUIT";
        let mut run = OpenRun::start(write_guard(cluster)?, &[], prelude)?;
        assert!(is_running(&run.file("stray"))? && webhook_count(cluster)? == 1);
        // While the suite's input is open, only the signal can end it.
        let _input = signal.and_then(|_| run.child.stdin.take());
        if let Some(signal) = signal {
            output_of(Command::new("sh").args(["-c", &format!("kill -{signal} {}", run.child.id())]))?;
        }
        assert_eq!(run.finish()?.0, Some(expected_status));
        assert_eq!(run.file("torn-down").exists(), signal.is_some());
        assert!(!is_running(&run.file("stray"))? && webhook_count(cluster)? == 0);
        Ok(())
    })
}

cases! {
    #[ignore = "needs a control plane: make e2e-tests"]
    the_end_of_the_suite_ends_its_strays: check_ending(None, 0);
    sigint_ends_the_suite_and_its_strays: check_ending(Some("INT"), 130);
    sigterm_ends_the_suite_and_its_strays: check_ending(Some("TERM"), 143);
    sigquit_ends_the_suite_and_its_strays: check_ending(Some("QUIT"), 131);
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn the_next_run_removes_what_a_killed_one_left() -> Result<()> {
    with_cluster(|cluster| {
        // In the usual temporary folder, another test's run could clean up first.
        let temporary = tempfile::tempdir()?;
        let start = |flags: &[&str], prelude: &str| {
            let mut command = write_guard(cluster)?;
            command.env("TMPDIR", temporary.path());
            OpenRun::start(command, flags, prelude)
        };
        let mut killed = start(&[], "dirname \"$KUBECONFIG\" >folder")?;
        let folder = std::fs::read_to_string(killed.file("folder"))?;
        killed.child.kill()?;
        killed.child.wait()?;
        assert!(webhook_count(cluster)? == 1 && Path::new(folder.trim()).exists());
        cluster.admin.create(WIDGETS, &widget("after-a-kill", json!({})))?;

        let _next = start(&["--advertise=localhost"], "")?;
        assert!(webhook_count(cluster)? == 1 && !Path::new(folder.trim()).exists());
        Ok(())
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn two_runs_keep_their_writes_apart() -> Result<()> {
    with_cluster(|cluster| {
        let (mut careful, first) = open(cluster, &[])?;
        let (mut careless, second) = open(cluster, &[])?;
        assert_eq!(webhook_count(cluster)?, 2);
        first.create(WIDGETS, &widget("careful", json!({})))?;
        let lose_status = || second.must("PATCH", &format!("{WIDGETS}/quiet"), MERGE, &json!({"status": {"size": 9}}));
        lose_status()?;
        assert_eq!((findings(&mut careful)?, &careful.finish()?.1["objects"]), (vec![], &json!(1)));
        lose_status()?;
        assert_eq!(findings(&mut careless)?, ["dropped-write /status/size 2 operator (user admin)"]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_user_who_may_not_create_webhooks_is_told_so() -> Result<()> {
    with_cluster(|cluster| {
        let mut command = with_kubeconfig(&program(), &cluster.kubeconfig("policy-server")?);
        let (status, printed) = status_and_output(command.args(["run", "echo", "started"]))?;
        assert!(status == Some(2) && !printed.contains("started"), "{printed}");
        assert!(printed.contains("create, list and delete on mutatingwebhookconfigurations"), "{printed}");
        Ok(())
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn an_answer_with_hundreds_of_warnings_passes() -> Result<()> {
    with_cluster(|cluster| {
        let spec: Value = (0..150).map(|number| (format!("k{number}"), json!(1))).collect();
        let file = cluster.workspace.write("wordy.json", widget("wordy", spec).to_string())?;
        let (status, printed) =
            run_script(cluster, &[], &format!("kubectl create --validate=warn -f {} 2>&1", file.display()))?;
        assert!(printed.matches("Warning: ").count() >= 100 && printed.contains("wordy created"), "{printed}");
        assert!(status == Some(1) && printed.contains("error[pruned-field]"), "{printed}");
        Ok(())
    })
}

#[test]
#[ignore = "needs a control plane: make e2e-tests"]
fn a_server_that_cannot_call_back_gets_only_the_probes_webhook() -> Result<()> {
    let folder = tempfile::tempdir()?;
    // The server sends every call of a webhook to this proxy, which is not there.
    let dead_end =
        json!({"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": folder.path().join("no-socket")}}});
    let egress = json!({"apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration",
        "egressSelections": [{"name": "controlplane", "connection": dead_end}]});
    let egress_file = folder.path().join("egress.json");
    std::fs::write(&egress_file, egress.to_string())?;
    let distant = Cluster::start_with(&[&format!("--egress-selector-config-file={}", egress_file.display())])?;
    let mut run = write_guard(&distant)?
        .args(["run", "echo", "started"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut seen = Vec::new();
    wait_until(|| {
        seen.extend(distant.admin.get(WEBHOOKS).unwrap()["items"].as_array().unwrap().clone());
        has_exited(&mut run)
    })?;
    let is_for_the_probe = |configuration: &Value| {
        let webhook = &configuration["webhooks"][0];
        webhook["objectSelector"]["matchLabels"].is_object() && !webhook["rules"].to_string().contains("*/*")
    };
    assert!(!seen.is_empty() && seen.iter().all(is_for_the_probe), "{seen:?}");
    let output = run.wait_with_output()?;
    assert!(output.status.code() == Some(2) && webhook_count(&distant)? == 0, "{output:?}");
    assert!(!String::from_utf8(output.stdout)?.contains("started"));
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_temporary_folder_with_a_long_path_works() -> Result<()> {
    with_cluster(|cluster| {
        let folder = cluster.workspace.path().join("long".repeat(50));
        std::fs::create_dir(&folder)?;
        let mut command = write_guard(cluster)?;
        command.env("TMPDIR", folder);
        let mut run = OpenRun::start(command, &[], LOSES_STATUS)?;
        assert_eq!(findings(&mut run)?, ["dropped-write /status/size 1 kubectl-patch (user admin)"]);
        Ok(())
    })
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn a_lack_of_file_descriptors_ends_the_run() -> Result<()> {
    with_cluster(|cluster| {
        let mut limited = with_kubeconfig(Path::new("sh"), &cluster.kubeconfig("admin")?);
        limited.args(["-c", r#"ulimit -n 64; exec "$0" "$@""#]).arg(program());
        let mut run = OpenRun::start(limited, &[], "")?;
        let config = read_value(&run.file("kubeconfig"))?;
        let address = config["clusters"][0]["cluster"]["server"].as_str().unwrap().trim_start_matches("https://");
        // While the suite's input is open, it does not end by itself.
        let _input = run.child.stdin.take();
        let _connections: Vec<_> = (0..100).map(|_| TcpStream::connect(address)).collect();
        wait_until(|| has_exited(&mut run.child))?;
        let (status, report) = run.finish()?;
        assert!(status == Some(2) && report["errors"].to_string().contains("ulimit"), "{report}");
        Ok(())
    })
}

#[test]
#[ignore = "needs etcd and kube-apiserver: make e2e-tests"]
fn a_request_that_the_proxy_cannot_pass_on_is_an_error() -> Result<()> {
    let cluster = Cluster::start()?;
    let (mut run, client) = open(&cluster, &[])?;
    client.create(CONFIG_MAPS, &json!({"metadata": {"name": "a"}}))?;
    drop(cluster);
    assert_eq!(client.send("POST", CONFIG_MAPS, JSON, &json!({"metadata": {"name": "b"}}))?.code, 502);
    let (status, report) = run.finish()?;
    assert!(status == Some(2) && report["errors"].to_string().contains("could not pass a request on"), "{report}");
    Ok(())
}

#[test]
#[ignore = "needs a control plane and kubectl: make e2e-tests"]
fn locks_cover_a_scale_by_its_parents_label_and_a_deleted_collection() -> Result<()> {
    with_cluster(|cluster| {
        let lock =
            "locks: [{name: kept, match: {labels: {kept: 'yes'}}, paths: [spec.size], operations: [UPDATE, DELETE]}]";
        let settings = cluster.workspace.write("locks.yaml", lock)?;
        let (mut run, client) = open(cluster, &["--settings", settings.to_str().unwrap()])?;
        for (name, kept) in [("kept", "yes"), ("free", "no")] {
            let mut widget = widget(name, json!({}));
            widget["metadata"]["labels"] = json!({"kept": kept});
            client.create(WIDGETS, &widget)?;
            client.must("PATCH", &format!("{WIDGETS}/{name}/scale"), MERGE, &json!({"spec": {"replicas": 2}}))?;
        }
        client.must("DELETE", &format!("{WIDGETS}?labelSelector=kept"), JSON, &Value::Null)?;
        let found = entries(&run.finish()?.1["findings"], &["rule", "lock", "name", "path", "count"]);
        assert_eq!(found, ["locked-field kept kept /spec/size 1", "locked-field kept kept  1"]);
        Ok(())
    })
}
