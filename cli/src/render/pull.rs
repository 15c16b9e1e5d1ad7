//! Pulls published charts with the user's own helm, and keeps them in a cache.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use write_guard_forecast::sha256;

use super::chart_copy::is_archive;
use super::memo::Memo;
use super::obstacle::Obstacle;
use super::scratch::private_folder;
use super::stage::Stage;
use crate::error::Error;
use crate::program;

/// A chart in an HTTP repository or an OCI registry.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Published {
    /// The URL of the repository, or of the registry's folder that holds the chart.
    pub repository: String,
    pub name: String,
    /// A version, a range of them or a digest. The newest version is meant if this is empty.
    pub version: String,
}

impl fmt::Display for Published {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", format!("{} {}", self.name, self.version).trim_end(), self.repository)
    }
}

impl Published {
    pub fn new(repository: &str, name: &str, version: &str) -> Self {
        Self { repository: repository.trim_end_matches('/').into(), name: name.into(), version: version.into() }
    }

    /// For the URL of a chart in a registry.
    pub fn at(url: &str, version: &str) -> Self {
        let (repository, name) = url.trim_end_matches('/').rsplit_once('/').unwrap_or((url, ""));
        Self::new(repository, name, version)
    }

    fn is_digest(&self) -> bool {
        self.version.starts_with("sha256:")
    }

    /// Whether it names the same archive for ever.
    pub fn is_pinned(&self) -> bool {
        self.is_digest() || semver::Version::parse(self.version.trim_start_matches('v')).is_ok()
    }

    fn cache_name(&self) -> String {
        sha256(&format!("{:?}", [&self.repository, &self.name, &self.version]), 32) + ".tgz"
    }

    fn pull(&self) -> Result<Vec<u8>, Error> {
        let folder = private_folder()?;
        let mut helm = Command::new("helm");
        // In an empty folder, Helm cannot take the chart's name for a file.
        helm.current_dir(folder.path()).arg("pull").arg("--destination").arg(folder.path());
        let mut chart = self.name.clone();
        if self.repository.starts_with("oci://") {
            chart = format!("{}/{chart}", self.repository);
            helm.args(is_on_this_machine(&self.repository).then_some("--plain-http"));
        } else {
            helm.arg(format!("--repo={}", self.repository));
        }
        if self.is_digest() {
            chart = format!("{chart}@{}", self.version);
        } else if !self.version.is_empty() {
            helm.arg(format!("--version={}", self.version));
        }
        program::output(helm.args(["--", &chart]))?;
        let files = fs::read_dir(folder.path()).into_iter().flatten().flatten();
        let archive = files.map(|file| file.path()).find(|file| is_archive(file));
        archive.and_then(|file| fs::read(file).ok()).ok_or_else(|| Error::general("helm has saved no archive".into()))
    }
}

/// A registry on loopback speaks plain HTTP, as container runtimes assume too.
fn is_on_this_machine(url: &str) -> bool {
    let authority = url.trim_start_matches("oci://").split('/').next().unwrap_or_default();
    let host =
        authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(authority, |(host, _)| host);
    ["localhost", "127.0.0.1", "[::1]"].contains(&host)
}

pub struct Cache {
    /// `None` if the user has no folder for caches. Charts are then kept only for this run.
    folder: Option<PathBuf>,
    is_offline: bool,
    charts: Memo<Published, Result<Arc<Stage>, Obstacle>>,
}

impl Cache {
    pub fn new(folder: Option<&Path>, is_offline: bool) -> Self {
        let folder = folder.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("write-guard").join("charts")));
        Self { folder, is_offline, charts: Memo::default() }
    }

    /// Returns a chart's files. A range of versions is resolved anew in each run.
    pub fn get(&self, chart: &Published) -> Result<Arc<Stage>, Obstacle> {
        self.charts.get(chart.clone(), || self.load(chart).map(Arc::new))
    }

    fn load(&self, chart: &Published) -> Result<Stage, Obstacle> {
        // Helm would hand any other scheme to a plugin.
        if !["https://", "http://", "oci://"].iter().any(|scheme| chart.repository.starts_with(scheme)) {
            let problem = format!("the chart {chart} is in no HTTP repository and no OCI registry");
            return Err(Obstacle::Unknown((problem, "Name its repository by such a URL, or check it on its own.")));
        }
        let file = self.folder.as_ref().filter(|_| chart.is_pinned()).map(|folder| folder.join(chart.cache_name()));
        if let Some(kept) = file.as_ref().and_then(|file| unpack(&fs::read(file).ok()?)) {
            return Ok(kept);
        }
        if self.is_offline {
            let problem = format!("the chart {chart} is not in the cache");
            return Err(Obstacle::Unknown((
                problem,
                "Run without --offline. Only a chart with an exact version is cached.",
            )));
        }
        let failed = |cause: &str| {
            // This is how Helm says that a repository has answered, and lacks the chart or the version.
            let is_missing = ["\" not found in ", ": not found", "no chart version found", ": 404 Not Found"]
                .iter()
                .any(|words| cause.contains(words));
            let message = format!("cannot pull the chart {chart}: {cause}");
            if is_missing { Obstacle::Fault(message) } else { Obstacle::Unpulled(message) }
        };
        let archive = chart.pull().map_err(|error| failed(&error.message))?;
        let files = unpack(&archive).ok_or_else(|| failed("it is no archive of a chart"))?;
        // A cache that cannot be written costs only time.
        let _ = file.map(|file| keep(&file, &archive));
        Ok(files)
    }
}

fn unpack(archive: &[u8]) -> Option<Stage> {
    Stage::of_archive(archive).ok().filter(|chart| chart.files.contains_key(Path::new("Chart.yaml")))
}

/// Writes a file so that another run never sees a part of it.
fn keep(file: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&draft, bytes)?;
    draft.persist(file).map(drop).map_err(|error| error.error)
}
