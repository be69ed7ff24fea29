//! A use of a library of threads, in the same terms for every language.

use super::vocabulary::{Act, Library, OBJECT, Tool};
use crate::model::Span;
use crate::mutate::class::Program;
use crate::mutate::site::Site;
use crate::syntax::entities::Entity;
use crate::syntax::{Kind, UnaryOp};

#[derive(Clone)]
pub struct Call<'a> {
    pub site: Site<'a>,
    pub library: Library,
    pub tool: Tool,
    pub act: Act,
    /// Empty for a construction.
    pub name: Span,
    /// What it acts on, without the `&` of C.
    pub object: Option<Site<'a>>,
    /// As they are written: in C, the object is the first.
    pub arguments: Vec<Span>,
}

impl<'a> Call<'a> {
    pub fn at(site: Site<'a>, program: &Program) -> Option<Call<'a>> {
        match site.kind {
            _ if !site.whole => None,
            Kind::Call { .. } if site.tree.is_java() => Call::of_java(site, program),
            Kind::New if site.tree.is_java() => {
                Some(Call::construction(site, Library::Java, java_tool(site.ty.target, program)?))
            }
            _ if site.tree.is_java() => None,
            Kind::List if site.tree.is_cpp() && site.written => {
                let made = site.above().filter(|it| matches!(it.kind, Kind::Construct | Kind::Variable { .. }));
                Some(Call::construction(site, Library::Cpp, Library::Cpp.tool(made.unwrap_or(site).ty.family)?))
            }
            Kind::Call { .. } if site.written => Call::of_cpp(site).or_else(|| Call::of_c(site, program)),
            // `<stdatomic.h>` is made of macros.
            Kind::Macro { .. } | Kind::OtherExpression => {
                Call::of_c(site, program).filter(|it| it.tool == Tool::Atomic)
            }
            _ => None,
        }
    }

    pub fn word(&self) -> &'a [u8] {
        self.site.word(self.name)
    }

    pub fn argument(&self, index: usize) -> Option<Site<'a>> {
        node_at(self.site, *self.arguments.get(index)?)
    }

    /// The arguments other than the object.
    pub fn values(&self) -> &[Span] {
        self.arguments.get(usize::from(self.library == Library::C)..).unwrap_or_default()
    }

    /// The statement that does nothing but this.
    pub fn statement(&self) -> Option<Site<'a>> {
        let mut around = std::iter::successors(self.site.above(), |it| it.above());
        let top = around.find(|it| !matches!(it.kind, Kind::Cast | Kind::Parentheses))?;
        (top.kind == Kind::Evaluate && top.whole && !top.enclosed).then_some(top)
    }

    pub fn has_object_of(&self, other: &Call) -> bool {
        self.object.zip(other.object).is_some_and(|(one, other)| words(one, one.span).eq(words(other, other.span)))
    }

    fn construction(site: Site<'a>, library: Library, tool: Tool) -> Call<'a> {
        Call { site, library, tool, act: Act::Create, name: Span::default(), object: None, arguments: spans(site, 0) }
    }

    fn method(site: Site<'a>, library: Library, tool: Tool) -> Option<Call<'a>> {
        let callee = site.at(*site.children.first()?);
        let name = *site.tree.tokens_in(callee.span).last()?;
        let (tool, act) = library.verb(Some(tool), site.word(name))?;
        let object = callee.children.first().map(|&it| site.at(it).unconverted()).filter(|it| it.whole);
        Some(Call { site, library, tool, act, name, object, arguments: spans(site, 1) })
    }

    fn of_java(site: Site<'a>, program: &Program) -> Option<Call<'a>> {
        let owner = program.member(site.facts.entity)?.owner;
        Call::method(site, Library::Java, if owner == OBJECT { Tool::Monitor } else { java_tool(owner, program)? })
    }

    fn of_cpp(site: Site<'a>) -> Option<Call<'a>> {
        let callee = site.at(*site.children.first()?);
        let tool = match callee.kind {
            Kind::Member if callee.written => Library::Cpp.tool(callee.child(0).ty.family)?,
            Kind::Name(_) if words(site, callee.span).any(|word| word == b"this_thread") => Tool::Thread,
            _ => return None,
        };
        Call::method(site, Library::Cpp, tool)
    }

    fn of_c(site: Site<'a>, program: &Program) -> Option<Call<'a>> {
        let tokens = site.tree.tokens_in(site.span);
        let (&name, rest) = tokens.split_at(usize::from(site.word(*tokens.first()?) == b"::")).1.split_first()?;
        (site.word(*rest.first()?) == b"(" && program.member(site.facts.entity).is_none()).then_some(())?;
        let (tool, act) = Library::C.verb(None, site.word(name))?;
        // A program may have a function of its own by such a name.
        let mut trees = program.files.iter().flat_map(|file| &file.declarations);
        trees.all(|tree| tree.name.as_bytes() != site.word(name)).then_some(())?;
        let arguments = arguments_among(site, rest)?;
        let first = arguments.first().and_then(|&first| node_at(site, first));
        let object = first.map(|it| if it.kind == Kind::Unary(UnaryOp::Address) { it.child(0) } else { it });
        Some(Call { site, library: Library::C, tool, act, name, object: object.filter(|it| it.whole), arguments })
    }
}

fn java_tool(class: Entity, program: &Program) -> Option<Tool> {
    [class].into_iter().chain(program.ancestors(class)).find_map(|it| Library::Java.tool(it))
}

/// Of the children from `first` on, but for the body of an anonymous class.
fn spans(site: Site, first: usize) -> Vec<Span> {
    site.children[first..]
        .iter()
        .map(|&it| &site.tree[it])
        .filter(|it| it.kind != Kind::Class)
        .map(|it| it.span)
        .collect()
}

fn node_at(around: Site, span: Span) -> Option<Site> {
    around.tree.subtree(around.id).map(|it| around.at(it)).find(|it| it.span == span && it.whole)
}

/// Nothing unless the tokens are one pair of parentheses and what it holds.
fn arguments_among(site: Site, tokens: &[Span]) -> Option<Vec<Span>> {
    let (mut depth, mut closes_early) = (0, false);
    let is_separator = |token: &Span| {
        depth += i32::from(matches!(site.word(*token), b"(" | b"[" | b"{"));
        depth -= i32::from(matches!(site.word(*token), b")" | b"]" | b"}"));
        closes_early |= depth < 0;
        depth == 0 && site.word(*token) == b","
    };
    let parts = tokens.get(1..tokens.len() - 1)?.split(is_separator);
    let arguments = parts.filter_map(|part| Some(Span::new(part.first()?.start, part.last()?.end))).collect();
    (!closes_early).then_some(arguments)
}

pub fn words(site: Site<'_>, span: Span) -> impl Iterator<Item = &[u8]> {
    site.tree.tokens_in(span).iter().map(move |&token| site.word(token))
}
