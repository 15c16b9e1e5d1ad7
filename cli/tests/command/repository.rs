//! A repository as it is: overlays, patches, templates, placeholders, encrypted files and links.

use serde_json::Value;

use crate::support::{CHART_LABEL, CRD, Folder, NEW, OLD, diff, object};

fn listed(report: &Value, list: &str) -> Vec<String> {
    let entries = report[list].as_array().unwrap().iter();
    entries
        .map(|entry| ["file", "rule", "path"].map(|key| entry[key].as_str().unwrap()).join(" ").trim().into())
        .collect()
}

#[test]
fn check_may_meet_an_object_twice_and_diff_may_not() {
    let folder = Folder::with(&[("apps/staging/a.yaml", OLD), ("apps/production/a.yaml", NEW), ("old.yaml", OLD)]);
    assert_eq!((folder.found("check apps"), folder.report("check apps")["objects"].as_u64()), (vec![], Some(2)));
    assert!(folder.run("diff old.yaml apps").stderr.contains("is given twice"));
}

#[test]
fn an_object_is_judged_by_the_nearest_of_several_crds() {
    let widget = |field: &str| object("example.com/v1", "Widget", &format!("spec: {{{field}: red}}"));
    let folder = Folder::with(&[
        ("live/crds/widget.yaml", CRD),
        ("live/apps/a.yaml", &widget("colour")),
        ("live/apps/b.yaml", &widget("shade")),
        ("test/crds/widget.yaml", &CRD.replace("colour:", "shade:")),
        ("test/apps/a.yaml", &widget("shade")),
    ]);
    assert_eq!(listed(&folder.report("check ."), "findings"), ["live/apps/b.yaml pruned-field /spec/shade"]);
}

#[test]
fn templates_are_not_checked() {
    let folder = Folder::with(&[
        ("a.yaml", OLD),
        ("chart/Chart.yaml", "apiVersion: v2\nname: shop"),
        ("chart/templates/a.yaml", "{{- if .Values.on }}\nkind: Pod\n{{- end }}"),
        ("chart/templates/b.yaml", &object("v1", "Service", "spec: {type: '{{ .Values.type }}'}")),
        ("chart/templates/plain.yaml", &object("v1", "ConfigMap", "")),
        ("jinja.yaml", "{% for app in apps %}\nkind: Pod\n{% endfor %}"),
        ("flux.yaml", &object("v1", "Service", "spec: {selector: {app: ${APP}}}")),
        ("tsconfig.json", "{\n  // a comment\n  \"a\": 1\n  \"b\": 2}"),
    ]);
    let report = folder.report("check .");
    let skipped = ["chart/templates/a.yaml", "chart/templates/b.yaml", "flux.yaml", "jinja.yaml"];
    assert_eq!(listed(&report, "notChecked"), skipped.map(|file| format!("{file} not-checked")));
    assert_eq!(
        (listed(&report, "notes"), report["objects"].as_u64()),
        (vec!["tsconfig.json not-checked".into()], Some(2))
    );
    assert_eq!([folder.run("check .").status, folder.run("check . --strict").status], [0, 2]);
    assert!(folder.run("check chart/templates/a.yaml").stderr.contains("add --render"));
    assert_eq!(folder.run("check chart/templates/a.yaml --allow-empty").status, 0);
    assert_eq!(folder.run("check a.yaml jinja.yaml").status, 2);
    let broken = folder.and("rule.yaml", object("v1", "ConfigMap", "data:\n  a: '{{ b }}'\n c: d").as_bytes());
    assert_eq!(broken.run("check .").status, 2);
}

#[test]
fn exclusions_are_read_as_in_gitignore() {
    let folder = Folder::with(&[("a.yaml", OLD), ("apps/shop/vendor/broken.yaml", "a: [")]);
    let status = |pattern: &str| folder.run(&format!("check . --exclude {pattern}")).status;
    let fitting = [
        "vendor",
        "vendor/",
        "./apps",
        "/apps/shop",
        "broken.*",
        "apps/**",
        "apps/*/vendor",
        "**/vendor/**",
        "apps/**/*.yaml",
    ];
    assert_eq!(fitting.map(status), [0; 9]);
    assert_eq!(["vend", "apps/*.yaml", "shop/apps", "/shop"].map(status), [2; 4]);
    assert_eq!(folder.run("check a.yaml apps/shop/vendor/broken.yaml --exclude vendor").status, 0);
    assert!(folder.run("check . --exclude *.yaml").stderr.contains("no Kubernetes object"));
    assert!(folder.run("check . --exclude [").stderr.contains("--exclude"));
}

#[test]
fn a_patch_is_not_taken_for_its_object() {
    let patch = |rest: &str| format!("apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {{name: zk}}\nspec: {rest}");
    let crd_patch = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "spec: {conversion: {strategy: Webhook, outdated: 1}}",
    );
    let folder = Folder::with(&[
        ("old.yaml", OLD),
        ("new/base/kustomization.yaml", "resources: [zk.yaml]"),
        ("new/base/zk.yaml", NEW),
        ("new/base/patches/spare.yaml", &crd_patch),
        (
            "new/prod/kustomization.yaml",
            "resources: [../base]\npatches: [{path: more.yaml}]\npatchesStrategicMerge: [name.yaml]",
        ),
        ("new/prod/more.yaml", &patch("{replicas: 5}")),
        ("new/prod/name.yaml", &patch("{serviceName: other}")),
        ("new/loose.yaml", &patch("{volumeClaimTemplates: [{$patch: replace}]}")),
    ]);
    folder.shell("cp -R new old; cp old.yaml old/base/zk.yaml");
    assert_eq!(
        folder.found("diff old new"),
        [CHART_LABEL, "not-checked ", "not-checked ", "not-checked ", "not-checked "]
    );
    assert_eq!(folder.found("check new/prod/more.yaml"), ["not-checked "]);
}

