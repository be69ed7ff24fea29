//! Java's rules for names and overloads. They need only be right as a rule, since javac tries every class mutant.

use super::program::{Found, Program};
use crate::syntax::entities::{Entity, Member, Record};
use crate::syntax::{Class, Type, unboxed};

/// Of the members of one name, nearest first, those that no nearer one hides or overrides.
pub fn visible<'p>(members: impl Iterator<Item = Found<'p>>) -> Vec<Found<'p>> {
    let hides = |near: &Member, far: &Member| match (near.is_field(), far.is_field()) {
        (false, false) => near.signature == far.signature,
        (near, far) => near && far,
    };
    let mut visible: Vec<Found> = Vec::new();
    for found in members {
        if !visible.iter().any(|it| hides(it.member, found.member)) {
            visible.push(found);
        }
    }
    visible
}

/// How a declaration with this qualified name can name a class, whatever its file imports.
pub fn name_in<'r>(class: &'r Record, package: &str, declaration: &str) -> &'r str {
    let scopes = declaration.rmatch_indices('.').filter(|&(at, _)| class.package == package && at >= package.len());
    scopes.filter_map(|(at, _)| class.name.strip_prefix(&declaration[..=at])).next().unwrap_or(&class.name)
}

/// A class's bases, children and siblings. To share a library's base, such as `Object`, makes no siblings.
pub fn relatives(program: &Program, class: Entity) -> Vec<Entity> {
    let bases = program.public_bases(class);
    let siblings = bases.iter().filter(|&&base| program.is_own(base)).flat_map(|&base| program.children(base));
    bases.iter().chain(program.children(class)).chain(siblings).copied().filter(|&it| it != class).collect()
}

pub fn is_unchecked(program: &Program, exception: Entity) -> bool {
    let mut classes = program.ancestors(exception).into_iter().chain([exception]).filter_map(|it| program.record(it));
    classes.any(|it| matches!(&*it.name, "java.lang.RuntimeException" | "java.lang.Error"))
}

/// The most specific of those that take the arguments without boxing, or else of those that take them with it.
pub fn choose<'p>(program: &Program, candidates: &[&'p Member], arguments: &[Type]) -> Option<&'p Member> {
    let takes = |method: &Member, arguments: &[Type], fits: Conversion| {
        method.parameters.len() == arguments.len()
            && arguments.iter().zip(&method.parameters).all(|(&from, to)| fits(program, from, to.ty))
    };
    let taking = |fits| Vec::from_iter(candidates.iter().copied().filter(|it| takes(it, arguments, fits)));
    let applicable = [is_subtype, is_assignable].into_iter().map(taking).find(|found| !found.is_empty())?;
    applicable.iter().copied().find(|own| {
        let types = Vec::from_iter(own.parameters.iter().map(|it| it.ty));
        applicable.iter().all(|other| takes(other, &types, is_subtype))
    })
}

type Conversion = fn(&Program, Type, Type) -> bool;

/// Types' arguments are not compared.
pub fn is_subtype(program: &Program, from: Type, to: Type) -> bool {
    match (from.class, to.class) {
        _ if from.id == to.id => true,
        (Class::Other, Class::Other) => {
            from.id == Type::NULL
                || to.target == Type::OBJECT
                || to.target != Entity::NONE && program.is_a(from.target, to.target)
        }
        (Class::Integer { bits: own, .. }, Class::Integer { bits, signed: true })
        | (Class::Float { bits: own }, Class::Float { bits }) => own < bits,
        (Class::Integer { .. }, Class::Float { .. }) => true,
        _ => false,
    }
}

fn is_assignable(program: &Program, from: Type, to: Type) -> bool {
    match (from.class == Class::Other, to.class == Class::Other) {
        (true, false) => is_subtype(program, unboxed(from), to),
        (false, true) => unboxed(to).id == from.id || to.target == Type::OBJECT,
        _ => is_subtype(program, from, to),
    }
}
