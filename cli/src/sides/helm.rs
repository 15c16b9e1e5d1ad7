//! Renders a chart with the user's own helm, as the deployment will.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use write_guard_forecast::catalog::served_by;
use write_guard_server::shape;
use write_guard_server::versions::Versions;

use super::chart_copy::{self, ChartCopy};
use super::lookups::{Answer, Answers, Question};
use super::program::{self, Failure};
use super::redact::PrivateValues;
use crate::error::Error;
use crate::input::{self, Input};

/// Each takes one more rendering.
const MOST_LOOKUPS: usize = 200;
/// Linux takes no single argument of more than 128 KiB.
const APIS_PER_ARGUMENT: usize = 400;

/// What a chart finds in `.Capabilities.APIVersions`.
#[derive(Clone, Default)]
pub struct Apis(BTreeSet<String>);

impl Apis {
    /// The stable built-in kinds. Untold, many charts fall back on an API that is long gone.
    pub fn built_in(versions: Versions) -> Self {
        let is_stable = |version: &str| !version.contains("alpha") && !version.contains("beta");
        let served =
            shape::resources().filter(|resource| is_stable(resource.version) && resource.releases.include(versions));
        Self::default().with(served.map(|resource| [resource.group, resource.version, resource.kind].map(String::from)))
    }

    /// With more groups, versions and kinds.
    pub fn with(mut self, kinds: impl IntoIterator<Item = [String; 3]>) -> Self {
        for [group, version, kind] in kinds {
            let api = format!("{group}/{version}").trim_start_matches('/').to_owned();
            let is_plain =
                |name: &String| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./-".contains(&byte));
            self.0.extend([format!("{api}/{kind}"), api].into_iter().filter(is_plain));
        }
        self
    }
}

/// What Helm knows when it deploys to a cluster, and `helm template` does not.
#[derive(Clone, Copy)]
pub struct Occasion<'o> {
    /// 1 for a first install.
    pub revision: u64,
    pub look_up: &'o (dyn Fn(&Question) -> Result<Answer, Error> + Sync),
}

/// How a chart is to be deployed.
pub struct Release<'r> {
    pub name: String,
    pub namespace: Option<&'r str>,
    pub kubernetes_version: Option<Versions>,
    pub values: Vec<PathBuf>,
    pub apis: Apis,
    /// Without one, it is a first install into an empty cluster. Argo CD renders every chart so.
    pub occasion: Option<Occasion<'r>>,
}

pub struct Rendering {
    pub text: String,
    /// The same once more, where the chart has looked up what is not known here.
    pub second: Option<String>,
}

