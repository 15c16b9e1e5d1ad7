//! Gives each part of an expression its type, and stops at the first that has none.

use write_guard_server::versions::Versions;

use super::checked::Checked;
use super::environment::{Environment, Purpose};
use super::library::{self, CIDR_NAME, IP_NAME};
use super::tree::{Element, Id, Literal, Loop, Node, Tree};
use super::types::Type;
use super::unify::Inference;
use super::{literals, mistakes, syntax};
use crate::refusal::Refusal;

/// A type can double with each macro in a chain, so its size has a limit.
const LARGEST_TYPE: usize = 256;

/// Parses and checks an expression.
pub(crate) fn compile(source: &str, environment: &Environment) -> Result<Checked, Refusal> {
    let tree = syntax::parse(source)?;
    if tree.binds && environment.purpose != Purpose::DeviceSelector {
        return Err(mistakes::unknown_function("cel.bind"));
    }
    let mut checker = Checker {
        tree: &tree,
        environment,
        inference: Inference::default(),
        locals: Vec::new(),
        types: vec![Type::Dyn; tree.nodes.len()],
        fitting: vec![0; tree.nodes.len()],
        newest: tree.recent_macros.iter().max().cloned(),
    };
    checker.check(tree.root())?;
    let Checker { inference, mut types, fitting, newest, .. } = checker;
    types.iter_mut().for_each(|open| *open = inference.settled(open));
    let checked = Checked { tree, types, fitting, newest };
    literals::check(&checked.tree, &|id| checked.type_of(id).clone())?;
    Ok(checked)
}

struct Checker<'c> {
    tree: &'c Tree,
    environment: &'c Environment,
    inference: Inference,
    /// The variables of the enclosing macros, innermost last.
    locals: Vec<(&'c str, Type)>,
    types: Vec<Type>,
    fitting: Vec<u32>,
    newest: Option<(u32, String)>,
}

type Typed = Result<Type, Refusal>;

impl<'c> Checker<'c> {
    fn check(&mut self, id: Id) -> Typed {
        let found = match self.tree.node(id) {
            Node::Literal(literal) => type_of(literal),
            Node::Name(name) => self.name(name).ok_or_else(|| self.unknown_name(name))?,
            Node::Select { operand, field, is_test: true } => {
                self.select(*operand, field, false).map(|_| Type::Bool)?
            }
            Node::Select { operand, field, .. } => match self.qualified_name(id, field) {
                Some(named) => named,
                None => self.select(*operand, field, false)?,
            },
            Node::Call { function, operands, is_method } => self.call(id, function, operands, *is_method)?,
            Node::List { items, .. } => Type::list(self.joined(items.iter().copied())?),
            Node::Map { entries, .. } => {
                let key = self.joined(entries.iter().map(|&(value, _)| Element { value, is_optional: false }))?;
                Type::map(key, self.joined(entries.iter().map(|&(_, value)| value))?)
            }
            Node::Object { name, fields } => self.object(name, fields)?,
            Node::Loop(expanded) => self.each(expanded)?,
        };
        if found.size() > LARGEST_TYPE {
            return Err(Refusal::undecided("its types nest too deep"));
        }
        if let Some(slot) = self.types.get_mut(id) {
            *slot = found.clone();
        }
        Ok(found)
    }

    fn name(&self, name: &str) -> Option<Type> {
        let local = self.locals.iter().rfind(|(local, _)| *local == name).map(|(_, of)| of);
        local.or_else(|| self.environment.variable(name)).cloned().or_else(|| Some(Type::Of(named_type(name)?.into())))
    }

    fn unknown_name(&self, name: &str) -> Refusal {
        mistakes::unknown_name(name, self.locals.iter().map(|(local, _)| *local), self.environment)
    }

    /// A few variables and types have dots in their names.
    fn qualified_name(&self, id: Id, last: &str) -> Option<Type> {
        let may_be = last == "requestResource" || last.starts_with(|c: char| c.is_ascii_uppercase());
        self.name(&may_be.then(|| self.tree.dotted_name(id))??)
    }

