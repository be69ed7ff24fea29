//! An operator that a manifest defines: a pattern of code with holes, and its replacements.

use serde::{Deserialize, Serialize};

/// Short enough to be copied like the code of a built-in operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OperatorName([u8; 32]);

#[derive(Clone, Serialize)]
pub struct UsersOperator {
    pub name: OperatorName,
    pub pattern: String,
    pub replacements: Vec<String>,
}

impl OperatorName {
    /// Nothing if it is too long.
    pub fn new(text: &str) -> Option<OperatorName> {
        let mut bytes = [0; 32];
        bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        Some(OperatorName(bytes))
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}
