//! Puts a kind's entry into words, for `write-guard explain` and the reference.

use super::entry::{Cause, Kind, When};
use super::table::{self, METADATA};
use crate::server::versions::Versions;

impl Cause {
    pub(crate) fn reason(self) -> String {
        match self {
            Self::Gate(gate) => format!("feature gate {gate} is off by default"),
            Self::Retired => "the field is retired".into(),
            Self::Always(reason) => reason.into(),
        }
    }
}

fn qualified(text: String, via: Option<&str>, when: Option<When>, versions: Versions) -> String {
    let via =
        via.map(|via| if via.is_empty() { "Through the main endpoint: ".into() } else { format!("Through /{via}: ") });
    let when = when.map(|when| format!(", {}", when.text));
    let versions = (versions != Versions::ALL).then(|| format!(" ({versions})"));
    format!("- {}\n", [via, Some(text), when, versions].into_iter().flatten().collect::<String>())
}

fn joined(base: &str, path: &str) -> String {
    [base, path].iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join(".")
}

impl Kind {
    /// Markdown: what cannot be changed, and what is not stored.
    pub fn describe(&self) -> String {
        let quoted = |paths: &[&str]| paths.iter().map(|path| format!("`{path}`")).collect::<Vec<_>>().join(", ");
        let mut page = format!("## {} ({})\n\n", self.name, if self.group.is_empty() { "core" } else { self.group });
        for field in self.fields {
            page += &qualified(
                format!("`{}` {}", field.path, field.transition.text),
                field.via,
                field.when,
                field.versions,
            );
        }
        if self.fields.is_empty() {
            page += "- No field beyond those of every object's metadata is fixed\n";
        }
        for endpoint in self.endpoints {
            let except = if endpoint.except.is_empty() {
                String::new()
            } else {
                format!(", except {}", quoted(endpoint.except))
            };
            let some = endpoint.discards_some.map(|some| format!(" and {}", some.text)).unwrap_or_default();
            let text = format!("{}{some} not stored{except}", quoted(endpoint.discards));
            page += &qualified(text, Some(endpoint.name), None, endpoint.versions);
        }
        for field in self.unstored {
            page += &qualified(
                format!("`{}` not stored, as {}", field.path, field.cause.reason()),
                None,
                field.when,
                field.versions,
            );
        }
        if let Some(at) = self.pod_spec {
            page += &format!("- `{at}` is a pod spec, whose gated fields are not stored\n");
        }
        if !self.fields.is_empty() {
            page += &format!("\nAfter a refusal: {}\n", self.remedy);
        }
        page
    }

    /// Markdown for what all kinds, and all pod specs, have in common.
    pub fn describe_shared(with_pod_spec: bool) -> String {
        let mut page = String::from("## Every kind\n\n");
        for field in METADATA {
            page += &qualified(
                format!("`{}` {}", field.path, field.transition.text),
                field.via,
                field.when,
                field.versions,
            );
        }
        if !with_pod_spec {
            return page;
        }
        page += "\n## Every pod spec\n\n";
        for field in table::POD_SPEC_UNSTORED {
            page += &qualified(
                format!("`{}` not stored, as {}", field.path, field.cause.reason()),
                None,
                field.when,
                field.versions,
            );
        }
        page
    }

    /// Every path in the entry.
    pub fn paths(&self) -> Vec<String> {
        let fields = self.fields.iter().chain(METADATA).map(|field| field.path);
        let endpoints =
            self.endpoints.iter().flat_map(|endpoint| endpoint.discards.iter().chain(endpoint.except).copied());
        let unstored = self.all_unstored().map(|(base, field)| joined(base, field.path));
        fields.chain(endpoints).map(String::from).chain(unstored).collect()
    }

    /// Every path at which defaults are filled in, with those defaults as JSON.
    pub fn default_values(&self) -> Vec<(String, &'static str)> {
        let in_pod =
            self.pod_spec.into_iter().flat_map(|at| table::POD_SPEC_DEFAULTS.iter().map(move |entry| (at, entry)));
        let all = self.defaults.iter().map(|entry| ("", entry)).chain(in_pod);
        all.map(|(base, entry)| (joined(base, entry.at), entry.values)).collect()
    }
}
