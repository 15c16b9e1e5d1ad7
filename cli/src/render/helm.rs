//! Renders a chart with the user's own helm, as the deployment will.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use write_guard_forecast::appliers::tool::Applier;
use write_guard_forecast::catalog::served_by;
use write_guard_server::kinds::api_version;
use write_guard_server::shape;
use write_guard_server::versions::Versions;

use super::chart_copy::{self, ChartCopy};
use super::lookups::{Answer, Answers, Question};
use super::redact::PrivateValues;
use crate::error::Error;
use crate::input::{self, Input};
use crate::program::{self, Failure};

/// Each look-up costs one more rendering, so their number is limited.
const MAX_LOOKUPS: usize = 200;
/// Linux takes no single argument of more than 128 KiB.
const APIS_PER_ARGUMENT: usize = 400;

/// What a chart finds in `.Capabilities.APIVersions`.
#[derive(Clone, Default)]
pub struct Apis(BTreeSet<String>);

impl Apis {
    /// Returns the stable built-in kinds. Without them, many charts fall back on an API that is long gone.
    pub fn built_in(versions: Versions) -> Self {
        let is_stable = |version: &str| !version.contains("alpha") && !version.contains("beta");
        let served =
            shape::resources().filter(|resource| is_stable(resource.version) && resource.releases.include(versions));
        Self::default().with(served.map(|resource| [resource.group, resource.version, resource.kind].map(String::from)))
    }

    /// Adds more kinds, each given as its group, version and name.
    pub fn with(mut self, kinds: impl IntoIterator<Item = [String; 3]>) -> Self {
        for [group, version, kind] in kinds {
            let api = api_version(&group, &version);
            self = self.with_names([format!("{api}/{kind}"), api]);
        }
        self
    }

    /// Adds names as Helm's `--api-versions` takes them.
    pub fn with_names(mut self, names: impl IntoIterator<Item = String>) -> Self {
        // Other characters, such as a comma, would break the argument that carries the names to Helm.
        let is_plain = |name: &String| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./-".contains(&byte));
        self.0.extend(names.into_iter().filter(is_plain));
        self
    }
}

/// What Helm knows when it deploys to a cluster, and `helm template` does not.
#[derive(Clone, Copy)]
pub struct Occasion<'o> {
    /// The number of the revision, which is 1 for a first install.
    pub revision: u64,
    pub look_up: &'o (dyn Fn(&Question) -> Result<Answer, Error> + Sync),
}

/// How a chart is to be deployed.
pub struct Release<'r> {
    pub name: String,
    pub namespace: Option<&'r str>,
    pub kubernetes_version: Option<String>,
    pub values: Vec<PathBuf>,
    /// Further flags for Helm. What follows an `=` in one of them may be private.
    pub flags: Vec<String>,
    pub apis: Apis,
    /// Without this, the chart is rendered as a first install into an empty cluster, as Argo CD always renders it.
    pub occasion: Option<Occasion<'r>>,
}

pub struct Rendering {
    pub text: String,
    /// A second rendering with other stand-ins, if the chart has looked up something that is not known here. What
    /// differs between the two depends on that look-up.
    pub second: Option<String>,
}

