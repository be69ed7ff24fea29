//! Prints the test pool of `reckon`: seeded random statements, a few of them malformed.

use fastrand::Rng;
use std::collections::BTreeSet;

const TESTS: usize = 2000;

fn pick(random: &mut Rng, choices: &[&'static str]) -> &'static str {
    choices[random.usize(..choices.len())]
}

fn expression(random: &mut Rng, depth: u32) -> String {
    let inner = |random: &mut Rng| expression(random, depth - 1);
    match random.u32(if depth == 0 { 0..8 } else { 0..20 }) {
        0..4 => random.u32(..13).to_string(),
        4 => random.u32(..5000).to_string(),
        5 if random.bool() => format!("{:#x}", random.u32(..300)),
        5 => format!("{:#b}", random.u32(..20)),
        6 => pick(random, &["a", "z", "2000000000", "44721", "3999", "4000"]).to_owned(),
        7 => format!("-{}", random.u32(..50)),
        8 | 9 => format!("({})", inner(random)),
        10 => format!("{}({})", pick(random, &["abs", "sqrt"]), inner(random)),
        11 => format!("{}({}, {})", pick(random, &["gcd", "min", "max"]), inner(random), inner(random)),
        _ => {
            let operator = pick(random, &["+", " + ", "-", "*", " * ", "/", "%", "^", "&", "|", "<", ">"]);
            format!("{}{operator}{}", inner(random), inner(random))
        }
    }
}

fn statement(random: &mut Rng) -> String {
    let depth = random.u32(..4);
    let mut text = expression(random, depth);
    match random.u32(..40) {
        0 => drop(text.remove(random.usize(..text.len()))),
        1 => text.insert_str(random.usize(..=text.len()), pick(random, &["(", ")", ",", "0x", "?", "toolongname"])),
        2 => text = format!("{}{text}{}", "(".repeat(11), ")".repeat(11)),
        _ => {}
    }
    text
}

fn test(random: &mut Rng) -> String {
    let mut words = Vec::new();
    for (option, rarity) in [("-g", 5), ("-r", 5), ("-b", 4), ("-w", 8)] {
        if random.u32(..rarity) == 0 {
            words.push(option.to_owned());
            match option {
                "-b" => words.push(random.u32(1..18).to_string()),
                "-w" => words.push(random.u32(0..43).to_string()),
                _ => {}
            }
        }
    }
    if random.bool() {
        words.push(format!("'{}={}'", pick(random, &["a", "z"]), statement(random)));
    }
    words.push(format!("'{}'", statement(random)));
    words.join(" ")
}

fn main() {
    let (mut random, mut seen) = (Rng::with_seed(1), BTreeSet::new());
    let distinct = std::iter::repeat_with(|| test(&mut random)).filter(|test| seen.insert(test.clone()));
    distinct.take(TESTS).for_each(|test| println!("{test}"));
}
