//! The command as people run it.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

const OLD: &str = include_str!("../../test_data/upgrade/old.yaml");
const NEW: &str = include_str!("../../test_data/upgrade/new.yaml");
const CRD: &str = include_str!("../../test_data/widget-crd.yaml");
const CHART_LABEL: &str = "immutable-field /spec/volumeClaimTemplates/0/metadata/labels/chart";

struct Folder(tempfile::TempDir);

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        files.iter().fold(Self(tempfile::tempdir().unwrap()), |folder, (name, text)| folder.and(name, text.as_bytes()))
    }

    fn and(self, name: &str, bytes: &[u8]) -> Self {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        self
    }

    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_write-guard"));
        command.args(args.split(' ')).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, args: &str) -> Run {
        let output = self.command(args).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { status: output.status.code().unwrap(), stdout, stderr }
    }

    fn report(&self, args: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{args} --output json")).stdout).unwrap()
    }

    /// Findings, then what was not checked, each as `rule path`.
    fn found(&self, args: &str) -> Vec<String> {
        let report = self.report(args);
        let entries = ["findings", "notChecked"].into_iter().flat_map(|list| report[list].as_array().unwrap());
        entries
            .map(|entry| format!("{} {}", entry["rule"].as_str().unwrap(), entry["path"].as_str().unwrap()))
            .collect()
    }
}

fn diff(old: &str, new: &str) -> Vec<String> {
    Folder::with(&[("old.yaml", old), ("new.yaml", new)]).found("diff old.yaml new.yaml")
}

fn object(api_version: &str, kind: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n{rest}\n")
}

fn job(container: &str) -> String {
    object(
        "batch/v1",
        "Job",
        &format!("spec: {{template: {{spec: {{containers: [{{name: a, image: 'a:1', {container}}}]}}}}}}"),
    )
}

#[test]
fn each_form_of_report() {
    let widget = object("example.com/v1", "Widget", "spec:\n  color: red");
    let folder = Folder::with(&[
        ("old/a.yaml", OLD),
        ("new/a.yaml", NEW),
        ("new/b, c.yaml", &widget),
        ("new/values.yaml", "replicas: 1"),
    ]);
    for format in ["text", "json", "github"] {
        let run = folder.run(&format!("diff old new --output {format}"));
        assert_eq!((run.status, run.stderr.as_str()), (1, ""));
        insta::assert_snapshot!(format, run.stdout);
    }
    let sarif: Value = serde_json::from_str(&folder.run("diff old new --output sarif").stdout).unwrap();
    insta::assert_snapshot!("sarif", format!("{:#}", sarif["runs"][0]["results"]));
}

#[test]
fn exit_statuses() {
    let folder = Folder::with(&[
        ("clean.yaml", OLD),
        ("widget.yaml", &object("example.com/v1", "Widget", "")),
        ("empty.yaml", "# Source: a\n---\n"),
    ]);
    let cases = [
        ("check clean.yaml", 0, ""),
        ("check widget.yaml", 0, ""),
        ("check widget.yaml --strict", 2, "--strict"),
        ("check empty.yaml", 2, "no Kubernetes object in empty.yaml"),
        ("diff clean.yaml -", 2, "no Kubernetes object in <stdin>"),
        ("diff empty.yaml clean.yaml", 2, "no Kubernetes object in empty.yaml"),
        ("diff - -", 2, "only once"),
        ("check missing.yaml clean.yaml", 2, "missing.yaml: cannot be read"),
        ("check clean.yaml --crds clean.yaml", 2, "no CustomResourceDefinition"),
        ("check clean.yaml --settings clean.yaml", 2, "clean.yaml: settings: unknown key"),
        ("check clean.yaml --kubernetes-version 1.20", 2, "1.32, 1.33"),
        ("explain statefulset", 0, ""),
        ("explain droped-write", 2, "Did you mean dropped-write?"),
        ("completions zsh", 0, ""),
    ];
    for (args, status, error) in cases {
        let run = folder.run(args);
        assert!(
            run.status == status && run.stderr.contains(error) && run.stderr.is_empty() == error.is_empty(),
            "{args}: {}",
            run.stderr
        );
    }
}

