//! Tells a template, which is no YAML until it is rendered, from a broken manifest.

use std::path::Path;

use super::documents::Document;
use super::source::Origin;

/// How Go, Jinja, envsubst and ERB open a placeholder.
const OPENINGS: [&str; 4] = ["{{", "{%", "${", "<%"];

/// The chart in whose `templates` folder a file lies.
pub fn chart_of(file: &Path) -> Option<&Path> {
    let folders = file.ancestors().skip(1).filter(|folder| folder.ends_with("templates"));
    folders.filter_map(Path::parent).find(|chart| chart.join("Chart.yaml").is_file())
}

/// Whether a placeholder explains why a document in a folder breaks at this offset.
pub fn explains(document: &Document<'_>, at: usize) -> bool {
    let source = document.source;
    // The parser may notice a line late.
    let line = source.line_of(at);
    let near = &source.text[source.line_start(line - 1)..source.line_start(line + 1)];
    let is_unquoted = |line: &str| {
        let opening = OPENINGS.iter().filter_map(|opening| line.find(opening)).min();
        opening.is_some_and(|at| !line[..at].contains(['"', '\'', '#']) || line[at..].contains('"'))
    };
    matches!(source.origin, Origin::Found(_) | Origin::Revision(_))
        && document.helm_source.is_none()
        && near.lines().any(is_unquoted)
}
