//! How the command's time grows with inputs of odd shapes. Each runs at one size, and at four times that size.

use std::process::{Command, ExitCode, Stdio};

use serde_json::{Value, json};
use wait4::Wait4;

const SMALL: usize = 5_000;
/// Linear growth gives 4, and quadratic growth 16.
const MOST_GROWTH: f64 = 8.0;
const CRD: &str = include_str!("../../test_data/widget-crd.yaml");

/// Files under `old/` and `new/`.
type Files = Vec<(String, String)>;

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn file(name: &str, objects: impl IntoIterator<Item = Value>) -> (String, String) {
    let yaml = |object| format!("---\n{}", serde_saphyr::to_string(&object).expect("YAML"));
    (name.into(), objects.into_iter().map(yaml).collect())
}

fn pod_with_ports(count: usize, port: &str) -> Files {
    let ports: Value = (0..count).map(|_| json!({"containerPort": port})).collect();
    let spec = json!({"containers": [{"name": "a", "image": "a", "ports": ports}]});
    vec![file("new/a.yaml", [object("v1", "Pod", "a", spec)])]
}

fn nested_lists(count: usize) -> Files {
    let list = |items: Value| json!({"apiVersion": "v1", "kind": "List", "items": items});
    let faulty = (0..count).map(|number| object("v1", "ConfigMap", &format!("a{number}"), json!({"a": 1})));
    vec![file("new/a.yaml", [list(json!([list(faulty.collect())]))])]
}

fn unknown_fields(count: usize) -> Files {
    let mut crd: Value = serde_saphyr::from_str(CRD).expect("valid YAML");
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"] = json!({"type": "object",
        "properties": (0..count).map(|number| (format!("declared{number}"), json!({"type": "string"}))).collect::<Value>()});
    crd["spec"]["versions"][0]["subresources"] = json!({});
    let spec = (0..count).map(|number| (format!("unknown{number}"), "a")).collect();
    vec![file("new/a.yaml", [crd, object("example.com/v1", "Widget", "a", spec)])]
}

fn claims_and_classes(count: usize) -> Files {
    let side = |name, size| {
        let pair = |number| {
            let class = format!("a{number}");
            let spec = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}});
            let storage_class = json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": class}, "provisioner": "a"});
            [object("v1", "PersistentVolumeClaim", &class, spec), storage_class]
        };
        file(name, (0..count).flat_map(pair))
    };
    vec![side("old/a.yaml", "1Gi"), side("new/a.yaml", "2Gi")]
}

fn crd_in_each_folder(count: usize) -> Files {
    let folder = |number| {
        let widget = object("example.com/v1", "Widget", "a", json!({"size": 1}));
        [(format!("new/{number}/crd.yaml"), CRD.into()), file(&format!("new/{number}/a.yaml"), [widget])]
    };
    (0..count).flat_map(folder).collect()
}

/// The least processor time of three runs, which must each end with `status`.
fn seconds(files: Files, arguments: &str, status: i32) -> std::io::Result<f64> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().expect("a folder"))?;
        std::fs::write(path, text)?;
    }
    let mut least = f64::MAX;
    for _ in 0..3 {
        let mut command = Command::new(env!("CARGO_BIN_EXE_write-guard"));
        let usage = command.args(arguments.split(' ')).current_dir(&folder).stdout(Stdio::null()).spawn()?.wait4()?;
        assert_eq!(usage.status.code(), Some(status));
        least = least.min((usage.rusage.utime + usage.rusage.stime).as_secs_f64());
    }
    Ok(least)
}

fn main() -> std::io::Result<ExitCode> {
    let shapes = [
        ("findings in a List within a List", nested_lists as fn(usize) -> Files, "check new", 1),
        ("findings in one object", |count| pod_with_ports(count, "http"), "check new", 1),
        ("placeholders in one object", |count| pod_with_ports(count, "${PORT}"), "check new", 0),
        ("unknown fields and declared ones", unknown_fields, "check new", 1),
        ("growing claims and their classes", claims_and_classes, "diff old new", 1),
        ("folders with the same CRD", crd_in_each_folder, "check new", 0),
    ];
    let mut status = ExitCode::SUCCESS;
    for (name, files, arguments, expected) in shapes {
        for output in ["text", "json"] {
            let arguments = format!("{arguments} --output {output}");
            let (small, large) =
                (seconds(files(SMALL), &arguments, expected)?, seconds(files(4 * SMALL), &arguments, expected)?);
            println!(
                "{name}, as {output}: {SMALL} in {small:.2} s, {} in {large:.2} s; growth {:.1}",
                4 * SMALL,
                large / small
            );
            if large / small > MOST_GROWTH {
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}
