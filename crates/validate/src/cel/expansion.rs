//! Turns the parser's result into a [`Tree`]. It expands the macros that the parser lacks exactly as the server does,
//! because the estimated cost is that of the expansion.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue};

use super::tree::{Element, Id, Literal, Loop, NO_ITEM, Node, Tree};
use super::{library, mistakes};
use crate::refusal::Refusal;

/// These keep the recursion and the work in bounds. The server counts its 250 levels in another way.
pub(super) const MOST_LEVELS: usize = 120;
const MOST_NODES: usize = 200_000;
const TOTAL: &str = "@result";

pub(super) fn too_complex() -> Refusal {
    Refusal::undecided("it is too long or nests too deep")
}

pub(super) fn expanded(source: &str, parsed: &IdedExpr) -> Result<Tree, Refusal> {
    let mut builder = Builder { source, tree: Tree::default(), depth: 0, is_in_format: false };
    builder.add(parsed)?;
    Ok(builder.tree)
}

struct Builder<'s> {
    source: &'s str,
    tree: Tree,
    depth: usize,
    is_in_format: bool,
}

type Built = Result<Id, Refusal>;

fn variable<'e>(name: &str, argument: &'e IdedExpr) -> Result<&'e str, Refusal> {
    let Expr::Ident(variable) = &argument.expr else {
        return Err(Refusal::new(format!("{name} must begin with the name of a variable"), "Put a plain name there."));
    };
    Ok(variable)
}

