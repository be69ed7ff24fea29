//! The bases and members of classes.
//!
//! libclang hides the bases of a template's instance. They are worked out from the template where that is easy, and
//! otherwise narrowed down to the classes of which such a base could be made.

use super::names::{is_dependent, is_standard, lineage};
use super::{Reader, find_within};
use crate::syntax::clang::api::{Cursor, Entity, Ty};
use crate::syntax::lex;
use crate::syntax::outline::Origin;
use clang_sys::*;
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// The standard library has code for these in its headers alone, or calls them only when the run is over.
const LEFT_ALONE: [&str; 2] = ["std::exception", "std::_Sp_counted_base"];

#[derive(Default)]
pub struct Class<'a> {
    pub bases: Vec<Base<'a>>,
    pub fields: Vec<Entity<'a>>,
    /// Of an instance, only those that the unit uses, and none that is defaulted.
    pub methods: Vec<Entity<'a>>,
    /// As they are written, for an instance in its template.
    pub declared: Vec<Entity<'a>>,
}

pub enum Base<'a> {
    Known { class: Entity<'a>, is_virtual: bool, is_public: bool },
    Unknown(Candidates<'a>),
}

/// What an unknown base may be, or have as a base or member.
#[derive(Default)]
pub struct Candidates<'a> {
    pub classes: Vec<Entity<'a>>,
    templates: Vec<String>,
    /// Whether it may hold an object whose type is one of the instance's arguments.
    holds_arguments: bool,
    /// A member's initialiser that calls something, which cannot be read without its instance.
    pub initialiser: Option<u32>,
    seen: FxHashSet<Entity<'a>>,
}

/// All the bases of a class, direct or not.
#[derive(Default)]
pub struct Ancestry<'a> {
    /// Each with whether it is public all the way.
    pub known: Vec<(Entity<'a>, bool)>,
    /// The qualified names of those that there may be besides.
    pub possible: Vec<String>,
}

impl<'a> Reader<'a> {
    pub(super) fn class(&mut self, class: Entity<'a>) -> Rc<Class<'a>> {
        if let Some(known) = self.classes.get(&class) {
            return known.clone();
        }
        let class = class.definition().unwrap_or(class);
        let template = self.template_of(class);
        let children = template.unwrap_or(class).0.children();
        let declared: Vec<Entity> = children.iter().map(|&it| Entity(it)).filter(|it| it.is_function()).collect();
        let mut methods = if template.is_some() { Vec::new() } else { declared.clone() };
        for &instance in self.survey.members.get(&class).into_iter().flatten() {
            methods.extend((!methods.contains(&instance)).then_some(instance));
        }
        let specifiers = children.iter().filter(|it| it.kind() == CXCursor_CXXBaseSpecifier);
        let bases = specifiers.map(|&specifier| self.base(specifier, class, template)).collect();
        let found = Rc::new(Class { bases, fields: class.ty().fields(), methods, declared });
        self.classes.insert(class, found.clone());
        found
    }

    /// Nothing for a class whose members libclang shows.
    fn template_of(&self, class: Entity<'a>) -> Option<Entity<'a>> {
        let mut patterns = std::iter::successors(class.pattern(), |it| it.pattern());
        let head = || lex::words(self.between(self.span(class.0).start, class.offset()));
        if !class.pattern()?.is_class_template() || head().starts_with(&[b"template", b"<", b">"]) {
            return None;
        }
        patterns.find_map(Entity::definition)
    }

    fn base(&self, specifier: Cursor<'a>, class: Entity<'a>, template: Option<Entity<'a>>) -> Base<'a> {
        let (is_virtual, is_public) = specifier.inheritance();
        let is_primary =
            template.is_some_and(|it| it.kind() == CXCursor_ClassTemplate && !it.owner().is_some_and(is_dependent));
        let is_pack = self.markers.code[self.span(specifier).end as usize..].trim_ascii_start().starts_with(b"...");
        let arguments = if is_primary && !is_pack { class.ty().arguments() } else { Vec::new() };
        if let Some(class) = self.substituted(specifier, &arguments) {
            return Base::Known { class, is_virtual, is_public };
        }
        let mut candidates = Candidates::default();
        self.narrow(specifier, &mut candidates);
        let mentioned = self.mentioned(class.ty());
        let instances = candidates.templates.iter().flat_map(|name| self.survey.instances.get(name)).flatten();
        let fitting = instances.filter(|it| self.mentioned(it.ty()).is_subset(&mentioned)).copied();
        let held = lineage(class).filter(|it| it.is_class() && candidates.holds_arguments);
        let held = held.flat_map(|it| it.ty().arguments()).filter_map(|it| it.innermost().class());
        let more: Vec<Entity> = fitting.chain(held).filter(|it| *it != class).collect();
        candidates.classes.extend(more);
        Base::Unknown(candidates)
    }

    /// A base that is a class, a parameter of the template, or an instance over classes and parameters.
    fn substituted(&self, specifier: Cursor<'a>, arguments: &[Ty<'a>]) -> Option<Entity<'a>> {
        let substitute = |ty: Ty<'a>| match ty.spelling().strip_prefix("type-parameter-0-") {
            Some(index) => arguments.get(index.parse::<usize>().ok()?).copied(),
            None => ty.exists().then_some(ty),
        };
        let ty = Ty::of(specifier);
        if let Some(class) = substitute(ty)?.class() {
            return Some(class).filter(|&it| !is_dependent(it));
        }
        let named = specifier.children().into_iter().find(|it| it.kind() == CXCursor_TemplateRef)?;
        let wanted: Vec<Ty> = ty.arguments().into_iter().map(substitute).collect::<Option<_>>()?;
        let instances = self.survey.instances.get(&self.qualified(Entity::behind(named)?))?;
        instances.iter().copied().find(|it| !wanted.is_empty() && it.ty().arguments() == wanted)
    }

