//! A change of one file in a repository of 500 units, beside rendering them all with nothing but helm and kubectl.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rayon::prelude::*;

const UNITS: usize = 500;
/// The share of the time to render everything that a change of one file may take.
const MOST_SHARE: f64 = 0.1;
const SET: &str = include_str!("../../test_data/upgrade/old.yaml");
const SOURCE: &str = "sourceRef: {kind: GitRepository, name: flux-system}";

/// A repository's files, and the commands that render its units.
#[derive(Default)]
struct Layout {
    files: Vec<(String, String)>,
    commands: Vec<String>,
}

impl Layout {
    fn add_chart(&mut self, folder: &str) {
        let name = folder.rsplit('/').next().unwrap_or(folder);
        let template =
            SET.replace("name: zk\nspec", "name: {{ .Release.Name }}\nspec").replace("zk-1.0.0", "{{ .Values.label }}");
        self.files.extend([
            (format!("{folder}/Chart.yaml"), format!("{{apiVersion: v2, name: {name}, version: 1.0.0}}")),
            (format!("{folder}/values.yaml"), "label: zk-1.0.0".into()),
            (format!("{folder}/templates/set.yaml"), template),
        ]);
    }

    fn add_kustomization(&mut self, folder: &str, namespace: &str, manifest: String) {
        let kustomization = format!("namespace: {namespace}\nresources: [app.yaml]");
        self.files.extend([
            (format!("{folder}/kustomization.yaml"), kustomization),
            (format!("{folder}/app.yaml"), manifest),
        ]);
        self.commands.push(format!("kubectl kustomize {folder}"));
    }
}

/// Half of the units are Kustomizations, and each of those has a HelmRelease.
fn flux() -> Layout {
    let mut layout = Layout::default();
    layout.add_chart("charts/zk");
    for index in 0..UNITS / 2 {
        let metadata = format!("metadata: {{name: app-{index}, namespace: flux-system}}");
        let kustomization = format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\n{metadata}\nspec: {{path: apps/app-{index}, {SOURCE}}}"
        );
        let spec = format!("spec: {{chart: {{spec: {{chart: charts/zk, {SOURCE}}}}}, values: {{label: zk-1.0.0}}}}");
        layout.files.push((format!("cluster/app-{index}.yaml"), kustomization));
        let release = format!("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n{metadata}\n{spec}");
        layout.add_kustomization(&format!("apps/app-{index}"), "shop", release);
        layout.commands.push(format!("helm template app-{index} charts/zk"));
    }
    layout
}

fn argo_cd() -> Layout {
    let set = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: apps}\nspec:
  generators: [{git: {repoURL: 'https://git.example.com/fleet', directories: [{path: 'apps/*'}]}}]
  template: {metadata: {name: '{{path.basename}}'}, spec: {source: {repoURL: 'https://git.example.com/fleet', path: '{{path}}'}}}";
    let mut layout = Layout { files: vec![("set.yaml".into(), set.into())], ..Layout::default() };
    (0..UNITS)
        .for_each(|index| layout.add_kustomization(&format!("apps/app-{index}"), &format!("app-{index}"), SET.into()));
    layout
}

fn charts() -> Layout {
    let mut layout = Layout::default();
    for index in 0..UNITS {
        layout.add_chart(&format!("charts/app-{index}"));
        layout.commands.push(format!("helm template charts/app-{index}"));
    }
    layout
}

/// Runs a command whose words hold no spaces, and holds it to an exit status.
fn run(folder: &Path, line: &str, status: i32) -> Result<()> {
    let mut words =
        line.split(' ').map(|word| if word == "write-guard" { env!("CARGO_BIN_EXE_write-guard") } else { word });
    let ended = Command::new(words.next().unwrap_or_default())
        .args(words)
        .current_dir(folder)
        .stdout(Stdio::null())
        .status()?;
    ensure!(ended.code() == Some(status), "{line}: {ended}");
    Ok(())
}

fn timed(work: impl Fn() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

fn main() -> Result<()> {
    let cases = [
        ("Flux", flux(), "apps/app-7/app.yaml"),
        ("Argo CD", argo_cd(), "apps/app-7/app.yaml"),
        ("charts", charts(), "charts/app-7/values.yaml"),
    ];
    let mut largest_share = 0.0_f64;
    for (name, layout, changed) in cases {
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        for (file, text) in &layout.files {
            fs::create_dir_all(folder.join(file).parent().unwrap_or(folder))?;
            fs::write(folder.join(file), text)?;
        }
        for line in
            ["git init -q", "git add -A", "git -c user.name=bench -c user.email=bench@example.com commit -qm base"]
        {
            run(folder, line, 0)?;
        }
        let rendering = timed(|| layout.commands.par_iter().try_for_each(|line| run(folder, line, 0)))?;
        let checking = timed(|| run(folder, "write-guard check --render .", 0))?;
        fs::write(folder.join(changed), fs::read_to_string(folder.join(changed))?.replace("zk-1.0.0", "zk-1.1.0"))?;
        let mut gates = [(); 3]
            .map(|()| timed(|| run(folder, "write-guard diff --base HEAD --render .", 1)))
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        gates.sort();
        let share = gates[1].div_duration_f64(rendering);
        println!(
            "{name}, {UNITS} units: rendering alone {rendering:.2?}, check {checking:.2?}, one changed file {:.2?}, share {share:.3}",
            gates[1]
        );
        largest_share = largest_share.max(share);
    }
    ensure!(largest_share <= MOST_SHARE, "a change of one file takes more than {MOST_SHARE} of the time to render all");
    Ok(())
}
