//! `check` and `diff` beside parsing the same YAML into trees on one thread.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

const OBJECTS: [&str; 2] =
    [include_str!("../../test_data/upgrade/old.yaml"), include_str!("../../test_data/upgrade/new.yaml")];

/// Every object changes, and one in a hundred in a way that is refused.
fn manifests(side: usize, count: usize) -> Vec<String> {
    let object = |index| {
        let text = OBJECTS[side].replace("name: zk\nspec", &format!("name: zk-{index}\nspec"));
        if index % 100 == 0 { text } else { text.replace("zk-1.1.0", "zk-1.0.0") }
    };
    (0..count).map(object).collect()
}

fn as_documents(objects: &[String]) -> String {
    objects.join("---\n")
}

/// As kubectl get prints them. One document is parsed on one core.
fn as_list(objects: &[String]) -> String {
    let items = objects.iter().map(|object| format!("- {}\n", object.trim_end().replace('\n', "\n  ")));
    format!("apiVersion: v1\nkind: List\nitems:\n{}", items.collect::<String>())
}

fn median_of_three<T>(mut run: impl FnMut() -> T) -> (Duration, T) {
    let mut runs = [(); 3].map(|()| {
        let start = Instant::now();
        let result = run();
        (start.elapsed(), result)
    });
    runs.sort_by_key(|run| run.0);
    let [_, median, _] = runs;
    median
}

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let paths = ["old.yaml", "new.yaml"].map(|name| folder.path().join(name));
    for count in [10_000, 100_000] {
        let sides = [0, 1].map(|side| manifests(side, count));
        for (command, inputs) in [("check", 1..2), ("diff", 0..2)] {
            let (parsing, ()) = median_of_three(|| {
                for document in sides[inputs.clone()].iter().flatten() {
                    std::hint::black_box(serde_saphyr::from_str::<serde_json::Value>(document).expect("valid YAML"));
                }
            });
            println!("{command} of {count} objects: parsing alone {parsing:.2?}");
            for (form, write) in [("documents", as_documents as fn(&[String]) -> String), ("a List", as_list)] {
                paths.iter().zip(&sides).try_for_each(|(path, objects)| std::fs::write(path, write(objects)))?;
                let (running, usage) = median_of_three(|| {
                    let mut run = Command::new(env!("CARGO_BIN_EXE_write-guard"));
                    run.arg(command).args(&paths[inputs.clone()]).stdout(Stdio::null());
                    let usage = run.spawn().and_then(|mut child| child.wait4()).expect("the command runs");
                    assert_eq!(usage.status.code(), Some(i32::from(command == "diff")));
                    usage.rusage
                });
                let (share, memory) = (running.div_duration_f64(parsing), usage.maxrss >> 20);
                let processor = usage.utime + usage.stime;
                println!("  as {form:9}: {running:>8.2?}, share {share:.2}; processor {processor:>8.2?}; {memory} MiB");
            }
        }
    }
    Ok(())
}