    /// Adds what the type of a base or field names, and what those are made of.
    fn narrow(&self, part: Cursor<'a>, found: &mut Candidates<'a>) {
        let ty = Ty::of(part).innermost();
        if ty.is_scalar() || ty.is_reference() {
            return;
        }
        if let Some(class) = ty.class().filter(|&it| !is_dependent(it)) {
            return found.classes.extend(found.seen.insert(class).then_some(class));
        }
        // It is a parameter, or a type that some template works out.
        let is_computed = ty.class().is_none() && ty.arguments().is_empty();
        found.holds_arguments |= is_computed;
        self.narrow_names(part, is_computed, found);
    }

    fn narrow_names(&self, part: Cursor<'a>, with_aliases: bool, found: &mut Candidates<'a>) {
        for child in part.children() {
            let named =
                Entity::behind(child).filter(|_| matches!(child.kind(), CXCursor_TemplateRef | CXCursor_TypeRef));
            match named {
                None if child.kind() == CXCursor_TypeAliasDecl => self.narrow_names(child, with_aliases, found),
                None => {}
                Some(named) if !found.seen.insert(named) => {}
                Some(class) if class.is_class() && !is_dependent(class) => found.classes.push(class),
                Some(template) if template.is_class() || template.is_class_template() => {
                    let name = self.qualified(template);
                    for member in self.survey.templates.get(&name).into_iter().flatten().flat_map(|it| it.0.children())
                    {
                        self.narrow_member(member, with_aliases, found);
                    }
                    found.templates.push(name);
                }
                Some(alias) => self.narrow_names(alias.0, with_aliases, found),
            }
        }
    }

    fn narrow_member(&self, member: Cursor<'a>, with_aliases: bool, found: &mut Candidates<'a>) {
        match member.kind() {
            CXCursor_CXXBaseSpecifier => self.narrow(member, found),
            CXCursor_FieldDecl => {
                let initialiser = self.initialiser(Entity(member)).filter(|_| self.is_projects(member));
                let call = initialiser.and_then(|it| find_within(it, &mut |it| it.kind() == CXCursor_CallExpr));
                found.initialiser = call.map(|it| self.span(it).start).or(found.initialiser);
                self.narrow(member, found);
            }
            CXCursor_TypedefDecl | CXCursor_TypeAliasDecl if with_aliases => self.narrow_names(member, false, found),
            _ => {}
        }
    }

