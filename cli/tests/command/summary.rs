//! `summary`, on logs that policy-server 1.36 and kube-apiserver 1.34 wrote of the same writes.

use serde_json::{Value, json};

use crate::support::Folder;

const TEXT: &str = include_str!("../../../test_data/logs/policy-server.log");
const JSON: &str = include_str!("../../../test_data/logs/policy-server-json.log");
/// Two registrations of the policy saw each write.
const AUDIT: &str = include_str!("../../../test_data/logs/audit.log");
const OPERATOR: &str = "system:serviceaccount:operators:controller";

fn report(log: &str) -> Value {
    Folder::with(&[("log", log)]).report("summary log")
}

fn rows(report: &Value) -> Value {
    let row = |row: &Value| json!([row["count"], row["dryRuns"], row["rule"], row["writer"], row["kind"], row["path"]]);
    report["findings"].as_array().unwrap().iter().map(row).collect()
}

/// A line of the text log, with these paths and this message.
fn line_with(paths: &str, message: &str) -> String {
    let data = json!({"rule": "dropped-write", "action": "warn", "kind": "Pod", "namespace": "", "name": "a", "user": "", "paths": paths, "dryRun": false});
    format!("2030-01-01T00:00:00.000000Z  WARN policy_log: {message} data={data}\n")
}

#[test]
fn every_log_gives_the_same_ranking() {
    let ranking = |unnamed_kind: &str| {
        json!([
            [
                3,
                1,
                "immutable-field",
                OPERATOR,
                "StatefulSet",
                r#"spec.volumeClaimTemplates[*].metadata.labels["chart"]"#
            ],
            [2, 0, "dropped-write", "system:node:*", "Node", "status.capacity.cpu"],
            [1, 0, "dropped-write", "developer", "Widget", "status.phase"],
            [1, 0, "dropped-write", OPERATOR, unnamed_kind, "status.phase"],
        ])
    };
    for (log, kind) in [(TEXT, "Widget"), (JSON, "Widget"), (AUDIT, "widgets.example.com")] {
        let prefixed: String = log.lines().map(|line| format!("[pod/a/b] 2030-01-01T00:00:00Z {line}\r\n")).collect();
        for log in [log, &prefixed, &format!("\u{feff}{log}")] {
            let report = report(log);
            assert_eq!(rows(&report), ranking(kind));
            assert_eq!([&report["lines"], &report["skippedLines"]], [log.lines().count(), log.lines().count() - 7]);
            assert!(report["findings"][0]["first"].as_str() < report["findings"][0]["last"].as_str());
        }
    }
    assert_eq!(report(AUDIT)["findings"][3]["override"]["match"]["apiGroups"], json!(["example.com"]));
}

#[test]
fn the_docs_show_what_it_prints() {
    let run = Folder::with(&[("log", TEXT)]).run("summary log --top 2");
    let indented: String = run.stdout.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n").collect();
    assert_eq!(run.status, 1);
    assert!(include_str!("../../../docs/rollout.md").contains(&indented), "{indented}");
}

#[test]
fn an_override_exempts_its_finding() {
    let line = line_with("/spec/volumeClaimTemplates/0/metadata/labels/chart", "").replace("Pod", "StatefulSet");
    let exemption = &report(&line.replace("dropped-write", "immutable-field"))["findings"][0]["override"];
    let settings = json!({"overrides": [exemption]}).to_string();
    let folder = Folder::with(&[("old", crate::OLD), ("new", crate::NEW), ("settings", &settings)]);
    assert_eq!(folder.found("diff old new"), [crate::CHART_LABEL]);
    assert_eq!(folder.found("diff old new --settings settings"), [""; 0]);
}

