//! Turns a file's exported nodes into one tree for each member of its classes.

use super::conversions;
use super::exported::{Exported, Raw, constant};
use crate::model::{Language, Span};
use crate::syntax::tree::{Facts, Symbol, token_range};
use crate::syntax::{BinaryOp, Constant, Kind, Node, NodeId, Role, Storage, Tree, Type, UnaryOp, for_separators};
use bstr::ByteSlice;
use std::collections::HashSet;

struct File<'a> {
    exported: &'a Exported,
    nodes: &'a [Raw],
    /// For each node, in the order of the text.
    children: Vec<Vec<usize>>,
    text: &'a [u8],
    tokens: &'a [Span],
    /// As javac counts lines.
    line_starts: Vec<u32>,
    /// The symbols of the variables that are declared with a value.
    initialised: HashSet<usize>,
}

struct Lowering<'a> {
    file: &'a File<'a>,
    nodes: Vec<Node>,
}

pub fn declarations(exported: &Exported, nodes: &[Raw], text: &[u8], tokens: &[Span]) -> Vec<Tree> {
    let mut children = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        // What javac copies into a record's constructor keeps its old place.
        let parent = node.parent.filter(|&parent| nodes[parent].span().contains(node.span()));
        parent.into_iter().for_each(|parent| children[parent].push(index));
    }
    children.iter_mut().for_each(|own| own.sort_by_key(|&child| nodes[child].start));
    let line_starts = crate::text::java_line_starts(text);
    let mut file = File { exported, nodes, children, text, tokens, line_starts, initialised: HashSet::new() };
    let variables = (0..nodes.len()).filter(|&it| nodes[it].kind == "VARIABLE" && file.initialiser(it).is_some());
    file.initialised = variables.filter_map(|it| nodes[it].symbol).collect();
    let mut trees = Vec::new();
    for class in (0..nodes.len()).filter(|&it| nodes[it].parent.is_none() && nodes[it].kind == "CLASS") {
        file.add_class(class, &mut trees);
    }
    trees
}

