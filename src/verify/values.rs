//! The values that a woven function of C reports: its result first, and then its arguments as it got them.

use super::Program;
use super::weave::Numbering;
use crate::model::Temporal;
use crate::model::invariant::{Comparison, EQUAL, GREATER, LESS, Orders, RESULT, Term};
use crate::syntax::Class;
use crate::syntax::outline::Signature;
use crate::wording::did_you_mean;
use std::collections::BTreeMap;

pub const ORDER: &str = include_str!("order.h");

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Number,
    /// Only whether it is null is reported.
    Pointer,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Position(usize),
    Constant(i128),
}

/// An invariant's condition on one event of a woven program.
pub struct Guard {
    pub event: u32,
    pub alternatives: Vec<Vec<(Operand, Orders, Operand)>>,
}

pub fn sort_of(class: Class) -> Option<Sort> {
    match class {
        Class::Integer { bits: ..=64, .. } | Class::Bool | Class::Enum => Some(Sort::Number),
        Class::Pointer { to_object: true } => Some(Sort::Pointer),
        _ => None,
    }
}

/// Each value's name and sort, where a condition can speak of it.
pub fn named_values(signature: &Signature, at_return: bool) -> Vec<Option<(&str, Sort)>> {
    let parameters = signature.parameters.iter().map(|(name, class)| {
        let is_hidden = name.is_empty() || at_return && name == RESULT;
        sort_of(*class).filter(|_| !is_hidden).map(|sort| (name.as_str(), sort))
    });
    [sort_of(signature.result).filter(|_| at_return).map(|sort| (RESULT, sort))].into_iter().chain(parameters).collect()
}

/// By the functions' names. Static functions that share a name and differ have none.
pub fn signatures(program: &Program) -> BTreeMap<&str, &Signature> {
    let mut found: BTreeMap<&str, Option<&Signature>> = BTreeMap::new();
    for unit in &program.units {
        for (&routine, signature) in &unit.signatures {
            let known = found.entry(&unit.routines[routine as usize].name).or_insert(Some(signature));
            *known = known.filter(|known| *known == signature);
        }
    }
    found.into_iter().filter_map(|(name, signature)| Some((name, signature?))).collect()
}

impl Guard {
    /// Nothing for a pattern. The error says what the program lacks.
    pub fn of(temporal: &Temporal, numbering: &Numbering) -> Result<Option<Guard>, String> {
        let Some((function, key, condition)) = temporal.contract() else { return Ok(None) };
        let call = numbering.functions().find(|(name, _)| *name == function).map(|(_, call)| call);
        let (call, signature) =
            call.and_then(|call| Some((call, numbering.signatures.get(&call)?))).ok_or_else(|| {
                format!("`{function}` is not compiled as C, or several functions with other parameters have that name")
            })?;
        let at_return = key == "ensures";
        let values = named_values(signature, at_return);
        let operand = |term: &Term| match term {
            Term::Number(number) => Ok((Operand::Constant(*number), None)),
            Term::Null => Ok((Operand::Constant(0), None)),
            Term::Name(name) => {
                let found = values.iter().enumerate().find_map(|(at, it)| Some((at, it.filter(|it| it.0 == name)?.1)));
                found.map(|(at, sort)| (Operand::Position(at), Some(sort))).ok_or_else(|| {
                    let hint = did_you_mean(name, values.iter().flatten().map(|(name, _)| name));
                    format!("`{key}` of `{function}` has no whole number or pointer `{name}`{hint}")
                })
            }
        };
        let resolve = |Comparison { left, orders, right }: &Comparison| {
            let ((left, left_sort), (right, right_sort)) = (operand(left)?, operand(right)?);
            let tests_for_null = [left, right].iter().any(|it| matches!(it, Operand::Constant(0)))
                && [EQUAL, LESS | GREATER].contains(orders);
            match tests_for_null || ![left_sort, right_sort].contains(&Some(Sort::Pointer)) {
                true => Ok((left, *orders, right)),
                false => Err("a pointer can only be `== NULL` or `!= NULL`".to_owned()),
            }
        };
        let alternatives = condition.0.iter().map(|all| all.iter().map(resolve).collect()).collect::<Result<_, _>>()?;
        Ok(Some(Guard { event: call + u32::from(at_return), alternatives }))
    }

    /// As an expression of C over the array `v`.
    pub fn formula(&self) -> String {
        let operand = |operand: Operand| match operand {
            Operand::Position(position) => format!("(v)[{position}]"),
            Operand::Constant(it) => format!("(struct __mutmake_value){{{}, {}ull}}", -i32::from(it < 0), it as u64),
        };
        let comparison = |&(left, orders, right): &(Operand, Orders, Operand)| {
            format!("(__mutmake_order({}, {}) & {orders})", operand(left), operand(right))
        };
        let alternative = |all: &Vec<_>| Vec::from_iter(all.iter().map(comparison)).join(" && ");
        Vec::from_iter(self.alternatives.iter().map(alternative)).join(" || ")
    }
}
