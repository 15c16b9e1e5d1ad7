//! The record of a release, which Helm keeps in one Secret.

use std::io::Write as _;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::object::Object;

pub(crate) const SECRET_BYTES: usize = 1 << 20;
pub(crate) const NEAR_THE_LIMIT: usize = SECRET_BYTES / 100 * 90;

#[derive(Clone, Copy)]
pub(crate) struct Release<'r, 'i> {
    pub objects: &'r [&'i Object],
    pub chart_files: &'i [(String, Vec<u8>)],
    /// Whether Helm stores the manifests as it has rendered them. Flux writes them anew.
    pub keeps_text: bool,
}

fn in_base64(bytes: usize) -> usize {
    bytes.div_ceil(3) * 4
}

impl<'i> Release<'_, 'i> {
    /// What is in `crds/` is stored only as a file of the chart.
    fn manifests(self) -> impl Iterator<Item = &'i Object> {
        self.objects.iter().copied().filter(|object| !object.is_stored && !object.is_from_crds_folder())
    }

    /// Compact JSON stands in for a text that is not known. It compresses to less than YAML, often much less.
    fn text_of(self, object: &'i Object) -> &'i str {
        object.helm_text.as_deref().filter(|_| self.keeps_text).unwrap_or(&object.json)
    }

    /// Helm stores three files as parsed, without their comments. Leaving them out keeps an estimate low.
    fn files(self) -> impl Iterator<Item = &'i [u8]> {
        let is_parsed = |name: &str| matches!(name, "Chart.yaml" | "Chart.lock" | "values.yaml");
        self.chart_files.iter().filter(move |(name, _)| !is_parsed(name)).map(|(_, content)| content.as_slice())
    }

    /// Returns the largest object, if the release is large enough to be worth compressing.
    pub fn largest_if_large(self) -> Option<&'i Object> {
        let files: usize = self.files().map(|content| in_base64(content.len())).sum();
        let bytes = files + self.manifests().map(|object| self.text_of(object).len()).sum::<usize>();
        self.manifests().max_by_key(|object| object.json.len()).filter(|_| in_base64(bytes) > NEAR_THE_LIMIT)
    }

    /// Estimates the record's size. Helm writes it as JSON with each file in base64, compresses that, and stores the
    /// result in base64.
    pub fn stored_bytes(self) -> Option<usize> {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
        for content in self.files() {
            gzip.write_all(BASE64_STANDARD.encode(content).as_bytes()).ok()?;
        }
        for object in self.manifests() {
            gzip.write_all(self.text_of(object).replace('\n', "\\n").as_bytes()).ok()?;
        }
        Some(in_base64(gzip.finish().ok()?.len()))
    }
}
