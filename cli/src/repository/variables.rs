//! The `postBuild` variables of a Flux Kustomization.

use serde_json::Value;
use write_guard_forecast::units::substitution::Variables;
use write_guard_forecast::units::{Fields, Kind};

use super::estate::Estate;
use super::recipe::Consulted;
use super::references::{Reference, data_of};
use super::unit::Unit;

/// The `substituteFrom` of a unit.
pub fn sources(unit: &Unit) -> &[Value] {
    unit.definition()
        .filter(|_| unit.is(Kind::Kustomization))
        .map_or(&[], |definition| definition.spec().items("postBuild.substituteFrom"))
}

/// The object that each `substituteFrom` of a unit names, if it is in the repository.
pub fn found_sources(estate: &Estate<'_>, index: usize) -> Vec<Option<Consulted>> {
    let unit = &estate.units[index];
    let find = |source: &Value| {
        let reference = Reference {
            kind: source.text("kind"),
            namespace: &unit.definition()?.namespace,
            name: source.text("name"),
        };
        estate.find(index, &reference, Estate::bare)
    };
    sources(unit).iter().map(find).collect()
}

/// A variable's value may hold variables of the unit that deploys it, and so on to this depth.
pub const DEEPEST: usize = 3;

/// The variables of a unit. At `depth` 0, those of other objects count as not known.
pub fn of(estate: &Estate<'_>, index: usize, depth: usize) -> Variables {
    let unit = &estate.units[index];
    let mut variables = Variables::default();
    let Some(definition) = unit.definition().filter(|_| unit.is(Kind::Kustomization)) else { return variables };
    let known: Vec<_> = (depth > 0).then(|| found_sources(estate, index)).into_iter().flatten().flatten().collect();
    variables.has_unknown_source = known.len() < sources(unit).len();
    for found in known {
        let data = data_of(&found.object);
        let has_variable = data.iter().any(|(_, value)| value.as_ref().is_some_and(|value| value.contains("${")));
        let inner = has_variable.then(|| of(estate, found.unit, depth - 1)).filter(|inner| !inner.is_empty());
        variables.private.extend(inner.iter().flat_map(|inner| inner.private.clone()));
        for (name, value) in data {
            let value = value.map(|value| inner.as_ref().map_or(value.clone(), |inner| inner.fill(&value).text));
            variables.set(name, value.as_deref().filter(|value| !value.contains("${")));
            variables.private.extend(value.filter(|_| found.object.text("kind") == "Secret"));
        }
    }
    for (name, value) in definition.spec().at("postBuild.substitute").as_object().into_iter().flatten() {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        variables.set(name, Some(text.as_str()).filter(|text| !text.contains("${")));
    }
    variables
}
