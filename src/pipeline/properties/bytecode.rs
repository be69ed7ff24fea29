//! A ground in Java: each version's class files, and what the checkers are given of them.

use super::woven::Woven;
use crate::compile::java::{Class, Project, Weave, bytecode, jar};
use crate::compile::{Flavour, Variant};
use crate::error::Result;
use crate::graph::{Made, Name};
use crate::manifest::Property;
use crate::pipeline::stages;
use crate::syntax::entities::Entities;
use crate::verify::java::{Hierarchy, MONITOR, Reporting, outline, report_events, spell_out_references};
use crate::verify::monitor::Blindness;
use crate::verify::{Numbering, Program, jbmc};
use bstr::BString;
use std::sync::Arc;

pub struct Bytecode<'a> {
    pub project: Arc<Project<'a>>,
    pub harness: Option<BString>,
    /// Whether the classes of plain suites have events too.
    pub watches: bool,
    /// They tell what the libraries' classes inherit.
    pub entities: Entities,
}

impl Bytecode<'_> {
    /// The inner error is javac's.
    pub fn program(&self, name: Name, variant: &Variant) -> Result<Result<Program, String>> {
        Ok(self.classes(name, variant)?.and_then(|classes| Ok(self.read(&classes)?.1)))
    }

    /// All of a version's programs, reporting their events.
    pub fn weave(&self, original: &Program, variant: &Variant) -> Result<Made<Result<Woven, String>>> {
        let layers = self.project.classes(Name::Member(stages::WOVEN), &variant.files, self.runtime(variant)?)?;
        let watched = self.watched(stages::WOVEN, layers.as_deref().unwrap_or_default())?;
        let woven = layers.and_then(|mut layers| {
            let own = std::mem::take(&mut layers[0]);
            let all = spell_out_references(own.into_iter().chain(watched.iter().map(|(_, it)| it.clone())).collect())?;
            let (hierarchy, program) = self.read(&all)?;
            let (numbering, listener) = (Numbering::of([original, &program]), "mutmake/Monitor");
            let reporting = Reporting { hierarchy: &hierarchy, numbering: &numbering, listener, is_wanted: &|_| true };
            for class in report_events(&all, &reporting)? {
                let homes = watched.iter().filter(|(_, it)| it.name == class.name && it.source == class.source);
                let homes = Vec::from_iter(homes.map(|(layer, _)| *layer));
                for &layer in if homes.is_empty() { &[0] } else { &homes[..] } {
                    if layer > 0 {
                        layers[layer].retain(|it| it.name != class.name);
                    }
                    layers[layer].push(class.clone());
                }
            }
            Ok((layers, numbering))
        });
        let monitor = self.project.compile_ours(stages::WOVEN, &[MONITOR], self.project.runtime(stages::WOVEN)?)?;
        let ((layers, numbering), monitor) = match (woven, monitor) {
            (Ok(woven), Ok(monitor)) => (woven, monitor),
            (Err(messages), _) | (_, Err(messages)) => return Ok(Err(messages).into()),
        };
        let Made { value, accesses, blobs } =
            self.project.pack(stages::WOVEN, Ok(layers), Weave::StepsAlone, &monitor)?;
        Ok(Made {
            value: value.map(|program| Woven { program, numbering, blindness: Blindness::default() }),
            accesses,
            blobs,
        })
    }

    /// With the jar that it is to check.
    pub fn for_jbmc(
        &self,
        property: &Property,
        original: &Program,
        variant: &Variant,
    ) -> Result<Result<(jbmc::Given, Vec<u8>), String>> {
        let prepared = self.classes(Name::Member(stages::OUTLINES), variant)?.and_then(|classes| {
            let (hierarchy, program) = self.read(&classes)?;
            let numbering = Numbering::of([original, &program]);
            Ok((jbmc::pattern(property, &numbering), jbmc::prepare(property, &classes, &hierarchy, numbering)?))
        });
        let Ok((pattern, given)) = prepared else { return Ok(Err(prepared.err().unwrap_or_default())) };
        match self.project.compile_ours(stages::OUTLINES, &[(jbmc::PATTERN_FILE, &pattern)], &[])? {
            Ok(ours) => jar(given.classes.iter().chain(&ours)).map(|jar| Ok((given, jar))),
            Err(messages) => Ok(Err(messages)),
        }
    }

    fn classes(&self, name: Name, variant: &Variant) -> Result<Result<Vec<Class>, String>> {
        let classes = match (self.project.own_classes(name, &variant.files, self.runtime(variant)?)?, &self.harness) {
            (Ok(mut own), Some(harness)) => self.project.harness(name, harness, &own, &variant.files)?.map(|more| {
                own.retain(|class| more.iter().all(|it| it.name != class.name));
                [own, more].concat()
            }),
            (Ok(own), None) if self.watches => {
                let watched = self.watched(stages::OUTLINES, &[])?;
                Ok(own.into_iter().chain(watched.into_iter().map(|(_, class)| class)).collect())
            }
            (own, _) => own,
        };
        Ok(classes.and_then(spell_out_references))
    }

    /// The classes of plain suites, each with its layer, as `patches` have them. One with a `main` only runs the others.
    fn watched(&self, name: &str, patches: &[Vec<Class>]) -> Result<Vec<(usize, Class)>> {
        let (suites, mut watched) = (&self.project.javac.compiler.subject.suites, Vec::new());
        for layer in (1..=suites.len()).filter(|layer| self.watches && suites[layer - 1].is_plain()) {
            let anew = |class: &Class| patches.get(layer)?.iter().find(|it| it.name == class.name).cloned();
            let classes = self.project.original(name, layer)?.0.iter().flatten().filter(|it| !bytecode::has_main(it));
            watched.extend(classes.map(|class| (layer, anew(class).unwrap_or_else(|| class.clone()))));
        }
        Ok(watched)
    }

    fn runtime(&self, variant: &Variant) -> Result<&[Class]> {
        if variant.flavour == Flavour::Instrumented { self.project.runtime(stages::SCHEMATA) } else { Ok(&[]) }
    }

    fn read<'c>(&'c self, classes: &'c [Class]) -> Result<(Hierarchy<'c>, Program), String> {
        let read = Hierarchy::of(classes, &self.entities).and_then(|hierarchy| Ok((outline(&hierarchy)?, hierarchy)));
        let (outline, hierarchy) = read.map_err(|cause| format!("a class file cannot be read: {cause}"))?;
        Ok((hierarchy, Program::link(vec![Arc::new(outline)])))
    }
}
