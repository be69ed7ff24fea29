//! The operators that a manifest defines, and those that a subject chooses.

use super::Origin;
use crate::error::Result;
use crate::model::{Operator, OperatorName, UsersOperator};
use crate::wording::nearest;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeSet;

/// A mutation operator of your own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Operator")]
pub struct WrittenOperator {
    /// Stands where a built-in operator has its code.
    pub name: String,
    /// An expression, or a statement with its `;`. A hole such as `$x` matches any expression.
    pub pattern: String,
    /// Each makes one mutant of every match. An empty one deletes a statement.
    pub replacements: Vec<String>,
}

/// Their code is checked later, by what can read code.
pub(super) fn defined(written: Vec<WrittenOperator>, origin: &Origin) -> Result<Vec<UsersOperator>> {
    let mut operators: Vec<UsersOperator> = Vec::new();
    for (index, WrittenOperator { name, pattern, replacements }) in written.into_iter().enumerate() {
        let refuse = |problem: String, help: &str| Err(origin.item(index).key("name").error(problem, help));
        let is_a_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
        let Some(own) = OperatorName::new(&name).filter(|_| is_a_word) else {
            let help = "a name starts with a letter, and has up to 32 letters, digits, `-` and `_`";
            return refuse(format!("{name:?} cannot name an operator"), help);
        };
        if Operator::named(&name).is_some() {
            return refuse(format!("`{name}` names a built-in operator or set"), "choose another name");
        }
        if operators.iter().any(|other| other.name.as_str().eq_ignore_ascii_case(&name)) {
            return refuse(format!("another operator is named `{name}`"), "one operator may have many replacements");
        }
        if replacements.is_empty() {
            let at = origin.item(index).key("replacements");
            return Err(at.error("the operator has no replacement", "[\"\"] deletes a statement"));
        }
        operators.push(UsersOperator { name: own, pattern, replacements });
    }
    Ok(operators)
}

/// The operators that a code, a set's name or the name of one of the manifest's own stands for.
pub fn operators_named(name: &str, defined: &[UsersOperator]) -> Option<Vec<Operator>> {
    let is_meant = |it: &&UsersOperator| ["all", it.name.as_str()].iter().any(|own| own.eq_ignore_ascii_case(name));
    let own = defined.iter().filter(is_meant).map(|it| Operator::Users(it.name));
    Some(Vec::from_iter(Operator::named(name).into_iter().flatten().chain(own))).filter(|found| !found.is_empty())
}

pub(super) fn chosen(names: Option<&[String]>, defined: &[UsersOperator], at: &Origin) -> Result<BTreeSet<Operator>> {
    let own = || defined.iter().map(|it| it.name.as_str().to_owned());
    let default = Vec::from_iter(own().chain(["traditional".to_owned()]));
    let names = names.unwrap_or(&default);
    if names.is_empty() {
        return Err(at.error("no operator is chosen", "leave the key out to get the traditional ones"));
    }
    let mut chosen = BTreeSet::new();
    for (index, name) in names.iter().enumerate() {
        chosen.extend(operators_named(name, defined).ok_or_else(|| {
            let known = Vec::from_iter(Operator::names().into_iter().chain(own()));
            let near = nearest(name, &known).map(|near| format!("did you mean `{near}`? ")).unwrap_or_default();
            at.item(index).error(format!("unknown operator `{name}`"), format!("{near}There are {}", known.join(", ")))
        })?);
    }
    Ok(chosen)
}
