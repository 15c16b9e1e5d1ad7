//! Gates whole repositories with one line, with real git, Helm and kubectl. The cases are in test_data/repositories.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};
use e2e_tests::documented::{blocks, shell};
use e2e_tests::{in_project, write_file};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

/// Every file outside the repository has this word, so a report that has it has read one.
const FROM_OUTSIDE: &str = "TRESPASS";

/// A git repository with a remote, and a folder `outside` beside it.
pub struct Fleet(TempDir);

impl Fleet {
    /// Commits one of the repositories of base.yaml, after the shell commands in `with` have run in it.
    pub fn committed(base: &str, with: &str) -> Result<Self> {
        let fleet = Self(TempDir::new()?);
        let bases: BTreeMap<String, BTreeMap<String, String>> = read("base")?;
        for (name, text) in bases.get(base).context("no such base")? {
            write_file(&fleet.0.path().join("fleet").join(name), text)?;
        }
        let outside = [
            ("object.yaml", format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {FROM_OUTSIDE}}}}}")),
            ("kustomization.yaml", "resources: [object.yaml]".into()),
            ("values.yaml", format!("app: {FROM_OUTSIDE}")),
            ("schema.json", json!({"required": [FROM_OUTSIDE]}).to_string()),
            ("program", "#!/bin/sh\ntouch \"$OUTSIDE/has-run\"\n".into()),
        ];
        for (name, text) in outside {
            write_file(&fleet.0.path().join("outside").join(name), &text)?;
        }
        fleet.run(&format!(
            "chmod +x $OUTSIDE/program\n{with}\ngit init -qb main; git remote add origin https://git.example.com/shop/fleet.git
             git add -A; git -c user.name=test -c user.email=test@example.com commit -qm base"
        ))?;
        Ok(fleet)
    }

    /// Runs shell commands in the repository, which must succeed.
    pub fn run(&self, script: &str) -> Result<String> {
        let exports = format!("export OUTSIDE=$PWD/outside TEST_DATA='{}'", in_project("test_data").display());
        let (status, printed) = shell(&format!("{exports}; unset XDG_CACHE_HOME; cd fleet\n{script}"), self.0.path())?;
        ensure!(status == Some(0), "{script}: {printed}");
        Ok(printed)
    }

    /// Returns the JSON report of the command, and holds its exit status to that.
    pub fn report(&self, arguments: &str) -> Result<Value> {
        let printed = self.run(&format!("write-guard {arguments} --output json > ../report.json || echo status $?"))?;
        let report: Value =
            serde_json::from_slice(&fs::read(self.0.path().join("report.json"))?).context(printed.clone())?;
        let status =
            [("errors", "status 2"), ("findings", "status 1")].into_iter().find(|(list, _)| report[list] != json!([]));
        ensure!(status.map_or(printed.is_empty(), |(_, status)| printed.contains(status)), "{printed}");
        ensure!(!self.0.path().join("outside/has-run").exists(), "a program has run");
        ensure!(!format!("{report}{printed}").contains(FROM_OUTSIDE), "a file outside was read: {report}");
        Ok(report)
    }
}

