//! Repositories whose units are plain manifests, which need no program. The e2e tests have those that are rendered.

use serde_json::json;

use crate::support::{Folder, NEW, OLD};

fn application(name: &str) -> String {
    let source = format!("{{repoURL: 'https://git.example.com/fleet', path: apps/{name}}}");
    let spec = format!("{{destination: {{namespace: {name}}}, source: {source}}}");
    format!("---\n{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: {name}}}, spec: {spec}}}\n")
}

/// Two folders with this many Applications. All but the first of them change in a way that is refused.
fn fleet(size: usize) -> Folder {
    let names: Vec<_> = (0..size).map(|index| format!("app-{index:02}")).collect();
    let applications: String = names.iter().map(|name| application(name)).collect();
    let folder = Folder::with(&[("old/apps.yaml", &applications), ("new/apps.yaml", &applications)]);
    names.iter().enumerate().fold(folder, |folder, (index, name)| {
        let new = if index == 0 { OLD } else { NEW };
        folder
            .and(&format!("old/apps/{name}/zk.yaml"), OLD.as_bytes())
            .and(&format!("new/apps/{name}/zk.yaml"), new.as_bytes())
    })
}

#[test]
fn the_text_report_fits_a_screen_and_json_has_everything() {
    let folder = fleet(40);
    let run = folder.run("diff old new --render");
    assert_eq!(run.status, 1);
    insta::assert_snapshot!(run.stdout);
    let report = folder.report("diff old new --render");
    assert_eq!(report["units"], json!({"judged": 39, "unchanged": 2, "notChecked": 0}));
    assert_eq!(report["findings"][38]["unit"], "Application app-39");
}

#[test]
fn an_annotation_names_its_unit() {
    let annotation =
        "::error file=new/apps/app-01/zk.yaml,line=21,col=11,title=immutable-field::Application app-01: StatefulSet";
    assert!(fleet(2).run("diff old new --render --output github").stdout.starts_with(annotation));
}

#[test]
fn a_unit_with_control_characters_in_its_name_stays_text() {
    let named = application("app-01").replace("{name: app-01}", r#"{name: "a\e[2J\n::error::b"}"#);
    let folder = fleet(2).and("old/apps.yaml", named.as_bytes()).and("new/apps.yaml", named.as_bytes());
    for format in ["text", "github"] {
        let printed = folder.run(&format!("diff old new --render --output {format}")).stdout;
        assert!(
            printed.contains("immutable-field") && !printed.contains(['\x1b']) && !printed.contains("\n::error::b"),
            "{printed}"
        );
    }
}

#[test]
fn what_is_for_one_chart_is_refused() {
    let folder = fleet(1).and("empty/README.md", b"");
    for flag in ["--values a.yaml", "--set a=b", "--release a", "--previous a.yaml"] {
        folder.fails(&format!("diff old new --render {flag}"), "is for one chart or kustomization");
    }
    folder.fails("diff old/apps.yaml new --render", "OLD must be a folder too");
    folder.fails("diff empty new --render", "--allow-empty");
    folder.fails("diff old empty --render", "--allow-empty");
    assert_eq!(folder.run("diff empty new --render --allow-empty").status, 0);
}
