//! What `mine`, `derive-tests` and `reduce` propose, as TOML.

use crate::manifest::Property;
use crate::wording::printable;
use serde_json::json;
use toml::Value;

#[derive(Clone, Default)]
pub struct Proposal {
    /// Comments at its top.
    pub remarks: Vec<String>,
    pub entries: Vec<Entry>,
}

/// One table of a subject.
#[derive(Clone)]
pub struct Entry {
    /// `tests`, `properties` or `equivalent`.
    pub table: &'static str,
    /// Comments above it.
    pub remarks: Vec<String>,
    pub keys: Vec<(String, Value)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    /// At the end of a manifest.
    Appended,
    /// In a file that a subject includes.
    Included,
}

impl Entry {
    pub fn new(table: &'static str) -> Entry {
        Entry { table, remarks: Vec::new(), keys: Vec::new() }
    }

    pub fn of_property(property: &Property) -> Entry {
        Entry { keys: property.keys(), ..Entry::new("properties") }
    }

    /// Sets a key, in its old place if it has one.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Entry {
        match self.keys.iter_mut().find(|(name, _)| name == key) {
            Some((_, old)) => *old = value.into(),
            None => self.keys.push((key.to_owned(), value.into())),
        }
        self
    }

    pub fn remark(mut self, remark: impl Into<String>) -> Entry {
        self.remarks.push(remark.into());
        self
    }
}

impl Proposal {
    pub fn text(&self, placement: Placement) -> String {
        let (prefix, mut text) = match placement {
            // The manifest may lack its last line end.
            Placement::Appended => ("subject.", "\n".to_owned()),
            Placement::Included => ("", String::new()),
        };
        text += &comments(&self.remarks);
        for Entry { table, remarks, keys } in &self.entries {
            text += &format!("\n{}[[{prefix}{table}]]\n", comments(remarks));
            text.extend(keys.iter().map(|(key, value)| format!("{key} = {}\n", laid_out(value))));
        }
        text
    }

    pub fn to_json(&self) -> Vec<serde_json::Value> {
        let entry = |Entry { table, remarks, keys }: &Entry| {
            let keys = serde_json::Map::from_iter(keys.iter().map(|(key, value)| (key.clone(), json!(value))));
            json!({ "table": table, "remarks": remarks, "keys": keys })
        };
        self.entries.iter().map(entry).collect()
    }
}

fn comments(remarks: &[String]) -> String {
    let lines = remarks.iter().flat_map(|remark| remark.lines());
    lines.map(|line| format!("# {}", printable(line)).trim_end().to_owned() + "\n").collect()
}

/// A long list gets a line for each item.
fn laid_out(value: &Value) -> String {
    match (value, value.to_string()) {
        (Value::Array(items), text) if text.len() > 100 => {
            format!("[\n{}]", String::from_iter(items.iter().map(|item| format!("    {item},\n"))))
        }
        (_, text) => text,
    }
}
