//! A folder of files, and the command run in it.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

pub const OLD: &str = include_str!("../../../test_data/upgrade/old.yaml");
pub const NEW: &str = include_str!("../../../test_data/upgrade/new.yaml");
pub const CRD: &str = include_str!("../../../test_data/widget-crd.yaml");
pub const CHART_LABEL: &str = "immutable-field /spec/volumeClaimTemplates/0/metadata/labels/chart";

pub const OTHER: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n";
pub const CLEAN: [&str; 0] = [];

pub struct Folder(pub tempfile::TempDir);

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// Holds the run to exit status 2, with these words among its errors.
    #[track_caller]
    pub fn fails(&self, words: &str) {
        assert!(self.status == 2 && self.stderr.contains(words), "{words}: {}{}", self.stdout, self.stderr);
    }
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        files.iter().fold(Self(tempfile::tempdir().unwrap()), |folder, (name, text)| folder.and(name, text.as_bytes()))
    }

    pub fn and(self, name: &str, bytes: &[u8]) -> Self {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
        self
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_write-guard"));
        command.args(args.split(' ')).current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &str) -> Output {
        Output::of(&mut self.command(args))
    }

    /// Runs a line of shell here, with git's settings fixed.
    pub fn shell(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).current_dir(self.0.path()).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let run = Output::of(&mut shell);
        assert_eq!(run.status, 0, "{script}: {}", run.stderr);
        run.stdout
    }

    pub fn committed(self) -> Self {
        self.shell(
            "git init -qb main; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm base",
        );
        self
    }

    pub fn report(&self, args: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{args} --output json")).stdout).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, args: &str, words: &str) {
        self.run(args).fails(words);
    }

    /// Findings, then what was not checked, each as `rule path`. There must be no error.
    #[track_caller]
    pub fn found(&self, args: &str) -> Vec<String> {
        let report = self.report(args);
        assert_eq!(report["errors"], json!([]), "{args}");
        let entries = ["findings", "notChecked"].into_iter().flat_map(|list| report[list].as_array().unwrap());
        entries
            .map(|entry| format!("{} {}", entry["rule"].as_str().unwrap(), entry["path"].as_str().unwrap()))
            .collect()
    }
}

pub fn diff(old: &str, new: &str) -> Vec<String> {
    Folder::with(&[("old.yaml", old), ("new.yaml", new)]).found("diff old.yaml new.yaml")
}

pub fn object(api_version: &str, kind: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n{rest}\n")
}

pub fn job(container: &str) -> String {
    object(
        "batch/v1",
        "Job",
        &format!(
            "spec: {{template: {{spec: {{restartPolicy: Never, containers: [{{name: a, image: 'a:1', {container}}}]}}}}}}"
        ),
    )
}