#[test]
fn a_quiet_log_is_clean_and_anything_else_is_an_error() {
    let quiet = |log: &str| {
        log.lines().filter(|line| !line.contains("-write") && !line.contains("-field")).collect::<Vec<_>>().join("\n")
    };
    let quiet_server = TEXT.lines().find(|line| !line.contains("policy_log")).unwrap();
    let folder = Folder::with(&[
        ("audit", &quiet(AUDIT)),
        ("server", quiet_server),
        ("empty", "\n"),
        ("other", "{\"a\": 1}\nhello\n"),
    ]);
    let folder = folder.and("binary", b"\x1f\x8b\x08\xff\xfe{");
    for (logs, status, said) in [
        ("audit server empty", 0, "0 distinct findings"),
        ("empty", 2, "the input is empty"),
        ("other", 2, "other: no line is from"),
        ("audit binary", 2, "binary: no line is from"),
        ("missing", 2, "missing: cannot be read"),
        (".", 2, ".: cannot be read"),
    ] {
        let run = folder.run(&format!("summary {logs}"));
        assert!(run.status == status && (run.stdout + &run.stderr).contains(said), "{logs}");
    }
}

#[test]
fn writers_text_stays_text() {
    let forged = line_with("/forged", "");
    let message = format!(r#"dropped-write: Pod a: it ("a. \" b" -> {:?}). Do this."#, forged.trim());
    let log = line_with("/metadata/labels/a,b,/metadata/annotations/a~1\u{1b}[2J,", &message);
    let report = report(&log);
    let paths: Vec<_> =
        report["findings"].as_array().unwrap().iter().map(|row| row["path"].as_str().unwrap()).collect();
    assert_eq!((paths.len(), paths[0], paths[2]), (3, "", r#"metadata.labels["a,b"]"#));
    assert_eq!(report["findings"][2]["remedy"], "Do this.");
    assert!(!Folder::with(&[("log", &log)]).run("summary log").stdout.contains('\u{1b}'));
}

#[test]
fn a_damaged_line_is_not_passed_over_in_silence() {
    let damage = |log: &str| {
        let notes = report(log)["notes"].as_array().unwrap().clone();
        notes.iter().find_map(|note| Some(note.as_str()?.split_once("cut short or damaged: ")?.1.to_owned()))
    };
    for (log, damaged) in [(TEXT, 7), (JSON, 7), (AUDIT, 8)] {
        assert_eq!(damage(log), None);
        let cut_short: String = log.lines().map(|line| format!("{}\n", &line[..line.len() - 1])).collect();
        assert_eq!(damage(&cut_short), Some(format!("{damaged}.")));
        Folder::with(&[("log", &format!("{log}{cut_short}"))])
            .fails("summary log", &format!("{damaged} lines show a finding"));
    }
    let event = AUDIT.lines().find(|line| line.contains("/findings")).unwrap();
    let indented = format!("{AUDIT}{:#}", serde_json::from_str::<serde_json::Value>(event).unwrap());
    Folder::with(&[("log", &indented)]).fails("summary log", "An event must be whole and on one line");
}

#[test]
fn a_limit_that_is_met_is_named() {
    let many = (0..=100_000).map(|key| format!("/k{key}")).collect::<Vec<_>>().join(",");
    let log = ["x".repeat(17 << 20) + "\n", line_with(&many, ""), AUDIT.into()].concat();
    let printed = Folder::with(&[("log", &log)]).run("summary log").stdout;
    for said in ["longer than 16 MiB were not read: 1.", "Left out: 8.", "counted twice"] {
        assert!(printed.contains(said), "{said}: {printed}");
    }
}

/// A line of the text log for any rule, kind and object.
fn line(time: &str, [rule, action, kind, name]: [&str; 4], paths: &str) -> String {
    let locks = if rule == "locked-field" { "tenant" } else { "" };
    let data = json!({"rule": rule, "action": action, "kind": kind, "namespace": "", "name": name, "user": "ci", "paths": paths, "locks": locks, "dryRun": false});
    format!("{time}  WARN policy_log: x data={data}\n")
}

const NEW_YEAR: &str = "2020-01-01T00:00:00Z";

#[test]
fn one_cause_is_one_row_and_a_real_fault_comes_first() {
    let status: Vec<_> = (0..13).map(|key| format!("/status/k{key}")).collect();
    let in_crd = |field| format!("/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/{field}");
    let noise = [
        line(NEW_YEAR, ["dropped-write", "warn", "Deployment", "web"], &status.join(",")),
        line(
            NEW_YEAR,
            ["lossy-crd", "warn", "CustomResourceDefinition", "as.example.com"],
            &["a", "b"].map(in_crd).join(","),
        ),
        line(NEW_YEAR, ["lossy-crd", "warn", "CustomResourceDefinition", "bs.example.com"], &in_crd("a")),
        line(NEW_YEAR, ["not-checked", "warn", "Widget", "a"], "").repeat(2),
    ];
    let report = report(
        &(noise.concat().repeat(3) + &line(NEW_YEAR, ["immutable-field", "deny", "Job", "a"], "/spec/template/spec")),
    );
    let column =
        |key: &str| report["findings"].as_array().unwrap().iter().map(|row| row[key].clone()).collect::<Value>();
    assert_eq!(column("rule"), json!(["immutable-field", "dropped-write", "lossy-crd", "lossy-crd", "not-checked"]));
    assert_eq!(column("count"), json!([1, 3, 3, 3, 6]));
    assert_eq!(json!([column("path")[1], column("override")[1]["match"]["paths"]]), json!(["status", ["status"]]));
    let paths =
        ["a", "b"].map(|field| format!("spec.versions[*].schema.openAPIV3Schema.properties.spec.properties.{field}"));
    assert_eq!(
        column("override")[2]["match"],
        json!({"kinds": ["CustomResourceDefinition"], "names": ["as.example.com"], "paths": paths})
    );
}

#[test]
fn a_crds_override_exempts_that_crd_alone() {
    let path = "/spec/versions/0/schema/openAPIV3Schema/properties/status";
    let log = line(NEW_YEAR, ["lossy-crd", "deny", "CustomResourceDefinition", "widgets.example.com"], path);
    let settings = json!({"overrides": [report(&log)["findings"][0]["override"]]}).to_string();
    let bare = format!("{}status: {{type: object}}", crate::CRD.rsplit_once("status:").unwrap().0);
    let folder =
        Folder::with(&[("widgets", &bare), ("others", &bare.replace("widgets", "others")), ("settings", &settings)]);
    assert_eq!(folder.found("check widgets --settings settings"), [""; 0]);
    assert_eq!(folder.found("check others --settings settings"), [format!("lossy-crd {path}")]);
}

#[test]
fn whoever_broke_a_lock_is_offered_no_override() {
    let folder = Folder::with(&[("log", &line(NEW_YEAR, ["locked-field", "deny", "Pod", "a"], "/metadata/labels/a"))]);
    let row = &folder.report("summary log")["findings"][0];
    assert_eq!(json!([row["lock"], row["override"]]), json!(["tenant", null]));
    let printed = folder.run("summary log").stdout;
    assert!(printed.contains("lock      tenant") && !printed.contains("override"), "{printed}");
}

#[test]
fn since_leaves_out_earlier_findings_and_says_so() {
    let at = |time| line(time, ["dropped-write", "warn", "Pod", "a"], "/status/phase");
    let folder = Folder::with(&[("log", &[at(NEW_YEAR), at("2020-06-01T12:00:00.5Z")].concat())]);
    for (since, count) in
        [("2020-01-01", json!(2)), ("2020-06-01T14:00:00+02:00", json!(1)), ("9000w", json!(2)), ("36h", Value::Null)]
    {
        assert_eq!(folder.report(&format!("summary log --since {since}"))["findings"][0]["count"], count, "{since}");
    }
    let run = folder.run("summary log --since 2021-01-01");
    assert!(
        run.status == 0 && run.stdout.contains("from before 2021-01-01T00:00:00Z were not counted: 2."),
        "{}",
        run.stdout
    );
    for since in ["yesterday", "2020-06-01T14:00:00", "7"] {
        folder.fails(&format!("summary log --since {since}"), "give a time with its zone");
    }
}
