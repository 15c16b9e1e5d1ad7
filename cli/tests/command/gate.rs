//! The gate: OLD from git, accepting findings, and programs that fail. The e2e tests render with the real ones.

use serde_json::json;

use crate::support::{CHART_LABEL, CRD, Folder, NEW, OLD, Output, object};

#[test]
fn a_baseline_accepts_its_findings_and_no_others() {
    let folder = Folder::with(&[("old.yaml", OLD), ("new.yaml", NEW)]);
    let save = |folder: Folder, args: &str| {
        let report = folder.report(args).to_string();
        folder.and("accepted.json", report.as_bytes())
    };
    let folder = save(folder, "diff old.yaml new.yaml").and("moved.yaml", format!("# a\n# b\n{NEW}").as_bytes());
    let gate = "diff old.yaml moved.yaml --baseline accepted.json";
    let run = folder.run(gate);
    assert!(
        run.status == 0 && run.stdout.starts_with("note[immutable-field]: accepted: StatefulSet zk"),
        "{}",
        run.stdout
    );
    assert_eq!(folder.found(&format!("{gate} --namespace other")), [CHART_LABEL]);

    let folder = save(folder, gate).and("moved.yaml", NEW.replace("serviceName: zk", "serviceName: b").as_bytes());
    assert_eq!(folder.found(gate), ["immutable-field /spec/serviceName"]);
    for (file, error) in [("old.yaml", "no report of write-guard"), ("missing.json", "cannot be read")] {
        folder.fails(&format!("diff old.yaml old.yaml --baseline {file}"), error);
    }
}

#[test]
fn the_name_and_path_that_a_finding_prints_exempt_it() {
    let narrowed = CRD.replace("colour: {type: string}", "").replace(" number:\n", " other:\n");
    let map = object("v1", "ConfigMap", "data: {a.b: 1}");
    let new = format!("{}---\n{narrowed}---\n{map}", NEW.replace("image:", "imag: a\n          image:"));
    let mut folder = Folder::with(&[("old.yaml", &format!("{OLD}---\n{CRD}")), ("new.yaml", &new)]);
    let (all, report) = (folder.found("diff old.yaml new.yaml"), folder.report("diff old.yaml new.yaml"));
    assert_eq!(all.len(), 5, "{all:?}");
    for (index, finding) in report["findings"].as_array().unwrap().iter().enumerate() {
        let mut words = finding["message"].as_str().unwrap().split([' ', ',']);
        let path = words.find(|word| word.starts_with("spec.") || word.starts_with("data[")).unwrap();
        for (name, is_exempt) in [(&finding["name"], true), (&json!("other"), false)] {
            let rules = json!({finding["rule"].as_str().unwrap(): "off"});
            let settings = json!({"overrides": [{"match": {"names": [name], "paths": [path]}, "rules": rules}]});
            folder = folder.and("settings.json", settings.to_string().as_bytes());
            let mut expected = all.clone();
            expected.retain(|found| !is_exempt || *found != all[index]);
            assert_eq!(folder.found("diff old.yaml new.yaml --settings settings.json"), expected, "{settings}");
        }
    }
}

#[test]
fn fail_on_deny_follows_the_settings() {
    let run = |settings: &str| {
        let folder = Folder::with(&[("old.yaml", OLD), ("new.yaml", NEW), ("settings.yaml", settings)]);
        let run = folder.run("diff old.yaml new.yaml --fail-on deny --settings settings.yaml");
        (run.status, run.stdout.split('[').next().unwrap().to_owned())
    };
    assert_eq!(run("preset: advise"), (0, "warning".into()));
    assert_eq!(run("preset: enforce"), (1, "error".into()));
    assert_eq!(run("rules: {immutable-field: deny}"), (1, "error".into()));
    let exempt =
        "preset: enforce\noverrides: [{match: {paths: [spec.volumeClaimTemplates]}, rules: {immutable-field: warn}}]";
    assert_eq!(run(exempt), (0, "warning".into()));
}

#[test]
fn the_base_comes_from_git_and_the_work_tree_is_left_alone() {
    let folder = Folder::with(&[
        ("apps/my shop/zk.yaml", OLD),
        ("apps/broken.yaml", "a: ["),
        (".gitattributes", "apps export-ignore"),
    ]);
    folder.shell("mkdir live; ln -s '../apps/my shop/zk.yaml' live/zk.yaml");
    let folder = folder.committed().and("apps/my shop/zk.yaml", NEW.as_bytes());
    let state = || folder.shell("git --no-optional-locks status --porcelain; cksum .git/index; ls -R . .git");
    let before = state();
    assert_eq!(folder.found("diff --base main apps --exclude broken.yaml"), [CHART_LABEL]);
    assert_eq!(folder.found("diff --base HEAD live"), [CHART_LABEL]);
    assert_eq!(folder.found("diff --base HEAD live/zk.yaml"), [CHART_LABEL]);
    assert!(folder.run("diff --base main apps").stderr.contains("error: main:apps/broken.yaml:1: "));
    let below = Output::of(
        folder
            .command("diff --base main . --output github")
            .env("GIT_DIR", folder.0.path().join(".git"))
            .current_dir(folder.0.path().join("apps/my shop")),
    );
    assert!(below.stdout.starts_with("::error file=apps/my shop/zk.yaml,line="), "{}{}", below.stdout, below.stderr);
    assert_eq!(state(), before);
}

