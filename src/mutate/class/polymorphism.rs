//! PVI, PMD, PPD and PNC: which class of a hierarchy an object is, or is taken for.

use super::access::{Scene, arguments, class_name_in, parameters};
use super::java;
use super::program::{Found, Program, Spot};
use super::resolution::{Argument, choose};
use super::revision::{PlacedEdit, Revision};
use crate::model::{Operator, Span};
use crate::mutate::change::Change;
use crate::mutate::site::Site;
use crate::syntax::entities::{Entity, Member, MemberKind, Passing, Slot};
use crate::syntax::{BinaryOp, Kind, Type, UnaryOp};

/// PNC
pub fn changes(scene: Scene) -> Vec<Change> {
    let (site, program) = (scene.site, scene.program);
    let Some((parent, type_part, arguments)) = allocation(scene) else { return Vec::new() };
    let written = program.record(parent).and_then(|it| class_name_in(site, type_part, it.simple_name()));
    let Some(written) = written else { return Vec::new() };
    let can_be_made = |&child: &Entity| {
        let constructors = Vec::from_iter(program.members_of(child).filter(|it| it.is_constructor()));
        let is_open = |&member: &&Member| program.is_open(Found { member, access: member.access }, scene.file);
        let chosen = choose(program, &constructors, &arguments).filter(is_open);
        let is_implicit = constructors.is_empty() && arguments.is_empty();
        program
            .record(child)
            .is_some_and(|it| !it.is_abstract && (chosen.is_some() || is_implicit && it.abilities.default))
    };
    // Pointers to two children have no common type, so no `?:` can choose between them.
    let change = |child| Some(scene.replacing(Operator::Pnc, written, scene.class_name(child)?).retyping(true));
    program.descendants(parent).into_iter().filter(can_be_made).filter_map(change).collect()
}

/// The class that `new`, `make_unique` or `make_shared` makes an object of, where it is named, and the arguments.
fn allocation(scene: Scene) -> Option<(Entity, Span, Vec<Argument>)> {
    let site = scene.site;
    if scene.program.is_java {
        // Any class at all could take the place of an `Object`.
        let arguments = arguments(site).filter(|_| site.kind == Kind::New && scene.program.is_own(site.ty.target))?;
        return Some((site.ty.target, site.facts.type_span, arguments.into_iter().map(Argument::of).collect()));
    }
    let words = |span| site.tree.tokens_in(span).iter().map(|&token| site.word(token));
    let is_deduced = site.facts.type_matters && site.above().is_some_and(|it| matches!(it.kind, Kind::Variable { .. }));
    let (class, type_part, arguments) = match (&site.kind, &site.children[..]) {
        (Kind::New, []) => (site.ty.target, site.span, &[][..]),
        (Kind::New, &[list]) if site.tree[list].kind == Kind::List => {
            (site.ty.target, Span::new(site.span.start, site.tree[list].span.start), &site.tree[list].children[..])
        }
        (Kind::Call { .. }, &[callee, ref arguments @ ..]) => {
            let callee = site.tree[callee].span;
            let mut from_name = words(callee).skip_while(|word| !matches!(*word, b"make_unique" | b"make_shared"));
            let name = from_name.next().and(from_name.filter(|word| *word != b">").last())?;
            let mut named = scene.program.entities.records.iter().filter(|(_, it)| it.simple_name().as_bytes() == name);
            (*named.next().filter(|_| named.next().is_none())?.0, callee, arguments)
        }
        _ => return None,
    };
    let is_plain = words(type_part).all(|word| !matches!(word, b"(" | b"[")) && !is_deduced;
    is_plain.then(|| (class, type_part, arguments.iter().map(|&it| Argument::of(site.at(it))).collect()))
}

