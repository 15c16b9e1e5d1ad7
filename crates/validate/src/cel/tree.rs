//! A parsed expression with its macros expanded. Its nodes are numbered, so that each pass can keep a table about them.

/// A node's position in its tree.
pub(super) type Id = usize;

#[derive(Default)]
pub(super) struct Tree {
    /// Each node comes after its parts, so the last is the whole expression.
    pub nodes: Vec<Node>,
    /// The macros that not every release has, each with the first release that does.
    pub recent_macros: Vec<(u32, String)>,
    /// Whether it uses `cel.bind`, which only device selectors have.
    pub binds: bool,
}

pub(super) enum Node {
    Literal(Literal),
    Name(String),
    Select {
        operand: Id,
        field: String,
        is_test: bool,
    },
    /// A method's first operand is the value before its name.
    Call {
        function: String,
        operands: Vec<Id>,
        is_method: bool,
    },
    /// `may_mix` is true within a call of `format`, where the items may have different types.
    List {
        items: Vec<Element>,
        may_mix: bool,
    },
    Map {
        entries: Vec<(Id, Element)>,
        may_mix: bool,
    },
    Object {
        name: String,
        fields: Vec<(String, Element)>,
    },
    Loop(Loop),
}

pub(super) enum Literal {
    Null,
    Bool,
    Int(i64),
    Uint,
    Double,
    Text(String),
    Bytes(usize),
}

/// A value in a literal. One that is marked with `?` is an optional, and is left out if that is empty.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub value: Id,
    pub is_optional: bool,
}

/// What a macro expands to: `step` makes a new `total` for each item of `range`, while `condition` holds.
pub(super) struct Loop {
    pub range: Id,
    /// The name of the item. With a `value`, it is that of the index or the key.
    pub item: String,
    pub value: Option<String>,
    pub total: String,
    pub start: Id,
    pub condition: Id,
    pub step: Id,
    pub result: Id,
}

/// The `item` of a loop that never runs, and only gives its `total` a value.
pub(super) const NO_ITEM: &str = "#unused";

impl Tree {
    pub fn node(&self, id: Id) -> &Node {
        self.nodes.get(id).unwrap_or(&Node::Literal(Literal::Null))
    }

    pub fn root(&self) -> Id {
        self.nodes.len().saturating_sub(1)
    }

    pub fn text(&self, id: Id) -> Option<&str> {
        if let Node::Literal(Literal::Text(text)) = self.node(id) { Some(text) } else { None }
    }

    pub fn int(&self, id: Id) -> Option<i64> {
        if let Node::Literal(Literal::Int(number)) = self.node(id) { Some(*number) } else { None }
    }

    /// The text of a node that is only names and dots.
    pub fn dotted_name(&self, id: Id) -> Option<String> {
        match self.node(id) {
            Node::Name(name) => Some(name.clone()),
            Node::Select { operand, field, is_test: false } => Some(format!("{}.{field}", self.dotted_name(*operand)?)),
            _ => None,
        }
    }
}
