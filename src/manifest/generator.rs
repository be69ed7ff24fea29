//! What a generated suite's tests are drawn from.

use super::expression::Expression;
use super::validate::within;
use super::{Origin, WrittenSuite};
use crate::bounds::{ARGUMENT_BYTES, Bound, GENERATED_INPUT_BYTES, TESTS};
use crate::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TestGeneration {
    Random,
}

#[derive(Clone, Serialize)]
pub struct Generator {
    pub count: u32,
    pub arguments: Vec<Expression>,
    pub input: Option<Expression>,
}

impl Generator {
    /// Nothing for a suite that is not generated.
    pub(super) fn checked(written: &WrittenSuite, origin: &Origin) -> Result<Option<Generator>> {
        let given = [
            ("count", written.count.is_some()),
            ("arguments", written.arguments.is_some()),
            ("input", written.input.is_some()),
        ];
        if written.generate.is_none() {
            return match given.into_iter().find(|(_, is_given)| *is_given) {
                Some((key, _)) => {
                    Err(origin.key(key).error(format!("`{key}` goes with `generate`"), "add generate = \"random\""))
                }
                None => Ok(None),
            };
        }
        let count =
            written.count.ok_or_else(|| origin.error("the suite has no `count`", "for example: count = 500"))?;
        within(origin, "count", count.into(), 1.0, TESTS.most as f64)?;
        let argument = |(index, text): (usize, &String)| {
            let origin = origin.key("arguments").item(index);
            Some(expression(text, &ARGUMENT_BYTES, &origin)?)
                .filter(|it| !it.may_hold(0))
                .ok_or_else(|| origin.error("an argument cannot hold a NUL byte", "start the range at `\\x01`"))
        };
        let arguments = written.arguments.iter().flatten().enumerate().map(argument).collect::<Result<Vec<_>>>()?;
        let input = written.input.as_ref().map(|it| expression(it, &GENERATED_INPUT_BYTES, &origin.key("input")));
        if arguments.is_empty() && input.is_none() {
            let help = "for example: arguments = ['[0-9]{1,3}'], or input = '([a-z]+\\n){1,20}'";
            return Err(origin.key("generate").error("the suite has neither `arguments` nor `input`", help));
        }
        Ok(Some(Generator { count, arguments, input: input.transpose()? }))
    }
}

fn expression(written: &str, bound: &Bound, origin: &Origin) -> Result<Expression> {
    let expression = Expression::parse(written)
        .map_err(|why| origin.error("no text can be drawn from this regular expression", why))?;
    bound.check(expression.size(), "its longest text").map_err(|cause| origin.error(cause.to_string(), ""))?;
    Ok(expression)
}
