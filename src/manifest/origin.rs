//! Where in a manifest something was said, so that an error can point there.

use crate::bounds::{Bound, MANIFEST_BYTES};
use crate::error::{Error, Result};
use crate::text;
use crate::wording::nearest;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use toml::de::DeTable;

struct Document {
    name: String,
    text: String,
}

#[derive(Clone)]
enum Step {
    Key(&'static str),
    Item(usize),
}

#[derive(Clone)]
pub struct Origin {
    document: Arc<Document>,
    steps: Vec<Step>,
}

impl Origin {
    /// The top of a file.
    pub fn read(path: &Path) -> Result<Origin> {
        Origin::read_up_to(path, &MANIFEST_BYTES)
    }

    pub fn read_up_to(path: &Path, bound: &Bound) -> Result<Origin> {
        let name = path.strip_prefix(".").unwrap_or(path).display().to_string();
        let unreadable = |error| Error::Input(format!("cannot read {name}: {error}"));
        let mut saved = Vec::new();
        File::open(path).and_then(|file| file.take(bound.most + 1).read_to_end(&mut saved)).map_err(unreadable)?;
        bound.check(saved.len() as u64, &name)?;
        let text = text::decode(&text::plain_bytes(&saved));
        Ok(Origin { document: Arc::new(Document { name, text }), steps: Vec::new() })
    }

    /// The top of a text that is in no file.
    pub fn of_text(name: &str, text: String) -> Origin {
        Origin { document: Arc::new(Document { name: name.to_owned(), text }), steps: Vec::new() }
    }

    pub fn is_in(&self, file: &Path) -> bool {
        file.canonicalize().is_ok_and(|file| Path::new(&self.document.name).canonicalize().is_ok_and(|own| own == file))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.document.text).map_err(|error| {
            let ((problem, help), span) = (reword(error.message()), error.span().unwrap_or_default());
            let is_odd_space = |c: &char| c.is_whitespace() && !c.is_ascii();
            let odd = self.document.text.get(span.clone()).and_then(|text| text.chars().find(is_odd_space));
            let odd = odd.map(|c| format!("U+{:04X} here only looks like a space", u32::from(c)));
            self.render(span, &problem, &odd.unwrap_or(help))
        })
    }

    /// What is written here. Empty unless that is a table.
    pub fn table(&self) -> toml::Table {
        let top = toml::Value::Table(self.parse().unwrap_or_default());
        let here = self.steps.iter().try_fold(&top, |value, step| match step {
            Step::Key(key) => value.get(*key),
            Step::Item(index) => value.get(*index),
        });
        here.and_then(toml::Value::as_table).cloned().unwrap_or_default()
    }

    pub fn key(&self, key: &'static str) -> Origin {
        self.then(Step::Key(key))
    }

    pub fn item(&self, index: usize) -> Origin {
        self.then(Step::Item(index))
    }

    pub fn error(&self, problem: impl AsRef<str>, help: impl AsRef<str>) -> Error {
        self.render(self.span(), problem.as_ref(), help.as_ref())
    }

    fn then(&self, step: Step) -> Origin {
        Origin { document: self.document.clone(), steps: self.steps.iter().cloned().chain([step]).collect() }
    }

    /// Of the value if it is written, or else of the nearest table around it.
    fn span(&self) -> Range<usize> {
        let Ok(top) = DeTable::parse(&self.document.text) else { return 0..0 };
        let top = toml::Spanned::new(0..0, toml::de::DeValue::Table(top.into_inner()));
        let follow = |steps: &[Step]| {
            let mut value = &top;
            for step in steps {
                match match step {
                    Step::Key(key) => value.get_ref().get(*key),
                    Step::Item(index) => value.get_ref().get(*index),
                } {
                    Some(inner) => value = inner,
                    None => return Err(value.span()),
                }
            }
            Ok(value.span())
        };
        follow(&self.steps).unwrap_or_else(|nearest| match &self.steps[..] {
            [Step::Key("subject"), _, rest @ ..] => {
                follow(&[&[Step::Key("defaults")], rest].concat()).unwrap_or(nearest)
            }
            _ => nearest,
        })
    }

    fn render(&self, span: Range<usize>, problem: &str, help: &str) -> Error {
        let Document { name, text } = &*self.document;
        let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
        let snippet = Snippet::source(text).path(name).annotation(AnnotationKind::Primary.span(span));
        let mut report = Level::ERROR.primary_title(problem).element(snippet);
        if !help.is_empty() {
            report = report.element(Level::HELP.message(help));
        }
        let rendered = Renderer::plain().render(&[report]);
        Error::Input(rendered.strip_prefix("error: ").unwrap_or(&rendered).to_owned())
    }
}

/// Where a subject's key belongs, when it is found elsewhere.
fn misplaced(key: &str) -> Option<String> {
    let schema = schemars::schema_for!(super::format::Subject);
    let is_table = schema.get("properties")?.get(key)?.pointer("/items/$ref").is_some();
    Some(match is_table {
        true => format!("write it as [[subject.{key}]]"),
        false => format!("`{key}` is a key of [[subject]], and goes above that subject's other tables"),
    })
}

/// Serde's message in a manifest's terms, with the likely fix.
fn reword(message: &str) -> (String, String) {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let unknown = [("unknown field", "key"), ("unknown variant", "value")]
        .into_iter()
        .find(|(start, _)| message.starts_with(start));
    match (unknown, &quoted[..]) {
        (Some((_, noun)), [typed, known @ ..]) => {
            let all = || format!("the {noun}s here are {}", known.join(", "));
            let near = || nearest(typed, known).map_or_else(all, |near| format!("did you mean `{near}`?"));
            (format!("unknown {noun} `{typed}`"), misplaced(typed).unwrap_or_else(near))
        }
        (None, [key]) if message.starts_with("missing field") => {
            (format!("the key `{key}` is missing"), format!("add a line `{key} = ...`"))
        }
        _ if message == "invalid type: map, expected a sequence" => (
            "expected a list, not one table".to_owned(),
            "give a table's header double brackets, as in [[subject]] and [[subject.tests]]".to_owned(),
        ),
        _ if message == "wanted string or table" => {
            ("expected a word in quotes".to_owned(), "`mutmake schema` lists the values of each key".to_owned())
        }
        _ if message.ends_with("expected a string") && !message.contains("sequence") && !message.contains("map") => {
            (message.to_owned(), "put it in quotes".to_owned())
        }
        _ if message.ends_with("expected a sequence") => (
            message.replace("a sequence", "a list"),
            "put the value in brackets, one string an item: [\"a\", \"b\"]".to_owned(),
        ),
        _ => (
            message.replace("expected u64", "expected a whole number").replace("expected f64", "expected a number"),
            String::new(),
        ),
    }
}
