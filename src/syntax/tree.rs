//! The typed tree that operators and instrumentation work on, one for each top-level declaration.

use super::entities::{Entities, Entity};
use super::operators::{BinaryOp, UnaryOp};
use super::types::{Constant, Type};
use crate::model::{Language, Span};
use bstr::BString;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::ops::Index;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SourceFile {
    /// From the subject's `dir`.
    pub path: BString,
    pub text: BString,
    pub declarations: Vec<Tree>,
    /// Of the functions that it declares or defines.
    pub heads: Vec<Head>,
    /// What keeps state that only its unit can name: static variables, and functions that have some.
    pub keepers_of_state: Vec<String>,
    /// The classes of the units that include it. A unit leaves them with one of its files.
    pub entities: Entities,
    /// The classes of other files that are complete where this one starts.
    pub classes_before: BTreeSet<Entity>,
}

/// The start of a function's declaration.
#[derive(Clone, Serialize, Deserialize)]
pub struct Head {
    pub name: String,
    pub start: u32,
    pub is_definition: bool,
    pub is_internal: bool,
    /// The words `static`, `extern` and `inline` in it.
    pub linkage: Vec<Span>,
    /// What makes it a definition, and the text that leaves a declaration in its place. Nothing if that holds a directive.
    pub body: Option<(Span, String)>,
    /// The functions that its body names, each as often as it does.
    pub callees: Vec<String>,
    pub tokens: usize,
}

/// A function, or anything else at the top of a file, a namespace or a class. The first node is its root.
///
/// The tree of a class covers only its head, and each member has its own.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tree {
    pub name: String,
    pub language: Language,
    pub nodes: Vec<Node>,
    /// Those that the compiler sees: no directives, and nothing that `#if` leaves out.
    pub tokens: Vec<Span>,
    pub directives: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub u32);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    pub kind: Kind,
    pub role: Role,
    pub span: Span,
    pub parent: Option<NodeId>,
    pub children: Vec<NodeId>,
    pub ty: Type,
    /// The type after implicit conversions.
    pub used_as: Type,
    pub value: Option<Constant>,
    /// An object whose value is taken, not assigned or pointed to.
    pub is_read: bool,
    /// The span's text is this node and nothing else, so it can be replaced or wrapped.
    pub whole: bool,
    /// Its own keyword or operator stands in the file, and does not come from a macro.
    pub written: bool,
    /// In a macro's argument or a statement expression, where text may be changed and nothing added.
    pub enclosed: bool,
    /// A `#pragma` right before it wants it to stay as it is.
    pub follows_pragma: bool,
    /// What `__LINE__` is at its start.
    pub line: u32,
    pub facts: Facts,
}

/// What there is to know of a node in C++ and Java. C has the first two, for variables and fields.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    /// What it declares, names, calls, initialises or tests for.
    pub entity: Entity,
    /// The token that it does so by.
    pub name: Span,
    /// Another type here could reach another overload, or be deduced. For a function, this is said of what it returns.
    pub type_matters: bool,
    /// Some overload would take a `0` here for a null pointer.
    pub zero_is_null: bool,
    /// In braces or the like, where a value must fit the type that it is converted to.
    pub cannot_narrow: bool,
    /// A declaration that the compiler may have to evaluate.
    pub is_constexpr: bool,
    pub is_reference: bool,
    pub never_returns: bool,
    /// A lambda with `[=]`.
    pub copies_what_it_names: bool,
    pub typing: Typing,
    pub emission: Emission,
    /// From here on for Java alone. A constant expression, whether or not its value is known.
    pub is_constant: bool,
    /// A call of something with a `throws` clause.
    pub may_throw: bool,
    /// It names a local variable or a final field that is declared without a value.
    pub is_unset: bool,
    /// The type as it is written in a declaration, a cast or a `new`.
    pub type_span: Span,
}

/// When a compiler makes code for a function's definition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Emission {
    /// Its callers may need more of it than code, as of a template, a `constexpr` function or an `auto` result.
    #[default]
    Entangled,
    /// It is inline, or no other unit can name it.
    OnDemand,
    /// It could as well be defined in another unit.
    Always,
}