    /// The project's classes within a type.
    pub(super) fn mentioned(&self, ty: Ty<'a>) -> FxHashSet<Entity<'a>> {
        let (mut ahead, mut seen) = (vec![ty], FxHashSet::default());
        while let Some(ty) = ahead.pop() {
            match ty.innermost() {
                ty if ty.target() != ty => ahead.push(ty.target()),
                ty if let Some(class) = ty.class().filter(|&it| seen.insert(it)) => {
                    ahead.extend(lineage(class).filter(|it| it.is_class()).flat_map(|it| it.ty().arguments()));
                }
                _ => {}
            }
        }
        seen.retain(|&class| self.owns(class));
        seen
    }

    pub(super) fn ancestry(&mut self, class: Entity<'a>) -> Ancestry<'a> {
        let (mut ancestry, mut ahead) = (Ancestry::default(), vec![(class, Some(true))]);
        let mut guessed = FxHashSet::default();
        while let Some((class, is_reachable)) = ahead.pop() {
            for base in &self.class(class).bases {
                match (base, is_reachable) {
                    (&Base::Known { class, is_public, .. }, Some(is_reachable)) => {
                        ancestry.known.push((class, is_reachable && is_public));
                        ahead.push((class, Some(is_reachable && is_public)));
                    }
                    (&Base::Known { class, .. }, None) => ahead.extend(guessed.insert(class).then_some((class, None))),
                    (Base::Unknown(candidates), _) => {
                        ancestry.possible.extend(candidates.templates.iter().cloned());
                        ahead.extend(candidates.classes.iter().filter(|&&it| guessed.insert(it)).map(|&it| (it, None)));
                    }
                }
            }
            ancestry.possible.extend(is_reachable.is_none().then(|| self.qualified(class)));
        }
        ancestry
    }

    /// In the order in which they are constructed.
    pub(super) fn virtual_bases(&mut self, class: Entity<'a>) -> Vec<Entity<'a>> {
        let mut all = Vec::new();
        for base in &self.class(class).bases {
            if let &Base::Known { class, is_virtual, .. } = base {
                for found in self.virtual_bases(class).into_iter().chain(is_virtual.then_some(class)) {
                    all.extend((!all.contains(&found)).then_some(found));
                }
            }
        }
        all
    }

    /// Whether a class declares such a function, or may inherit one.
    pub(super) fn may_have(&mut self, class: Entity<'a>, fits: impl Fn(Entity) -> bool) -> bool {
        let Ancestry { known, possible } = self.ancestry(class);
        let mut classes = [class].into_iter().chain(known.into_iter().map(|(base, _)| base));
        !possible.is_empty() || classes.any(|class| self.class(class).declared.iter().any(|&it| fits(it)))
    }

    /// The functions of this name that may be meant for an object of a class.
    pub(super) fn functions_for(&mut self, class: Entity<'a>, name: &str) -> Vec<Entity<'a>> {
        let bases = self.ancestry(class).known.into_iter().map(|(base, _)| base);
        let classes: Vec<Entity> = [class].into_iter().chain(bases).collect();
        let mut found = Vec::new();
        // A member hides those of the bases.
        for &class in &classes {
            if found.is_empty() {
                found.extend(self.class(class).methods.iter().filter(|it| it.0.name() == name && !it.is_deleted()));
            }
        }
        let takes_it = |ty: &Ty<'a>| ty.target().class().is_some_and(|it| classes.contains(&it));
        let free = self.survey.free.get(name).into_iter().flatten();
        found.extend(free.filter(|it| it.ty().parameters().iter().any(takes_it)));
        found
    }

    /// The library that may call the virtual functions of these classes.
    pub(super) fn library_behind(&self, classes: impl Iterator<Item = Entity<'a>>) -> Option<Origin> {
        let foreign: Vec<Entity> = classes.filter(|&class| !self.owns(class)).collect();
        let is_left_alone = foreign.iter().any(|&class| LEFT_ALONE.contains(&self.qualified(class).as_str()));
        let origin =
            |&class: &Entity| if is_standard(class) && !is_left_alone { Origin::Standard } else { Origin::Other };
        foreign.iter().map(origin).min()
    }
}
