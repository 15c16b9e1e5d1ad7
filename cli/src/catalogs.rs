//! The CRDs that are known at each stage of a deployment.

use write_guard_forecast::appliers::tool::Applier;
use write_guard_forecast::catalog::Catalog;

use crate::error::Error;
use crate::input::Input;

pub struct Catalogs {
    /// Those of OLD, or of the cluster.
    pub old: Catalog,
    /// `old`, with those that are given.
    pub installed: Catalog,
    /// `installed`, with those that NEW deploys.
    pub new: Catalog,
}

/// The CRDs of the settings and of `--crds`. Adds to `errors` each that is malformed.
pub fn given(in_settings: &[String], in_files: &Input, errors: &mut Vec<Error>) -> Catalog {
    let mut given = Catalog::default();
    errors.extend(in_settings.iter().filter_map(|crd| given.add(crd).err()).map(Error::general));
    errors.extend(malformed(in_files, given.add_from(in_files.models())));
    given
}

impl Catalogs {
    /// Adds to `errors` each CRD of NEW that is malformed.
    pub fn of(old: &Input, given: &Catalog, new: &Input, applier: Option<Applier>, errors: &mut Vec<Error>) -> Self {
        let mut old_catalog = Catalog::default();
        // An old CRD that is malformed is no error, because the upgrade may be there to mend it.
        old_catalog.add_from(old.models());
        let installed = old_catalog.with(given);
        let mut new_catalog = installed.clone();
        errors.extend(malformed(new, new_catalog.add_deployed(new.models(), applier)));
        Self { old: old_catalog, installed, new: new_catalog }
    }
}

/// An error for each CRD that a catalog has refused, at its place in the input.
fn malformed(input: &Input, refused: Vec<(usize, String)>) -> impl Iterator<Item = Error> {
    refused.into_iter().map(|(index, cause)| {
        let crd = &input.objects[index];
        crd.error(format!("CRD {}: {cause}", crd.name))
    })
}