    fn select(&mut self, operand: Id, field: &str, is_optional: bool) -> Typed {
        let whole = self.check(operand).map(|whole| self.inference.resolved(&whole))?;
        let (whole, is_optional) =
            if let Type::Optional(value) = &whole { (&**value, true) } else { (&whole, is_optional) };
        let found = match whole {
            Type::Map(_, value) => Some(Type::clone(value)),
            Type::Object(object) => object.selected(field).map(|field| field.cel_type()),
            Type::Dyn | Type::Any | Type::Patch(_) => Some(Type::Dyn),
            Type::Variable(_) => Some(Type::Dyn).filter(|any| self.inference.fit(any, whole)),
            _ => None,
        };
        let found = found.ok_or_else(|| mistakes::unknown_field(self.tree.dotted_name(operand), whole, field))?;
        Ok(if is_optional { Type::optional(found) } else { found })
    }

    fn call(&mut self, id: Id, function: &str, operands: &[Id], is_method: bool) -> Typed {
        let (result, fitting) = match (function, operands) {
            ("_?._", &[operand, field]) => (self.select(operand, self.tree.text(field).unwrap_or_default(), true)?, 1),
            _ => {
                let is_elsewhere = function == "jsonpatch.escapeKey" && self.environment.purpose != Purpose::Mutation;
                if library::signatures(function).is_empty() || is_elsewhere {
                    let prefix =
                        operands.first().filter(|_| is_method).and_then(|target| self.tree.dotted_name(*target));
                    let prefix = prefix.filter(|prefix| !prefix.contains('.') && self.name(prefix).is_none());
                    return Err(mistakes::unknown_function(
                        &prefix.map_or(function.into(), |prefix| format!("{prefix}.{function}")),
                    ));
                }
                let given = operands.iter().map(|operand| self.check(*operand)).collect::<Result<Vec<_>, _>>()?;
                self.resolve(function, &given, is_method).ok_or_else(|| {
                    let given: Vec<_> = given.iter().map(|open| self.inference.settled(open)).collect();
                    mistakes::operands(function, &given, is_method)
                })?
            }
        };
        if let Some(slot) = self.fitting.get_mut(id) {
            *slot = fitting;
        }
        Ok(result)
    }

    /// Finds the signatures that the operands fit. If those differ in their results, the result is dynamic.
    fn resolve(&mut self, function: &str, given: &[Type], is_method: bool) -> Option<(Type, u32)> {
        let (mut result, mut fitting, mut since) = (None::<Type>, 0, u32::MAX);
        for (bit, signature) in library::signatures(function).iter().enumerate() {
            if signature.is_method != is_method || signature.parameters.len() != given.len() {
                continue;
            }
            let open = [self.inference.fresh(), self.inference.fresh()];
            if self.inference.fit_all(given.iter().zip(signature.parameters.iter().map(|wanted| wanted.with(&open)))) {
                let own = self.inference.resolved(&signature.result.with(&open));
                result =
                    Some(result.map_or(own.clone(), |other| {
                        if other == own || other.is_dynamic() { other } else { Type::Dyn }
                    }));
                fitting |= 1 << bit;
                since = since.min(signature.since);
            }
        }
        // Device selectors had versions before the other expressions, though without the argument that normalises them.
        let is_early = self.environment.purpose == Purpose::DeviceSelector && since == 34 && given.len() == 1;
        let known = self.newest.as_ref().map_or(Versions::OLDEST, |(known, _)| *known);
        if result.is_some() && since > known && !is_early {
            self.newest = Some((since, function.into()));
        }
        Some((result?, fitting))
    }

    fn element(&mut self, Element { value, is_optional }: Element) -> Typed {
        match self.check(value)? {
            Type::Optional(value) if is_optional => Ok(Type::clone(&value)),
            other if is_optional && !other.is_dynamic() => {
                let demand = format!("a value that is marked with ? must be an optional, and this one is {other}");
                Err(Refusal::new(demand, "Remove the ?, or select the value with .? or [?]."))
            }
            other => Ok(other),
        }
    }