impl Release<'_> {
    pub fn render(&mut self, chart: &Path) -> Result<Rendering, Error> {
        let first = self.render_once(chart)?;
        if self.is_upgrade() || !first.text.contains("crds/") {
            return Ok(first);
        }
        // An install applies `crds/` before it renders the templates, so the templates find those kinds served.
        let objects = Input::from_texts("", vec![first.text.clone()]).objects;
        let crds = objects.iter().filter(|object| object.is_crd() && object.is_from_crds_folder());
        let known_before = self.apis.0.len();
        self.apis = std::mem::take(&mut self.apis).with(crds.flat_map(|crd| served_by(&crd.json)));
        if self.apis.0.len() == known_before { Ok(first) } else { self.render_once(chart) }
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
        if rendered.as_ref().is_err_and(|failure| may_be_caused_by(failure, &answers)) {
            let without_objects = Occasion { look_up: &|_| Ok(Answer::Unknown), ..occasion };
            let mut unknown = Answers::default();
            if let Ok(text) = self.render_with_answers(&copy, without_objects, &mut unknown, 1)? {
                rendered = Ok(text);
                answers = unknown;
            }
        }
        let text = rendered.map_err(|failure| self.error(failure, chart, &answers))?;
        if !answers.are_in_doubt() {
            return Ok(Rendering { text, second: None });
        }
        let second = self.render_with_answers(&copy, occasion, &mut answers, 2)?;
        let second = second.map_err(|failure| self.error(failure, chart, &answers))?;
        Ok(Rendering { text, second: Some(second) })
    }

    /// Renders again and again, until every look-up of the chart has its answer. The inner error is Helm's.
    fn render_with_answers(
        &self,
        copy: &ChartCopy,
        occasion: Occasion<'_>,
        answers: &mut Answers,
        round: usize,
    ) -> Result<Result<String, Failure>, Error> {
        let set_revision = format!(r#"{{{{- $_ := set .Release "Revision" {} -}}}}"#, occasion.revision);
        while answers.0.len() <= MAX_LOOKUPS {
            let prelude = format!("{set_revision}{}", answers.template(round));
            let rendered = self.template(&copy.with_prelude(&prelude)?);
            let asked = rendered.as_ref().err().and_then(|failure| Answers::asked_in(&failure.stderr));
            let Some((key, question)) = asked.filter(|(key, _)| !answers.0.contains_key(key)) else {
                return Ok(rendered);
            };
            let answer = (occasion.look_up)(&question)?;
            answers.0.insert(key, answer);
        }
        Err(Error::general(format!(
            "the chart looks up more than {MAX_LOOKUPS} objects: render it yourself, and give the output"
        )))
    }

    fn template(&self, chart: &Path) -> Result<String, Failure> {
        let mut helm = Command::new("helm");
        helm.args(["template", "--include-crds"]);
        if self.is_upgrade() {
            helm.arg("--is-upgrade");
        }
        helm.args(self.namespace.map(|namespace| format!("--namespace={namespace}")));
        helm.args(self.kubernetes_version.iter().map(|version| format!("--kube-version={version}")));
        let apis: Vec<_> = self.apis.0.iter().map(String::as_str).collect();
        for chunk in apis.chunks(APIS_PER_ARGUMENT) {
            helm.arg(format!("--api-versions={}", chunk.join(",")));
        }
        for file in &self.values {
            helm.arg("--values").arg(file);
        }
        helm.args(&self.flags);
        // With this set, Helm prints more than the manifests.
        helm.env_remove("HELM_DEBUG");
        helm.args(["--", &self.name]).arg(chart);
        let output = program::attempt(&mut helm)?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    /// Turns Helm's failure into an error that quotes none of the values that the chart was given.
    fn error(&self, failure: Failure, chart: &Path, answers: &Answers) -> Error {
        let mut private = PrivateValues::default();
        for file in &self.values {
            private.add_values_file(file);
        }
        for flag in &self.flags {
            private.add_assignments(flag);
        }
        for text in chart_copy::default_values(chart) {
            private.add_values(&text);
        }
        for object in answers.objects() {
            private.add_tree(&object["data"]);
        }
        let doubt = if answers.are_in_doubt() { " (The chart looks up what is not known here.)" } else { "" };
        failure.into_error(|stderr| private.redact(stderr) + doubt)
    }
}

/// Whether a rendering may have failed only because the objects that it looked up are incomplete. A manifest has no
/// status, for example, and a template that reads one then fails.
fn may_be_caused_by(failure: &Failure, answers: &Answers) -> bool {
    answers.objects().next().is_some() && (!is_deliberate(&failure.stderr) || answers.are_in_doubt())
}

/// Whether Helm's message says that the chart has turned its values down: with `fail`, `required` or its schema.
pub fn is_deliberate(message: &str) -> bool {
    message.contains("execution error at") || message.contains("meet the specifications of the schema")
}

pub fn chart_name(chart: &Path) -> Option<String> {
    let metadata = input::read_single(&chart.join("Chart.yaml")).ok()?;
    metadata.get("name").and_then(Value::as_str).map(String::from)
}

/// Returns the namespace that Helm uses when none is named.
pub fn default_namespace() -> Option<String> {
    let namespace = program::text(Command::new("helm").args(["env", "HELM_NAMESPACE"])).ok()?;
    Some(namespace.trim().into())
}

/// The applier that the user's own helm is.
pub fn applier() -> Result<Applier, Error> {
    let version = program::text(Command::new("helm").args(["version", "--short"]))?;
    Ok(if version.trim_start_matches('v').starts_with("3.") { Applier::Helm3 } else { Applier::Helm4 })
}
