//! Tests `write-guard run` around a suite that starts its own API servers, with the flags, files and client certificate
//! that envtest uses.

use std::process::Command;

use anyhow::Result;
use e2e_tests::command::{entries, program, with_kubeconfig};
use e2e_tests::process::{free_port, is_running, output_of};
use e2e_tests::{in_project, read_value};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

/// Stands for the tests of one Go package. Its arguments are the ports for etcd's clients, etcd's peers and the API
/// server, and a name. It leaves etcd running in a session of its own, as a suite that panics does.
const PACKAGE: &str = r#"
setsid etcd --data-dir="etcd-$4" --listen-client-urls="http://127.0.0.1:$1" --advertise-client-urls="http://127.0.0.1:$1" \
  --listen-peer-urls="http://127.0.0.1:$2" >/dev/null 2>&1 &
echo $! >"etcd-$4.pid"
"$TEST_ASSET_KUBE_APISERVER" --help | grep -q -e --secure-port
"$TEST_ASSET_KUBE_APISERVER" --etcd-servers="http://127.0.0.1:$1" --bind-address=127.0.0.1 --secure-port="$3" --cert-dir=. \
  --client-ca-file=ca.crt --authorization-mode=RBAC --service-cluster-ip-range=10.0.0.0/24 --service-account-issuer=https://127.0.0.1 \
  --service-account-key-file=apiserver.crt --service-account-signing-key-file=apiserver.key \
  --advertise-address=127.0.0.1 --endpoint-reconciler-type=none >/dev/null 2>&1 &
server=$!
anybody="kubectl --server=https://127.0.0.1:$3 --certificate-authority=ca.crt --cache-dir=cache"
admin="$anybody --client-certificate=admin.crt --client-key=admin.key"
until $admin get --raw=/healthz >/dev/null 2>&1; do kill -0 $server; sleep 0.2; done

test "$($admin auth whoami --output='jsonpath={..username} {..groups[0]}')" = "tester system:masters"
$anybody --token=guessed get namespaces 2>&1 | grep -q -e Unauthorized -e 'must be logged in'
$admin create namespace "$4"
$admin patch namespace "$4" --type=merge --patch='{"spec":{"owner":"me"}}' 2>/dev/null
kill -9 $server
"#;

fn write_certificates(folder: &std::path::Path) -> Result<()> {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    std::fs::write(folder.join("ca.crt"), authority.pem())?;
    for (file, name) in [("apiserver", "localhost"), ("admin", "tester")] {
        let (mut params, key) = (CertificateParams::new(["127.0.0.1".to_owned()])?, KeyPair::generate()?);
        params.distinguished_name.push(DnType::CommonName, name);
        params.distinguished_name.push(DnType::OrganizationName, "system:masters");
        std::fs::write(folder.join(format!("{file}.crt")), params.signed_by(&key, &authority)?.pem())?;
        std::fs::write(folder.join(format!("{file}.key")), key.serialize_pem())?;
    }
    Ok(())
}

#[test]
#[ignore = "needs etcd, kube-apiserver and kubectl: make e2e-tests"]
fn each_packages_server_is_watched_and_what_is_left_is_ended() -> Result<()> {
    let folder = tempfile::tempdir()?;
    write_certificates(folder.path())?;
    std::fs::write(folder.path().join("package"), PACKAGE)?;
    let package = |name| {
        Ok::<_, anyhow::Error>(format!("sh -e package {} {} {} {name}", free_port()?, free_port()?, free_port()?))
    };
    let suite = format!("{} & {} && wait $!", package("first")?, package("second")?);
    let server = output_of(Command::new("sh").args(["-c", "command -v kube-apiserver"]).current_dir(in_project("")))?;

    let mut run = with_kubeconfig(&program(), &folder.path().join("no-kubeconfig"));
    run.env("KUBEBUILDER_ASSETS", server.trim().trim_end_matches("kube-apiserver")).current_dir(&folder);
    let output = run.args(["run", "--output=json", "--report=report.json", "--", "sh", "-c", &suite]).output()?;
    let report = read_value(&folder.path().join("report.json"))?;

    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let found = entries(&report["findings"], &["rule", "kind", "path", "count", "writer"]);
    assert_eq!(found, ["pruned-field Namespace /spec/owner 2 kubectl-patch (user tester)"], "{output:?}");
    assert_eq!((&report["notChecked"], &report["objects"]), (&serde_json::json!([]), &4.into()));
    for name in ["first", "second"] {
        assert!(!is_running(&folder.path().join(format!("etcd-{name}.pid")))?, "etcd is still running");
    }
    Ok(())
}