    fn joined(&mut self, elements: impl Iterator<Item = Element>) -> Typed {
        let mut joined = None;
        for element in elements {
            let next = self.element(element)?;
            joined = Some(self.inference.join(joined, next));
        }
        Ok(joined.unwrap_or_else(|| self.inference.fresh()))
    }

    fn object(&mut self, name: &str, fields: &[(String, Element)]) -> Typed {
        if name.starts_with("google.protobuf.") || name.starts_with("kubernetes.") {
            return Err(Refusal::undecided("it builds a message"));
        }
        let is_patch = matches!(name, "JSONPatch" | "Object") || name.starts_with("Object.");
        if !is_patch || self.environment.purpose != Purpose::Mutation {
            return Err(mistakes::unknown_type(name, self.environment.purpose));
        }
        for (field, value) in fields {
            let value = self.element(*value)?;
            match field.as_str() {
                _ if name != "JSONPatch" => {}
                "op" | "path" | "from" if !self.inference.fit(&Type::String, &value) => {
                    let demand = format!("the {field} of a JSONPatch must be a string, and this one is {value}");
                    return Err(Refusal::new(demand, "Convert it with string()."));
                }
                "op" | "path" | "from" | "value" => {}
                _ => {
                    return Err(Refusal::new(
                        format!("JSONPatch has no field {field}"),
                        "Use op, path, from or value.",
                    ));
                }
            }
        }
        Ok(Type::Patch(name.into()))
    }

    fn each(&mut self, expanded: &'c Loop) -> Typed {
        let (range, total) = (self.check(expanded.range)?, self.check(expanded.start)?);
        let (item, value) = match self.inference.resolved(&range) {
            Type::List(item) if expanded.value.is_some() => (Type::Int, Type::clone(&item)),
            Type::List(item) => (Type::clone(&item), Type::Dyn),
            Type::Map(key, value) => (Type::clone(&key), Type::clone(&value)),
            open @ (Type::Dyn | Type::Any | Type::Variable(_)) if self.inference.fit(&Type::Dyn, &open) => {
                (Type::Dyn, Type::Dyn)
            }
            other => return Err(mistakes::range(self.tree.dotted_name(expanded.range), &other)),
        };
        let outer = self.locals.len();
        self.locals.extend([(expanded.total.as_str(), total.clone()), (&expanded.item, item)]);
        self.locals.extend(expanded.value.as_deref().map(|name| (name, value)));
        self.check(expanded.condition)?;
        let step = self.check(expanded.step)?;
        self.inference.fit(&total, &step);
        self.locals.truncate(outer + 1);
        let result = self.check(expanded.result)?;
        self.locals.truncate(outer);
        Ok(self.inference.resolved(&result))
    }
}

fn type_of(literal: &Literal) -> Type {
    match literal {
        Literal::Null => Type::Null,
        Literal::Bool => Type::Bool,
        Literal::Int(_) => Type::Int,
        Literal::Uint => Type::Uint,
        Literal::Double => Type::Double,
        Literal::Text(_) => Type::String,
        Literal::Bytes(_) => Type::Bytes,
    }
}

fn named_type(name: &str) -> Option<Type> {
    Some(match name {
        "bool" => Type::Bool,
        "bytes" => Type::Bytes,
        "double" => Type::Double,
        "int" => Type::Int,
        "uint" => Type::Uint,
        "string" => Type::String,
        "null_type" => Type::Null,
        "list" => Type::list(Type::Dyn),
        "map" => Type::map(Type::Dyn, Type::Dyn),
        "optional_type" => Type::optional(Type::Dyn),
        "type" => Type::Of(Type::Dyn.into()),
        "net.IP" => Type::Library(IP_NAME),
        "net.CIDR" => Type::Library(CIDR_NAME),
        _ if name.starts_with("google.protobuf.") => Type::Dyn,
        _ => return None,
    })
}
