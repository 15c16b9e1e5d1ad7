//! Infers the types that an expression leaves open, such as that of the items of `[]`.

use super::types::Type;

/// What is known of each [`Type::Variable`].
#[derive(Default)]
pub(super) struct Inference {
    bound: Vec<Option<Type>>,
    /// The earlier state of each variable that the current attempt has bound.
    undo: Vec<(usize, Option<Type>)>,
}

impl Inference {
    pub fn fresh(&mut self) -> Type {
        self.bound.push(None);
        Type::Variable(self.bound.len() - 1)
    }

    /// Whether the types of each pair fit one another. Nothing is inferred from an attempt that fails.
    pub fn fit_all<'t>(&mut self, pairs: impl IntoIterator<Item = (&'t Type, Type)>) -> bool {
        let fits = pairs.into_iter().all(|(a, b)| self.unify(a, &b));
        while let Some((variable, before)) = self.undo.pop() {
            if let Some(slot) = self.bound.get_mut(variable).filter(|_| !fits) {
                *slot = before;
            }
        }
        fits
    }

    pub fn fit(&mut self, a: &Type, b: &Type) -> bool {
        self.fit_all([(a, b.clone())])
    }

    /// The type of a literal's items, given the type of those before and that of the next.
    pub fn join(&mut self, before: Option<Type>, next: Type) -> Type {
        match before {
            None => next,
            Some(before) if self.fit(&before, &next) => more_general(&before, &next).clone(),
            Some(_) => Type::Dyn,
        }
    }

    /// Replaces each variable that is bound.
    pub fn resolved(&self, open: &Type) -> Type {
        match self.binding(open) {
            Some(bound) => self.resolved(bound),
            None => open.with_parts(|part| self.resolved(part)),
        }
    }

    /// Replaces every variable, with `dyn` if nothing is known of it.
    pub fn settled(&self, open: &Type) -> Type {
        match (self.binding(open), open) {
            (Some(bound), _) => self.settled(bound),
            (None, Type::Variable(_)) => Type::Dyn,
            (None, _) => open.with_parts(|part| self.settled(part)),
        }
    }

    fn binding(&self, open: &Type) -> Option<&Type> {
        if let Type::Variable(variable) = open { self.bound.get(*variable)?.as_ref() } else { None }
    }

    fn unify(&mut self, a: &Type, b: &Type) -> bool {
        if let Type::Variable(variable) = b {
            let was_bound = self.binding(b).is_some();
            let fits = self.bind(*variable, a);
            if fits || was_bound {
                return fits;
            }
        }
        match (a, b) {
            (Type::Variable(variable), _) => self.bind(*variable, b),
            _ if a.is_dynamic() || b.is_dynamic() => true,
            (Type::Null, other) | (other, Type::Null) => may_be_null(other),
            (Type::Of(_), Type::Of(_)) => true,
            _ => a.is_same_kind(b) && a.parts().zip(b.parts()).all(|(a, b)| self.unify(a, b)),
        }
    }

    fn bind(&mut self, variable: usize, to: &Type) -> bool {
        let own = Type::Variable(variable);
        let before = self.binding(&own).cloned();
        let after = match &before {
            _ if *to == own || before.as_ref() == Some(to) => return true,
            Some(before) if !self.unify(to, before) => return false,
            Some(before) => more_general(to, before).clone(),
            None => to.clone(),
        };
        if self.occurs(&own, &after) {
            return before.is_some();
        }
        if let Some(slot) = self.bound.get_mut(variable) {
            self.undo.push((variable, slot.replace(after)));
        }
        true
    }

    fn occurs(&self, variable: &Type, within: &Type) -> bool {
        variable == within
            || self.binding(within).into_iter().chain(within.parts()).any(|part| self.occurs(variable, part))
    }
}

fn may_be_null(other: &Type) -> bool {
    use Type::{Duration, Library, Null, Object, Optional, Patch, Timestamp};
    matches!(other, Null | Optional(_) | Library(_) | Object(_) | Patch(_) | Duration | Timestamp)
}

fn more_general<'t>(a: &'t Type, b: &'t Type) -> &'t Type {
    if is_as_general(a, b) { a } else { b }
}

fn is_as_general(a: &Type, b: &Type) -> bool {
    let is_open = |open: &Type| open.is_dynamic() || matches!(open, Type::Variable(_));
    let has_general_parts = || matches!(a, Type::Of(_)) || a.parts().zip(b.parts()).all(|(a, b)| is_as_general(a, b));
    is_open(a) || a.is_same_kind(b) && has_general_parts()
}