impl File<'_> {
    fn add_class(&self, class: usize, trees: &mut Vec<Tree>) {
        let name = |raw: usize| self.nodes[raw].symbol.map(|it| self.exported.qualified_name(it)).unwrap_or_default();
        let brace = self.brace_of(class);
        let tree = |name: String, span: Span, add: &dyn Fn(&mut Lowering)| {
            let mut lowering = Lowering { file: self, nodes: Vec::new() };
            add(&mut lowering);
            let tokens = self.tokens_in(span).to_vec();
            let mut tree =
                Tree { name, language: Language::Java, nodes: lowering.nodes, tokens, directives: Vec::new() };
            conversions::complete(&mut tree);
            tree
        };
        let head = Span::new(self.nodes[class].start, brace.end);
        trees.push(tree(name(class), head, &|it| {
            let id = it.add(class, Kind::OtherDeclaration, Role::Operand, None);
            // The root tells where the class ends.
            (it.node(id).facts.type_span, it.node(id).span) = (self.nodes[class].span(), head);
        }));
        for &member in self.children[class].iter().filter(|&&it| self.nodes[it].start >= brace.end) {
            let span = self.nodes[member].span();
            match &*self.nodes[member].kind {
                "CLASS" => self.add_class(member, trees),
                "METHOD" | "VARIABLE" => {
                    trees.push(tree(name(member), span, &|it| it.lower(member, Role::Operand, None)))
                }
                "BLOCK" => trees.push(tree(name(class), span, &|it| {
                    let root = it.add(member, Kind::OtherDeclaration, Role::Operand, None);
                    it.lower(member, Role::Statement, Some(root));
                })),
                _ => {}
            }
        }
    }

    /// The one that opens a class's or a switch's body.
    fn brace_of(&self, raw: usize) -> Span {
        let mut depth = 0;
        let is_it = |token: &&Span| {
            depth += i32::from(self.word(**token) == b"(") - i32::from(self.word(**token) == b")");
            depth == 0 && self.word(**token) == b"{"
        };
        self.tokens_in(self.nodes[raw].span()).iter().find(is_it).copied().unwrap_or(self.nodes[raw].span())
    }

    fn tokens_in(&self, span: Span) -> &[Span] {
        &self.tokens[token_range(self.tokens, span)]
    }

    fn word(&self, token: Span) -> &[u8] {
        &self.text[token.range()]
    }

    fn word_before(&self, offset: u32) -> &[u8] {
        self.tokens_in(Span::new(0, offset)).last().map_or(b"", |&token| self.word(token))
    }

    fn word_after(&self, offset: u32) -> &[u8] {
        self.tokens_in(Span::new(offset, u32::MAX)).first().map_or(b"", |&token| self.word(token))
    }

    /// Its children that are code.
    fn parts(&self, raw: usize) -> Vec<usize> {
        let is_code = |&it: &usize| !matches!(&*self.nodes[it].kind, "TYPE" | "MODIFIERS" | "DEFAULT_CASE_LABEL");
        self.children[raw]
            .iter()
            .copied()
            .filter(|it| is_code(it) && !self.nodes[*it].kind.ends_with("ANNOTATION"))
            .collect()
    }

    fn initialiser(&self, variable: usize) -> Option<usize> {
        self.parts(variable).pop()
    }

    /// The token of the name that a node declares or uses.
    fn name_in(&self, raw: usize) -> Option<Span> {
        let (node, exported) = (&self.nodes[raw], self.exported);
        let symbol = &exported.symbols[node.symbol?];
        let name = if symbol.kind == "CONSTRUCTOR" { &exported.symbols[symbol.owner?].name } else { &symbol.name };
        let is_in_a_child = |token: Span| self.children[raw].iter().any(|&it| self.nodes[it].span().contains(token));
        let mut named = self.tokens_in(node.span()).iter().copied().filter(|&it| self.word(it) == name.as_bytes());
        named.clone().find(|&it| !is_in_a_child(it)).or_else(|| named.next())
    }

    fn kind_of(&self, raw: usize) -> Kind {
        let (node, parts) = (&self.nodes[raw], self.parts(raw));
        let (first, symbol) = (self.word_after(node.start), node.symbol.map(|it| &self.exported.symbols[it]));
        let operator = || parts.first().map_or(&b""[..], |&it| self.word_after(self.nodes[it].end));
        match &*node.kind {
            "METHOD" => Kind::Function {
                returns_value: symbol.and_then(|it| it.ty).is_some_and(|it| self.exported.types[it].name != "void"),
            },
            "VARIABLE" => Kind::Variable { is_static: symbol.is_some_and(|it| it.is("static")) },
            "CLASS" => Kind::Class,
            "BLOCK" => Kind::Block,
            "IF" => Kind::If,
            "WHILE_LOOP" => Kind::While,
            "DO_WHILE_LOOP" => Kind::DoWhile,
            "FOR_LOOP" => Kind::For,
            "ENHANCED_FOR_LOOP" => Kind::RangeFor,
            "TRY" => Kind::Try,
            "CATCH" => Kind::Catch,
            "SWITCH" | "SWITCH_EXPRESSION" => Kind::Switch,
            "CASE" if first == b"default" => Kind::Default,
            "CASE" => Kind::Case,
            "LABELED_STATEMENT" => Kind::Label(crate::text::decode(first)),
            "BREAK" => Kind::Break,
            "CONTINUE" => Kind::Continue,
            "RETURN" => Kind::Return,
            "YIELD" => Kind::Yield,
            "EMPTY_STATEMENT" => Kind::Empty,
            "SYNCHRONIZED" => Kind::Synchronized,
            "ASSERT" => Kind::Assert,
            "EXPRESSION_STATEMENT" if self.calls_a_constructor(raw) => Kind::OtherStatement,
            "EXPRESSION_STATEMENT" | "THROW" => Kind::Evaluate,
            "PARENTHESIZED" => Kind::Parentheses,
            "IDENTIFIER" | "MEMBER_SELECT" if matches!(self.word_before(node.end), b"this" | b"super") => Kind::This,
            "MEMBER_SELECT" if self.word_before(node.end) == b"class" => Kind::Inert,
            "MEMBER_SELECT" => Kind::Member,
            "IDENTIFIER" => {
                let storage = match symbol {
                    Some(it) if it.kind == "FIELD" && it.is("static") => Storage::Static,
                    Some(it) if it.kind == "FIELD" => Storage::Indirect,
                    Some(it) if !it.is_member() => Storage::Local,
                    _ => Storage::None,
                };
                Kind::Name(Symbol { id: 0, storage })
            }
            "METHOD_INVOCATION" => Kind::Call { returns: true },
            "NEW_CLASS" => Kind::New,
            "NEW_ARRAY" => Kind::List,
            "ARRAY_ACCESS" => Kind::Index,
            "TYPE_CAST" => Kind::Cast,
            "CONDITIONAL_EXPRESSION" => Kind::Conditional,
            "LAMBDA_EXPRESSION" => Kind::Lambda,
            "INSTANCE_OF" => Kind::InstanceOf,
            "BOOLEAN_LITERAL" => Kind::Boolean,
            "CHAR_LITERAL" => Kind::Character,
            "NULL_LITERAL" => Kind::Null,
            "STRING_LITERAL" => Kind::Inert,
            "ASSIGNMENT" => Kind::Assign(None),
            kind if kind.ends_with("_LITERAL") => Kind::Number,
            kind if kind.contains("PATTERN") => Kind::Pattern,
            kind if kind.ends_with("_ASSIGNMENT") => {
                let op = operator().strip_suffix(b"=").and_then(BinaryOp::spelled);
                op.map_or(Kind::OtherExpression, |op| Kind::Assign(Some(op)))
            }
            kind if parts.len() == 1 && kind != "MEMBER_REFERENCE" => {
                let postfix = kind.starts_with("POSTFIX");
                UnaryOp::spelled(if postfix { operator() } else { first }, postfix)
                    .map_or(Kind::OtherExpression, Kind::Unary)
            }
            _ => BinaryOp::spelled(operator()).filter(|_| parts.len() == 2).map_or(Kind::OtherExpression, Kind::Binary),
        }
    }

    fn calls_a_constructor(&self, statement: usize) -> bool {
        let call = self.parts(statement).pop().map(|it| &self.nodes[it]).filter(|it| it.kind == "METHOD_INVOCATION");
        call.and_then(|it| it.symbol).is_some_and(|it| self.exported.symbols[it].kind == "CONSTRUCTOR")
    }

    /// Of a child of a node that needs no reshaping.
    fn role_of(&self, child: usize, parent: &Node, is_first: bool, is_last: bool) -> Role {
        let node = &self.nodes[child];
        let is_statement = node.ty.is_none() && !node.kind.contains("LABEL") || node.kind == "LABELED_STATEMENT";
        match parent.kind {
            Kind::Variable { .. } if parent.facts.is_constant => Role::StaticInitialiser,
            Kind::Variable { .. } => Role::Initialiser,
            Kind::If | Kind::While if is_first => Role::Condition,
            Kind::DoWhile if is_last => Role::Condition,
            Kind::Block | Kind::If | Kind::While | Kind::DoWhile | Kind::Label(_) => Role::Statement,
            Kind::RangeFor | Kind::Synchronized | Kind::Catch if is_last => Role::Statement,
            Kind::Function { .. } | Kind::Lambda | Kind::Try if matches!(&*node.kind, "BLOCK" | "CATCH") => {
                Role::Statement
            }
            Kind::Class if node.kind == "BLOCK" => Role::Statement,
            Kind::Case | Kind::Default => {
                let before = self.tokens_in(Span::new(parent.span.start, node.start));
                let separator = before.iter().map(|&it| self.word(it)).find(|it| matches!(*it, b":" | b"->" | b"when"));
                match separator {
                    None => Role::CaseLabel,
                    Some(b":") => Role::Statement,
                    _ if is_statement && matches!(self.word_before(node.start), b":" | b"->" | b";" | b"}") => {
                        Role::Statement
                    }
                    _ => Role::Operand,
                }
            }
            _ => Role::Operand,
        }
    }
}

