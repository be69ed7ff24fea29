//! A node as the class operators see it: the class that it stands in, the member that it uses, the variables in scope.

use super::program::Program;
use crate::model::{Operator, Span};
use crate::mutate::change::{Change, Piece};
use crate::mutate::site::Site;
use crate::syntax::entities::{Entity, Member};
use crate::syntax::{Kind, Precedence, Tree};

#[derive(Clone, Copy)]
pub struct Scene<'p> {
    pub site: Site<'p>,
    pub file: usize,
    pub program: &'p Program<'p>,
}

/// A use of a member: `object.Base::name`, of which only the name must be there.
pub struct MemberUse<'p> {
    pub member: &'p Member,
    /// Nothing if it is `this`, written or not.
    pub object: Option<Site<'p>>,
    /// The class of the object.
    pub class: Entity,
    /// `Base::` or `super.`, which may be empty.
    pub qualifier: Span,
}

impl<'p> Scene<'p> {
    pub fn at(self, site: Site<'p>) -> Scene<'p> {
        Scene { site, ..self }
    }

    /// The member function whose `this` is in scope.
    pub fn method(self) -> Option<&'p Member> {
        let tree = self.site.tree;
        let function =
            tree.ancestors(self.site.id).find(|&id| matches!(tree[id].kind, Kind::Function { .. } | Kind::Class));
        let member = self.program.member(tree[function.filter(|&id| id == Tree::ROOT)?].facts.entity)?;
        (member.owner != Entity::NONE && !member.is_static).then_some(member)
    }

    /// Whether it stands in the body of its function itself, where no lambda need capture what it names.
    pub fn is_in_own_body(self) -> bool {
        let tree = self.site.tree;
        tree.is_in_body(self.site.span) && tree.callable_of(self.site.id) == Some(Tree::ROOT)
    }

    pub fn member_use(self) -> Option<MemberUse<'p>> {
        let (site, name) = (self.site, self.site.facts.name);
        let member = self.program.member(site.facts.entity).filter(|it| it.is_field() || it.is_function())?;
        let (object, start) = match site.kind {
            Kind::Name(_) => (None, site.span.start),
            // A static member of a class that is named has no child.
            Kind::Member if site.tree.is_java() => match site.at(*site.children.first()?) {
                object if object.bytes() == b"this" => (None, name.start),
                object if object.kind == Kind::This && object.bytes().ends_with(b"super") => (None, site.span.start),
                object => (Some(object), name.start),
            },
            Kind::Member => {
                let behind = site.tree.tokens_in(Span::new(site.child(0).span.end, site.span.end));
                (Some(site.child(0)).filter(|it| it.kind != Kind::This), behind.get(1)?.start)
            }
            _ => return None,
        };
        let class = match object {
            Some(object) => object.ty.target,
            None => self.method()?.owner,
        };
        let is_plain = site.written
            && name.end == site.span.end
            && start <= name.start
            && site.word(name) == member.name.as_bytes();
        (is_plain && member.owner != Entity::NONE).then(|| MemberUse {
            member,
            object,
            class,
            qualifier: Span::new(start, name.start),
        })
    }

    /// The use of a member of which this node is the object.
    pub fn use_as_object(self) -> Option<MemberUse<'p>> {
        let mut around = self.site.tree.ancestors(self.site.id).skip(1).map(|id| self.site.at(id));
        let access = around.find(|it| it.kind != Kind::Parentheses).filter(|it| it.kind == Kind::Member)?;
        self.at(access).member_use().filter(|it| it.qualifier.is_empty())
    }

    /// The innermost variable or parameter of this name that is in scope.
    pub fn variable(self, name: &[u8]) -> Option<Site<'p>> {
        let (site, tree) = (self.site, self.site.tree);
        let is_in_scope = |it: &Site| {
            let scope = tree.ancestors(it.id).skip(1).find(|&id| tree[id].kind != Kind::Declarations);
            it.span.end <= site.span.start && scope.is_some_and(|scope| tree[scope].span.contains(site.span))
        };
        let variables = tree.ids().map(|id| site.at(id)).filter(|it| matches!(it.kind, Kind::Variable { .. }));
        variables.filter(|it| it.word(it.facts.name) == name).filter(is_in_scope).last()
    }

    /// Of the function that the tree is.
    pub fn parameters(self) -> Vec<Site<'p>> {
        parameters(self.site.at(Tree::ROOT))
    }

    pub fn class_name(self, class: Entity) -> Option<String> {
        self.program.name_at(class, self.file, self.site)
    }

    /// The member that an object of this class has in the place of another, if this code may use it.
    pub fn open_counterpart(self, class: Entity, member: &Member) -> Option<&'p Member> {
        self.program.counterpart(class, member).filter(|&it| self.program.is_open(it, self.file)).map(|it| it.member)
    }

    /// The call of which this node is an argument, with its callee and all its arguments.
    pub fn call_around(self) -> Option<(&'p Member, Vec<Site<'p>>)> {
        let call = self.site.above()?;
        let arguments = arguments(call).filter(|all| all.iter().any(|it| it.id == self.site.id))?;
        Some((self.program.member(call.facts.entity)?, arguments))
    }

    /// A part of the node's text gives way to another.
    pub fn replacing(self, operator: Operator, part: Span, text: impl Into<String>) -> Change {
        let (before, after) = (Span::new(self.site.span.start, part.start), Span::new(part.end, self.site.span.end));
        let pieces = vec![Piece::Kept(before), Piece::text(text), Piece::Dropped(part), Piece::Kept(after)];
        Change::new(operator, self.site.precedence().max(Precedence::Prefix), pieces)
    }
}

