//! A generated universe: each test's arguments and input are drawn from regular expressions.

use super::{Oracle, Test, environment, launch};
use crate::bounds::UNIVERSE_BYTES;
use crate::dice::Dice;
use crate::error::Result;
use crate::manifest::{Compared, Expression, Generator, Subject, Suite};
use crate::sandbox::Stdin;
use crate::store::Inputs;
use bstr::BString;
use std::collections::BTreeSet;

pub fn tests(
    subject: &Subject,
    suite: &Suite,
    program: &BString,
    (generator, seed): (&Generator, u64),
    compare: &BTreeSet<Compared>,
    inputs: &Inputs,
) -> Result<Vec<Test>> {
    let base = launch(subject, suite, program, environment(subject, suite, None), inputs);
    let (mut tests, mut bytes) = (Vec::new(), 0);
    for number in 1..=generator.count {
        // Each text has dice of its own, so that neither `count` nor another expression can change it.
        let draw = |part: usize, expression: &Expression| {
            let mut text = Vec::new();
            expression.draw(&mut Dice::new(seed, &format!("test {}/{number}/{part}", suite.name)), &mut text);
            BString::from(text)
        };
        let arguments = Vec::from_iter((1..).zip(&generator.arguments).map(|(part, it)| draw(part, it)));
        let input = generator.input.as_ref().map(|it| draw(0, it));
        bytes += arguments.iter().chain(&input).map(|text| text.len() as u64 + 1).sum::<u64>();
        UNIVERSE_BYTES.check(bytes, format_args!("the tests of the suite `{}`", suite.name))?;
        let mut launch = base.clone();
        launch.args = [format!("./{}", subject.name).into()].into_iter().chain(arguments.iter().cloned()).collect();
        launch.stdin = input.clone().map(Stdin::Bytes);
        tests.push(Test::new(suite, number, &(arguments, input), launch, Oracle::SameAsOriginal(compare.clone())));
    }
    Ok(tests)
}
