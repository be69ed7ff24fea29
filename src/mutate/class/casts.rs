//! PCD, PCI and PCC: casts within a hierarchy, where they decide which member is meant or whether a test holds.

use super::access::{Scene, class_name_in};
use super::java;
use crate::model::{Operator, Span};
use crate::mutate::change::{Change, Piece};
use crate::syntax::entities::{Entity, Member};
use crate::syntax::{Kind, Precedence, Type};

pub fn changes(scene: Scene) -> Vec<Change> {
    let (site, program) = (scene.site, scene.program);
    if !matches!(site.kind, Kind::Cast | Kind::NamedCast | Kind::InstanceOf) {
        return inserted(scene);
    }
    let [operand] = site.children[..] else { return Vec::new() };
    let (from, to) = (site.tree[operand].ty, site.ty);
    if site.kind == Kind::InstanceOf {
        return other_tests(scene, from.target);
    }
    let are_related = program.is_a(from.target, to.target) || program.is_a(to.target, from.target);
    let is_pointer = to.class.is_pointer();
    // In C++, a cast to a class itself makes a new object.
    let is_indirect =
        is_pointer || program.is_java || site.tree.tokens_in(type_part(scene)).iter().any(|&it| site.word(it) == b"&");
    if from.target == to.target || !are_related || !is_indirect || from.class.is_pointer() != is_pointer {
        return Vec::new();
    }
    deleted(scene, from.target).into_iter().chain(changed(scene, from.target)).collect()
}

/// All of a cast before its operand.
fn type_part(scene: Scene) -> Span {
    Span::new(scene.site.span.start, scene.site.child(0).span.start)
}

fn is_test_of_type(scene: Scene) -> bool {
    scene.site.bytes().starts_with(b"dynamic_cast") && scene.site.is_tested()
}

/// PCD
fn deleted(scene: Scene, from: Entity) -> Option<Change> {
    let (site, operand) = (scene.site, scene.site.child(0));
    let keeps_constness = site.ty.is_target_const || !operand.ty.is_target_const;
    let is_argument = site.above().is_some_and(|it| matches!(it.kind, Kind::Call { .. }) && it.children[0] != site.id);
    let (program, is_upcast) = (scene.program, scene.program.is_a(from, site.ty.target));
    let builds = match scene.use_as_object() {
        // It would call the same method.
        Some(used) if program.is_java && is_upcast && used.member.is_virtual => false,
        Some(used) => scene.open_counterpart(from, used.member).is_some(),
        None if program.is_java => {
            is_upcast && scene.call_around().is_some_and(|(callee, _)| !program.overloads_of(callee).is_empty())
        }
        None => is_test_of_type(scene) || is_argument && is_upcast,
    };
    let pieces = vec![
        Piece::Dropped(type_part(scene)),
        Piece::Kept(operand.span),
        Piece::Dropped(Span::new(operand.span.end, site.span.end)),
    ];
    (builds && keeps_constness && operand.whole).then(|| Change::new(Operator::Pcd, operand.precedence(), pieces))
}

/// PCC
fn changed(scene: Scene, from: Entity) -> Vec<Change> {
    let (program, to) = (scene.program, scene.site.ty.target);
    let written = program.record(to).and_then(|it| class_name_in(scene.site, type_part(scene), it.simple_name()));
    let (used, Some(written)) = (scene.use_as_object(), written) else { return Vec::new() };
    if program.is_java {
        let has_effect = |&class: &Entity| {
            let Some(used) = &used else { return false };
            let is_another = |it: &Member| it.entity != used.member.entity && !it.is_virtual;
            scene.open_counterpart(class, used.member).is_some_and(|it| !program.is_a(to, class) || is_another(it))
        };
        return to_classes(scene, written, java_targets(scene, from, to).filter(has_effect));
    }
    let is_checked = scene.site.bytes().starts_with(b"dynamic_cast");
    let ancestors = program.ancestors(from).into_iter().filter(|_| used.is_some());
    // Only `dynamic_cast` can go down to a class that the object is not of.
    let descendants = program.descendants(from).into_iter().filter(|&it| is_checked || program.is_a(to, it));
    let has_effect = |&class: &Entity| match &used {
        Some(used) => {
            scene.open_counterpart(class, used.member).is_some_and(|it| is_checked || it.entity != used.member.entity)
        }
        None => is_test_of_type(scene),
    };
    to_classes(scene, written, ancestors.chain(descendants).filter(|&class| class != to).filter(has_effect))
}

/// PCC of `instanceof`, which is Java's `dynamic_cast` in a condition.
fn other_tests(scene: Scene, from: Entity) -> Vec<Change> {
    let (tested, program) = (scene.site.facts.entity, scene.program);
    let can_fail = |&class: &Entity| !program.is_a(from, class);
    to_classes(scene, scene.site.facts.type_span, java_targets(scene, from, tested).filter(can_fail))
}

/// The relatives of the class that is named, to which Java can cast the operand too.
fn java_targets(scene: Scene, from: Entity, to: Entity) -> impl Iterator<Item = Entity> {
    let program = scene.program;
    let can_be = move |&it: &Entity| from == Type::OBJECT || program.is_a(it, from) || program.is_a(from, it);
    let relatives = if program.is_own(to) { java::relatives(program, to) } else { Vec::new() };
    relatives.into_iter().filter(move |&it| it != from).filter(can_be)
}

fn to_classes(scene: Scene, written: Span, classes: impl Iterator<Item = Entity>) -> Vec<Change> {
    classes.filter_map(|class| Some(scene.replacing(Operator::Pcc, written, scene.class_name(class)?))).collect()
}

/// PCI
fn inserted(scene: Scene) -> Vec<Change> {
    let site = scene.site;
    let is_an_object = matches!(site.kind, Kind::Name(_) | Kind::Member)
        || (site.ty.class.is_pointer() || scene.program.is_java) && site.kind != Kind::Parentheses;
    let used = is_an_object.then(|| scene.use_as_object()).flatten();
    let Some(used) = used.filter(|it| it.object.is_some() && !it.member.is_virtual && site.kind != Kind::Conversion)
    else {
        return Vec::new();
    };
    let cast = |base: Entity| {
        scene.open_counterpart(base, used.member).filter(|it| it.entity != used.member.entity)?;
        if scene.program.is_java {
            let opening = vec![Piece::text(format!("({}) ", scene.class_name(base)?))];
            let pieces = Piece::bracket([opening, site.as_operand(Precedence::Prefix)].concat(), true);
            return Some(Change::new(Operator::Pci, Precedence::Primary, pieces));
        }
        let constness = if site.ty.is_target_const { "const " } else { "" };
        let declarator = if site.ty.class.is_pointer() { "*" } else { "&" };
        let opening = format!("static_cast<{constness}{} {declarator}>(", scene.class_name(base)?);
        let pieces = vec![Piece::text(opening), Piece::Kept(site.span), Piece::text(")")];
        Some(Change::new(Operator::Pci, Precedence::Primary, pieces))
    };
    scene.program.public_bases(used.class).into_iter().filter_map(cast).collect()
}