/// The braces stay, so that the edit lies within the block.
pub fn with_statement(operator: Operator, block: Site, statement: &str) -> Change {
    let Span { start, end } = block.span;
    let pieces = vec![
        Piece::Kept(Span::new(start, start + 1)),
        Piece::text(format!(" {statement} ")),
        Piece::Dropped(Span::new(start + 1, end - 1)),
        Piece::Kept(Span::new(end - 1, end)),
    ];
    Change::new(operator, Precedence::Primary, pieces)
}

pub fn parameters(function: Site) -> Vec<Site> {
    function.children.iter().map(|&id| function.at(id)).filter(|it| matches!(it.kind, Kind::Variable { .. })).collect()
}

/// Of a call, or of a `new` of Java that has neither an outer object nor a body.
pub fn arguments(site: Site) -> Option<Vec<Site>> {
    let is_plain_new = || {
        let first = site.tree.tokens_in(site.span).first();
        site.tree.is_java() && first.is_some_and(|&it| site.word(it) == b"new") && site.bytes().ends_with(b")")
    };
    let ids = match site.kind {
        Kind::Call { .. } => site.children.get(1..)?,
        Kind::New if is_plain_new() => &site.children,
        _ => return None,
    };
    Some(ids.iter().map(|&id| site.at(id)).collect())
}

/// Nothing for a parameter without one.
pub fn name_of(variable: Site<'_>) -> Option<&str> {
    let word = str::from_utf8(variable.word(variable.facts.name)).ok()?;
    word.starts_with(|first: char| first.is_alphabetic() || first == '_').then_some(word)
}

/// The last place within a span where a class is named, with its qualifiers. In Java, all of the node's type.
pub fn class_name_in(site: Site, within: Span, simple_name: &str) -> Option<Span> {
    let tokens = site.tree.tokens_in(within);
    let last = tokens.iter().rposition(|&token| site.word(token) == simple_name.as_bytes())?;
    if site.tree.is_java() {
        return Some(site.facts.type_span).filter(|it| it.contains(tokens[last]));
    }
    let mut first = last;
    while first > 0 && site.word(tokens[first - 1]) == b"::" {
        let is_scope = |index: usize| {
            site.word(tokens[index])[0].is_ascii_alphabetic() && !matches!(site.word(tokens[index]), b"const" | b"new")
        };
        first -= if first > 1 && is_scope(first - 2) { 2 } else { 1 };
    }
    Some(Span::new(tokens[first].start, tokens[last].end))
}