pub fn revisions(program: &Program) -> Vec<Revision> {
    let mut revisions = Vec::new();
    for (member, declarations) in program.revisable() {
        match member.kind {
            MemberKind::Field { .. } => revisions.extend(members_of_base_type(program, member, declarations[0])),
            MemberKind::Other => {}
            _ => {
                revisions.extend(made_virtual(program, member, declarations).filter(|_| !program.is_java));
                revisions.extend(parameters_of_base_type(program, member, declarations));
            }
        }
    }
    revisions
}

/// PVI
fn made_virtual(program: &Program, method: &Member, declarations: &[Spot]) -> Option<Revision> {
    let has_effect = match method.kind {
        MemberKind::Destructor => !program.children(method.owner).is_empty(),
        MemberKind::Function => program.is_redefined(method),
        _ => false,
    };
    let (path, end) = program.record(method.owner)?.end.as_ref()?;
    let in_class = declarations.iter().find(|it| program.files[it.home.0].path == *path && it.site.span.end <= *end)?;
    let can_be = !method.is_virtual && !method.is_static && !method.is_odd && !in_class.site.facts.is_constexpr;
    let edit = in_class.inserting(in_class.site.span.start, "virtual ");
    let edit = edit.filter(|_| has_effect && can_be && !in_class.site.facts.type_matters);
    Some(Revision::new(Operator::Pvi, [edit], program.definition(method.entity))?.showing(in_class.head()))
}

/// The direct bases of the class that something points or refers to.
fn bases_for(program: &Program, slot: Slot) -> Vec<Entity> {
    let is_indirect = slot.ty.class.is_pointer() || slot.passing == Passing::Reference || program.is_java;
    if is_indirect { program.public_bases(slot.ty.target) } else { Vec::new() }
}

/// Names the base in the declaration of a member or a parameter.
fn retyped(program: &Program, declaration: Spot, class: Entity, base: Entity) -> Option<PlacedEdit> {
    let site = declaration.site;
    let before_name = Span::new(site.span.start, site.facts.name.start);
    let written = class_name_in(site, before_name, program.record(class)?.simple_name())?;
    declaration.replacing(written, &program.name_at(base, declaration.home.0, site)?)
}

/// Whether this use of a pointer or a reference builds as well if that has the type of a base.
fn does_with_base(scene: Scene, base: Entity) -> bool {
    let (site, program) = (scene.site, scene.program);
    let is_converted = site.used_as.target != site.ty.target && program.is_a(base, site.used_as.target);
    let Some(parent) = site.above() else { return false };
    match &parent.kind {
        _ if site.kind == Kind::MemberInitialiser || site.is_tested() => true,
        Kind::Member => scene.use_as_object().is_some_and(|used| scene.open_counterpart(base, used.member).is_some()),
        Kind::Parentheses | Kind::Unary(UnaryOp::Dereference) => does_with_base(scene.at(parent), base),
        Kind::Binary(BinaryOp::Equal | BinaryOp::NotEqual) => true,
        Kind::Assign(None) if parent.children[0] == site.id => parent.is_discarded(),
        Kind::Delete => !parent.bytes().contains(&b'['),
        _ if program.is_java => is_taken_in_java(scene, parent, base),
        _ => is_converted,
    }
}

/// Java's tree does not say what a reference is converted to.
fn is_taken_in_java(scene: Scene, parent: Site, base: Entity) -> bool {
    let fits = |wanted: Type| java::is_subtype(scene.program, type_of(base), wanted);
    match parent.kind {
        Kind::Cast | Kind::InstanceOf | Kind::Synchronized | Kind::Binary(_) | Kind::Assign(Some(_)) => true,
        Kind::Assign(None) | Kind::Variable { .. } => fits(parent.ty),
        Kind::Return => parent.tree.callable_of(parent.id).is_some_and(|it| fits(parent.tree[it].ty)),
        _ => callee_with_base(scene, base).is_some(),
    }
}

fn type_of(class: Entity) -> Type {
    Type { id: class, target: class, ..Type::default() }
}

