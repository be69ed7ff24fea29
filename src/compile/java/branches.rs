//! Weaves a probe into each branch of some classes: a method's entry, either way of a jump, and each target of a switch.

use super::bytecode::{Body, Error, Insertions, Pool, rewrite};
use super::packing::Weave;
use super::project::Project;
use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Made, Name, Recipe};
use bstr::BString;
use ristretto_classfile::attributes::Instruction::{self, *};

const SOURCE: (&str, &str) = ("Branches.java", include_str!("runtime/Branches.java"));
const BRANCHES: &str = "mutmake/Branches";

impl Project<'_> {
    /// The original with probes in these files' classes, and how many flags its runs may set. The inner error is javac's.
    pub fn with_branch_probes(&self, name: &str, files: &[&BString]) -> Result<Result<(Digest, usize), String>> {
        let recipe = Recipe::new("probe branches", 1).including(&self.recipe).with("`sources`", &(files, SOURCE));
        self.javac.compiler.make.task(Name::Member(name), recipe, || {
            let (mut flags, (own, reads)) = (0, self.original(name, 0)?);
            let wanted = own.iter().flatten().filter(|class| files.iter().any(|file| **file == class.source));
            let woven = wanted.map(|class| rewrite(class, |pool, _, body| probes(pool, body, &mut flags)));
            let layers = woven.collect::<Result<_, _>>().map(|classes| vec![classes]);
            let hooks = match self.compile_ours(name, &[SOURCE], self.runtime(name)?)? {
                Ok(hooks) => hooks,
                Err(messages) => return Ok(Err(messages).into()),
            };
            let Made { value, blobs, .. } = self.pack(name, layers, Weave::StepsAlone, &hooks)?;
            let accesses = reads.iter().map(|read| read.access.clone()).collect();
            Ok(Made { value: value.map(|program| (program, flags as usize)), accesses, blobs })
        })
    }
}

/// Each hook gets a copy of the operands, and works out which way the jump will go.
fn probes(pool: &mut Pool, body: &Body, flags: &mut i32) -> Result<Insertions, Error> {
    let mut take = |count: usize| std::mem::replace(flags, *flags + count as i32);
    let mut new = Insertions { first: pool.hook(BRANCHES, ("hit", "(I)V"), &[take(1)])?, ..Insertions::default() };
    for (at, instruction) in body.code.iter().enumerate() {
        let (copy, hook): (&[Instruction], _) = match instruction {
            Ifeq(_) | Ifne(_) => (&[Dup, Iconst_0], ("equal", "(III)V")),
            Iflt(_) | Ifge(_) => (&[Dup, Iconst_0], ("less", "(III)V")),
            Ifgt(_) | Ifle(_) => (&[Dup, Iconst_0], ("greater", "(III)V")),
            If_icmpeq(_) | If_icmpne(_) => (&[Dup2], ("equal", "(III)V")),
            If_icmplt(_) | If_icmpge(_) => (&[Dup2], ("less", "(III)V")),
            If_icmpgt(_) | If_icmple(_) => (&[Dup2], ("greater", "(III)V")),
            Ifnull(_) | Ifnonnull(_) => (&[Dup, Aconst_null], ("same", "(Ljava/lang/Object;Ljava/lang/Object;I)V")),
            If_acmpeq(_) | If_acmpne(_) => (&[Dup2], ("same", "(Ljava/lang/Object;Ljava/lang/Object;I)V")),
            Tableswitch(_) | Lookupswitch(_) => {
                let targets = body.targets(at);
                new.before.insert(at, of_switch(pool, instruction, &targets, take(targets.len()))?);
                continue;
            }
            _ => continue,
        };
        new.before.insert(at, [copy, &pool.hook(BRANCHES, hook, &[take(2)])?].concat());
    }
    Ok(new)
}

/// The default comes last among the `targets`. Values with the same target share a flag.
fn of_switch(pool: &mut Pool, switch: &Instruction, targets: &[usize], first: i32) -> Result<Vec<Instruction>, Error> {
    let values: Vec<i32> = match switch {
        Tableswitch(table) => (table.low..=table.high).collect(),
        Lookupswitch(table) => table.pairs.keys().copied().collect(),
        _ => Vec::new(),
    };
    let flag_of = |target: &usize| first + targets.iter().take_while(|it| *it != target).count() as i32;
    let mut code = vec![Dup];
    code.extend(pool.hook(BRANCHES, ("choose", "(II)J"), &[flag_of(&targets[values.len()])])?);
    for (value, target) in values.iter().zip(targets).filter(|(_, target)| **target != targets[values.len()]) {
        code.extend(pool.hook(BRANCHES, ("unless", "(JII)J"), &[*value, flag_of(target)])?);
    }
    code.extend(pool.hook(BRANCHES, ("take", "(J)V"), &[])?);
    Ok(code)
}
