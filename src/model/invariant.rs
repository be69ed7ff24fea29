//! Conditions on a function's arguments and result.

use serde::{Deserialize, Serialize};
use std::fmt;

/// What `ensures` calls the value that the function returns.
pub const RESULT: &str = "result";

/// How one value may stand to another: any of these bits. `order.h` has them too.
pub type Orders = u8;
pub const LESS: Orders = 1;
pub const EQUAL: Orders = 2;
pub const GREATER: Orders = 4;

const RELATIONS: [(&str, Orders); 6] =
    [("<=", LESS | EQUAL), (">=", GREATER | EQUAL), ("==", EQUAL), ("!=", LESS | GREATER), ("<", LESS), (">", GREATER)];

/// It holds when all the comparisons of one of its alternatives do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition(pub Vec<Vec<Comparison>>);

/// Of whole numbers, whatever their types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub left: Term,
    pub orders: Orders,
    pub right: Term,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Term {
    Name(String),
    Number(i128),
    Null,
}

impl Condition {
    pub fn parse(text: &str) -> Result<Condition, String> {
        let alternative = |text: &str| text.split("&&").map(Comparison::parse).collect();
        text.split("||").map(alternative).collect::<Result<_, _>>().map(Condition)
    }
}

impl Comparison {
    fn parse(text: &str) -> Result<Comparison, String> {
        let parts = RELATIONS.iter().find_map(|&(sign, orders)| Some((text.split_once(sign)?, orders)));
        let ((left, right), orders) = parts.ok_or_else(|| format!("`{}` compares nothing", text.trim()))?;
        Ok(Comparison { left: Term::parse(left.trim())?, orders, right: Term::parse(right.trim())? })
    }
}

impl Term {
    fn parse(text: &str) -> Result<Term, String> {
        let is_name = text.starts_with(|c: char| !c.is_ascii_digit())
            && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$');
        let digits = text.trim_start_matches('-');
        let number = match digits.strip_prefix("0x") {
            Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok().filter(|_| digits == text).map(i128::from),
            // C would read it as octal.
            None if digits.len() > 1 && digits.starts_with('0') => None,
            None => text.parse().ok(),
        };
        match number {
            Some(number) if (i64::MIN.into()..=u64::MAX.into()).contains(&number) => Ok(Term::Number(number)),
            _ if text == "NULL" => Ok(Term::Null),
            _ if is_name => Ok(Term::Name(text.to_owned())),
            _ => Err(format!("`{text}` is no parameter, whole number of 64 bits or `NULL`")),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |term: &Term| match term {
            Term::Name(name) => name.clone(),
            Term::Number(number) => number.to_string(),
            Term::Null => "NULL".to_owned(),
        };
        let comparison = |Comparison { left, orders, right }: &Comparison| {
            let sign = RELATIONS.iter().find(|(_, own)| own == orders).map_or("?", |(sign, _)| sign);
            format!("{} {sign} {}", term(left), term(right))
        };
        let alternative = |all: &Vec<Comparison>| Vec::from_iter(all.iter().map(comparison)).join(" && ");
        f.write_str(&Vec::from_iter(self.0.iter().map(alternative)).join(" || "))
    }
}
