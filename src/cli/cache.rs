//! `mutmake cache gc` and `cache verify`.

use super::args::{CacheCommand, Scope};
use super::{Context, GATE_FAILED};
use crate::error::Result;
use crate::wording::{count, number};
use indicatif::HumanBytes;
use serde_json::json;

pub fn look_after(context: &Context, command: &CacheCommand) -> Result<u8> {
    let study = context.open(&Scope::default(), false)?;
    let sweep = match command {
        CacheCommand::Gc { all } => study.collect_garbage(*all)?,
        CacheCommand::Verify => study.verify_cache()?,
    };
    let (removed, kept) = (count(sweep.removed, "file"), number(sweep.kept));
    let found_damage = matches!(command, CacheCommand::Verify) && sweep.removed > 0;
    context.console.say(match command {
        CacheCommand::Gc { .. } => {
            format!(
                "Freed {}: removed {removed} and the copies of the inputs; kept {kept}.",
                HumanBytes(sweep.removed_bytes)
            )
        }
        CacheCommand::Verify if found_damage => {
            format!("Removed {removed} as damaged, to be computed again when needed; {kept} intact.")
        }
        CacheCommand::Verify => format!("The cache is intact: {} checked.", count(sweep.kept, "file")),
    });
    context.console.answer(|| json!(sweep));
    Ok(if found_damage { GATE_FAILED } else { 0 })
}