/// What is called in Java if this argument has the type of a base.
fn callee_with_base<'p>(scene: Scene<'p>, base: Entity) -> Option<&'p Member> {
    let (callee, arguments) = scene.call_around()?;
    let types = Vec::from_iter(arguments.iter().map(|it| if it.id == scene.site.id { type_of(base) } else { it.ty }));
    java::choose(scene.program, &[scene.program.overloads_of(callee), vec![callee]].concat(), &types)
}

/// Whether all uses build with the type of a base. In Java, where nearly every call is virtual, one must also come to
/// mean something else.
fn can_be_of_base<'p>(program: &'p Program, uses: impl Iterator<Item = &'p Spot<'p>> + Clone, base: Entity) -> bool {
    let mut scenes = uses.map(|it| Scene { site: it.site, file: it.home.0, program });
    let means_another = |scene: Scene| match (scene.use_as_object(), scene.call_around()) {
        (Some(used), _) => scene
            .open_counterpart(base, used.member)
            .is_some_and(|it| it.entity != used.member.entity && !it.is_virtual),
        (_, Some((callee, _))) => callee_with_base(scene, base).is_some_and(|it| it.entity != callee.entity),
        _ => false,
    };
    scenes.clone().all(|it| does_with_base(it, base)) && (!program.is_java || scenes.any(means_another))
}

/// PMD
fn members_of_base_type(program: &Program, field: &Member, declaration: Spot) -> Vec<Revision> {
    let mentions = program.mentions(field.entity);
    let uses = || mentions.iter().filter(|it| it.site.kind != Kind::MemberInitialiser);
    let is_seen = |(path, offset): &(_, u32)| {
        uses().any(|it| program.files[it.home.0].path == *path && it.site.facts.name.start == *offset)
    };
    let are_all_seen =
        program.is_java || program.entities.uses.get(&field.entity).is_some_and(|places| places.iter().all(is_seen));
    let revision = |base| {
        let edit = retyped(program, declaration, field.value.ty.target, base)
            .filter(|_| can_be_of_base(program, uses(), base));
        Some(Revision::new(Operator::Pmd, [edit], uses().copied())?.showing(declaration.site.span))
    };
    let bases = bases_for(program, field.value).into_iter();
    bases.filter(|_| are_all_seen && declaration.stands_alone()).filter_map(revision).collect()
}

/// PPD
fn parameters_of_base_type(program: &Program, function: &Member, declarations: &[Spot]) -> Vec<Revision> {
    let Some(definition) = program.definition(function.entity) else { return Vec::new() };
    let candidates = function.parameters.iter().enumerate().filter(|(_, slot)| slot.ty.target != function.owner);
    let candidates = Vec::from_iter(
        candidates.flat_map(|(index, &slot)| bases_for(program, slot).into_iter().map(move |base| (index, base))),
    );
    let is_rival = |other: &Member| {
        (other.owner, &other.name) == (function.owner, &function.name)
            && other.entity != function.entity
            && other.takes(function.parameters.len())
    };
    let is_called = |it: &Spot| it.site.above().is_some_and(|it| matches!(it.kind.as_written(), Kind::Call { .. }));
    if candidates.is_empty()
        || program.takes_part_in_overriding(function)
        || program.entities.members.values().any(is_rival)
        || !program.mentions(function.entity).iter().all(is_called)
    {
        return Vec::new();
    }
    let revision = |(index, base): (usize, Entity)| {
        let own: Site = *parameters(definition.site).get(index)?;
        let uses = program.mentions(own.facts.entity);
        let in_declaration = |it: &Spot| {
            let parameter = Spot { site: *parameters(it.site).get(index)?, ..*it };
            retyped(program, parameter, function.parameters[index].ty.target, base)
        };
        let others = declarations.iter().filter(|it| it.home != definition.home);
        let revision =
            Revision::new(Operator::Ppd, [&definition].into_iter().chain(others).map(in_declaration), [definition]);
        Some(revision.filter(|_| !uses.is_empty() && can_be_of_base(program, uses.iter(), base))?.showing(own.span))
    };
    candidates.into_iter().filter_map(revision).collect()
}
