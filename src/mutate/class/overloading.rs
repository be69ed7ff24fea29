//! OMD, OMR, OAN and OAO: one overload of a member function or a constructor in the place of another.

use super::access::{Scene, arguments, name_of, with_statement};
use super::program::{Program, Spot};
use super::resolution::{Argument, choose};
use super::revision::{Revision, deletions};
use crate::model::{Operator, Span};
use crate::mutate::change::{Change, Piece};
use crate::mutate::site::Site;
use crate::syntax::entities::{Member, Passing, Slot};
use crate::syntax::{Class, Kind, Precedence, Tree};

pub fn changes(scene: Scene) -> Vec<Change> {
    let site = scene.site;
    match site.kind {
        Kind::Block if site.tree.body() == Some(site.id) => delegations(scene),
        Kind::List => other_arguments(scene, &Vec::from_iter(site.children.iter().map(|&id| site.at(id)))),
        _ => arguments(site).map_or(Vec::new(), |written| other_arguments(scene, &written)),
    }
}

pub fn revisions(program: &Program) -> Vec<Revision> {
    program.revisable().filter_map(|(member, declarations)| without_overload(program, member, declarations)).collect()
}

/// Whether whatever can call the one can call the other.
fn can_stand_in(other: &Member, own: &Member) -> bool {
    other.entity != own.entity
        && other.access <= own.access
        && (other.is_static || !own.is_static && other.is_const >= own.is_const)
}

fn has_same_result(one: &Member, other: &Member) -> bool {
    (one.value.ty.id, one.value.passing) == (other.value.ty.id, other.value.passing)
        && (one.value.passing == Passing::Value || one.value.ty.is_const == other.value.ty.is_const)
}

/// OMD
fn without_overload(program: &Program, function: &Member, declarations: &[Spot]) -> Option<Revision> {
    let is_special = function.is_constructor() && function.parameters.iter().all(|it| it.ty.target == function.owner);
    if program.takes_part_in_overriding(function) || function.is_odd || is_special || function.name == "operator=" {
        return None;
    }
    let (others, definition) = (program.overloads_of(function), program.definition(function.entity)?);
    let arguments = Vec::from_iter(function.parameters.iter().copied().map(Argument::fitting));
    let is_replaced = |count: usize| {
        choose(program, &others, &arguments[..count])
            .is_some_and(|it| can_stand_in(it, function) && has_same_result(it, function))
    };
    let is_replaced = (0..=arguments.len()).filter(|&count| function.takes(count)).all(is_replaced);
    Revision::new(Operator::Omd, deletions(definition, declarations), [definition]).filter(|_| is_replaced)
}

/// OMR: the other overload is given those of the parameters, in their order, that have the types of its own.
fn delegations(scene: Scene) -> Vec<Change> {
    let (body, program) = (scene.site, scene.program);
    let own = body.above().and_then(|function| program.member(function.facts.entity));
    let Some(own) = own.filter(|it| it.is_function() && (program.is_java || !it.name.starts_with("operator"))) else {
        return Vec::new();
    };
    let (parameters, others) = (scene.parameters(), program.overloads_of(own));
    let all = [&others[..], &[own]].concat();
    let can_be_passed = |slot: &Slot| {
        program.is_java
            || slot.passing == Passing::Reference
            || slot.passing == Passing::Value && slot.ty.class != Class::Other
    };
    let delegation = |other: &&Member| {
        let mut left = own.parameters.iter().zip(&parameters).filter(|(slot, _)| can_be_passed(slot));
        let passed = other.parameters.iter().map_while(|wanted| left.find(|(slot, _)| slot.ty.id == wanted.ty.id));
        let (arguments, names): (Vec<Argument>, Vec<Option<&str>>) = passed
            .map(|(&slot, &site)| (Argument { is_object: true, ..Argument::fitting(slot) }, name_of(site)))
            .unzip();
        let names: Vec<&str> = names.into_iter().collect::<Option<_>>()?;
        choose(program, &all, &arguments).filter(|it| it.entity == other.entity)?;
        let is_callable = other.is_static || !own.is_static && other.is_const >= own.is_const;
        let returns_value = body.above()?.kind == Kind::Function { returns_value: true };
        let call = format!("{}{}({});", if returns_value { "return " } else { "" }, own.name, names.join(", "));
        (is_callable && (!returns_value || has_same_result(own, other)))
            .then(|| with_statement(Operator::Omr, body, &call))
    };
    others.iter().filter_map(delegation).collect()
}

