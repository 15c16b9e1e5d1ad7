//! Judges the objects that leave a unit, and the units that leave the repository.

use write_guard_forecast::appliers::tool::Tool;
use write_guard_forecast::units::{Definition, Kind};
use write_guard_forecast::{Deployment, Inputs};

use super::blame::Blame;
use super::judge::{Judge, Verdict};
use super::moves::Departure;
use crate::catalogs::Catalogs;
use crate::diagnose;
use crate::input::Input;
use crate::inspect::{Inspected, Inspection};
use crate::output::Diagnostic;

impl Judge<'_, '_> {
    /// Judges the deletion of all that OLD's unit has.
    pub fn judge_removal(&self, position: usize, mut old: Input, verdict: &mut Verdict) {
        let case = &self.cases[position];
        let Some((estate, index)) = self.change.old_unit(case.pair) else { return };
        let tool = match self.tool(estate, index) {
            tool if tool.definition.is_some() => Tool { prunes: true, is_retired: true, ..tool },
            tool => tool,
        };
        let catalogs = Catalogs::of(&old, self.given, &Input::default(), None, &mut Vec::new());
        old.settle_namespaces(&catalogs.new, tool.namespace);
        let deployment = Deployment::new(Inputs {
            new: Vec::new(),
            old: Some(old.models()),
            previous: None,
            context: Vec::new(),
            is_complete: false,
            is_first_install: false,
            namespaces: None,
            catalog: &catalogs.new,
            old_catalog: &catalogs.old,
            installed: &catalogs.installed,
            settings: self.settings,
            chart_files: &[],
            tool,
        });
        let removed = Inspection::new(&deployment, None, Vec::new()).of_removed(&old, None);
        verdict.diagnostics.extend(self.removals(position, removed, &Blame::new(self.change, case)));
    }

    /// Grades what was found about the objects that leave a unit.
    pub fn removals(&self, position: usize, removed: Vec<Inspected<'_>>, blame: &Blame<'_, '_>) -> Vec<Diagnostic> {
        let case = &self.cases[position];
        let unit = self.change.old_unit(case.pair).map(|(old, index)| &old.units[index]);
        let is_defined = unit.is_some_and(|unit| unit.definition().is_some());
        let is_excluded =
            |object| self.change.old_unit(case.pair).is_some_and(|(old, index)| old.is_excluded_object(index, object));
        let is_emptied = case.new.as_ref().is_some_and(|new| new.objects().is_empty());
        let holds_back = is_emptied
            && !self.flags.prune
            && case
                .pair
                .new
                .and_then(|index| self.change.new.units[index].definition())
                .is_some_and(Definition::refuses_to_empty);
        let mut diagnostics = Vec::new();
        for (object, findings) in
            removed.into_iter().filter(|(object, findings)| !findings.is_empty() && !is_excluded(object))
        {
            let identity = object.identity();
            let heir =
                self.moves.destinations.get(&(position, identity.clone())).and_then(|to| self.cases[*to].pair.new);
            let keeper = || {
                self.neighbours.0.iter().find(|(other, output)| {
                    case.pair.new.is_some_and(|own| own != **other && self.change.may_share_cluster(own, **other))
                        && self.change.new.units[**other].definition().is_some()
                        && output.objects().iter().any(|kept| kept.identity() == identity)
                })
            };
            let caveat = match (&self.departures[position], heir.or_else(|| keeper().map(|(other, _)| *other))) {
                _ if !is_defined && heir.is_some() => continue,
                _ if holds_back => {
                    Some("once somebody syncs it, as Argo CD does not empty an Application without allowEmpty".into())
                }
                (Departure::MayBeDeleted, _) => {
                    Some("if its definition is deleted from the cluster, which --prune says".into())
                }
                (Departure::Pruned, Some(heir))
                    if is_defined && !unit.is_some_and(|unit| unit.is(Kind::HelmRelease)) =>
                {
                    Some(format!("unless {} has taken it over by then", self.change.new.title(heir)))
                }
                _ => None,
            };
            let located = diagnose::objects(vec![(object, findings)])
                .into_iter()
                .map(|diagnostic| blame.of_removal(diagnostic, object));
            diagnostics.extend(located.map(|diagnostic| Diagnostic { caveat: caveat.clone(), ..diagnostic }));
        }
        diagnostics
    }
}