/// A line for each entry of a report, other than those for want of a CRD.
pub fn lines(report: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for (list, grade) in [("findings", "finding"), ("notes", "note"), ("notChecked", "notChecked")] {
        for entry in report[list].as_array().into_iter().flatten() {
            let [rule, unit, kind, name, file, message] =
                ["rule", "unit", "kind", "name", "file", "message"].map(|key| entry[key].as_str().unwrap_or_default());
            let object = if kind.is_empty() { String::new() } else { format!(": {kind} {name}") };
            let line = entry["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
            lines.extend(
                (!message.contains("there is no CRD"))
                    .then(|| format!("{grade} {rule}: {unit}{object} at {file}{line}")),
            );
        }
    }
    lines.sort();
    lines
}

fn read<T: serde::de::DeserializeOwned>(name: &str) -> Result<T> {
    Ok(serde_saphyr::from_str(&fs::read_to_string(in_project(&format!("test_data/repositories/{name}.yaml")))?)?)
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    from: String,
    with: String,
    change: String,
    path: Option<String>,
    flags: String,
    expect: Vec<String>,
    /// Some words of each error.
    errors: Vec<String>,
    units: Option<[usize; 3]>,
    /// Words that a finding has, and words that the report must not have.
    shows: Option<String>,
    never: Option<String>,
}

impl Case {
    fn run(&self) -> Result<()> {
        let fleet = Fleet::committed(&self.from, &self.with)?;
        fleet.run(&self.change)?;
        let report = fleet.report(&format!(
            "diff --base HEAD --render {} {}",
            self.path.as_deref().unwrap_or("."),
            self.flags
        ))?;
        let errors: Vec<_> =
            report["errors"].as_array().into_iter().flatten().filter_map(|error| error["message"].as_str()).collect();
        let has_errors = errors.len() == self.errors.len()
            && self.errors.iter().all(|words| errors.iter().any(|error| error.contains(words)));
        ensure!(has_errors, "errors: {errors:#?}");
        let mut expected = self.expect.clone();
        expected.sort();
        ensure!(lines(&report) == expected, "{:#?}", lines(&report));
        let units = ["judged", "unchanged", "notChecked"].map(|key| &report["units"][key]);
        ensure!(self.units.is_none_or(|wanted| json!(wanted) == json!(units)), "units: {units:?}");
        let message = report["findings"][0]["message"].as_str().unwrap_or_default();
        ensure!(self.shows.as_ref().is_none_or(|words| message.contains(words)), "{message}");
        ensure!(self.never.as_ref().is_none_or(|words| !report.to_string().contains(words)), "{report}");
        Ok(())
    }
}

fn run_cases(file: &str) -> Result<()> {
    let cases: Vec<Case> = read(file)?;
    let failures: Vec<_> =
        cases.iter().filter_map(|case| Some(format!("{}: {:#}", case.name, case.run().err()?))).collect();
    ensure!(!cases.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn a_flux_repository() -> Result<()> {
    run_cases("flux")
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn an_argo_cd_repository() -> Result<()> {
    run_cases("argo")
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn charts_kustomizations_and_manifests() -> Result<()> {
    run_cases("plain")
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn a_pull_request_runs_nothing_and_reads_nothing_outside() -> Result<()> {
    run_cases("untrusted")
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn check_judges_every_unit() -> Result<()> {
    let fleet = Fleet::committed("flux", "sed -i 's/app: till/app: a b/' apps/till/release.yaml")?;
    let report = fleet.report("check --render .")?;
    assert_eq!(report["units"], json!({"judged": 4, "unchanged": 0, "notChecked": 0}));
    let found = "finding invalid-value: HelmRelease shop/till: Deployment till at apps/till/release.yaml:9";
    assert_eq!(lines(&report), [found; 2]);
    Ok(())
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn only_the_affected_units_and_those_that_define_others_are_rendered() -> Result<()> {
    let fleet = Fleet::committed("flux", "")?;
    let calls = fleet.run(
        r#"mkdir ../bin; for name in helm kubectl; do
             printf '#!/bin/sh\necho %s >> %s/calls\nexec %s "$@"\n' $name "$OUTSIDE" "$(command -v $name)" > ../bin/$name
           done
           chmod +x ../bin/*; echo '# A comment.' >> apps/album/claim.yaml
           PATH=$OUTSIDE/../bin:$PATH write-guard diff --base HEAD --render . > /dev/null; cat $OUTSIDE/calls"#,
    )?;
    // The cluster's folder is built once for both sides, and the application once for each.
    assert_eq!(calls, "kubectl\n".repeat(3));
    Ok(())
}

#[test]
#[ignore = "needs helm and kubectl: make e2e-tests"]
fn the_documented_line_prints_the_documented_report() -> Result<()> {
    let fleet = Fleet::committed("flux", "")?;
    let [line, report] = ["sh", "text"].map(|language| blocks("docs/repositories.md", "One line", language));
    let printed = fleet.run(&format!("sed -i 's/app: till/app: front/' apps/till/release.yaml; ! {}", line?[0]))?;
    assert_eq!(printed, report?[0]);
    Ok(())
}
