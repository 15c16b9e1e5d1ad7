//! `--render` on a folder: finds the units that a repository deploys, and judges those that a change can affect.
//!
//! An [`Estate`] finds one side's units and renders them on demand. A [`Change`] pairs two estates and picks the
//! affected units, and a [`Judge`] puts each to the rules.

mod argo;
mod blame;
mod case;
mod change;
mod checkout;
mod children;
mod context;
mod estate;
mod flux;
mod generators;
mod helm_release;
mod judge;
mod moves;
mod neighbours;
mod on_demand;
mod output;
mod pairing;
mod pod_security;
mod recipe;
mod references;
mod remotes;
mod removals;
mod rendering;
mod report;
mod rivals;
mod roots;
mod scope;
mod shared_crds;
mod spots;
mod strays;
mod unit;
mod variables;
mod words;
mod workers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use write_guard_forecast::catalog::Catalog;
use write_guard_policy::settings::Settings;

use crate::args::{Exclusions, Options, ToolArgs};
use crate::error::Error;
use crate::input::files;
use crate::output::Outcome;
use crate::render::helm::{self, Apis};
use crate::render::{Memo, Renderer};
use crate::sides::Old;
use change::Change;
use checkout::Checkout;
use estate::Estate;
use judge::Judge;
pub use scope::is_asked_for;
use unit::Role;
use words::Words;
pub use workers::STACK_BYTES;
use workers::Workers;

/// One `check` or `diff` of repositories.
pub struct Job<'j> {
    pub old: Option<Old<'j>>,
    pub flags: &'j ToolArgs,
    pub options: &'j Options,
    pub settings: &'j Settings<'static>,
    /// The CRDs of the settings and of `--crds`.
    pub given: &'j Catalog,
    /// What every chart is told that its cluster serves.
    pub apis: &'j Apis,
}

impl Job<'_> {
    pub fn outcome(&self, paths: &[PathBuf]) -> Result<Outcome, Error> {
        self.refuse_flags_for_one_chart()?;
        let mut tally = report::Tally::default();
        for path in paths {
            self.judge(path, &mut tally)?;
        }
        Ok(tally.into_outcome(paths, self.old.is_some(), self.options))
    }

    fn refuse_flags_for_one_chart(&self) -> Result<(), Error> {
        let input = &self.options.input;
        let given = [
            ("--values", !input.values.is_empty()),
            ("--set", !input.set.is_empty()),
            ("--release", input.release.is_some()),
            ("--previous", self.flags.previous.is_some()),
            ("--cluster", self.options.cluster.cluster),
        ];
        match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((flag, _)) => Err(Error::general(format!(
                "{flag} is for one chart or kustomization, and this folder is neither: name one"
            ))),
            None => Ok(()),
        }
    }

    fn old_checkout<'c>(
        &self,
        new: &mut Checkout<'c>,
        exclusions: Exclusions<'c>,
    ) -> Result<Option<Checkout<'c>>, Error> {
        match self.old {
            Some(Old::Revision(name)) => new.at_revision(name).map(Some),
            Some(Old::Path(path)) if path.is_file() || files::is_stdin(path) => Err(Error::in_file(
                &files::name(path),
                None,
                "NEW is a folder of units, so OLD must be a folder too".into(),
            )),
            Some(Old::Path(path)) => Checkout::of_folder(path, true, exclusions).map(Some),
            Some(Old::Cluster) | None => Ok(None),
        }
    }

    fn judge(&self, path: &Path, tally: &mut report::Tally) -> Result<(), Error> {
        let exclusions = Exclusions(&self.options.input.exclude);
        let mut new = Checkout::of_folder(path, matches!(self.old, Some(Old::Path(_))), exclusions)?;
        let old = self.old_checkout(&mut new, exclusions)?;
        let renderer = Renderer::new(self.options, self.apis.clone(), served_groups(&new));
        let workers = Workers::new();
        let estate = |checkout| Estate::new(checkout, &renderer, self.options, &workers);
        let mut change = Change::new(old.map(estate), estate(new));

        let affected = change.affected();
        change.new.find_waiting_cycles();
        let is_chart = |pair: &pairing::Pair| {
            pair.new.is_some_and(|index| matches!(change.new.units[index].role, Role::Chart { .. }))
        };
        // A chart that nothing deploys is taken to be deployed by the same Helm.
        let helm = match self.flags.applier {
            None if self.old.is_some() && affected.iter().any(is_chart) => Some(helm::applier()?),
            named => named,
        };
        let sources_here = change.old.iter().chain([&change.new]).flat_map(Estate::sources_here).collect();
        let mut cases = workers.map("Rendering", &affected, |pair| change.case(*pair, helm, &sources_here));
        let neighbours = change.neighbours(&mut cases);

        let judge = Judge::new(&change, &cases, &neighbours, (self.settings, self.given), (self.flags, helm));
        let positions: Vec<_> = (0..cases.len()).collect();
        let verdicts = workers.map("Judging", &positions, |position| judge.verdict(*position));
        tally.add(&change, &cases, verdicts, self.settings, &sources_here);
        Ok(())
    }
}

/// Tells whether a repository's own manifests define an API group, or have objects of it.
fn served_groups(checkout: &Checkout<'_>) -> Box<dyn Fn(&str) -> bool + Send + Sync> {
    let (tree, files, answers) = (Arc::clone(&checkout.tree), checkout.files.clone(), Memo::default());
    Box::new(move |group| {
        answers.get(group.to_owned(), || {
            let words = Words::of(files.iter().filter_map(|file| tree.content(file).ok()).collect());
            words.has(&format!("apiVersion: {group}"))
                || words.has(&format!("group: {group}")) && words.has_kind(shared_crds::CRD)
        })
    })
}