#[test]
fn only_allow_empty_lets_old_be_empty() {
    let folder = Folder::with(&[("empty.yaml", "")]).committed().and("shop/zk.yaml", NEW.as_bytes());
    for args in ["diff --base main shop", "diff empty.yaml shop"] {
        folder.fails(args, "add --allow-empty");
        assert_eq!(folder.found(&format!("{args} --allow-empty")), [""; 0]);
    }
    for args in
        ["diff shop empty.yaml", "diff missing.yaml shop", "diff --base nowhere shop", "diff --base main missing"]
    {
        assert_eq!(folder.run(&format!("{args} --allow-empty")).status, 2, "{args}");
    }
}

#[test]
fn a_program_that_is_missing_or_fails_is_never_a_clean_verdict() {
    let folder = Folder::with(&[("a.yaml", OLD), ("chart/Chart.yaml", "name: a"), ("overlay/kustomization.yaml", "")]);
    let mut outside_git = folder.command("diff --base main a.yaml");
    outside_git.env("GIT_CEILING_DIRECTORIES", folder.0.path().parent().unwrap()).env("LC_ALL", "C");
    Output::of(&mut outside_git).fails("not a git repository");
    let folder = folder.committed();
    folder.fails("diff --base mian a.yaml", "mian");
    folder.fails("diff --base=--empty a.yaml --allow-empty", "git failed");
    folder.fails("check --render a.yaml", "no Chart.yaml and no kustomization.yaml");
    folder.fails("check --render overlay --values a.yaml", "--values is for a chart");
    folder.fails("diff --base main a.yaml a.yaml", "--base");
    folder.fails("diff a.yaml", "required");
    for (args, program) in
        [("diff --base main a.yaml", "git"), ("check --render chart", "helm"), ("check --render overlay", "kubectl")]
    {
        Output::of(folder.command(args).env("PATH", folder.0.path())).fails(&format!("cannot run {program}"));
    }
}

#[test]
fn a_baseline_accepts_one_change_of_a_field_and_not_the_next() {
    let secret = |value: &str| object("v1", "Secret", &format!("immutable: true\nstringData: {{a: {value}}}"));
    let named = |value: &str| OLD.replace("serviceName: zk", &format!("serviceName: {}{value}{0}", "x".repeat(25)));
    let invalid = |value: &str| object("v1", "Service", &format!("spec: {{ports: [{{port: 80}}], type: {value}}}"));
    for manifest in [&secret as &dyn Fn(&str) -> String, &named, &invalid] {
        let folder = Folder::with(&[
            ("a.yaml", &manifest("NodePort").replace("xNodePort", "xa")),
            ("b.yaml", &manifest("b")),
            ("c.yaml", &manifest("c")),
        ]);
        let report = folder.report("diff a.yaml b.yaml").to_string();
        let folder = folder.and("accepted.json", report.as_bytes());
        let status = |new: &str| folder.run(&format!("diff a.yaml {new} --baseline accepted.json")).status;
        assert_eq!([status("b.yaml"), status("c.yaml")], [0, 1], "{}", manifest("b"));
    }
    let private = Folder::with(&[("a.yaml", &secret("a")), ("b.yaml", &secret("b"))]).report("diff a.yaml b.yaml");
    assert_eq!(private["findings"][0]["fingerprint"].as_str().map(str::len), Some(4));
}

#[test]
fn stored_baselines_still_accept_their_change() {
    let later = NEW.replace("zk-1.1.0", "zk-1.2.0");
    for baseline in [
        include_str!("../../../test_data/upgrade/baseline-without-fingerprints.json"),
        include_str!("../../../test_data/upgrade/baseline.json"),
    ] {
        let folder =
            Folder::with(&[("old.yaml", OLD), ("new.yaml", NEW), ("later.yaml", &later), ("accepted.json", baseline)]);
        assert_eq!(folder.found("diff old.yaml new.yaml --baseline accepted.json"), [""; 0]);
        assert_eq!(folder.found("diff old.yaml later.yaml --baseline accepted.json"), [CHART_LABEL]);
    }
}
