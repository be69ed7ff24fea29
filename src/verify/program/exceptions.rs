//! The exceptions of a whole program: which handler takes which, and which functions they may leave.

use super::{FunctionId, Program};
use crate::syntax::outline::{Code, Exception, Origin, Routine};
use fixedbitset::FixedBitSet;

/// The type of an exception in flight.
pub type Kind = u32;

pub const ANY_EXCEPTION: Kind = 0;
/// One of the standard library's own, which all derive from `std::exception`.
pub const STANDARD: Kind = 1;
const FIRST_TYPE: Kind = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Match {
    Never,
    Perhaps,
    Always,
}

#[derive(Default)]
pub struct Exceptions {
    /// Whether one may outlive its handler, and be thrown again or destroyed by the library.
    pub are_kept: bool,
    types: Vec<Exception>,
    /// By unit, and position among its types.
    kinds: Vec<Vec<Kind>>,
    /// The functions that one may leave, under some slot.
    throwing: FixedBitSet,
}

impl Exceptions {
    pub(super) fn of(program: &Program) -> Exceptions {
        let mut exceptions = Exceptions { throwing: throwing(program), ..Exceptions::default() };
        for cpp in program.units.iter().map(|unit| unit.cpp.as_ref()) {
            exceptions.are_kept |= cpp.is_some_and(|it| it.keeps_exceptions);
            let types = &mut exceptions.types;
            let kind = |ty: &Exception| {
                let position = types.iter().position(|it| it.id == ty.id).unwrap_or(types.len());
                types.extend((position == types.len()).then(|| ty.clone()));
                FIRST_TYPE + position as Kind
            };
            exceptions.kinds.push(cpp.iter().flat_map(|it| &it.exceptions).map(kind).collect());
        }
        exceptions
    }

    pub fn kind(&self, unit: usize, ty: u32) -> Kind {
        self.kinds[unit][ty as usize]
    }

    pub fn may_leave(&self, function: FunctionId) -> bool {
        self.throwing.contains(function)
    }

    /// What a function without a body may throw.
    pub fn thrown_by(&self, library: &Routine) -> Option<Kind> {
        let is_standard = library.origin == Origin::Standard && !self.are_kept;
        (library.origin != Origin::C && !library.is_noexcept).then_some(if is_standard {
            STANDARD
        } else {
            ANY_EXCEPTION
        })
    }

    /// Whether a handler for one kind takes another.
    pub fn takes(&self, handler: Kind, thrown: Kind) -> Match {
        let ty = |kind: Kind| &self.types[(kind - FIRST_TYPE) as usize];
        let perhaps = |may: bool| if may { Match::Perhaps } else { Match::Never };
        match (ty(handler), thrown) {
            (_, ANY_EXCEPTION) => Match::Perhaps,
            (caught, STANDARD) if caught.id == "std::exception" => Match::Always,
            (caught, STANDARD) => perhaps(caught.is_standard),
            _ if handler == thrown => Match::Always,
            (caught, _) => match ty(thrown).bases.iter().find(|(base, _)| *base == caught.id) {
                Some((_, true)) => Match::Always,
                Some((_, false)) => Match::Perhaps,
                None => perhaps(ty(thrown).may_have_other_bases || caught.is_pointer && ty(thrown).is_pointer),
            },
        }
    }
}

/// It may say too many, which only makes graphs larger.
fn throwing(program: &Program) -> FixedBitSet {
    let (mut callers, mut ahead) = (vec![Vec::new(); program.ids().len()], Vec::new());
    for function in program.ids().filter(|_| program.is_cpp) {
        let (unit, mut throws) = (program.unit_of(function), false);
        program.function(function).code.visit(None, &mut |code| match code {
            Code::Throw(_) | Code::Dispatch(..) => throws = true,
            Code::Call(call) => match call.routine.map(|it| (program.defined((unit, it)), program.routine((unit, it))))
            {
                Some((Some(callee), _)) => callers[callee].push(function),
                // Even a function of C lets through what a callback throws.
                Some((None, library)) => throws |= !library.is_noexcept,
                None => throws = true,
            },
            _ => {}
        });
        ahead.extend(throws.then_some(function));
    }
    let mut throwing = FixedBitSet::with_capacity(callers.len());
    while let Some(function) = ahead.pop() {
        if !program.routine(program.routine_of(function)).is_noexcept && !throwing.put(function) {
            ahead.extend(&callers[function]);
        }
    }
    throwing
}