impl Builder<'_> {
    fn push(&mut self, node: Node) -> Id {
        self.tree.nodes.push(node);
        self.tree.root()
    }

    fn name(&mut self, name: &str) -> Id {
        self.push(Node::Name(name.trim_start_matches('.').into()))
    }

    fn call(&mut self, function: &str, operands: impl Into<Vec<Id>>, is_method: bool) -> Id {
        self.push(Node::Call {
            function: function.trim_start_matches('.').into(),
            operands: operands.into(),
            is_method,
        })
    }

    fn list(&mut self, item: Option<Id>) -> Id {
        let items = item.map(|value| Element { value, is_optional: false }).into_iter().collect();
        self.push(Node::List { items, may_mix: true })
    }

    fn add(&mut self, expression: &IdedExpr) -> Built {
        self.depth += 1;
        if self.depth > MOST_LEVELS || self.tree.nodes.len() > MOST_NODES {
            return Err(too_complex());
        }
        let id = match &expression.expr {
            Expr::Ident(name) => self.name(name),
            Expr::Call(call) => self.add_call(call)?,
            Expr::Comprehension(expanded) => self.add_loop(expanded)?,
            other => self.value(other).map(|node| self.push(node))?,
        };
        self.depth -= 1;
        Ok(id)
    }

    fn element(&mut self, value: &IdedExpr, is_optional: bool) -> Result<Element, Refusal> {
        Ok(Element { value: self.add(value)?, is_optional })
    }

    fn value(&mut self, expression: &Expr) -> Result<Node, Refusal> {
        let may_mix = self.is_in_format;
        let (mut entries, mut fields) = (Vec::new(), Vec::new());
        let members = match expression {
            Expr::Map(map) => map.entries.as_slice(),
            Expr::Struct(object) => &object.entries,
            _ => &[],
        };
        for member in members {
            match &member.expr {
                EntryExpr::MapEntry(entry) => {
                    entries.push((self.add(&entry.key)?, self.element(&entry.value, entry.optional)?))
                }
                EntryExpr::StructField(field) => {
                    fields.push((field.field.clone(), self.element(&field.value, field.optional)?))
                }
            }
        }
        Ok(match expression {
            Expr::Map(_) => Node::Map { entries, may_mix },
            Expr::Struct(object) => Node::Object { name: object.type_name.trim_start_matches('.').into(), fields },
            Expr::Select(select) => {
                Node::Select { operand: self.add(&select.operand)?, field: select.field.clone(), is_test: select.test }
            }
            Expr::List(list) => {
                let items = list.elements.iter().enumerate();
                let items =
                    items.map(|(index, item)| self.element(item, list.optional_indices.binary_search(&index).is_ok()));
                Node::List { items: items.collect::<Result<_, _>>()?, may_mix }
            }
            Expr::Literal(literal) => Node::Literal(match literal {
                LiteralValue::Null => Literal::Null,
                LiteralValue::Boolean(_) => Literal::Bool,
                LiteralValue::Int(number) => Literal::Int(*number.inner()),
                LiteralValue::UInt(_) => Literal::Uint,
                LiteralValue::Double(_) => Literal::Double,
                LiteralValue::String(text) => Literal::Text(text.inner().into()),
                LiteralValue::Bytes(bytes) => Literal::Bytes(bytes.inner().len()),
            }),
            _ => return Err(Refusal::undecided("it has a part that write-guard does not know")),
        })
    }

    fn add_loop(&mut self, expanded: &ComprehensionExpr) -> Built {
        let counts = matches!(expanded.accu_init.expr, Expr::Literal(LiteralValue::Int(_)));
        // The parser also expands `existsOne` with one variable, which the server does not have.
        if counts && !self.source.contains("exists_one") {
            return Err(mistakes::unknown_function("existsOne"));
        }
        let expanded = Loop {
            range: self.add(&expanded.iter_range)?,
            item: expanded.iter_var.clone(),
            value: None,
            total: expanded.accu_var.clone(),
            start: self.add(&expanded.accu_init)?,
            condition: self.add(&expanded.loop_cond)?,
            step: self.add(&expanded.loop_step)?,
            result: self.add(&expanded.result)?,
        };
        Ok(self.push(Node::Loop(expanded)))
    }

    fn add_call(&mut self, call: &CallExpr) -> Built {
        let (mut function, mut target) = (call.func_name.clone(), call.target.as_deref());
        if let Some(IdedExpr { expr: Expr::Ident(prefix), .. }) = target {
            let qualified = format!("{}.{function}", prefix.trim_start_matches('.'));
            if let ("cel.bind", [name, value, body]) = (qualified.as_str(), call.args.as_slice()) {
                self.tree.binds = true;
                let (value, body) = (self.add(value)?, self.add(body)?);
                return Ok(self.bind(variable("cel.bind", name)?, value, body));
            }
            if !library::signatures(&qualified).is_empty() {
                (function, target) = (qualified, None);
            }
        }
        if let Some(expansion) = target.and_then(|target| self.expand(&function, target, &call.args)) {
            return expansion;
        }
        let was_in_format = self.is_in_format;
        self.is_in_format |= function == "format";
        let operands = target.into_iter().chain(&call.args).map(|operand| self.add(operand));
        let operands = operands.collect::<Result<Vec<_>, _>>()?;
        self.is_in_format = was_in_format;
        Ok(self.call(&function, operands, target.is_some()))
    }

    /// Returns `None` for a call that is no macro.
    fn expand(&mut self, name: &str, target: &IdedExpr, arguments: &[IdedExpr]) -> Option<Built> {
        let is_transform = matches!(name, "transformList" | "transformMap" | "transformMapEntry");
        let is_quantifier = matches!(name, "all" | "exists" | "existsOne" | "exists_one");
        let (since, expansion) = match arguments {
            [item, body] if matches!(name, "optMap" | "optFlatMap") => {
                return Some(self.map_optional(name, target, item, body));
            }
            [item, body] if name == "sortBy" => (35, self.sort_by(target, item, body)),
            [key, value, body] if is_transform || is_quantifier => {
                (33, self.each(name, target, (key, Some(value)), None, body))
            }
            [key, value, filter, body] if is_transform => {
                (33, self.each(name, target, (key, Some(value)), Some(filter), body))
            }
            _ => return None,
        };
        let words =
            if is_quantifier && arguments.len() == 3 { format!("{name} with two variables") } else { name.into() };
        self.tree.recent_macros.push((since, words));
        Some(expansion)
    }

    fn bind(&mut self, name: &str, start: Id, result: Id) -> Id {
        let (range, condition, step) = (self.list(None), self.push(Node::Literal(Literal::Bool)), self.name(name));
        self.push(Node::Loop(Loop {
            range,
            item: NO_ITEM.into(),
            value: None,
            total: name.into(),
            start,
            condition,
            step,
            result,
        }))
    }

    fn map_optional(&mut self, name: &str, target: &IdedExpr, item: &IdedExpr, body: &IdedExpr) -> Built {
        let (tested, read, body) = (self.add(target)?, self.add(target)?, self.add(body)?);
        let (has_value, value) = (self.call("hasValue", [tested], true), self.call("value", [read], true));
        let mapped = self.bind(variable(name, item)?, value, body);
        let mapped = if name == "optMap" { self.call("optional.of", [mapped], false) } else { mapped };
        let none = self.call("optional.none", [], false);
        Ok(self.call("_?_:_", [has_value, mapped, none], false))
    }

    fn sort_by(&mut self, target: &IdedExpr, item: &IdedExpr, body: &IdedExpr) -> Built {
        const INPUT: &str = "@input";
        let (list, input) = (self.add(target)?, self.name(INPUT));
        let keys =
            self.each("sortBy", &IdedExpr { id: 0, expr: Expr::Ident(INPUT.into()) }, (item, None), None, body)?;
        let sorted = self.call("@sortBy", [input, keys], true);
        Ok(self.bind(INPUT, list, sorted))
    }

    /// Expands a macro that runs `body` for each item that passes the filter.
    fn each(
        &mut self,
        name: &str,
        target: &IdedExpr,
        (item, value): (&IdedExpr, Option<&IdedExpr>),
        filter: Option<&IdedExpr>,
        body: &IdedExpr,
    ) -> Built {
        let (item, value) = (variable(name, item)?, value.map(|value| variable(name, value)).transpose()?);
        if value == Some(item) {
            return Err(Refusal::new(format!("the two variables of {name} must differ"), "Rename one."));
        }
        let (range, body) = (self.add(target)?, self.add(body)?);
        let [before, tested, unchanged, mut result] = [(); 4].map(|()| self.name(TOTAL));
        let mut condition = self.push(Node::Literal(Literal::Bool));
        let (start, mut step) = match name {
            "all" | "exists" => {
                let undecided = if name == "all" { tested } else { self.call("!_", [tested], false) };
                condition = self.call("@not_strictly_false", [undecided], false);
                let step = self.call(if name == "all" { "_&&_" } else { "_||_" }, [before, body], false);
                (self.push(Node::Literal(Literal::Bool)), step)
            }
            "existsOne" | "exists_one" => {
                let [zero, one] = [0, 1].map(|number| self.push(Node::Literal(Literal::Int(number))));
                let more = self.call("_+_", [before, one], false);
                result = self.call("_==_", [result, one], false);
                (zero, self.call("_?_:_", [body, more, unchanged], false))
            }
            "transformMap" | "transformMapEntry" => {
                let operands =
                    if name == "transformMap" { vec![before, self.name(item), body] } else { vec![before, body] };
                (
                    self.push(Node::Map { entries: Vec::new(), may_mix: true }),
                    self.call("@transformMap", operands, false),
                )
            }
            _ => {
                let added = self.list(Some(body));
                (self.list(None), self.call("_+_", [before, added], false))
            }
        };
        if let Some(filter) = filter {
            let passes = self.add(filter)?;
            step = self.call("_?_:_", [passes, step, unchanged], false);
        }
        let (item, value, total) = (item.into(), value.map(String::from), TOTAL.into());
        Ok(self.push(Node::Loop(Loop { range, item, value, total, start, condition, step, result })))
    }
}