/// Where a node's types come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Typing {
    #[default]
    Own,
    /// A template of which no instance is known.
    Pattern,
    /// They hold for all instances that are known.
    Instances,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Function {
        returns_value: bool,
    },
    Variable {
        is_static: bool,
    },
    Enum,
    Enumerator(Symbol),
    /// Of a member or a base, before a constructor's body.
    MemberInitialiser,
    /// A struct, a field, a typedef and the like.
    OtherDeclaration,

    Block,
    If,
    While,
    DoWhile,
    For,
    RangeFor,
    Try,
    Catch,
    Switch,
    Case,
    Default,
    Label(String),
    /// Without a label if it is computed.
    Goto(Option<String>),
    Break,
    Continue,
    Return,
    Empty,
    Evaluate,
    Declarations,
    Synchronized,
    Assert,
    Yield,
    OtherStatement,
    Binary(BinaryOp),
    Assign(Option<BinaryOp>),
    Comma,
    Unary(UnaryOp),
    Conditional,
    Call {
        returns: bool,
    },
    Index,
    Member,
    Name(Symbol),
    Number,
    Character,
    Parentheses,
    Cast,
    /// Braces around initialisers, and in C++ also parentheses.
    List,
    /// A use of a macro, whose one child is what it expands to.
    Macro {
        is_projects_constant: bool,
    },
    /// An operator that is a function. `like` is how it is written, and `others` can take its place.
    Overloaded {
        like: Box<Kind>,
        others: Vec<BinaryOp>,
    },
    /// A call that is not written, of a constructor, a conversion function or `operator->`. Its child has its text.
    Conversion,
    /// `T(a, b)` or `T{a, b}`, whose child is a list.
    Construct,
    /// `static_cast<T>(a)` and its kin, and `int(a)`.
    NamedCast,
    Lambda,
    New,
    Delete,
    Throw,
    This,
    Null,
    Boolean,
    InstanceOf,
    /// It declares variables, whose scope hangs on the flow of control around it.
    Pattern,
    /// An anonymous or a local class of Java.
    Class,
    /// `sizeof`, a string and the like: nothing inside is evaluated.
    Inert,
    OtherExpression,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    pub id: u32,
    pub storage: Storage,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Storage {
    Local,
    Static,
    /// A reference, or a member of `*this`.
    Indirect,
    /// A function or an enumerator.
    None,
}

/// What a node is to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Operand,
    Statement,
    /// Of an `if` or a loop.
    Condition,
    /// What a `switch` chooses by.
    Selector,
    /// The first or third clause of a `for`.
    Clause,
    Initialiser,
    StaticInitialiser,
    CaseLabel,
    EnumValue,
    Bound,
    Width,
}

impl Role {
    /// Whether the compiler works the value out, so that no running program can switch it.
    pub fn is_constant(self) -> bool {
        matches!(self, Role::StaticInitialiser | Role::CaseLabel | Role::EnumValue | Role::Bound | Role::Width)
    }
}

impl Kind {
    pub fn is_loop(&self) -> bool {
        matches!(self, Kind::While | Kind::DoWhile | Kind::For | Kind::RangeFor)
    }

    pub fn is_declaration(&self) -> bool {
        use Kind::*;
        matches!(self, Function { .. } | Variable { .. } | Enum | Enumerator(_) | MemberInitialiser | OtherDeclaration)
    }

    pub fn is_callable(&self) -> bool {
        matches!(self, Kind::Function { .. } | Kind::Lambda)
    }

    pub fn never_returns(&self) -> bool {
        matches!(self, Kind::Call { returns: false } | Kind::Throw)
    }

    /// The built-in operator that an overloaded one looks like, or else itself.
    pub fn as_written(&self) -> &Kind {
        if let Kind::Overloaded { like, .. } = self { like } else { self }
    }

    pub fn is_jump_target(&self) -> bool {
        matches!(self, Kind::Case | Kind::Default | Kind::Label(_))
    }
}

impl Node {
    pub fn is_statement(&self) -> bool {
        self.role == Role::Statement
    }

    pub fn integer(&self) -> Option<i128> {
        match self.value {
            Some(Constant::Integer(value)) => Some(value),
            _ => None,
        }
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }
}

impl Tree {
    pub const ROOT: NodeId = NodeId(0);

