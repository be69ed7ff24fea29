//! Slurm's own commands. None of those used here needs an accounting database.

use crate::error::{Error, Result};
use crate::sandbox::ask_tool;
use crate::toolchain;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// These would change what `squeue` and `scancel` select, or what `sbatch` does.
const SELECTING_PREFIXES: [&str; 3] = ["SQUEUE_", "SCANCEL_", "SINFO_"];
/// Within an allocation, these would be passed on to our jobs.
const INHERITED_PREFIXES: [&str; 4] = ["SLURM_ARRAY_", "SLURM_MEM_PER_", "SBATCH_WAIT", "SBATCH_ARRAY_INX"];

/// A task of one of our arrays that Slurm has not finished with.
pub struct Queued {
    pub comment: String,
    pub index: u32,
    pub is_pending: bool,
    pub reason: String,
}

fn find(tool: &str) -> Result<PathBuf> {
    let missing =
        || Error::Setup(format!("`{tool}` is not on PATH; --executor slurm needs a machine that can submit jobs"));
    toolchain::find_program(tool, Path::new("")).ok_or_else(missing)
}

pub fn check_commands() -> Result<()> {
    ["sbatch", "squeue", "scancel", "scontrol", "sinfo"].into_iter().try_for_each(|tool| find(tool).map(drop))
}

fn ask(tool: &str, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    let mut command = Command::new(find(tool)?);
    let is_unwanted = |name: &OsStr| {
        SELECTING_PREFIXES
            .iter()
            .chain(&INHERITED_PREFIXES)
            .any(|it| name.as_encoded_bytes().starts_with(it.as_bytes()))
    };
    std::env::vars_os().filter(|(name, _)| is_unwanted(name)).for_each(|(name, _)| _ = command.env_remove(name));
    let said = ask_tool(command.args(args))?.map_err(|said| Error::Setup(format!("`{tool}` fails: {said}")))?;
    Ok(crate::text::decode(&said))
}

/// The most tasks that one array may have.
pub fn array_limit() -> Result<u32> {
    match array_limit_in(&ask("scontrol", ["show", "config"])?) {
        0 => Err(Error::Setup("this cluster allows no job arrays: its MaxArraySize is 0".to_owned())),
        limit => Ok(limit),
    }
}

fn array_limit_in(config: &str) -> u32 {
    let after = |key: &str| {
        let digits =
            config.split_once(key)?.1.trim_start_matches([' ', '=']).split(|c: char| !c.is_ascii_digit()).next();
        digits?.parse::<u32>().ok()
    };
    after("MaxArraySize").unwrap_or(1001).min(after("max_array_tasks").unwrap_or(u32::MAX))
}

/// Of the partition, or else of the default one.
pub fn cores(partition: Option<&str>) -> Result<u32> {
    let listed = ask("sinfo", ["--noheader", "--format=%P %C"])?;
    let of_partition = |line: &str| {
        let (name, counts) = line.split_once(' ')?;
        let is_named = |wanted: &str| wanted.split(',').any(|it| it == name.trim_end_matches('*'));
        partition
            .map_or(name.ends_with('*'), is_named)
            .then(|| counts.rsplit('/').next()?.trim().parse::<u32>().ok())?
    };
    Ok(listed.lines().filter_map(of_partition).sum())
}

pub fn submit(args: &[impl AsRef<OsStr>]) -> Result<()> {
    ask("sbatch", args).map(drop)
}

/// A task that is completing is not among them: on a lost node it would stay so.
pub fn queued(name: &str) -> Result<Vec<Queued>> {
    let options = ["--noheader", "--all", "--array", "--format=%k|%K|%T|%r", &format!("--name={name}"), &own_jobs()];
    let parse = |line: &str| {
        let [comment, index, state, reason] = Vec::from_iter(line.splitn(4, '|').map(str::trim))[..] else {
            return None;
        };
        let (comment, reason) = (comment.to_owned(), reason.to_owned());
        (state != "COMPLETING").then_some(Queued {
            comment,
            index: index.parse().ok()?,
            is_pending: state == "PENDING",
            reason,
        })
    };
    Ok(ask("squeue", options)?.lines().filter_map(parse).collect())
}

pub fn cancel(name: &str) -> Result<()> {
    ask("scancel", [format!("--name={name}"), own_jobs()]).map(drop)
}

fn own_jobs() -> String {
    format!("--user={}", rustix::process::getuid().as_raw())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_lower_of_the_two_limits_counts() {
        assert_eq!(super::array_limit_in("MaxArraySize            = 4\nMaxJobCount = 10000"), 4);
        assert_eq!(super::array_limit_in("MaxArraySize = 9000\nSchedulerParameters = defer,max_array_tasks=50,x"), 50);
    }
}
