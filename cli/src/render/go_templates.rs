//! Runs the Go templates of an ApplicationSet. Helm has the same template language and nearly the same functions, so
//! the templates are made into a chart.

use std::process::Command;

use serde_json::{Value, json};
use write_guard_forecast::units::{Fields, overlay};

use super::lookups;
use super::redact::PrivateValues;
use super::stage::Stage;
use crate::error::Error;
use crate::{input, program};

/// Argo CD's function `normalize`, which Helm lacks.
const NORMALIZE: &str =
    r#"{{ define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}"#;
/// Prints what each template makes of each set of parameters.
const DRIVER: &str = r#"results:
{{- range $set := .Values.sets }}
- {{ range $index := until (int $.Values.count) }}
  - {{ include (print "text" $index) ($set | toJson | fromJson) | toJson }}
  {{- end }}
{{- end }}
"#;

/// Returns a list of texts for each set of parameters.
pub fn run(templates: &[&str], sets: &[Value]) -> Result<Vec<Vec<String>>, Error> {
    let define = |(index, text): (usize, &&str)| {
        let text = lookups::with_function_replaced(text, "normalize", r#"include "normalize""#);
        format!("{{{{ define \"text{index}\" }}}}{text}{{{{ end }}}}")
    };
    let mut outer_maps = json!({});
    templates.iter().flat_map(|template| chains_in(template)).for_each(|chain| overlay(&mut outer_maps, &chain));
    let filled_in = |set: &Value| {
        let mut filled = outer_maps.clone();
        overlay(&mut filled, set);
        filled
    };
    let sets: Vec<_> = sets.iter().map(filled_in).collect();
    let files = [
        ("Chart.yaml", "{apiVersion: v2, name: applications, version: 1.0.0}".into()),
        ("values.yaml", json!({"sets": sets, "count": templates.len()}).to_string()),
        ("templates/_texts.tpl", templates.iter().enumerate().map(define).chain([NORMALIZE.into()]).collect()),
        ("templates/results.yaml", DRIVER.into()),
    ];
    let files = files.map(|(name, text): (&str, String)| (name.into(), text.as_bytes().into()));
    let chart = Stage { files: files.into(), ..Stage::default() }.write()?;
    let output = program::attempt(Command::new("helm").env_remove("HELM_DEBUG").arg("template").arg(chart.path()));
    let output = output.map_err(|failure| {
        let mut private = PrivateValues::default();
        sets.iter().for_each(|set| private.add_tree(set));
        failure.into_error(|stderr| private.redact(stderr))
    })?;
    let printed = input::values_in("helm's output".into(), String::from_utf8_lossy(&output).into())?;
    let results = printed.first().and_then(|printed| serde_json::from_value(printed.at("results").clone()).ok());
    results.ok_or_else(|| Error::general("helm has printed no result".into()))
}

/// Returns `{a: {b: {}}}` for each `.a.b.c` in a template. Argo CD reads a member of a missing map as missing, while Helm
/// fails on it.
fn chains_in(template: &str) -> impl Iterator<Item = Value> {
    let words = template.split(|c: char| !c.is_alphanumeric() && !"._$".contains(c));
    let chains = words.filter_map(|word| word.trim_start_matches('$').strip_prefix('.'));
    chains.map(|chain| chain.rsplit('.').skip(1).fold(json!({}), |inner, key| json!({key: inner})))
}
