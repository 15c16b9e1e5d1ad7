//! Where a diagnostic points: into the text that was read, and at the repository's file that the text came from.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::git;
use crate::input::locate::Place;
use crate::input::{Origin, Source, files};
use crate::render::helm::chart_name;

/// How far below the current folder a chart is looked for.
const DEEPEST_CHART: usize = 6;

/// Where in the input a finding is.
pub struct Location {
    pub source: Arc<Source>,
    /// The path in Helm's `# Source:` comment.
    pub template: Option<String>,
    /// The line and column in the source's text.
    pub place: Option<Place>,
    /// Whether the source is known to be a file that the user has written, whatever `template` says.
    pub is_in_repository: bool,
}

/// A file, with a line and a column if they are known to be that file's.
pub struct Position {
    pub file: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

impl Position {
    fn whole(file: String) -> Self {
        Self { file, line: None, column: None }
    }
}

impl std::fmt::Display for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.file)?;
        [self.line, self.column].into_iter().flatten().try_for_each(|number| write!(f, ":{number}"))
    }
}

impl Location {
    /// The position to show to the user. For input that the command rendered, it is the template or the kustomization.
    pub fn position(&self) -> Position {
        match &self.source.origin {
            Origin::Chart(chart) => Position::whole(files::name(&template_in(chart, self.template.as_deref()))),
            Origin::Kustomization(file) => Position::whole(files::name(file)),
            _ => self.in_text(self.source.name.clone()),
        }
    }

    fn in_text(&self, file: String) -> Position {
        let place = self.place.as_ref();
        Position { file, line: place.map(|place| place.line), column: place.and_then(|place| place.column) }
    }
}

/// Finds a template's file. A packed subchart has no such file, so the nearest `Chart.yaml` is used.
fn template_in(chart: &Path, template: Option<&str>) -> PathBuf {
    let file = chart.join(template.and_then(|template| template.split_once('/')).map_or("", |(_, inside)| inside));
    let charts = file.ancestors().map(|folder| folder.join("Chart.yaml"));
    [file.clone()].into_iter().chain(charts).chain([chart.into()]).find(|file| file.is_file()).unwrap_or(file)
}

/// Finds the file that a GitHub or SARIF annotation belongs on. Paths are relative to the repository's root.
#[derive(Default)]
pub struct Repository {
    charts: OnceCell<Vec<(String, PathBuf)>>,
    is_tracked: HashMap<PathBuf, bool>,
}

impl Repository {
    pub fn position(&mut self, location: &Location) -> Option<Position> {
        let whole = |file: &Path| Some(Position::whole(in_repository(file)));
        match (&location.source.origin, location.template.as_deref()) {
            (Origin::Chart(chart), template) => whole(&template_in(chart, template)),
            (Origin::Kustomization(file) | Origin::Revision(file), _) => whole(file),
            (Origin::Named(file) | Origin::Found(file), template)
                if template.is_none() || location.is_in_repository || self.is_tracked(file) =>
            {
                // A path such as /dev/fd/63 is a stream, which cannot be annotated.
                file.is_file().then(|| location.in_text(in_repository(file)))
            }
            (_, template) => template.map(|template| Position::whole(self.find_template(template))),
        }
    }

    /// Whether git tracks the file. Rendered output that is committed is annotated itself, in place of its template.
    fn is_tracked(&mut self, file: &Path) -> bool {
        *self.is_tracked.entry(file.into()).or_insert_with(|| git::is_tracked(file))
    }

    /// Turns the path in a `# Source:` comment, which begins with the chart's name, into a path in the repository. It
    /// is returned unchanged unless exactly one chart here has that name.
    fn find_template(&self, template: &str) -> String {
        let charts = self.charts.get_or_init(charts_here).iter();
        let namesakes = charts.filter(|(name, _)| template.split('/').next() == Some(name));
        let mut files: Vec<_> =
            namesakes.map(|(_, chart)| in_repository(&template_in(chart, Some(template)))).collect();
        files.dedup();
        if files.len() == 1 { files.remove(0) } else { template.into() }
    }
}

/// The names and folders of the charts under the current folder.
fn charts_here() -> Vec<(String, PathBuf)> {
    let entries = WalkDir::new(".").max_depth(DEEPEST_CHART).sort_by_file_name().into_iter();
    let visible = entries.filter_entry(|entry| entry.depth() == 0 || !files::is_hidden(entry.path()));
    let folders = visible
        .flatten()
        .filter(|entry| entry.file_name() == "Chart.yaml")
        .filter_map(|entry| entry.path().parent().map(Path::to_owned));
    folders.filter_map(|folder| Some((chart_name(&folder)?, folder))).collect()
}

/// Returns a file's path relative to the root of its git repository, or as it is given if it is in none.
pub fn in_repository(file: &Path) -> String {
    let real = file.canonicalize().unwrap_or_default();
    let inside =
        files::repository_of(&real).filter(|_| real.is_absolute()).and_then(|root| real.strip_prefix(root).ok());
    files::name(inside.unwrap_or(file))
}
