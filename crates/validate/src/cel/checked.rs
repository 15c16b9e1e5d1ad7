//! What the checker has found out about an expression.

use std::rc::Rc;

use write_guard_server::versions::Versions;

use super::signature::Signature;
use super::tree::{Id, Node, Tree};
use super::types::Type;
use super::{library, mistakes};
use crate::refusal::Refusal;

/// An expression that compiles, at least in the newest libraries.
pub(crate) struct Checked {
    pub(super) tree: Rc<Tree>,
    pub(super) types: Vec<Type>,
    /// For each call, a bit for each of its function's signatures that the operands fit.
    pub(super) fitting: Vec<u32>,
    /// The newest function or macro that it uses, with the first release that accepts that.
    pub(super) newest: Option<(u32, String)>,
}

impl Checked {
    pub(super) fn type_of(&self, id: Id) -> &Type {
        self.types.get(id).unwrap_or(&Type::Dyn)
    }

    pub(super) fn signatures(&self, id: Id, function: &str) -> impl Iterator<Item = &'static Signature> + use<> {
        let fitting = self.fitting.get(id).copied().unwrap_or_default();
        library::signatures(function)
            .iter()
            .zip(0..)
            .filter(move |(_, bit)| fitting >> bit & 1 == 1)
            .map(|(fit, _)| fit)
    }

    pub fn result(&self) -> &Type {
        self.type_of(self.tree.root())
    }

    /// Refuses a result that has none of these types.
    pub fn giving(self, allowed: &[Type]) -> Result<Self, Refusal> {
        if allowed.contains(self.result()) { Ok(self) } else { Err(mistakes::result(self.result(), allowed)) }
    }

    pub fn mentions(&self, variable: &str) -> bool {
        self.tree.nodes.iter().any(|node| matches!(node, Node::Name(name) if name == variable))
    }

    /// The refusal by the releases that lack one of its functions. A server has its own release's libraries, but allows
    /// them only in an expression that `is_stored` already.
    pub fn too_new(&self, is_stored: bool) -> Option<Refusal> {
        let (since, name) = self.newest.as_ref()?;
        let last = since.checked_sub(1 + u32::from(is_stored)).filter(|last| *last >= Versions::OLDEST)?;
        let demand = format!("{name} is allowed in a new expression only from Kubernetes 1.{since}");
        Some(Refusal::new(demand, mistakes::instead_of(name)).only_in(Versions::until(last.min(Versions::NEWEST))))
    }
}
