//! Named subsets of a suite, which have no runs of their own.

use super::validate::within;
use super::{Origin, PathList, Subject, WrittenSuite};
use crate::error::Result;
use crate::wording::{nearest, some_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const KEYS: [&str; 6] = ["name", "subset_of", "listed_in", "count", "cover", "draws"];
const MOST_DRAWS: f64 = 10_000.0;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Covered {
    Branches,
}

#[derive(Clone, Serialize)]
pub struct SubsetRule {
    pub name: String,
    /// A suite's name.
    pub pool: String,
    pub members: Members,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Clone, Serialize)]
pub enum Members {
    /// Each file is one draw.
    Listed(PathList),
    Random {
        count: u32,
        draws: u32,
    },
    CoveringBranches {
        draws: u32,
    },
}

impl SubsetRule {
    /// Nothing for a suite with tests of its own.
    pub(super) fn checked(written: &WrittenSuite, subject: &Subject, origin: &Origin) -> Result<Option<SubsetRule>> {
        let Some(pool) = written.subset_of.clone() else {
            let given = [
                ("listed_in", written.listed_in.is_some()),
                ("cover", written.cover.is_some()),
                ("draws", written.draws.is_some()),
            ];
            return given.into_iter().find(|(_, is_given)| *is_given).map_or(Ok(None), |(key, _)| {
                Err(origin
                    .key(key)
                    .error(format!("`{key}` goes with `subset_of`"), "name the pool: subset_of = \"pool\""))
            });
        };
        if let Some(key) = origin.table().keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(origin.error(format!("a subset takes no `{key}`"), "its tests run as those of its pool do"));
        }
        let draws = within(origin, "draws", written.draws.unwrap_or(1).into(), 1.0, MOST_DRAWS)? as u32;
        let members = match (&written.listed_in, written.count, written.cover) {
            (Some(_), None, None) if written.draws.is_some() => {
                let help = "let `listed_in` match several files, each of which is one draw";
                return Err(origin.key("draws").error("a listed subset is not drawn", help));
            }
            (Some(globs), None, None) => {
                Members::Listed(PathList::new(globs.as_slice(), &subject.dir, origin.key("listed_in"))?)
            }
            (None, Some(count), None) => {
                within(origin, "count", count.into(), 1.0, u32::MAX.into())?;
                Members::Random { count, draws }
            }
            (None, None, Some(Covered::Branches)) => Members::CoveringBranches { draws },
            _ => {
                let problem = "a subset needs exactly one of `listed_in`, `count` and `cover`";
                return Err(origin.error(problem, "for example: cover = \"branches\""));
            }
        };
        Ok(Some(SubsetRule { name: written.name.clone(), pool, members, origin: origin.clone() }))
    }

    pub fn covers_branches(&self) -> bool {
        matches!(self.members, Members::CoveringBranches { .. })
    }

    /// Once all of the subject's suites are known.
    pub(super) fn check_pool(&self, subject: &Subject) -> Result<()> {
        let suites = Vec::from_iter(subject.suites.iter().map(|suite| &suite.name));
        let help = match nearest(&self.pool, &suites) {
            _ if suites.contains(&&self.pool) => return Ok(()),
            _ if subject.subsets.iter().any(|it| it.name == self.pool) => "a subset cannot be a pool".to_owned(),
            Some(near) => format!("did you mean `{near}`?"),
            None if suites.is_empty() => "add a suite with tests of its own".to_owned(),
            None => format!("there are {}", some_of(&suites)),
        };
        Err(self.origin.key("subset_of").error(format!("there is no suite `{}` to draw from", self.pool), help))
    }
}