#[test]
fn a_bad_document_is_an_error_with_its_line_and_the_rest_is_still_checked() {
    let folder = Folder::with(&[
        ("old.yaml", OLD),
        ("new/a.yaml", &format!("a: 1\n---\nb: [\nc: }}\n---\n{NEW}")),
        ("new/b.yaml", NEW),
        ("new/c.yaml", "\nkind: Pod\nmetadata: {name: a}"),
    ]);
    let run = folder.run("diff old.yaml new");
    assert!(run.status == 2 && run.stdout.contains("new/a.yaml:26:11"), "{}", run.stdout);
    insta::assert_snapshot!(run.stderr);
}

#[test]
fn files_as_people_save_them() {
    let value: Value = serde_saphyr::from_str(NEW).unwrap();
    let tabbed = format!("{value:#}").replace("  ", "\t");
    let anchored = NEW
        .replace("matchLabels: {app: zk}", "matchLabels: &app {app: zk}")
        .replace("labels: {app: zk}", "labels: {<<: *app}");
    let variants: [Vec<u8>; 9] = [
        NEW.replace('\n', "\r\n").into(),
        format!("\u{feff}{NEW}").into(),
        format!("\u{feff}{NEW}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("---\n# Source: a\n---\n--- # note\n{NEW}...\n---\n").into(),
        format!("%YAML 1.1\n---\n{NEW}").into(),
        anchored.into(),
        tabbed.into(),
        format!("{{\"other\": 1}}\n{value}").into(),
        json!({"apiVersion": "v1", "kind": "List", "items": [value]}).to_string().into(),
    ];
    for bytes in variants {
        let folder = Folder::with(&[
            ("old.yaml", OLD),
            ("new/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization"),
        ])
        .and("new/a.YML", &bytes);
        assert_eq!(
            (folder.run("diff old.yaml new").status, folder.found("diff old.yaml new")),
            (1, vec![CHART_LABEL.into()]),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
        assert!(folder.run("diff old.yaml new").stdout.contains("zk-1.1.0\n") || bytes.contains(&b'"'));
    }
}

#[test]
fn scalars_are_read_as_kubectl_reads_them() {
    let with = |mode: &str, flag: &str| job(&format!("securityContext: {{runAsUser: {mode}, privileged: {flag}}}"));
    for (mode, flag) in [("0644", "yes"), ("0o644", "On"), ("0x1A4", "y"), ("4_20", "TRUE"), ("420.0", "true")] {
        assert_eq!(diff(&with("420", "true"), &with(mode, flag)), [""; 0], "{mode} {flag}");
    }
    assert_eq!(diff(&with("420", "true"), &with("644", "off")).len(), 2);
}

#[test]
fn expansion_and_nesting_are_capped() {
    let levels = (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9)));
    let long_text = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(5_000));
    for text in [
        format!("a0: &a0 x\n{}", levels.collect::<String>()),
        long_text,
        "[".repeat(100_000),
        format!("{}1{}", "{\"a\":".repeat(100_000), "}".repeat(100_000)),
        "- ".repeat(100_000),
    ] {
        let run = Folder::with(&[("a.yaml", &text)]).run("check a.yaml");
        assert!(run.status == 2 && run.stderr.starts_with("error: a.yaml:"), "{}", run.stderr);
    }
}

#[test]
fn what_the_server_would_make_the_same_is_no_change() {
    assert_eq!(diff(&job(""), &job("imagePullPolicy: IfNotPresent, tty: false, env: [], resources: {}")), [""; 0]);
    assert_eq!(diff(&job("resources: {limits: {cpu: 0.5}}"), &job("resources: {limits: {cpu: 500m}}")), [""; 0]);
    let secret = |data: &str| object("v1", "Secret", &format!("immutable: true\n{data}"));
    assert_eq!(diff(&secret("data: {a: Yg==}"), &secret("type: Opaque\nstringData: {a: b}")), [""; 0]);
    assert_eq!(diff(&secret("data: {a: Yg==}"), &secret("stringData: {a: c}")), ["immutable-field /data/a"]);
    let hook = |text: String| text.replace("{name: a}", "{name: a, annotations: {argocd.argoproj.io/hook: PreSync}}");
    assert_eq!(diff(&hook(job("")), &hook(job("tty: true"))), [""; 0]);
}