impl Release<'_> {
    pub fn render(&mut self, chart: &Path) -> Result<Rendering, Error> {
        let first = self.render_once(chart)?;
        self.with_own_crds(chart, first)
    }

    /// The `first` rendering, or another if its `crds/` brings kinds that the chart was not told of.
    fn with_own_crds(&mut self, chart: &Path, first: Rendering) -> Result<Rendering, Error> {
        if self.is_upgrade() || !first.text.contains("crds/") {
            return Ok(first);
        }
        // An install applies `crds/` before it renders the templates.
        let (objects, known) = (Input::from_texts("", vec![first.text.clone()]).objects, self.apis.0.len());
        let crds = objects.iter().filter(|object| object.is_crd() && object.is_from_crds_folder());
        self.apis = std::mem::take(&mut self.apis).with(crds.flat_map(|crd| served_by(&crd.json)));
        if self.apis.0.len() == known { Ok(first) } else { self.render_once(chart) }
    }

    /// Renders a temporary copy of an earlier revision. Git seldom holds its dependencies, so they are supplied here.
    pub fn render_copy(&mut self, copy: &Path, current: &Path) -> Result<Rendering, Error> {
        match self.template(copy) {
            Err(failure) if failure.complaint.contains("missing in charts/") => {
                let is_supplied = has_same_archives(copy, current) && copy_archives(current, copy).is_ok();
                if !is_supplied {
                    program::output(Command::new("helm").args(["dependency", "build"]).arg(copy))?;
                }
            }
            Err(failure) => return Err(self.error(failure, copy, &Answers::default())),
            Ok(text) => return self.with_own_crds(copy, Rendering { text, second: None }),
        }
        self.render(copy)
    }

    fn is_upgrade(&self) -> bool {
        self.occasion.is_some_and(|occasion| occasion.revision > 1)
    }

    fn render_once(&self, chart: &Path) -> Result<Rendering, Error> {
        let mut answers = Answers::default();
        let Some(occasion) = self.occasion else {
            let text = self.template(chart).map_err(|failure| self.error(failure, chart, &answers))?;
            return Ok(Rendering { text, second: None });
        };
        let copy = ChartCopy::of(chart)?;
        let mut rendered = self.render_with_answers(&copy, occasion, &mut answers, 1)?;
        // What stands in for a stored object lacks some of it, such as its status, and a template may trip over that.
        let is_own_refusal =
            |failure: &Failure| failure.complaint.contains("execution error at") && !answers.are_in_doubt();
        if answers.objects().next().is_some() && rendered.as_ref().is_err_and(|failure| !is_own_refusal(failure)) {
            let (unanswered, mut unknown) =
                (Occasion { look_up: &|_| Ok(Answer::Unknown), ..occasion }, Answers::default());
            if let Ok(text) = self.render_with_answers(&copy, unanswered, &mut unknown, 1)? {
                (rendered, answers) = (Ok(text), unknown);
            }
        }
        let text = rendered.map_err(|failure| self.error(failure, chart, &answers))?;
        let second =
            answers.are_in_doubt().then(|| self.render_with_answers(&copy, occasion, &mut answers, 2)).transpose()?;
        let second = second.transpose().map_err(|failure| self.error(failure, chart, &answers))?;
        Ok(Rendering { text, second })
    }

    /// Renders until the chart has no further question. The inner error is Helm's.
    fn render_with_answers(
        &self,
        copy: &ChartCopy,
        occasion: Occasion<'_>,
        answers: &mut Answers,
        round: usize,
    ) -> Result<Result<String, Failure>, Error> {
        while answers.0.len() <= MOST_LOOKUPS {
            let prelude = format!(
                r#"{{{{- $_ := set .Release "Revision" {} -}}}}{}"#,
                occasion.revision,
                answers.template(round)
            );
            let rendered = self.template(&copy.with_prelude(&prelude)?);
            let asked = rendered.as_ref().err().and_then(|failure| Answers::asked_in(&failure.complaint));
            let Some((key, question)) = asked.filter(|(key, _)| !answers.0.contains_key(key)) else {
                return Ok(rendered);
            };
            answers.0.insert(key, (occasion.look_up)(&question)?);
        }
        Err(Error::general(format!(
            "the chart looks up more than {MOST_LOOKUPS} objects: render it yourself, and give the output"
        )))
    }

    fn template(&self, chart: &Path) -> Result<String, Failure> {
        let mut helm = Command::new("helm");
        helm.args(["template", "--include-crds"]).args(self.is_upgrade().then_some("--is-upgrade"));
        helm.args(self.namespace.map(|namespace| format!("--namespace={namespace}")));
        helm.args(self.kubernetes_version.map(|version| format!("--kube-version={version}")));
        for apis in Vec::from_iter(self.apis.0.iter().map(String::as_str)).chunks(APIS_PER_ARGUMENT) {
            helm.arg(format!("--api-versions={}", apis.join(",")));
        }
        for file in &self.values {
            helm.arg("--values").arg(file);
        }
        // With this set, Helm prints more than the manifests.
        helm.env_remove("HELM_DEBUG").args(["--", &self.name]).arg(chart);
        Ok(String::from_utf8_lossy(&program::attempt(&mut helm)?).into_owned())
    }

    fn error(&self, failure: Failure, chart: &Path, answers: &Answers) -> Error {
        let mut private = PrivateValues::default();
        self.values.iter().for_each(|file| private.add_values_file(file));
        chart_copy::default_values(chart).iter().for_each(|text| private.add_values(text));
        answers.objects().for_each(|object| private.add_tree(&object["data"]));
        let doubt = if answers.are_in_doubt() { " (The chart looks up what is not known here.)" } else { "" };
        failure.with(|complaint| private.hidden_in(complaint) + doubt)
    }
}

/// Whether two charts depend on the same published charts. One from a `file://` folder may differ at the same version.
fn has_same_archives(a: &Path, b: &Path) -> bool {
    let dependencies = |chart: &Path| {
        let list =
            |file| input::read_single(&chart.join(file)).ok().and_then(|value| value.get("dependencies").cloned());
        list("Chart.lock").or_else(|| list("Chart.yaml"))
    };
    dependencies(a).is_some_and(|own| !own.to_string().contains("\"file://") && Some(own) == dependencies(b))
}

fn copy_archives(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to.join("charts"))?;
    for entry in fs::read_dir(from.join("charts"))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|end| end == "tgz") {
            fs::copy(entry.path(), to.join("charts").join(entry.file_name()))?;
        }
    }
    Ok(())
}

pub fn chart_name(chart: &Path) -> Option<String> {
    input::read_single(&chart.join("Chart.yaml")).ok()?.get("name").and_then(Value::as_str).map(String::from)
}

/// The namespace of a release for which none is named.
pub fn default_namespace() -> Option<String> {
    Some(program::text(Command::new("helm").args(["env", "HELM_NAMESPACE"])).ok()?.trim().into())
}

pub fn is_helm_3() -> Result<bool, Error> {
    Ok(program::text(Command::new("helm").args(["version", "--short"]))?.trim_start_matches('v').starts_with("3."))
}
