//! Files are read as kubectl reads them, and what cannot be read is an error that gives nothing away.

use serde_json::{Value, json};
use wait4::Wait4;

use crate::support::{CHART_LABEL, Folder, NEW, OLD, Output, diff, job, object};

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

/// The e2e tests hold the table to the real kubectl.
#[test]
fn yaml_means_what_it_means_to_kubectl() {
    let cases: Vec<Value> =
        serde_json::from_str(include_str!("../../../test_data/yaml-as-kubectl-reads-it.json")).unwrap();
    let settings = "preset: none\nlocks: [{paths: [spec]}]";
    let head = "apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\nspec: ";
    for case in cases {
        let found = |spec: &Value| {
            let old =
                json!({"apiVersion": "example.com/v1", "kind": "Sample", "metadata": {"name": "a"}, "spec": spec});
            let new = format!("{head}{}", case["yaml"].as_str().unwrap());
            let folder =
                Folder::with(&[("old.json", &old.to_string()), ("new.yaml", &new), ("settings.yaml", settings)]);
            folder.found("diff old.json new.yaml --settings settings.yaml")
        };
        assert_eq!(found(&case["json"]), [""; 0], "{}", case["name"]);
        assert!(!found(&json!("other")).is_empty(), "{}", case["name"]);
    }
}

#[test]
fn text_that_only_looks_like_odd_syntax_is_read_unchanged() {
    let yaml = r#"{a: [say !b, 'hi!', "c!,"], d: &d e, *d:[f], g: !<tag:yaml.org,2002:str> 1, h: 'i:[\', j: "\\'"}"#;
    let json = json!({"a": ["say !b", "hi!", "c!,"], "d": "e", "e": ["f"], "g": "1", "h": "i:[\\", "j": "\\'"});
    let folder = Folder::with(&[
        ("old.yaml", &object("example.com/v1", "Sample", &format!("spec: {json}").replace("\":", "\": "))),
        ("new.yaml", &object("example.com/v1", "Sample", &format!("spec: {yaml}"))),
        ("settings.yaml", "preset: none\nlocks: [{paths: [spec]}]"),
    ]);
    assert_eq!(folder.found("diff old.yaml new.yaml --settings settings.yaml"), [""; 0]);
}

#[test]
fn documents_and_lists_are_split_as_kubectl_splits_them() {
    let value: Value = serde_saphyr::from_str(NEW).unwrap();
    let other = object("v1", "ConfigMap", "");
    let item = format!("- {}", NEW.trim_end().replace('\n', "\n  "));
    let mut untyped = value.clone();
    untyped.as_object_mut().unwrap().retain(|key, _| key != "kind" && key != "apiVersion");
    let texts = [
        format!("{other}---\n\u{feff}{NEW}"),
        format!("{other}\u{feff}---\n{NEW}"),
        format!("{other}---# note\n{NEW}"),
        format!("apiVersion: v1\nkind: List\nitems: null\n---\n{NEW}"),
        format!("apiVersion: v1\nkind: List\nmetadata: {{}}\n---\n{NEW}"),
        format!("apiVersion: v1\nkind: List\nmetadata: {{name: all}}\nitems:\n{item}"),
        format!("apiVersion: v1\nkind: List\nitems:\n- kind: List\n  items:\n  {}", item.replace('\n', "\n  ")),
        json!({"apiVersion": "apps/v1", "kind": "StatefulSetList", "items": [untyped]}).to_string(),
        format!("{{\"other\": 1}}\n---\n{NEW}"),
        format!("{{\"other\": 1}}\n{NEW}"),
        value.to_string().replacen("}", ",}", 1),
    ];
    for text in texts {
        assert_eq!(diff(OLD, &text), [CHART_LABEL], "{text}");
    }
    let latin_1 = Folder::with(&[("old.yaml", OLD)]).and("new.yaml", &[b"# caf\xe9\n", NEW.as_bytes()].concat());
    assert_eq!(latin_1.found("diff old.yaml new.yaml"), [CHART_LABEL]);
}

#[test]
fn a_finding_in_a_list_has_its_own_line() {
    let item = format!("- {}\n", NEW.trim_end().replace('\n', "\n  "));
    let first = "- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n";
    let yaml = format!("apiVersion: v1\nkind: List\nitems:\n{first}{item}{}", first.replace(": a", ": b"));
    let json = format!("{:#}", serde_saphyr::from_str::<Value>(&yaml).unwrap());
    for text in [yaml, json] {
        let report = Folder::with(&[("old.yaml", OLD), ("new.yaml", &text)]).report("diff old.yaml new.yaml");
        let [line, column] = ["line", "column"].map(|key| report["findings"][0][key].as_u64().unwrap() as usize - 1);
        assert!(text.lines().nth(line).unwrap()[column..].trim_start_matches('"').starts_with("chart"), "{report}");
    }
}