#[test]
fn manifests_are_taken_to_have_run() {
    let claim = |size: &str| {
        object("v1", "PersistentVolumeClaim", &format!("spec: {{resources: {{requests: {{storage: {size}}}}}}}"))
    };
    assert_eq!(diff(&claim("2Gi"), &claim("3Gi")), [""; 0]);
    assert_eq!(diff(&claim("2Gi"), &claim("1Gi")), ["immutable-field /spec/resources/requests/storage"]);
    let service = |spec: &str| object("v1", "Service", &format!("spec: {{{spec}}}"));
    assert_eq!(diff(&service("type: ClusterIP"), &service("clusterIP: None")), ["immutable-field /spec/clusterIP"]);
    assert_eq!(diff(&service("type: ClusterIP"), &service("clusterIP: 10.0.0.1")), ["not-checked /spec/clusterIP"]);
    assert_eq!(diff(CRD, &CRD.replace("Namespaced", "Cluster")), ["immutable-field /spec/scope"]);
}

#[test]
fn ownership_decides_what_an_omission_does() {
    let stored = |metadata: &str| {
        format!(
            "{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: a, uid: u, {metadata}}}, provisioner: p, parameters: {{a: b}}}}"
        )
    };
    let entry = |manager: &str| {
        format!("{{manager: {manager}, operation: Apply, fieldsV1: {{'f:parameters': {{'f:a': {{}}}}}}}}")
    };
    let found = |metadata: &str, flags: &str| {
        let new = object("storage.k8s.io/v1", "StorageClass", "provisioner: p");
        Folder::with(&[("old.yaml", &stored(metadata)), ("new.yaml", &new)])
            .found(&format!("diff old.yaml new.yaml{flags}"))
    };
    let (one, two) =
        (format!("managedFields: [{}]", entry("me")), format!("managedFields: [{}, {}]", entry("me"), entry("you")));
    let last_applied = r#"annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"parameters":{"a":"b"}}'}"#;
    assert_eq!(found(&one, ""), ["immutable-field /parameters/a"]);
    assert_eq!(found(last_applied, ""), ["immutable-field /parameters/a"]);
    assert_eq!(found(&one, " --field-manager you"), [""; 0]);
    assert_eq!(found(&two, " --field-manager me"), [""; 0]);
    assert_eq!(found(&two, ""), ["not-checked "]);
    assert_eq!(found("", ""), ["not-checked "]);
}

#[test]
fn namespaces_pair_objects() {
    let folder =
        Folder::with(&[("old.yaml", &OLD.replacen("name: zk", "name: zk\n  namespace: shop", 1)), ("new.yaml", NEW)]);
    assert!(
        folder.report("diff old.yaml new.yaml")["notChecked"][0]["message"].as_str().unwrap().contains("--namespace")
    );
    assert_eq!(folder.found("diff old.yaml new.yaml --namespace shop"), [CHART_LABEL]);
    assert_eq!(folder.found("diff old.yaml new.yaml --namespace other"), [""; 0]);
}

#[test]
fn crds_are_compared_and_apply_to_their_neighbours() {
    let widget = |spec: &str| object("example.com/v1", "Widget", &format!("spec: {{{spec}}}"));
    let narrowed = CRD.replace("                colour: {type: string}\n", "");
    let found = diff(
        &format!("{CRD}---\n{}", widget("colour: red")),
        &format!("{narrowed}---\n{}", widget("colour: red, tier: gold")),
    );
    let lost = "lossy-crd /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/colour";
    assert_eq!(found, [lost, "pruned-field /spec/colour", "immutable-field /spec/tier"]);
}

#[test]
fn a_stored_objects_status_is_no_dropped_write_but_can_show_a_stall() {
    let deployment = |metadata: &str| {
        format!(
            "{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: a, {metadata}}}, status: {{observedGeneration: 1}}}}"
        )
    };
    let stored = deployment(
        "uid: u, generation: 2, managedFields: [{manager: a, time: '2020-01-01T00:00:00Z', fieldsV1: {'f:spec': {}}}]",
    );
    let folder = Folder::with(&[("stored.yaml", &stored), ("manifest.yaml", &deployment(""))]);
    assert_eq!(folder.found("check stored.yaml"), ["stalled-controller /status/observedGeneration"]);
    assert_eq!(folder.found("check manifest.yaml"), ["dropped-write /status/observedGeneration"]);
}

#[test]
fn settings_bring_locks_and_exemptions() {
    let settings = "rules: {immutable-field: off}\nlocks: [{paths: ['spec.template.spec.containers[*].image']}]";
    let folder = Folder::with(&[("old.yaml", OLD), ("new.yaml", NEW), ("settings.yaml", settings)]);
    assert_eq!(
        folder.found("diff old.yaml new.yaml --settings settings.yaml"),
        ["locked-field /spec/template/spec/containers/0/image"]
    );
}

