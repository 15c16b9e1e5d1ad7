//! Runs the commands of docs/gate.md, and others like them, with real git, Helm and kubectl.

use std::fs;

use anyhow::{Context, Result, ensure};
use e2e_tests::documented::{blocks, shell};
use e2e_tests::{in_project, write_file};
use serde_json::Value;
use tempfile::TempDir;

const OLD: &str = include_str!("../../../test_data/upgrade/old.yaml");
const NEW: &str = include_str!("../../../test_data/upgrade/new.yaml");
const REFUSAL: &str = "error[immutable-field]";
const COMMIT: &str = "git add -A; git -c user.name=test -c user.email=test@example.com commit -qm base";

struct Repository(TempDir);

impl Repository {
    /// Commits a chart and a Kustomize overlay, and then changes a claim template of each in the work tree.
    fn new() -> Result<Self> {
        let repository = Self(tempfile::tempdir()?);
        let template = OLD.replace("zk-1.0.0", "{{ .Release.Name }}-{{ .Chart.Version }}{{ .Values.suffix }}");
        repository.write("charts/shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")?;
        repository.write("charts/shop/templates/zk.yaml", &template)?;
        repository.write("values/production.yaml", "suffix: a\n")?;
        repository.write("base/zk.yaml", OLD)?;
        repository.write("base/kustomization.yaml", "resources: [zk.yaml]\n")?;
        repository.write("overlays/production/kustomization.yaml", "resources: [../../base]\nnamePrefix: live-\n")?;
        repository.expect(&format!("git init -qb main; {COMMIT}"), 0, "")?;
        repository.write("charts/shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.1.0\n")?;
        repository.write("base/zk.yaml", NEW)?;
        Ok(repository)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(write_file(&self.0.path().join(name), text)?)
    }

    /// Runs a shell script, which must end with this exit status and print these words.
    fn expect(&self, script: &str, status: i32, words: &str) -> Result<()> {
        let (actual, output) = shell(script, self.0.path())?;
        ensure!(actual == Some(status) && output.contains(words), "{script}: {actual:?}, without {words:?}: {output}");
        Ok(())
    }
}

