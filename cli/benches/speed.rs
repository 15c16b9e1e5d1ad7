//! `write-guard diff` beside parsing the same YAML on one thread.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

const OBJECTS: [&str; 2] =
    [include_str!("../../test_data/upgrade/old.yaml"), include_str!("../../test_data/upgrade/new.yaml")];

/// Every object changes, and one in a hundred in a way that is refused.
fn manifests(side: usize, count: usize) -> String {
    let object = |index| {
        let text = OBJECTS[side].replace("name: zk\nspec", &format!("name: zk-{index}\nspec"));
        if index % 100 == 0 { text } else { text.replace("zk-1.1.0", "zk-1.0.0") }
    };
    (0..count).map(object).collect::<Vec<_>>().join("---\n")
}

fn median_of_three(mut run: impl FnMut()) -> Duration {
    let mut times = [(); 3].map(|()| {
        let start = Instant::now();
        run();
        start.elapsed()
    });
    times.sort();
    times[1]
}

fn main() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let paths = ["old.yaml", "new.yaml"].map(|name| folder.path().join(name));
    for count in [10_000, 100_000] {
        let texts = [0, 1].map(|side| manifests(side, count));
        paths.iter().zip(&texts).try_for_each(|(path, text)| std::fs::write(path, text))?;
        for (command, inputs) in [("check", 1..2), ("diff", 0..2)] {
            let parsing = median_of_three(|| {
                for document in texts[inputs.clone()].iter().flat_map(|text| text.split("---\n")) {
                    std::hint::black_box(serde_saphyr::from_str::<serde_json::Value>(document).expect("valid YAML"));
                }
            });
            let mut memory = 0;
            let running = median_of_three(|| {
                let mut run = Command::new(env!("CARGO_BIN_EXE_write-guard"));
                let usage = run
                    .arg(command)
                    .args(&paths[inputs.clone()])
                    .stdout(Stdio::null())
                    .spawn()
                    .and_then(|mut child| child.wait4());
                let usage = usage.expect("the command runs");
                assert_eq!(usage.status.code(), Some(i32::from(command == "diff")));
                memory = usage.rusage.maxrss >> 20;
            });
            let share = running.div_duration_f64(parsing);
            println!(
                "{command:5} {count:>6} objects: {running:>7.2?}, {memory:>4} MiB; parsing alone {parsing:>7.2?}; share {share:.2}"
            );
        }
    }
    Ok(())
}