    /// Parents before their children, and in the order of the source.
    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// From the node itself up to the root.
    pub fn ancestors(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The node and all below it.
    pub fn subtree(&self, id: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        let last = std::iter::successors(Some(id), |&id| self[id].children.last().copied()).last().unwrap_or(id);
        (id.0..=last.0).map(NodeId)
    }

    pub fn parent(&self, id: NodeId) -> Option<&Node> {
        self[id].parent.map(|parent| &self[parent])
    }

    pub fn child_in(&self, id: NodeId, role: Role) -> Option<NodeId> {
        self[id].children.iter().copied().find(|&child| self[child].role == role)
    }

    /// A function's block.
    pub fn body(&self) -> Option<NodeId> {
        self.child_in(Tree::ROOT, Role::Statement).filter(|_| matches!(self[Tree::ROOT].kind, Kind::Function { .. }))
    }

    pub fn gives_value(&self, id: NodeId) -> bool {
        self[id].kind == Kind::Return && !self[id].children.is_empty()
    }

    pub fn is_cpp(&self) -> bool {
        self.language == Language::Cpp
    }

    pub fn is_java(&self) -> bool {
        self.language == Language::Java
    }

    /// The innermost function or lambda around a node.
    pub fn callable_of(&self, id: NodeId) -> Option<NodeId> {
        self.ancestors(id).skip(1).find(|&id| self[id].kind.is_callable())
    }

    /// An old-style function of type int that returns nothing anywhere is a procedure.
    pub fn owes_value(&self, callable: NodeId) -> bool {
        let gives_one =
            || self.subtree(callable).any(|id| self.gives_value(id) && self.callable_of(id) == Some(callable));
        match self[callable].kind {
            Kind::Function { returns_value } => returns_value && (self.is_cpp() && self.name != "main" || gives_one()),
            _ => gives_one(),
        }
    }

    /// The largest expression that the node is part of.
    pub fn full_expression(&self, id: NodeId) -> NodeId {
        let is_top = |&id: &NodeId| self[id].role != Role::Operand || self.parent(id).is_none_or(Node::is_statement);
        self.ancestors(id).find(is_top).unwrap_or(id)
    }

    /// Whether the node is the condition of an `if`, a loop or `?:`.
    pub fn is_condition(&self, id: NodeId) -> bool {
        self[id].role == Role::Condition
            || self.parent(id).is_some_and(|parent| parent.kind == Kind::Conditional && parent.children[0] == id)
    }

    /// Whether all that matters of the node's value is whether it is zero.
    pub fn is_tested(&self, id: NodeId) -> bool {
        self.is_condition(id)
            || self[id].parent.is_some_and(|parent| match self[parent].kind {
                Kind::Binary(BinaryOp::And | BinaryOp::Or) | Kind::Unary(UnaryOp::Not) => true,
                Kind::Parentheses => self.is_tested(parent),
                _ => false,
            })
    }

    /// Whether evaluating the node twice is the same as evaluating it once.
    pub fn is_pure(&self, id: NodeId) -> bool {
        let node = &self[id];
        let is_harmless = match node.kind {
            _ if node.ty.is_volatile => false,
            Kind::Macro { .. } if node.value.is_some() => return true,
            Kind::Assign(_) | Kind::Unary(UnaryOp::Step { .. }) | Kind::Call { .. } | Kind::OtherExpression => false,
            Kind::Overloaded { .. } | Kind::Conversion | Kind::Construct | Kind::Lambda => false,
            Kind::New | Kind::Delete | Kind::Throw => false,
            Kind::List => !self.is_cpp(),
            _ => true,
        };
        is_harmless && node.children.iter().all(|&child| self.is_pure(child))
    }

    /// The constant expression that the node is part of.
    pub fn constant_around(&self, id: NodeId) -> Option<NodeId> {
        self.ancestors(id).take_while(|&id| self[id].kind != Kind::Lambda).find(|&id| self[id].role.is_constant())
    }

    /// Whether the compiler may work the node out, where no switch or probe can have an effect.
    pub fn may_be_folded(&self, id: NodeId) -> bool {
        self.constant_around(id).is_some() || self.is_in_constexpr(id)
    }

    pub fn is_in_constexpr(&self, id: NodeId) -> bool {
        self.is_cpp() && self.ancestors(id).any(|id| self[id].facts.is_constexpr)
    }

    /// Whether a span lies between the braces of the function's body.
    pub fn is_in_body(&self, span: Span) -> bool {
        self.body().is_some_and(|body| self[body].span.contains(span))
    }

    /// What is inside any parentheses and macros.
    pub fn core(&self, id: NodeId) -> NodeId {
        match (&self[id].kind, &self[id].children[..]) {
            (Kind::Parentheses | Kind::Macro { .. }, &[inner]) => self.core(inner),
            _ => id,
        }
    }

    /// Whether a loop without a condition among its children is a `for (;;)`. C++ can declare a variable there.
    pub fn lacks_condition(&self, id: NodeId) -> bool {
        self[id].kind != Kind::RangeFor && self[id].children.iter().all(|&child| !self[child].kind.is_declaration())
    }

    /// The `case` and `default` labels that belong to a `switch`.
    pub fn labels_of(&self, switch: NodeId) -> impl Iterator<Item = NodeId> {
        let is_label = |&id: &NodeId| matches!(self[id].kind, Kind::Case | Kind::Default);
        self.subtree(switch).filter(is_label).filter(move |&label| self.switch_of(label) == Some(switch))
    }

    pub fn switch_of(&self, id: NodeId) -> Option<NodeId> {
        self.ancestors(id).find(|&id| self[id].kind == Kind::Switch)
    }

    pub fn tokens_in(&self, span: Span) -> &[Span] {
        &self.tokens[token_range(&self.tokens, span)]
    }

    pub fn has_directive_in(&self, span: Span) -> bool {
        self.directives.iter().any(|directive| directive.overlaps(span))
    }
}

pub(super) fn token_range(tokens: &[Span], span: Span) -> std::ops::Range<usize> {
    let first = tokens.partition_point(|token| token.start < span.start);
    first..tokens.partition_point(|token| token.start < span.end).max(first)
}

/// The two semicolons and the closing parenthesis in the head of a `for`, given its tokens.
pub fn for_separators(tokens: &[Span], text: &[u8]) -> Option<[Span; 3]> {
    let (mut depth, mut found) = (0, Vec::new());
    for &token in tokens {
        match &text[token.range()] {
            b"(" | b"{" => depth += 1,
            b";" if depth == 1 => found.push(token),
            b")" if depth == 1 => return [found, vec![token]].concat().try_into().ok(),
            b")" | b"}" => depth -= 1,
            _ => {}
        }
    }
    None
}
