//! The report in its four forms.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Folder, NEW, OLD, Output, job, object};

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
    let mut run = sarif(&folder, "diff old new");
    let mut results = run["results"].take();
    for result in results.as_array_mut().unwrap() {
        // The index moves with each new rule.
        let index = result.as_object_mut().unwrap().remove("ruleIndex").unwrap().as_u64().unwrap();
        assert_eq!(run["tool"]["driver"]["rules"][index as usize]["id"], result["ruleId"]);
    }
    insta::assert_snapshot!("sarif", format!("{results:#}"));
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
        let Output { stdout, stderr, .. } = folder.run(&args);
        let all = stdout + &stderr;
        assert!(
            !all.contains("hunter") && !all.contains("aHVud") && !all.contains(|c: char| c.is_control() && c != '\n'),
            "{all}"
        );
        assert!(
            all.lines().all(|line| !line.trim_start().starts_with("::")
                || line.starts_with("::error file=")
                || line.starts_with("::notice file=")),
            "{all}"
        );
    }
}

#[test]
fn a_private_value_in_the_wrong_place_is_not_shown() {
    let folder = Folder::with(&[("a.yaml", &object("v1", "ConfigMap", "data:\npassword: hunter2"))]);
    let text = folder.run("check a.yaml").stdout;
    assert!(text.contains("5 | password:") && !text.contains("hunter"), "{text}");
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

fn sarif(folder: &Folder, args: &str) -> Value {
    serde_json::from_str::<Value>(&folder.run(&format!("{args} --output sarif")).stdout).unwrap()["runs"][0].take()
}

#[test]
fn notes_and_errors_are_in_every_form() {
    let folder = Folder::with(&[("a.yaml", OLD), ("b.json", "{a: [}"), ("c.yaml", "\na: [")]);
    let report = folder.report("check .");
    assert_eq!((&report["notes"][0]["file"], &report["notes"][0]["rule"]), (&json!("b.json"), &json!("not-checked")));
    assert_eq!((&report["errors"][0]["file"], &report["errors"][0]["line"]), (&json!("c.yaml"), &json!(2)));
    let text = folder.run("check .");
    assert!(
        text.stdout.contains("note[not-checked]: a file is skipped") && text.stderr.starts_with("error: c.yaml:2: ")
    );
    let github = folder.run("check . --output github").stdout;
    assert!(
        github.contains("::notice file=b.json,line=1,") && github.contains("::error file=c.yaml,line=2,"),
        "{github}"
    );
    let run = sarif(&folder, "check .");
    assert_eq!(run["results"][0]["level"], "note");
    assert_eq!(run["invocations"][0]["toolExecutionNotifications"].as_array().unwrap().len(), 1);
    assert_eq!(folder.run("check a.yaml . --exclude c.yaml --strict").status, 0);
}

#[test]
fn one_cause_is_one_block() {
    let folder = Folder::with(&[("old.yaml", &job("")), ("new.yaml", &job("tty: true, stdin: true, workingDir: /a"))]);
    assert_eq!(folder.found("diff old.yaml new.yaml").len(), 3);
    let text = folder.run("diff old.yaml new.yaml").stdout;
    assert_eq!(["error[", "= also", "= help"].map(|part| text.matches(part).count()), [1, 2, 1], "{text}");
    assert!(["tty", "stdin", "workingDir"].iter().all(|field| text.contains(field)));
}

#[test]
fn a_missing_crd_takes_one_line() {
    let objects = (0..200).map(|index| object("example.com/v1", ["Widget", "Gadget"][index % 2], ""));
    let folder = Folder::with(&[("a.yaml", &objects.collect::<Vec<_>>().join("---\n"))]);
    insta::assert_snapshot!(folder.run("check a.yaml").stdout);
    assert_eq!(folder.found("check a.yaml").len(), 200);
    assert_eq!(folder.run("check a.yaml --output github").stdout.matches("::warning").count(), 2);
}

#[test]
fn annotations_name_the_template_and_no_line() {
    let rendered = format!("---\n# Source: shop/templates/zk.yaml\n{NEW}");
    let folder = Folder::with(&[
        ("old.yaml", OLD),
        ("charts/store/Chart.yaml", "name: shop"),
        ("charts/store/templates/zk.yaml", "{{ }}"),
        ("committed.yaml", &rendered),
    ]);
    let folder = folder.committed().and("new.yaml", rendered.as_bytes()).and("plain.yaml", NEW.as_bytes());
    let annotation = |new: &str, stdin: &str| {
        let mut command = folder.command(&format!("diff old.yaml {new} --output github"));
        let stdout = Output::of(command.stdin(std::fs::File::open(folder.0.path().join(stdin)).unwrap())).stdout;
        stdout.split("title=").next().unwrap().to_owned()
    };
    assert_eq!(annotation("new.yaml", "new.yaml"), "::error file=charts/store/templates/zk.yaml,");
    assert_eq!(annotation("-", "new.yaml"), "::error file=charts/store/templates/zk.yaml,");
    assert_eq!(annotation("-", "plain.yaml"), "::error ");
    assert!(annotation("committed.yaml", "new.yaml").starts_with("::error file=committed.yaml,line="));
    let absolute = folder.0.path().join("plain.yaml");
    assert!(annotation(absolute.to_str().unwrap(), "new.yaml").starts_with("::error file=plain.yaml,line="));
    assert_eq!(
        sarif(&folder, "diff old.yaml new.yaml")["results"][0]["locations"],
        json!([{"physicalLocation": {"artifactLocation": {"uri": "charts/store/templates/zk.yaml"}}}])
    );
}

#[test]
fn a_name_makes_no_link_in_sarif() {
    for (name, escaped) in [("[x](url)", r"\[x\](url)"), (r"[x\](url)", r"\[x\\\](url)")] {
        let widget = object("example.com/v1", "Widget", "").replace("name: a", &format!("name: '{name}'"));
        let run = sarif(&Folder::with(&[("a.yaml", &widget)]), "check a.yaml");
        assert!(run["results"][0]["message"]["text"].as_str().unwrap().contains(escaped), "{}", run["results"]);
    }
}

#[test]
fn a_finding_far_along_its_line_keeps_its_column() {
    let far = job(&format!("args: [{}], tty: true", "x".repeat(200)));
    let folder = Folder::with(&[("old.yaml", &far.replace("tty: true", "")), ("new.yaml", &far)]);
    let text = folder.run("diff old.yaml new.yaml").stdout;
    let column = far.lines().nth(3).unwrap().find("tty").unwrap() + 1;
    assert!(
        text.contains(&format!("--> new.yaml:4:{column}\n")) && text.contains("tty: true") && !text.contains(":::"),
        "{text}"
    );
}

#[test]
fn an_object_without_a_name_is_shown_by_its_prefix() {
    let widget = object("example.com/v1", "Widget", "").replace("name: a", "generateName: migrate-");
    let entry = Folder::with(&[("a.yaml", &widget)]).report("check a.yaml")["notChecked"][0].take();
    assert!(
        entry["name"] == "migrate-" && entry["message"].as_str().unwrap().starts_with("Widget migrate-: "),
        "{entry}"
    );
}

#[test]
fn every_result_in_sarif_has_a_location() {
    let folder = Folder::with(&[("old.yaml", OLD), ("new.yaml", NEW)]);
    let mut command = folder.command("diff old.yaml - --output sarif");
    let stdout = Output::of(command.stdin(std::fs::File::open(folder.0.path().join("new.yaml")).unwrap())).stdout;
    let locations = serde_json::from_str::<Value>(&stdout).unwrap()["runs"][0]["results"][0]["locations"].take();
    assert_eq!(locations, json!([{"physicalLocation": {"artifactLocation": {"uri": "standard-input"}}}]));
}
