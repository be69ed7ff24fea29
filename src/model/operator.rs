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
    Ihd,
    Ihi,
    Isd,
    Isi,
    Iod,
    Iop,
    Ior,
    Ipc,
    Imr,
    Pvi,
    Pcd,
    Pci,
    Pcc,
    Pmd,
    Ppd,
    Pnc,
    Omd,
    Omr,
    Oan,
    Oao,
    Mco,
    Mci,
    Ehc,
    Ehr,
    Ctd,
    Cti,
    Cid,
    Cdc,
    Cdd,
    Cca,
    Shcr,
    Skcr,
    Excr,
    Spcr,
    Mxt,
    Msp,
    Esp,
    Msf,
    Mxc,
    Mbr,
    Rtxc,
    Rcxc,
    Rna,
    Rjs,
    Elpa,
    Ean,
    Astk,
    Rstk,
    Ask,
    Rsk,
    Rsb,
    Rvk,
    Rfu,
    Rxo,
    Eelo,
    Users(OperatorName),
}

use Operator::*;

/// The traditional operators, those of classes, and those of concurrency.
const ALL: &[Operator] = &[
    Ror, Aor, Lcr, Bor, Asr, Inc, Uoi, Uod, Abs, Crp, Neg, Sdl, Ihd, Ihi, Isd, Isi, Iod, Iop, Ior, Ipc, Imr, Pvi, Pcd,
    Pci, Pcc, Pmd, Ppd, Pnc, Omd, Omr, Oan, Oao, Mco, Mci, Ehc, Ehr, Ctd, Cti, Cid, Cdc, Cdd, Cca, Shcr, Skcr, Excr,
    Spcr, Mxt, Msp, Esp, Msf, Mxc, Mbr, Rtxc, Rcxc, Rna, Rjs, Elpa, Ean, Astk, Rstk, Ask, Rsk, Rsb, Rvk, Rfu, Rxo,
    Eelo,
];
const TRADITIONAL: &[Operator] = ALL.split_at(12).0;
const CLASS: &[Operator] = ALL.split_at(12).1.split_at(30).0;
const CONCURRENCY: &[Operator] = ALL.split_at(42).1;

const SETS: [(&str, &[Operator]); 6] = [
    ("traditional", TRADITIONAL),
    ("sufficient", &[Abs, Aor, Lcr, Ror, Uoi]),
    ("andrews", &[Crp, Aor, Ror, Lcr, Bor, Inc, Asr, Neg, Sdl]),
    ("class", CLASS),
    ("concurrency", CONCURRENCY),
    ("all", ALL),
];

impl Operator {
    /// The operators that a code or a set's name stands for, in any letter case.
    pub fn named(name: &str) -> Option<Vec<Operator>> {
        let set = SETS.iter().find(|(set, _)| set.eq_ignore_ascii_case(name)).map(|(_, members)| members.to_vec());
        set.or_else(|| ALL.iter().find(|code| code.to_string().eq_ignore_ascii_case(name)).map(|&code| vec![code]))
    }

    /// Every code and every set's name.
    pub fn names() -> Vec<String> {
        ALL.iter().map(Operator::to_string).chain(SETS.iter().map(|(set, _)| set.to_string())).collect()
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