/// OAN and OAO
fn other_arguments(scene: Scene, written: &[Site]) -> Vec<Change> {
    let (site, program) = (scene.site, scene.program);
    let Some(callee) = program.member(site.facts.entity) else { return Vec::new() };
    let (arguments, others) = (Vec::from_iter(written.iter().copied().map(Argument::of)), program.overloads_of(callee));
    if others.is_empty() || written.iter().any(|it| !it.whole || it.kind == Kind::List) || site.bytes().ends_with(b"}")
    {
        return Vec::new();
    }
    let all = [&others[..], &[callee]].concat();
    let reaches_another = |arguments: &[Argument]| {
        let takes_result = |it: &Member| has_same_result(it, callee) || site.is_discarded();
        // Java refuses a constructor that calls itself.
        let is_recursive = |it: &Member| {
            site.above().is_some_and(|it| it.kind == Kind::OtherStatement)
                && program.is_java
                && it.entity == site.tree[Tree::ROOT].facts.entity
        };
        choose(program, &all, arguments)
            .is_some_and(|it| can_stand_in(it, callee) && takes_result(it) && !is_recursive(it))
    };
    let mut changes = Vec::new();
    for index in 0..written.len() {
        let fewer = [&arguments[..index], &arguments[index + 1..]].concat();
        // `T object();` would declare a function.
        let is_in_a_declaration = site.above().is_some_and(|it| matches!(it.kind, Kind::Variable { .. }));
        if reaches_another(&fewer) && (program.is_java || !fewer.is_empty() || !is_in_a_declaration) {
            changes.push(scene.replacing(Operator::Oan, with_its_comma(written, index), ""));
        }
        for later in index + 1..written.len() {
            let mut swapped = arguments.clone();
            swapped.swap(index, later);
            changes
                .extend(reaches_another(&swapped).then(|| exchanged(site, written[index].span, written[later].span)));
        }
    }
    let next_number =
        |other: &&Member| other.parameters.get(written.len()).copied().filter(|it| it.ty.keywords() == Some("int"));
    if let Some(slot) = others.iter().find_map(next_number)
        && reaches_another(&[&arguments[..], &[Argument { is_object: false, ..Argument::fitting(slot) }]].concat())
    {
        let end = Span::new(site.span.end - 1, site.span.end - 1);
        changes.push(scene.replacing(Operator::Oan, end, if written.is_empty() { "0" } else { ", 0" }));
    }
    changes
}

fn with_its_comma(arguments: &[Site], index: usize) -> Span {
    let own = arguments[index].span;
    match (index.checked_sub(1), arguments.get(index + 1)) {
        (Some(before), _) => Span::new(arguments[before].span.end, own.end),
        (None, Some(next)) => Span::new(own.start, next.span.start),
        (None, None) => own,
    }
}

fn exchanged(call: Site, one: Span, other: Span) -> Change {
    let pieces = vec![
        Piece::Kept(Span::new(call.span.start, one.start)),
        Piece::Copied(other),
        Piece::Dropped(one),
        Piece::Kept(Span::new(one.end, other.start)),
        Piece::Copied(one),
        Piece::Dropped(other),
        Piece::Kept(Span::new(other.end, call.span.end)),
    ];
    Change::new(Operator::Oao, Precedence::Primary, pieces)
}