#[test]
fn what_kubectl_ignores_is_not_passed_in_silence() {
    let hidden = object("v1", "ConfigMap", "");
    for text in [format!("{OLD}...\n{hidden}"), format!(" {hidden}")] {
        Folder::with(&[("a.yaml", OLD), ("b.yaml", &text)]).fails("check .", "kubectl ignores the rest");
    }
}

#[test]
fn no_error_quotes_a_value() {
    let values = [
        "!!int hunter2",
        "!!bool hunter2",
        "!!binary hunter2!",
        "*hunter2",
        "&hunter2$ a",
        "!hunter2!x a",
        "[!hunter2, a]",
        "[!!hunter2', a]",
        "[!<hunter2,a>, a]",
        "\"hunter2",
        "\"hunter2\\q\"",
        "'hunter2' x",
        "@hunter2",
        "%hunter2",
        "hunter2: x",
        "{{hunter2}}",
        "[hunter2",
        "|hunter2",
        "hunter2\u{7}",
        "{<<: hunter2}",
        "{? [hunter2]: x}",
        "{~: hunter2}",
        "[.inf, hunter2]",
        "a\n\thunter2",
    ];
    let yaml = values.map(|value| object("v1", "Secret", &format!("stringData:\n  password: {value}")));
    let json = ["\"hunter2", "\"hunter2\\q\"", "hunter2\"}]"]
        .map(|value| format!(r#"{{"apiVersion": "v1", "kind": "Secret", "stringData": {{"password": {value}"#));
    let folder = Folder::with(&[]);
    let texts = yaml.iter().chain(&json).enumerate();
    let folder = texts.fold(folder, |folder, (index, text)| folder.and(&format!("{index}.yaml"), text.as_bytes()));
    let names: Vec<_> = (0..yaml.len() + json.len()).map(|index| format!("{index}.yaml")).collect();
    for format in ["text", "json", "github", "sarif"] {
        let Output { status, stdout, stderr } = folder.run(&format!("check {} --output {format}", names.join(" ")));
        assert_eq!((status, stderr.lines().count()), (2, names.len()), "{stderr}");
        assert!(!(stdout + &stderr).contains("hunter"), "{format}: {stderr}");
    }
}

#[test]
fn a_key_given_twice_is_a_finding_if_a_value_is_lost() {
    let twice = job("env: [{name: A, value: hunter2}], tty: true, env: [{name: B}], tty: yes");
    let value: Value = serde_saphyr::from_str(&job("workingDir: /a")).unwrap();
    let json = value.to_string().replace(r#""workingDir""#, r#""workingDir":"/b","workingDir""#);
    let list = format!("apiVersion: v1\nkind: List\nitems:\n- {}", twice.trim_end().replace('\n', "\n  "));
    let merged = job("<<: {workingDir: /a}, workingDir: /b");
    let folder = Folder::with(&[("a.yaml", &twice), ("b.json", &json), ("c.yaml", &list), ("d.yaml", &merged)]);
    let at = |key| format!("pruned-field /spec/template/spec/containers/0/{key}");
    assert_eq!(folder.found("check ."), [at("env"), at("workingDir"), at("env")]);
    let text = folder.run("check a.yaml").stdout;
    assert!(
        text.contains("is given twice, and the first value, on line 4, will be dropped") && !text.contains("hunter"),
        "{text}"
    );
    let folder = folder.and("off.yaml", b"rules: {pruned-field: off}");
    assert_eq!(folder.found("check a.yaml --settings off.yaml"), [""; 0]);
}

fn peak_memory(folder: &Folder, args: &str) -> (Option<i32>, u64) {
    let usage = folder.command(args).spawn().unwrap().wait4().unwrap();
    (usage.status.code(), usage.rusage.maxrss)
}

#[test]
fn memory_follows_the_size_of_the_input() {
    let levels = (1..6).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(10)));
    let aliases = format!("a0: &a0 {}\n{}", "x".repeat(9_000), levels.collect::<String>());
    let data: String = (0..100).map(|key| format!("  k{key}: v\n")).collect();
    let objects =
        (0..1_000).map(|index| format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a{index}}}\ndata:\n{data}"));
    let items: String = objects.clone().map(|text| format!("- {}\n", text.trim_end().replace('\n', "\n  "))).collect();
    let folder = Folder::with(&[
        ("documents.yaml", &objects.collect::<Vec<_>>().join("---\n")),
        ("list.yaml", &format!("apiVersion: v1\nkind: List\nitems:\n{items}")),
        ("aliases.yaml", &aliases),
    ]);
    // A child's peak is at least this process's, which other tests raise. So the yardstick is measured last.
    let [list, aliases, documents] =
        ["list", "aliases", "documents"].map(|name| peak_memory(&folder, &format!("check {name}.yaml")));
    assert_eq!([documents.0, list.0, aliases.0], [Some(0), Some(0), Some(2)]);
    assert!(list.1.max(aliases.1) < documents.1 + (8 << 20), "{documents:?} {list:?} {aliases:?}");
}