fn documented_commands(heading: &str) -> Result<Vec<String>> {
    blocks("docs/gate.md", heading, "sh")
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn the_documented_commands_work() -> Result<()> {
    let repository = Repository::new()?;
    repository.expect(&documented_commands("One line")?[0], 1, &blocks("docs/gate.md", "One line", "text")?[0])?;
    let rendering = documented_commands("Rendering")?;
    repository.expect(&rendering[0], 1, r#"("shop-1.0.0a" -> "shop-1.1.0a")"#)?;
    repository.expect(&rendering[1], 1, "--> overlays/production/kustomization.yaml\n")?;

    repository.write("apps/blog/zk.yaml", NEW)?;
    repository.expect(&documented_commands("OLD from git")?[0], 0, "(0 compared with OLD)")?;
    repository.write("vendor/broken.yaml", "a: [")?;
    repository.expect(&documented_commands("A repository as it is")?[0], 0, "a chart's template is skipped")?;

    let accepting = documented_commands("Accepting a finding")?;
    repository.expect(&accepting[0], 0, "note[immutable-field]: accepted")?;
    repository.write("settings.yaml", &blocks("docs/gate.md", "Accepting a finding", "yaml")?[0])?;
    repository.expect(&accepting[1], 0, "warning[immutable-field]")
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn each_side_has_its_own_values_and_dependencies() -> Result<()> {
    let repository = Repository::new()?;
    let gate = "write-guard diff --base main --render charts/shop";
    repository.expect(&format!("git checkout -q charts; {gate} --values values/production.yaml"), 0, "1 compared")?;
    repository.write("values/production.yaml", "suffix: b\n")?;
    repository.expect(&format!("{gate} --values values/production.yaml"), 1, REFUSAL)?;
    repository.write("values/new.yaml", "suffix: c\n")?;
    repository.expect(&format!("{gate} --values values/new.yaml"), 0, "1 compared")?;
    repository.expect(&format!("git add values; {gate} --values values/new.yaml"), 1, REFUSAL)?;

    let dependency = "dependencies: [{name: shop, version: 1.0.0, repository: 'file://../shop'}]";
    repository
        .write("charts/mall/Chart.yaml", &format!("apiVersion: v2\nname: mall\nversion: 1.0.0\n{dependency}\n"))?;
    repository.expect(
        &format!("{COMMIT}; sed -i 's/serviceName: zk/serviceName: other/' charts/shop/templates/zk.yaml"),
        0,
        "",
    )?;
    let gate = "write-guard diff --base main --render charts/mall --output github";
    repository.expect(gate, 2, "missing in charts/")?;
    repository.expect(
        &format!("helm dependency build charts/mall; {gate}"),
        1,
        "::error file=charts/mall/Chart.yaml,title=immutable-field",
    )
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn a_failed_rendering_is_an_error_in_the_programs_own_words() -> Result<()> {
    let repository = Repository::new()?;
    repository.write("charts/shop/templates/a.yaml", r#"{{ fail "set the licence" }}"#)?;
    repository.expect("write-guard check --render charts/shop --allow-empty", 2, "set the licence")?;
    repository.expect(&format!("{COMMIT}; rm charts/shop/templates/a.yaml"), 0, "")?;
    repository.expect(
        "write-guard diff --base main --render charts/shop",
        0,
        "NEW is checked alone, as OLD does not render: main:charts/shop: helm failed",
    )?;
    repository.expect("rm base/zk.yaml; write-guard diff --base main --render overlays/production", 2, "zk.yaml")
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn a_chart_is_rendered_as_for_a_cluster() -> Result<()> {
    let repository = Repository::new()?;
    let version =
        r#"{{ if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}v1{{ else }}v1beta1{{ end }}"#;
    let budget = format!("apiVersion: policy/{version}\nkind: PodDisruptionBudget\nmetadata: {{name: zk}}\n");
    repository.write("charts/shop/templates/budget.yaml", &budget)?;
    repository.expect("write-guard check --render charts/shop", 0, "Checked 2 objects")?;
    repository.expect("write-guard check --render charts/shop --kubernetes-version 1.37", 0, "Checked 2 objects")?;
    let namespaced = NEW.replacen("name: zk", "name: zk\n  namespace: {{ .Release.Namespace }}", 1);
    repository.write("charts/shop/templates/zk.yaml", &namespaced)?;
    repository.expect("HELM_NAMESPACE=mall write-guard diff --base main --render charts/shop", 1, REFUSAL)
}

/// The command's own tests read the same table, so together they show that it reads YAML as kubectl does.
#[test]
#[ignore = "needs kubectl: make e2e-tests"]
fn kubectl_reads_yaml_as_recorded() -> Result<()> {
    let cases: Vec<Value> = serde_json::from_slice(&fs::read(in_project("test_data/yaml-as-kubectl-reads-it.json"))?)?;
    let folder = tempfile::tempdir()?;
    for case in cases {
        let spec = case["yaml"].as_str().context("text")?;
        fs::write(
            folder.path().join("a.yaml"),
            format!("apiVersion: example.com/v1\nkind: Sample\nmetadata: {{name: a}}\nspec: {spec}"),
        )?;
        let (_, output) = shell("kubectl annotate --local -f a.yaml a=b -o json", folder.path())?;
        assert_eq!(serde_json::from_str::<Value>(&output).context(output)?["spec"], case["json"], "{}", case["name"]);
    }
    Ok(())
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn values_that_can_be_read_only_once_reach_both_sides() -> Result<()> {
    let repository = Repository::new()?;
    let gate = "write-guard diff --base main --render charts/shop";
    for script in [format!("{gate} --values <(echo suffix: x)"), format!("echo suffix: x | {gate} --values -")] {
        repository.expect(&script, 1, r#"("shop-1.0.0x" -> "shop-1.1.0x")"#)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn a_renamed_values_file_is_followed_or_is_an_error() -> Result<()> {
    let repository = Repository::new()?;
    let gate = "write-guard diff --base main --render charts/shop --values values/live.yaml";
    repository.expect(&format!("git mv values/production.yaml values/live.yaml; {gate}"), 1, r#"("shop-1.0.0a" ->"#)?;
    repository.expect(&format!("echo 'other: b' > values/live.yaml; {gate}"), 2, "production.yaml, which is gone now")
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn a_chart_finds_the_kinds_of_the_given_crds() -> Result<()> {
    let repository = Repository::new()?;
    let widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: {color: red}";
    let template = format!("{{{{ if .Capabilities.APIVersions.Has \"example.com/v1\" }}}}\n{widget}\n{{{{ end }}}}");
    repository.write("charts/shop/templates/widget.yaml", &template)?;
    repository.write("crd.yaml", include_str!("../../../test_data/widget-crd.yaml"))?;
    repository.expect("write-guard check --render charts/shop", 0, "Checked 1 object")?;
    repository.expect("write-guard check --render charts/shop --crds crd.yaml", 1, "Did you mean colour?")
}

/// Checks that `program` prints the password in its error, and that the command does not. The command must still print
/// `words`, which lead the user to the fault.
fn expect_hidden(repository: &Repository, program: &str, arguments: &str, words: &str) -> Result<()> {
    repository.expect(program, 1, "hunter")?;
    for format in ["text", "json", "github", "sarif"] {
        let script = format!("write-guard check --render {arguments} --output {format}");
        let (status, output) = shell(&script, repository.0.path())?;
        ensure!(status == Some(2) && output.contains(words) && !output.contains("hunter"), "{script}: {output}");
    }
    Ok(())
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn helms_errors_keep_their_place_and_lose_their_private_values() -> Result<()> {
    let repository = Repository::new()?;
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  password: {{ .Values.password }}";
    for (template, password, words) in [
        (secret, "'*hunter2'", "templates/a.yaml"),
        (secret, "'{{hunter2: a}: b}'", "templates/a.yaml"),
        (secret, "'!!int hunter2'", "templates/a.yaml"),
        (secret, "*hunter2", "private.yaml"),
        (r#"{{ fail (print "weak password " .Values.password) }}"#, "hunter2", "weak password"),
        ("{{ range .Values.password }}{{ end }}", "hunter2", "range can"),
    ] {
        repository.write("charts/shop/templates/a.yaml", template)?;
        repository.write("private.yaml", &format!("password: {password}"))?;
        let arguments = "charts/shop --values private.yaml";
        expect_hidden(&repository, &format!("helm template {arguments}"), arguments, words)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn kubectls_errors_keep_their_cause_and_lose_their_private_values() -> Result<()> {
    let repository = Repository::new()?;
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {password: hunter2}";
    let source = "{kind: Secret, fieldPath: stringData.password, options: {delimiter: x, index: 4}}";
    let replacement =
        format!("resources: [a.yaml]\nreplacements: [{{source: {source}, targets: [{{select: {{kind: Secret}}}}]}}]");
    fs::create_dir(repository.0.path().join("private"))?;
    fs::write(repository.0.path().join("private/latin-1.env"), b"a=hunter2\xe4\n")?;
    for (kustomization, file, words) in [
        ("resources: [a.yaml]", &*secret.replace("hunter2", "*hunter2"), "a.yaml"),
        (&replacement, secret, "out of bounds"),
        ("secretGenerator: [{name: a, literals: [hunter2]}]", "", "expected key=value"),
        ("secretGenerator: [{name: a, envs: [latin-1.env]}]", "", "line <hidden> has invalid utf8"),
        ("resources: ['https://user:hunter2@127.0.0.1:1/a.yaml']", "", "127.0.0.1"),
    ] {
        repository.write("private/kustomization.yaml", kustomization)?;
        repository.write("private/a.yaml", file)?;
        expect_hidden(&repository, "kubectl kustomize private", "private", words)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn a_chart_takes_values_and_apis_from_the_command_line() -> Result<()> {
    let repository = Repository::new()?;
    repository.expect(
        "write-guard diff --base main --render charts/shop --set suffix=x",
        1,
        r#"("shop-1.0.0x" -> "shop-1.1.0x")"#,
    )?;
    let template = r#"{{ if not (.Capabilities.APIVersions.Has "example.com/v1") }}{{ fail (print "no API for " .Values.token) }}{{ end }}"#;
    repository.write("charts/shop/templates/api.yaml", template)?;
    let check = "write-guard check --render charts/shop --set a=b,token=hunter2";
    repository.expect(check, 2, "no API for <hidden>")?;
    repository.expect(&format!("{check} --api-versions other.example.com/v1,example.com/v1"), 0, "Checked 1 object")
}