#[test]
fn no_report_shows_a_private_value_or_a_control_character() {
    let new = job(r#"env: [{name: A, value: &secret hunter2}], args: ["\e[31m\n::error::x\u009b"], workingDir: /new"#)
        .replace("{name: a}", r#"{name: a, namespace: "x\n::add-mask::y"}"#);
    let secret =
        |value: &str| object("v1", "Secret", &format!("immutable: true\nstringData:\n  a: {value} # was {value}"));
    let old = format!(
        "{}---\n{}",
        job("env: [{name: A, value: hunter1}], args: [a]")
            .replace("{name: a}", r#"{name: a, namespace: "x\n::add-mask::y"}"#),
        secret("hunter1")
    );
    let folder = Folder::with(&[
        ("old.yaml", &old),
        ("new.yaml", &format!("{new}---\n{}", secret("hunter2"))),
        ("bad.yaml", "stringData: {a: !!int hunter3}"),
    ]);
    assert_eq!(folder.found("diff old.yaml new.yaml").len(), 4);
    for args in ["text", "json", "github", "sarif"]
        .map(|format| format!("diff old.yaml new.yaml -o {format}"))
        .into_iter()
        .chain(["check bad.yaml".into()])
    {
        let Run { stdout, stderr, .. } = folder.run(&args);
        let all = stdout + &stderr;
        assert!(
            !all.contains("hunter") && !all.contains("aHVud") && !all.contains(|c: char| c.is_control() && c != '\n'),
            "{all}"
        );
        assert!(
            all.lines().all(|line| !line.trim_start().starts_with("::")
                || line.starts_with("::error file=")
                || line.trim_start().starts_with(":::")),
            "{all}"
        );
    }
}

#[test]
fn colour_is_for_those_who_want_it() {
    let folder = Folder::with(&[("old.yaml", OLD), ("new.yaml", NEW)]);
    let has_colour = |variables: &[&str]| {
        folder
            .command("diff old.yaml new.yaml")
            .envs(variables.iter().map(|name| (name, "1")))
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert_eq!(
        [has_colour(&[]), has_colour(&["CLICOLOR_FORCE"]), has_colour(&["CLICOLOR_FORCE", "NO_COLOR"])],
        [false, true, false]
    );
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let folder = Folder::with(&[("old.yaml", OLD)]);
    let mut child = folder.command("diff old.yaml -").spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(NEW.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
}

#[test]
fn a_misspelt_kind_is_not_checked() {
    assert_eq!(diff(OLD, &NEW.replace("StatefulSet", "Statefulset")), ["not-checked /kind"]);
}

#[test]
fn values_of_the_wrong_type_are_no_crash() {
    let kinds = [
        "v1 Pod",
        "v1 Service",
        "v1 Secret",
        "v1 Node",
        "v1 PersistentVolumeClaim",
        "batch/v1 Job",
        "apps/v1 StatefulSet",
    ];
    let junk = ["x", "1", "[x, [], {}]", "{}", "null"];
    let places = [
        "spec: @",
        "data: @\nstringData: {a: @}",
        "spec: {template: @, containers: @, ports: @, tolerations: @, volumeClaimTemplates: @}",
        "spec: {hostNetwork: true, containers: [{name: @, ports: @, resources: @}], volumes: @, clusterIPs: @, podCIDRs: @, dataSource: @}",
    ];
    let side = |shift: usize| {
        let all = kinds
            .iter()
            .flat_map(|kind| places.iter().flat_map(move |place| (0..25).map(move |index| (kind, place, index))));
        let document = |(number, (kind, place, index)): (usize, (&&str, &&str, usize))| {
            let (version, kind) = kind.split_once(' ').unwrap();
            object(version, kind, &place.replace('@', junk[[index % 5, index / 5][shift]]))
                .replace("{name: a}", &format!("{{name: a{number}}}"))
        };
        all.enumerate().map(document).collect::<Vec<_>>().join("---\n")
    };
    let run = Folder::with(&[("old.yaml", &side(0)), ("new.yaml", &side(1))]).run("diff old.yaml new.yaml");
    assert!(run.status == 1 && run.stdout.contains("Checked 700 objects"), "{}", run.stderr);
}
