//! Mutation operators' codes, and the named sets of them.

use super::OperatorName;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Operator {
    Ror,
    Aor,
    Lcr,
    Bor,
    Asr,
    Inc,
    Uoi,
    Uod,
    Abs,
    Crp,
    Neg,
    Sdl,
    Users(OperatorName),
}

use Operator::*;

const TRADITIONAL: &[Operator] = &[Ror, Aor, Lcr, Bor, Asr, Inc, Uoi, Uod, Abs, Crp, Neg, Sdl];

const SETS: [(&str, &[Operator]); 4] = [
    ("traditional", TRADITIONAL),
    ("sufficient", &[Abs, Aor, Lcr, Ror, Uoi]),
    ("andrews", &[Crp, Aor, Ror, Lcr, Bor, Inc, Asr, Neg, Sdl]),
    ("all", TRADITIONAL),
];

impl Operator {
    /// The operators that a code or a set's name stands for, in any letter case.
    pub fn named(name: &str) -> Option<Vec<Operator>> {
        let set = SETS.iter().find(|(set, _)| set.eq_ignore_ascii_case(name)).map(|(_, members)| members.to_vec());
        set.or_else(|| {
            TRADITIONAL.iter().find(|code| code.to_string().eq_ignore_ascii_case(name)).map(|&code| vec![code])
        })
    }

    /// Every code and every set's name.
    pub fn names() -> Vec<String> {
        TRADITIONAL.iter().map(Operator::to_string).chain(SETS.iter().map(|(set, _)| set.to_string())).collect()
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Users(name) => f.pad(name.as_str()),
            _ => f.pad(&format!("{self:?}").to_uppercase()),
        }
    }
}

impl From<Operator> for String {
    fn from(operator: Operator) -> String {
        operator.to_string()
    }
}

impl TryFrom<String> for Operator {
    type Error = &'static str;

    fn try_from(code: String) -> Result<Operator, Self::Error> {
        match Operator::named(&code).as_deref() {
            Some(&[built_in]) => Ok(built_in),
            _ => OperatorName::new(&code).map(Users).ok_or("an operator's name is too long"),
        }
    }
}
