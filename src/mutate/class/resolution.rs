//! Overload resolution, as far as it is sure: by standard conversions, among functions that are no templates.

use super::java;
use super::program::Program;
use crate::mutate::site::Site;
use crate::syntax::entities::{Member, Passing, Slot};
use crate::syntax::{Class, Kind, Type, UnaryOp};

#[derive(Clone, Copy)]
pub struct Argument {
    pub ty: Type,
    /// Whether a reference that is not `const` can be bound to it.
    pub is_object: bool,
    /// The class that a constructor is known to make of it.
    pub converts_to: Option<Type>,
}

/// Best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Promoted,
    Converted,
    Constructed,
    /// Some constructor or conversion function may do it.
    Unknown,
}

impl Argument {
    pub fn of(site: Site) -> Argument {
        let own = site.unconverted();
        let is_object =
            matches!(own.kind, Kind::Name(_) | Kind::Member | Kind::Index | Kind::Unary(UnaryOp::Dereference));
        // An array, or a null pointer constant.
        let ty = if own.used_as.class.is_pointer() && !own.ty.class.is_pointer() { own.used_as } else { own.ty };
        Argument { ty, is_object, converts_to: (own.id != site.id).then_some(site.ty) }
    }

    /// Any that a parameter takes as it is.
    pub fn fitting(parameter: Slot) -> Argument {
        Argument { ty: parameter.ty, is_object: parameter.passing == Passing::Reference, converts_to: None }
    }
}

/// The one candidate that fits each argument at least as well as every other does.
pub fn choose<'p>(program: &Program, candidates: &[&'p Member], arguments: &[Argument]) -> Option<&'p Member> {
    if program.is_java {
        return java::choose(program, candidates, &Vec::from_iter(arguments.iter().map(|it| it.ty)));
    }
    if candidates.iter().any(|it| it.is_odd) {
        return None;
    }
    let fits = |&candidate: &&'p Member| {
        let fits = arguments.iter().zip(&candidate.parameters).map(|(&argument, &slot)| fit(program, argument, slot));
        Some((candidate, fits.collect::<Option<Vec<Fit>>>().filter(|_| candidate.takes(arguments.len()))?))
    };
    let viable = Vec::from_iter(candidates.iter().filter_map(fits));
    let beats = |own: &[Fit], other: &[Fit]| own != other && own.iter().zip(other).all(|(a, b)| a <= b);
    let is_best = |(candidate, own): &&(&Member, Vec<Fit>)| {
        !own.contains(&Fit::Unknown)
            && viable.iter().all(|(other, fits)| other.entity == candidate.entity || beats(own, fits))
    };
    viable.iter().find(is_best).map(|it| it.0)
}

fn fit(program: &Program, argument: Argument, parameter: Slot) -> Option<Fit> {
    let (from, to) = (argument.ty, parameter.ty);
    let is_derived = from.class.is_pointer() == to.class.is_pointer() && program.is_a(from.target, to.target);
    if parameter.passing == Passing::Reference && !to.is_const {
        let binds =
            argument.is_object && !from.is_const && (from.id == to.id || from.class == Class::Other && is_derived);
        return binds.then_some(if from.id == to.id { Fit::Exact } else { Fit::Converted });
    }
    let is_number = |class: Class| class.is_arithmetic() && class != Class::Enum;
    Some(match (from.class, to.class) {
        _ if parameter.passing == Passing::Moved && argument.is_object && from.id == to.id => return None,
        _ if from.id == to.id => Fit::Exact,
        (Class::Pointer { .. }, Class::Pointer { .. }) => match from.is_target_const <= to.is_target_const {
            true if from.target == to.target => Fit::Exact,
            true if is_derived => Fit::Converted,
            true if to.target == Type::VOID || from.class == (Class::Pointer { to_object: false }) => Fit::Converted,
            _ => return None,
        },
        (Class::Other, Class::Other) if is_derived => Fit::Converted,
        _ if argument.converts_to.is_some_and(|it| it.id == to.id) => Fit::Constructed,
        (Class::Other, _) | (_, Class::Other) => Fit::Unknown,
        (Class::Bool | Class::Enum | Class::Integer { bits: ..32, .. }, _) if to.keywords() == Some("int") => {
            Fit::Promoted
        }
        (Class::Float { bits: 32 }, Class::Float { bits: 64 }) => Fit::Promoted,
        (Class::Pointer { .. }, Class::Bool) => Fit::Converted,
        (from, to) if from.is_arithmetic() && is_number(to) => Fit::Converted,
        _ => return None,
    })
}