impl Lowering<'_> {
    fn node(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }

    fn add(&mut self, raw: usize, kind: Kind, role: Role, parent: Option<NodeId>) -> NodeId {
        let (file, exported) = (self.file, self.file.exported);
        let (own, id) = (&file.nodes[raw], NodeId(self.nodes.len() as u32));
        let symbol = own.symbol.map(|it| &exported.symbols[it]);
        let is_a_variable = matches!(kind, Kind::Name(_) | Kind::Member | Kind::Variable { .. });
        let variable = symbol.filter(|it| is_a_variable && !it.is_method());
        let ty = match kind {
            Kind::Function { .. } => symbol.and_then(|it| it.ty),
            Kind::List => own.ty.and_then(|it| exported.types[it].element),
            _ => own.ty,
        };
        let ty = Type {
            is_const: variable.is_some_and(|it| it.is("final")),
            is_volatile: variable.is_some_and(|it| it.is("volatile")),
            ..exported.type_of(ty)
        };
        // Through an object, even a constant field is no constant.
        let of_variable = variable.filter(|_| kind != Kind::Member || file.parts(raw).is_empty());
        let value = own.value.as_ref().or(of_variable.and_then(|it| it.value.as_ref()));
        let must_be_set = |it: &super::exported::Symbol| it.kind == "LOCAL_VARIABLE" || it.is("final");
        let written_type = file.children[raw].iter().map(|&it| &file.nodes[it]).find(|it| it.kind == "TYPE");
        let tested = written_type.filter(|_| kind == Kind::InstanceOf).and_then(|it| it.symbol);
        let facts = Facts {
            entity: own.symbol.or(tested).map(|it| exported.entity(it)).unwrap_or_default(),
            name: file.name_in(raw).filter(|_| !matches!(kind, Kind::Call { .. })).unwrap_or_default(),
            is_constant: value.is_some(),
            may_throw: symbol.is_some_and(|it| it.throws)
                || kind == Kind::Try && file.word_after(own.start + 1) == b"(",
            is_unset: variable.is_some_and(must_be_set) && own.symbol.is_some_and(|it| !file.initialised.contains(&it)),
            type_span: written_type.map(Raw::span).unwrap_or_default(),
            ..Facts::default()
        };
        self.nodes.push(Node {
            kind,
            role,
            span: own.span(),
            parent,
            children: Vec::new(),
            ty,
            used_as: ty,
            value: value.and_then(|text| constant(text, ty)),
            is_read: false,
            whole: true,
            written: true,
            enclosed: false,
            follows_pragma: false,
            line: file.line_starts.partition_point(|&start| start <= own.start) as u32,
            facts,
        });
        parent.into_iter().for_each(|parent| self.node(parent).children.push(id));
        id
    }

    /// A node that javac's tree lacks, with nothing but a place.
    fn add_own(&mut self, beside: usize, kind: Kind, role: Role, span: Span, parent: NodeId) -> NodeId {
        let id = self.add(beside, kind, role, Some(parent));
        let node = self.node(id);
        (node.span, node.ty, node.value, node.facts) = (span, Type::default(), None, Facts::default());
        id
    }

    fn lower(&mut self, raw: usize, role: Role, parent: Option<NodeId>) {
        let file = self.file;
        let (own, parts, kind) = (&file.nodes[raw], file.parts(raw), file.kind_of(raw));
        let is_a_wrapper = own.kind == "CONSTANT_CASE_LABEL"
            || own.kind == "EXPRESSION_STATEMENT" && role == Role::Clause
            || kind == Kind::Parentheses
                && parent.is_some_and(|it| self.has_own_parentheses(it) && role != Role::Statement);
        if let (true, &[inner]) = (is_a_wrapper, &parts[..]) {
            return self.lower(inner, role, parent);
        }
        let id = self.add(raw, kind.clone(), role, parent);
        match kind {
            Kind::Pattern | Kind::Inert | Kind::This => {}
            Kind::Number => self.split_off_sign(raw, id),
            Kind::Evaluate if own.kind == "THROW" => {
                let end = parts.last().map_or(own.end, |&it| file.nodes[it].end);
                let throw = self.add_own(raw, Kind::Throw, Role::Operand, Span::new(own.start, end), id);
                parts.iter().for_each(|&part| self.lower(part, Role::Operand, Some(throw)));
            }
            Kind::Switch if !parts.is_empty() => {
                self.lower(parts[0], Role::Selector, Some(id));
                let body =
                    self.add_own(raw, Kind::Block, Role::Statement, Span::new(file.brace_of(raw).start, own.end), id);
                self.lower_all(&parts[1..], body, |_| Role::Statement);
            }
            Kind::For => {
                let ends = for_separators(file.tokens_in(own.span()), file.text).unwrap_or_default();
                let roles = [Role::Clause, Role::Condition, Role::Clause, Role::Statement];
                self.lower_all(&parts, id, |part| {
                    roles[ends.partition_point(|end| end.start <= file.nodes[part].start)]
                });
            }
            _ => {
                let node = self.node(id).clone();
                // An annotation's default value must stay a constant, and no run evaluates it.
                let is_default = |&part: &usize| {
                    matches!(kind, Kind::Function { .. }) && file.word_before(file.nodes[part].start) == b"default"
                };
                let parts = Vec::from_iter(parts.into_iter().filter(|it| !is_default(it)));
                self.lower_all(&parts, id, |part| {
                    file.role_of(part, &node, part == parts[0], Some(&part) == parts.last())
                });
            }
        }
    }

    /// Declarators that share a type get one statement.
    fn lower_all(&mut self, parts: &[usize], parent: NodeId, role_of: impl Fn(usize) -> Role) {
        let nodes = self.file.nodes;
        for same in parts.chunk_by(|&one, &other| nodes[one].start == nodes[other].start) {
            let (first, role) = (&nodes[same[0]], role_of(same[0]));
            if matches!(&*first.kind, "VARIABLE" | "CLASS") && matches!(role, Role::Statement | Role::Clause) {
                let span = Span::new(first.start, same.iter().map(|&it| nodes[it].end).max().unwrap_or(first.end));
                let statement = self.add_own(same[0], Kind::Declarations, role, span, parent);
                same.iter().for_each(|&part| self.lower(part, Role::Operand, Some(statement)));
            } else {
                same.iter().for_each(|&part| self.lower(part, role, Some(parent)));
            }
        }
    }

    fn has_own_parentheses(&self, id: NodeId) -> bool {
        matches!(
            self.nodes[id.0 as usize].kind,
            Kind::If | Kind::While | Kind::DoWhile | Kind::Switch | Kind::Synchronized
        )
    }

    /// javac takes `-1` for one literal.
    fn split_off_sign(&mut self, raw: usize, id: NodeId) {
        let (file, node) = (self.file, self.node(id).clone());
        let positive = node.integer().map(|value| -value).filter(|&value| node.ty.class.holds(value));
        if let (&[sign, digits], Some(value)) = (file.tokens_in(node.span), positive)
            && file.word(sign).starts_with_str("-")
        {
            self.node(id).kind = Kind::Unary(UnaryOp::Negate);
            let literal = self.add(raw, Kind::Number, Role::Operand, Some(id));
            (self.node(literal).span, self.node(literal).value) = (digits, Some(Constant::Integer(value)));
        }
    }
}
