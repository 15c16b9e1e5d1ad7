//! Finds the references in a chart's `values.schema.json` that Helm would follow, and whose content it might quote.

use serde_json::Value;

use super::chart_copy::is_archive;
use super::stage::Stage;
use crate::input::files;

/// A deeper nest of archives is not searched, and so is not trusted.
const DEEPEST: usize = 8;
/// The drafts of JSON Schema, which Helm has built in.
const DRAFTS: [&str; 2] = ["http://json-schema.org/", "https://json-schema.org/"];

/// Whether a schema of the chart or of a subchart refers to a file, or to a URL unless `allows_urls`.
pub fn refer_elsewhere(chart: &Stage, allows_urls: bool) -> bool {
    in_chart(chart, allows_urls, 0)
}

fn in_chart(chart: &Stage, allows_urls: bool, depth: usize) -> bool {
    chart.files.iter().any(|(path, content)| {
        if is_archive(path) {
            return depth == DEEPEST
                || in_chart(&Stage::of_archive(content).unwrap_or_default(), allows_urls, depth + 1);
        }
        let parsed = || serde_json::from_str(&files::decode(content));
        path.ends_with("values.schema.json")
            && parsed().map_or(content.contains(&b'$'), |schema| in_schema(&schema, allows_urls))
    })
}

fn in_schema(schema: &Value, allows_urls: bool) -> bool {
    let is_url = |target: &str| target.starts_with("http://") || target.starts_with("https://");
    let leads_out = |key: &str, target: &str| match key {
        "$ref" | "$dynamicRef" | "$recursiveRef" | "$schema" => {
            !(target.starts_with('#')
                || DRAFTS.iter().any(|draft| target.starts_with(draft))
                || allows_urls && is_url(target))
        }
        _ => false,
    };
    match schema {
        Value::Array(items) => items.iter().any(|item| in_schema(item, allows_urls)),
        Value::Object(members) => members.iter().any(|(key, member)| {
            member.as_str().map_or_else(|| in_schema(member, allows_urls), |target| leads_out(key, target))
        }),
        _ => false,
    }
}
