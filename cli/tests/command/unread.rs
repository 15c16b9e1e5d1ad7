//! Input that was not read is an error. Only evidence lets a document be skipped.

use crate::support::{CHART_LABEL, CLEAN, Folder, NEW, OLD, OTHER, object};

fn beside_an_object(text: &str) -> Folder {
    Folder::with(&[("a.yaml", OTHER), ("b.yaml", text)])
}

#[test]
fn an_object_with_a_slip_in_its_head_is_an_error() {
    for (text, words) in [
        ("apiVersion: v1\nkind: ConfigMap\ndata: {a: b}", "no metadata"),
        ("apiVersion: v1\nkind: Secret\nmetadata:\nname: a", "no metadata"),
        ("apiVersion: example.com/v1\nkind: Widget\nmetdata: {name: a}", "no metadata"),
        ("apiVersion: example.com/v1\nkind: Widget\nspec: {size: 1}", "no metadata"),
        ("apiVersion: app/v1\nkind: Deployment", "no metadata"),
        ("ApiVersion: v1\nKind: ConfigMap\nMetadata: {name: a}", "no apiVersion"),
        ("apiVersion:v1\nkind:ConfigMap", "no apiVersion"),
        ("metadata: {name: a}\nspec: {replicas: 1}", "no apiVersion"),
        ("apiVersion: v1\nkind: List\nitem: [{}]", "no items"),
        ("apiVersion: v1\nkind: List\nitems: [{a: b}]", "no Kubernetes object"),
        ("apiVersion: v1\nkind: List\nitems: [a]\napiVersion: v1\nkind: List\nitems: []", "run into one"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "Git LFS"),
    ] {
        beside_an_object(text).fails("check .", words);
    }
    Folder::with(&[("a.yaml", OTHER), ("b.json", r#"{"kind": "Pod", "metadata": {"na"#)])
        .fails("check .", "invalid JSON");
}

#[test]
fn other_tools_files_are_skipped() {
    for text in [
        "replicas: 1\nkind: DaemonSet",
        "apiVersion: v2\nname: shop\nversion: 1.0.0",
        "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\nnodes: []",
        "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration",
        "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: []",
        "apiVersion: config.example.com/v1\nkind: Configuration\nhealth: {}",
        "apiVersion: skaffold/v4beta6\nkind: Config\nbuild: {}",
        "apiVersion: v1\nkind: Config\nclusters: []",
        &format!("Pulled: example.com/shop:1.0.0\n---\n# Source: shop/templates/a.yaml\n{OLD}"),
    ] {
        assert_eq!(beside_an_object(text).run("check . --strict").status, 0, "{text}");
    }
    assert_eq!(
        beside_an_object("apiVersion: example.com/v1\nkind: Settings\nlevel: 1").found("check ."),
        ["not-checked "]
    );
}

#[test]
fn a_file_that_is_no_text_is_an_error() {
    let json = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}}"#;
    let little_endian = OLD.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian = json.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let cut_by_a_crash = [json.as_bytes(), &[0; 64]].concat();
    let encrypted = b"\0GITCRYPT\0\x9c{{\x01}}".to_vec();
    for bytes in [little_endian, big_endian, vec![0; 64], cut_by_a_crash, encrypted] {
        for name in ["b.yaml", "b.json"] {
            Folder::with(&[("a.yaml", OTHER)]).and(name, &bytes).fails("check .", "it has a NUL byte");
        }
    }
}

#[test]
fn a_file_that_stands_for_other_content_is_not_checked_and_not_compared() {
    for text in [
        "../base/service.yaml",
        "/annex/objects/SHA256E-s1--0.yaml\n",
        "$ANSIBLE_VAULT;1.1;AES256\n6162636465\n61626364\n",
        "-----BEGIN AGE ENCRYPTED FILE-----\nYWdl\n-----END AGE ENCRYPTED FILE-----\n",
        r#"{"data": "ENC[AES256_GCM,data:a,type:str]", "sops": {"version": "3.9.0"}}"#,
    ] {
        assert_eq!(beside_an_object(text).found("check ."), ["not-checked "], "{text}");
        let both = [("a.yaml", OTHER), ("b.yaml", text)];
        assert_eq!(sides(&both, &[]).found("diff old new"), ["not-checked "], "{text}");
        sides(&both, &[("b.yaml", NEW)]).fails("diff old new", "old/b.yaml: this file is not the same");
    }
    for other in [r#""a string""#, "3", "- a", "data: a\nsops: {}", &format!("a warning\n---\n{OLD}")] {
        assert_eq!(beside_an_object(other).found("check ."), CLEAN, "{other}");
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_in_a_folder_is_an_error() {
    let folder = Folder::with(&[("a.yaml", OTHER)]);
    folder.shell("mkfifo b.yaml unrelated");
    folder.fails("check .", "b.yaml: it is a pipe");
    assert_eq!(folder.found("check . --exclude b.yaml"), CLEAN);
}

#[test]
fn lines_that_kubectl_does_not_split_into_documents_are_an_error() {
    beside_an_object(&format!("{OTHER}---\n{OTHER}").replace('\n', "\r")).fails("check .", "lone carriage return");
}

#[test]
fn a_fragment_is_an_error() {
    for rest in ["data: {a: b}", "  ports: [1]", "- name: a"] {
        beside_an_object(&format!("{OTHER}---\n{rest}")).fails("check .", "a part of the one before it");
    }
    for rest in ["colour: red", "{}"] {
        beside_an_object(&format!("# Source: shop/templates/a.yaml\n{rest}"))
            .fails("check .", "(from shop/templates/a.yaml)");
    }
}

#[test]
fn only_what_breaks_at_a_placeholder_is_a_template() {
    for broken in [
        "data:\n  a: \"${HOME}/x\"\n   b: c",
        "data:\n  a: ${HOME}/x\n   b: c",
        "data:\n  a: |\n    {{ $labels.pod }} is down\n b: c",
        "data:\n  a: b # {{ c }}\n   d: e",
        "data:\n  a: \"{{ b }}\n  c: d",
    ] {
        beside_an_object(&format!("{OTHER}{broken}")).fails("check .", "invalid YAML");
    }
    for template in [
        "data:\n  a: {{ b }}",
        "data:\n  a: \"{{ include \"b\" . }}\"",
        "{{- if b }}\ndata: {}\n{{- end }}",
        "{{/* one\ntwo */}}\ndata: {}",
        "data: {a: ${B}}",
        "<% if b %>\ndata: {}\n<% end %>",
    ] {
        assert_eq!(beside_an_object(&format!("{OTHER}{template}")).found("check ."), ["not-checked "], "{template}");
    }
}

/// Two folders with the same files, but for the last ones, which only `new` has so.
fn sides(both: &[(&str, &str)], changed: &[(&str, &str)]) -> Folder {
    let files =
        both.iter().flat_map(|file| [("old", file), ("new", file)]).chain(changed.iter().map(|file| ("new", file)));
    files.fold(Folder::with(&[]), |folder, (side, (name, text))| folder.and(&format!("{side}/{name}"), text.as_bytes()))
}

#[test]
fn a_kustomization_that_changes_takes_render() {
    let patch = "- {op: replace, path: /spec/serviceName, value: a}";
    let listing = "resources: [zk.yaml, other.yaml]\npatches: [{path: patch.yaml}]\nsecretGenerator: [{envs: [a.env]}]";
    let both = [
        ("zk.yaml", OLD),
        ("other.yaml", OTHER),
        ("patch.yaml", patch),
        ("a.env", "A=1"),
        ("kustomization.yaml", listing),
    ];
    for changed in [
        ("kustomization.yaml", &*format!("{listing}\ncommonLabels: {{a: b}}")),
        ("kustomization.yaml", &listing.replace("zk.yaml, ", "")),
        ("kustomization.yaml", &listing.replace("zk.yaml, ", "zk.yaml, example.com/remote, ")),
        ("patch.yaml", &patch.replace(": a", ": b")),
        ("a.env", "A=2"),
        ("inner/Kustomization", "namespace: shop"),
    ] {
        sides(&both, &[changed, ("inner/values.yaml", "a: b")]).fails("diff old new", "--render");
    }
    sides(&both, &[]).fails("diff old/zk.yaml new", "--render");
    sides(
        &[
            ("app/zk.yaml", OLD),
            ("app/kustomization.yaml", "resources: [zk.yaml, ../other.yaml]"),
            ("other.yaml", OTHER),
        ],
        &[("other.yaml", "")],
    )
    .fails("diff old/app new/app", "--render");

    let longer = format!("# a comment\n{}", listing.replace("other.yaml", "other.yaml, ./more.yaml"));
    let more = sides(
        &both,
        &[("kustomization.yaml", &longer), ("more.yaml", &object("v1", "ConfigMap", "")), ("zk.yaml", NEW)],
    );
    assert_eq!(more.found("diff old new"), [CHART_LABEL]);
    assert_eq!(
        sides(&both, &[("kustomization.yaml", "namespace: a")]).found("diff old new --exclude kustomization.yaml"),
        CLEAN
    );
}

#[test]
fn a_template_that_changes_is_an_error() {
    let template = OLD.replace("serviceName: zk", "serviceName: {{ name }}");
    let both = [("other.yaml", OTHER), ("zk.yaml", &*template)];
    assert_eq!(sides(&both, &[]).found("diff old new"), ["not-checked "]);
    sides(&both, &[("zk.yaml", NEW)]).fails("diff old new", "old/zk.yaml: this template is not the same");
    sides(&both[1..], &[("zk.yaml", NEW)]).fails("diff old new --allow-empty", "this template is not the same");
    sides(&both[..1], &both[1..]).fails("diff old new", "new/zk.yaml: this template is not the same");
    sides(&both, &[]).fails("diff old/other.yaml new/other.yaml --previous old", "--previous takes manifests");

    let chart = [("other.yaml", OTHER), ("shop/Chart.yaml", "name: shop"), ("shop/templates/zk.yaml", &*template)];
    sides(&chart, &[("shop/values.yaml", "name: b")]).fails("diff old new", "new/shop: this chart is not the same");
    assert_eq!(sides(&chart, &[("shop/README.md", "Shop")]).found("diff old new"), ["not-checked "]);
}

#[test]
fn what_is_encrypted_in_old_is_not_compared() {
    let secret = |rest: &str| object("v1", "Secret", &format!("immutable: true\n{rest}"));
    let old = secret("stringData: {a: 'ENC[x]'}\nsops: {version: 3.9.0}");
    assert_eq!(crate::support::diff(&old, &secret("stringData: {a: b}")), ["not-checked "]);
}

#[test]
fn json_that_is_no_yaml_keeps_its_repeated_keys_and_its_lines() {
    let long_key = format!("\"{}\": \"a\"", "k".repeat(2_000));
    for odd in [r#""a": "\ud83d\ude00""#, "\"a\"\t:\t\"\\/\u{7f}\"", &long_key] {
        let head = r#""apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}"#;
        let text = format!("{{{head},\n\"data\": {{{odd},\n\"mode\": \"a\",\n\"mode\": \"b\"}}}}");
        let report = Folder::with(&[("a.json", &text)]).report("check a.json");
        let found =
            report["findings"].as_array().unwrap().iter().find(|finding| finding["path"] == "/data/mode").unwrap();
        assert!(found["line"] == 4 && found["message"].as_str().unwrap().contains("on line 3"), "{found}");
    }
}
