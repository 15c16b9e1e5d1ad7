//! `immutable-field` for a claim that grows: whether the server allows that depends on its StorageClass.

use write_guard_policy::report::Report;
use write_guard_policy::rules::immutable_field::RULE;
use write_guard_value::path::Path;

use crate::appliers::expansion::{self, Obstacle};
use crate::appliers::forecast::Forecast;
use crate::appliers::plan::Upgrade;
use crate::deployment::Deployment;

pub fn report_expansion<'a>(
    report: &mut Report<'_, 'a>,
    deployment: &Deployment<'a>,
    upgrade: &Upgrade<'a>,
    forecast: &Forecast<'a>,
) {
    let (old, new, path) = (forecast.stored, forecast.result.object, Path::of(expansion::SIZE));
    let class = |name: Option<&str>| {
        Some(forecast.result.arena.read(&deployment.storage_class(name)?.json).unwrap_or_default())
    };
    let remedy = match expansion::obstacle(upgrade.old, old, new, class) {
        None => return,
        Some(Obstacle::NoClass) => {
            "A claim without a storage class cannot grow: keep the size, or copy the data to a new claim.".into()
        }
        Some(Obstacle::NotAllowed(class)) => format!(
            "Its class {class:?} does not allow expansion: set allowVolumeExpansion there if the driver can, or keep the size."
        ),
        Some(Obstacle::UnknownClass(class)) => {
            let class = class.map_or("the default class".into(), |name| format!("the class {name:?}"));
            let problem = format!("{path} grows, which the server refuses unless {class} allows expansion");
            return report.not_checked(&path, || (problem, "Give the StorageClass in OLD, or use --cluster.".into()));
        }
    };
    report.add_change(&RULE, "the server will refuse", &path, [path.find(old), path.find(new)], || remedy);
}
