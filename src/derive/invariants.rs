//! Infers what holds of a function's arguments and result from the tests' runs, after Daikon (Ernst et al., 2001).

use super::Candidate;
use crate::model::invariant::{Comparison, Condition, EQUAL, GREATER, LESS, Orders, Term};
use crate::model::{Happening, Temporal};
use crate::syntax::Class;
use crate::syntax::outline::Signature;
use crate::verify::monitor::Survey;
use crate::verify::values::{Sort, named_values};

/// With fewer calls, an even chance comes out one way too often: 2 to the -7 is under 1%.
const LEAST_CALLS: i64 = 7;
/// How many tests must reach a bound, where so many call the function.
const LEAST_AT_BOUND: u32 = 3;

/// What one function's values have been at its calls, or at its returns.
pub struct Invariants<'a> {
    function: &'a str,
    signature: &'a Signature,
    moment: Happening,
    whole: Option<Survey>,
    /// For each value, the tests that have reached its least and its most.
    at_bounds: Vec<[u32; 2]>,
    tests: u32,
}

impl<'a> Invariants<'a> {
    pub fn new(function: &'a str, signature: &'a Signature, moment: Happening) -> Invariants<'a> {
        Invariants { function, signature, moment, whole: None, at_bounds: Vec::new(), tests: 0 }
    }

    /// Takes one test's run.
    pub fn observe(&mut self, run: Survey) {
        if run.times <= 0 {
            return;
        }
        self.tests += 1;
        let whole = self.whole.get_or_insert(Survey { times: 0, orders: Default::default(), ..run });
        self.at_bounds.resize(run.least.len(), [0; 2]);
        whole.times += run.times;
        for value in (0..run.least.len()).filter(|&it| run.orders[it][it] != 0) {
            let (is_first, [at_least, at_most]) = (whole.orders[value][value] == 0, &mut self.at_bounds[value]);
            if is_first || run.least[value] < whole.least[value] {
                (whole.least[value], *at_least) = (run.least[value], 0);
            }
            if is_first || run.most[value] > whole.most[value] {
                (whole.most[value], *at_most) = (run.most[value], 0);
            }
            *at_least += u32::from(run.least[value] == whole.least[value]);
            *at_most += u32::from(run.most[value] == whole.most[value]);
            whole.orders[value].iter_mut().zip(run.orders[value]).for_each(|(all, new)| *all |= new);
        }
    }

    /// None of them follows from the others, or from a value's type. At a return, each is about the result.
    pub fn candidates(&self) -> Vec<Candidate> {
        let Some(whole) = self.whole.as_ref().filter(|it| it.times >= LEAST_CALLS) else { return Vec::new() };
        let at_return = self.moment == Happening::Return;
        let values = named_values(self.signature, at_return).into_iter().take(whole.least.len()).enumerate();
        let values =
            Vec::from_iter(values.filter_map(|(at, it)| Some((at, it.filter(|_| whole.orders[at][at] != 0)?))));
        let (named, mut found) = (|name: &str| Term::Name(name.to_owned()), Vec::new());
        for &(at, (name, sort)) in values.iter().filter(|(at, _)| !at_return || *at == 0) {
            let is = |orders, right| Comparison { left: named(name), orders, right };
            let bound = |orders, number: Option<i64>| number.map(|it| is(orders, Term::Number(it.into())));
            let alone = match (sort, whole.orders[at][at], self.range(whole, at)) {
                (Sort::Pointer, EQUAL, _) => vec![is(EQUAL, Term::Null)],
                (Sort::Pointer, GREATER, _) => vec![is(LESS | GREATER, Term::Null)],
                (Sort::Pointer, ..) => continue,
                (_, _, [least @ Some(_), most]) if least == most => Vec::from_iter(bound(EQUAL, least)),
                (_, _, [least, most]) => {
                    bound(GREATER | EQUAL, least).into_iter().chain(bound(LESS | EQUAL, most)).collect()
                }
            };
            found.push((name.to_owned(), alone));
            let numbers = Vec::from_iter(values.iter().filter(|(_, it)| it.1 == Sort::Number).map(|(at, _)| *at));
            for &(other, (other_name, _)) in values.iter().filter(|it| it.0 > at && numbers.contains(&it.0)) {
                if sort == Sort::Number && self.is_news(whole, at, other, &numbers) {
                    found.push((
                        format!("{name}-to-{other_name}"),
                        vec![is(whole.orders[at][other], named(other_name))],
                    ));
                }
            }
        }
        let candidate = |(about, comparisons): (String, Vec<Comparison>)| Candidate {
            name: format!("{}-{about}", self.function),
            temporal: Temporal::invariant(self.moment, self.function, Condition(vec![comparisons])),
            support: self.tests,
        };
        found.into_iter().filter(|(_, comparisons)| !comparisons.is_empty()).map(candidate).collect()
    }

    /// A bound that too few tests reach is taken for chance, and only the sign is kept.
    fn range(&self, whole: &Survey, value: usize) -> [Option<i64>; 2] {
        let class = value.checked_sub(1).map_or(self.signature.result, |it| self.signature.parameters[it].1);
        let of_type = match class {
            Class::Bool => [0, 1],
            Class::Integer { bits, signed: true } => [i64::MIN >> (64 - bits), i64::MAX >> (64 - bits)],
            Class::Integer { bits, signed: false } => [0, i64::MAX >> 63_u8.saturating_sub(bits)],
            _ => [i64::MIN, i64::MAX],
        };
        let (least, most) = (whole.least[value], whole.most[value]);
        let [has_least, has_most] = self.at_bounds[value].map(|tests| tests >= LEAST_AT_BOUND.min(self.tests));
        let least = if has_least { Some(least) } else { (least >= 0).then_some(least.min(1)) };
        let most = if has_most { Some(most) } else { (most <= 0).then_some(most.max(-1)) };
        [least.filter(|&it| it > of_type[0]), most.filter(|&it| it < of_type[1])]
    }

    /// Whether two numbers have kept an order that neither their ranges nor a third number explain.
    fn is_news(&self, whole: &Survey, one: usize, other: usize, numbers: &[usize]) -> bool {
        let between = |one: usize, other: usize| match one < other {
            true => whole.orders[one][other],
            false => turned(whole.orders[other][one]),
        };
        let seen = between(one, other);
        // Of equal numbers, the first stands for all.
        let has_twin = |it: usize| {
            numbers.iter().any(|&twin| twin < it && ![0, one].contains(&twin) && between(twin, it) == EQUAL)
        };
        let explains = |&third: &usize| {
            let (first, second) = (between(one, third), between(third, other));
            let is_strict = first & second & EQUAL == 0;
            ![one, other].contains(&third)
                && ![first, second].contains(&EQUAL)
                && (first | second) & !(if is_strict { EQUAL } else { 0 }) & !seen == 0
        };
        let ([least, most], [others_least, others_most]) = (self.range(whole, one), self.range(whole, other));
        let is_below =
            |most: Option<i64>, least: Option<i64>| most.zip(least).is_some_and(|(most, least)| most <= least);
        seen & (LESS | GREATER) != LESS | GREATER
            && !(is_below(most, others_least) || is_below(others_most, least))
            && !(has_twin(one) || has_twin(other) || numbers.iter().any(explains))
    }
}

/// As the other value sees it.
fn turned(orders: Orders) -> Orders {
    orders & EQUAL | (orders & LESS) << 2 | (orders & GREATER) >> 2
}