#[test]
fn an_encrypted_file_is_not_judged() {
    let secret = |cipher: &str| {
        let rest = format!(
            "immutable: true\ndata: {{a: 'ENC[AES256_GCM,data:{cipher},type:str]'}}\nsops: {{mac: 'ENC[x]', version: 3.9.0}}"
        );
        object("v1", "Secret", &rest)
    };
    assert_eq!(diff(&secret("a"), &secret("b")), ["not-checked "]);
    let whole = "apiVersion: ENC[a]\nkind: ENC[b]\nmetadata:\n  name: ENC[c]\nsops: {version: 3.9.0}";
    let report = Folder::with(&[("a.yaml", OLD), ("b.yaml", whole)]).report("check .");
    assert_eq!(
        (listed(&report, "notChecked"), report["objects"].as_u64()),
        (vec!["b.yaml not-checked".into()], Some(1))
    );
}

#[test]
fn a_placeholder_is_no_change_and_is_not_passed_in_silence() {
    let named = |name: &str| OLD.replace("serviceName: zk", &format!("serviceName: {name}"));
    assert_eq!(diff(OLD, &named("${SERVICE}")), ["not-checked /spec/serviceName"]);
    assert_eq!(diff(&named("${SERVICE}-a"), &named("${SERVICE}-b")), ["immutable-field /spec/serviceName"]);
    let script = object("v1", "ConfigMap", "data: {run: 'echo ${HOME}'}");
    let image = OLD.replace("image: ", "image: ${REGISTRY}/");
    let report = Folder::with(&[("image.yaml", &image), ("script.yaml", &script)]).report("check .");
    assert_eq!(listed(&report, "notes"), ["image.yaml not-checked"]);
}

#[test]
fn a_value_that_is_yet_to_be_filled_in_is_not_invalid() {
    let with = |replicas: &str| OLD.replace("serviceName: zk", &format!("serviceName: zk\n  replicas: {replicas}"));
    let found = |text: &str| Folder::with(&[("a.yaml", text)]).found("check a.yaml");
    for placeholder in ["${REPLICAS:=1}", "$REPLICAS", "$(REPLICAS)", "'{{ replicas }}'", "<path:shop#replicas>"] {
        assert_eq!(found(&with(placeholder)), ["not-checked /spec/replicas"], "{placeholder}");
    }
    let rendered = format!("# Source: shop/templates/a.yaml\n{}", with("${REPLICAS}"));
    for text in [with("many"), with("many").replace("image: ", "image: ${REGISTRY}/"), rendered] {
        assert_eq!(found(&text), ["invalid-value /spec/replicas"], "{text}");
    }
    let misspelt = with("${REPLICAS}").replace("replicas", "replica");
    assert_eq!(found(&misspelt), ["pruned-field /spec/replica"]);
}

#[test]
fn a_resource_that_a_kustomization_completes_gets_a_note() {
    let unlabelled = OLD.replace("      labels: {app: zk}\n", "      name: zk\n");
    let folder = Folder::with(&[("base/zk.yaml", &unlabelled), ("base/kustomization.yaml", "resources: [zk.yaml]")]);
    let finding = listed(&folder.report("check ."), "findings");
    assert!(finding.len() == 1 && finding[0].contains("invalid-value"), "{finding:?}");
    let folder = folder.and("live/kustomization.yaml", b"resources: [../base]\ncommonLabels: {app: zk}");
    assert_eq!((folder.found("check ."), listed(&folder.report("check ."), "notes")), (vec![], finding));
}

#[test]
fn a_kustomization_that_only_renames_excuses_only_names() {
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: _, labels: {a: _}}";
    let folder = Folder::with(&[("a.yaml", namespace), ("kustomization.yaml", "namespace: shop\nresources: [a.yaml]")]);
    assert_eq!(folder.found("check ."), ["invalid-value /metadata/labels/a"]);
    assert_eq!(listed(&folder.report("check ."), "notes"), ["a.yaml invalid-value /metadata/name"]);
}

#[test]
fn the_keys_of_a_patch_are_still_checked() {
    let patch = object("apps/v1", "Deployment", "spec: {replica: 1, strategy: {$patch: replace, $retainKeys: [type]}}");
    assert_eq!(
        Folder::with(&[("a.yaml", &patch)]).found("check a.yaml"),
        ["pruned-field /spec/replica", "not-checked "]
    );
}

#[cfg(unix)]
#[test]
fn links_lead_to_each_file_once() {
    let folder = Folder::with(&[("d0/a.yaml", OLD)]);
    folder.shell("mkdir d1 d2 d3 d4 d5 d6 d7 d8; for a in d?; do for b in d?; do ln -s ../$b $a/to-$b; done; done; ln -s gone result");
    assert_eq!((folder.found("check ."), folder.report("check .")["objects"].as_u64()), (vec![], Some(1)));
    folder.shell("ln -s gone b.yaml");
    assert!(folder.run("check .").stderr.contains("b.yaml"));
}
