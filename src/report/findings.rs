//! Survivors for code review: as SARIF 2.1.0, and as annotations of GitHub Actions.

use crate::model::{Dataset, MutantRecord, Status};
use crate::paths::{join, normalised};
use crate::wording::{around_difference, count};
use bstr::BString;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};

const SARIF_SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const MUTANTS_IN_AN_ANNOTATION: usize = 5;

/// Each with its id, what it means, and what to do about it.
const RULES: [[&str; 3]; 2] = [
    [
        "survived",
        "A mutant survives the tests",
        "No test fails when the code is changed in this way. Add one that does, or declare the mutant equivalent.",
    ],
    [
        "unreached",
        "No test reaches a mutant",
        "No test runs this code, so no change to it is noticed. Add one that does.",
    ],
];

/// A mutant that nothing kills.
pub struct Finding {
    subject: String,
    /// From the root of the repository.
    path: BString,
    mutant: MutantRecord,
}

impl Finding {
    /// Without duplicates. `dir` is the subject's folder, from the root of the repository.
    pub fn all_in(data: Dataset, dir: &[u8]) -> Vec<Finding> {
        let finding = |mutant: MutantRecord| Finding {
            subject: data.name.clone(),
            path: normalised(&join(dir, mutant.file.as_bytes())),
            mutant,
        };
        let mut seen = HashSet::new();
        let is_first = |it: &MutantRecord| seen.insert(it.duplicate_of.as_ref().unwrap_or(&it.id).clone());
        data.mutants.into_iter().filter(MutantRecord::is_alive).filter(is_first).map(finding).collect()
    }

    fn is_unreached(&self) -> bool {
        self.mutant.status == Status::Unreached
    }

    fn in_words(&self) -> String {
        let MutantRecord { id, operator, original, replacement, .. } = &self.mutant;
        let [original, replacement] = around_difference([original, replacement], 100);
        let fate = if self.is_unreached() { "is reached by no test" } else { "survives" };
        format!("Changing `{original}` to `{replacement}` {fate} ({operator} {id}).")
    }

    fn to_sarif(&self) -> Value {
        let (mutant, rule) = (&self.mutant, usize::from(self.is_unreached()));
        let region = mutant.patch.as_ref().map_or(json!({ "startLine": mutant.line }), |it| {
            json!({ "startLine": it.start.0, "startColumn": it.start.1, "endLine": it.end.0, "endColumn": it.end.1 })
        });
        let uri = percent_encode(&self.path, ESCAPED_IN_URI).to_string();
        let place = json!({ "artifactLocation": { "uri": uri, "uriBaseId": "%SRCROOT%" }, "region": region });
        // In a message, braces are placeholders and `[a](b)` is a link.
        let text = self.in_words().replace('{', "{{").replace('}', "}}").replace("](", "] (");
        json!({
            "ruleId": RULES[rule][0],
            "ruleIndex": rule,
            "level": "warning",
            "message": { "text": text },
            "locations": [{ "physicalLocation": place }],
            "partialFingerprints": { "mutant/v1": format!("{}/{}", self.subject, mutant.id) },
            "properties": { "subject": self.subject, "mutant": mutant.id, "operator": mutant.operator },
        })
    }
}

/// `is_whole` says that no subject failed.
pub fn sarif(findings: &[Finding], is_whole: bool) -> Value {
    let rules = RULES.map(|[id, meaning, advice]| {
        let advice = json!({ "text": advice });
        json!({ "id": id, "shortDescription": { "text": meaning }, "fullDescription": advice, "help": advice })
    });
    let run = json!({
        "tool": { "driver": { "name": "mutmake", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules } },
        "invocations": [{ "executionSuccessful": is_whole }],
        "columnKind": "unicodeCodePoints",
        "results": Vec::from_iter(findings.iter().map(Finding::to_sarif)),
    });
    json!({ "$schema": SARIF_SCHEMA, "version": "2.1.0", "runs": [run] })
}

/// One workflow command for each line with survivors, since GitHub shows only the first few.
pub fn annotations(findings: &[Finding]) -> Vec<String> {
    let mut by_line: BTreeMap<(&BString, u32), Vec<&Finding>> = BTreeMap::new();
    findings.iter().for_each(|it| by_line.entry((&it.path, it.mutant.line)).or_default().push(it));
    let as_message = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let annotation = |((path, line), here): ((&BString, u32), Vec<&Finding>)| {
        let mut message = Vec::from_iter(here.iter().take(MUTANTS_IN_AN_ANNOTATION).map(|it| it.in_words()));
        message.extend((here.len() > message.len()).then(|| format!("And {} more.", here.len() - message.len())));
        let [file, title] = [path.to_string(), count(here.len(), "surviving mutant")]
            .map(|property| as_message(&property).replace(':', "%3A").replace(',', "%2C"));
        format!("::warning file={file},line={line},title={title}::{}", as_message(&message.join("\n")))
    };
    by_line.into_iter().map(annotation).collect()
}
