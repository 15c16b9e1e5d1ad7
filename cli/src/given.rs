//! What the flags of `check` and `diff` give besides OLD and NEW.

use write_guard_forecast::catalog::{Catalog, served_by};
use write_guard_policy::settings::Settings;
use write_guard_server::versions::Versions;

use crate::args::Options;
use crate::error::Error;
use crate::input::{Input, Unread};
use crate::render::helm::Apis;
use crate::{catalogs, settings};

pub struct Given {
    pub settings: Settings<'static>,
    /// The CRDs of the settings and of `--crds`.
    pub catalog: Catalog,
    /// What a chart is told that its cluster serves.
    pub apis: Apis,
    pub errors: Vec<Error>,
    pub unread: Vec<Unread>,
}

impl Given {
    pub fn read(options: &Options) -> Result<Self, Error> {
        let settings::Loaded { mut settings, crds: in_settings } = settings::load(options.settings.as_deref())?;
        settings.versions = options.kubernetes_version.unwrap_or(settings.versions);
        let in_files = Input::read_crds(&options.crds);
        let mut errors = in_files.errors.clone();
        let catalog = catalogs::given(&in_settings, &in_files, &mut errors);
        let mut apis = Apis::default();
        if options.input.render {
            let kinds =
                in_settings.iter().chain(in_files.objects.iter().map(|crd| &crd.json)).flat_map(|crd| served_by(crd));
            apis = Apis::built_in(options.kubernetes_version.unwrap_or(Versions::ALL)).with(kinds);
            apis = apis.with_names(options.input.api_versions.iter().cloned());
        }
        let unread =
            in_files.unread.into_iter().filter(|unread| unread.source.text.contains("CustomResourceDefinition"));
        Ok(Self { settings, catalog, apis, errors, unread: unread.collect() })
    }
}
