//! Checks a manifest's values and fills in the defaults.

use super::files::path_in_flag;
use super::format::WrittenSample;
use super::property::property;
use super::suite::suite;
use super::{
    Allowance, Equivalence, Exclusion, Experiment, Java, Origin, OwnBuild, PathList, Subject, SubsetRule, format,
    operators,
};
use crate::error::{Error, Result};
use crate::model::{Language, SampleSize, Settings, UsersOperator};
use crate::store::Location;
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

const VERSION: i64 = 1;
/// These sit beside the subjects' folders in the results.
const RESERVED_NAMES: [&str; 7] =
    ["tables", "figures", "summary.json", "timings.json", "results.sqlite", "report.html", "mutation-report.json"];

impl Experiment {
    pub fn load(path: &Path) -> Result<Experiment> {
        if !path.exists() {
            return Err(Error::Input(format!("there is no {}; `mutmake init` writes one", path.display())));
        }
        let origin = Origin::read(path)?;
        // A later format may have keys that we would take for slips.
        match origin.parse::<toml::Table>()?.get("version") {
            Some(toml::Value::Integer(VERSION)) => {}
            None => return Err(origin.error("the manifest does not say its version", "start it with `version = 1`")),
            Some(toml::Value::Integer(later)) if *later > VERSION => {
                return Err(origin
                    .key("version")
                    .error(format!("version {later} needs a newer mutmake"), "this one reads `version = 1`"));
            }
            Some(_) => {
                return Err(origin.key("version").error("this is no version of the manifest", "write `version = 1`"));
            }
        }
        let manifest: format::Manifest = origin.parse()?;
        if manifest.subject.is_empty() {
            return Err(
                origin.error("the manifest has no subject", "add a [[subject]] table with `name` and `sources`")
            );
        }
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let defaults = manifest.defaults.unwrap_or_default();
        let defined = operators::defined(manifest.operator, &origin.key("operator"))?;
        let mut subjects: Vec<Subject> = Vec::new();
        for (index, mut written) in manifest.subject.into_iter().enumerate() {
            let origin = origin.key("subject").item(index);
            check_name(&written.name, subjects.iter().map(|subject| &subject.name), "subject", &origin.key("name"))?;
            if RESERVED_NAMES.contains(&written.name.as_str()) {
                return Err(origin
                    .key("name")
                    .error(format!("the results use the name `{}` themselves", written.name), "choose another"));
            }
            written.fill_in(&defaults);
            subjects.push(subject(written, &defined, &folder, origin)?);
        }
        let (settings, at) = (manifest.analysis, origin.key("analysis"));
        within(&at, "target", settings.target, 0.0, 1.0)?;
        within(&at, "selective_target", settings.selective_target, 0.0, 1.0)?;
        within(&at, "draws", settings.draws.into(), 1.0, Settings::MOST_DRAWS.into())?;
        manifest.slurm.check(&origin.key("slurm"))?;
        // The usual error would quote the line, and any secret in it.
        let refuse = |problem| Error::Input(format!("{}: `shared_cache`: {problem}", path.display()));
        let shared_cache = manifest.shared_cache.map(|text| Location::parse(&text, &folder).map_err(refuse));
        Ok(Experiment {
            settings,
            name: manifest.name,
            seed: manifest.seed.unwrap_or(1),
            shared_cache: shared_cache.transpose()?,
            shared_cache_read_only: manifest.shared_cache_read_only,
            slurm: manifest.slurm,
            file: path.to_owned(),
            folder,
            subjects,
            origin,
        })
    }
}

pub(super) fn check_name<'a>(
    name: &str,
    mut taken: impl Iterator<Item = &'a String>,
    noun: &str,
    origin: &Origin,
) -> Result<()> {
    let usable = (1..=200).contains(&name.len())
        && !name.starts_with('.')
        && !name.contains(|c: char| c == '/' || c.is_control());
    if !usable {
        let help = "a name has 1 to 200 bytes, no `/`, and no dot at its start";
        Err(origin.error(format!("{name:?} cannot name a {noun}"), help))
    } else if taken.any(|other| other == name) {
        Err(origin.error(format!("another {noun} is named `{name}`"), format!("give each {noun} its own name")))
    } else {
        Ok(())
    }
}

fn subject(written: format::Subject, defined: &[UsersOperator], folder: &Path, origin: Origin) -> Result<Subject> {
    let dir_name = written.dir.as_deref().unwrap_or(".");
    let dir = Path::new(".").join(folder).join(dir_name).canonicalize().ok().filter(|dir| dir.is_dir());
    let dir = dir.ok_or_else(|| {
        origin.key("dir").error(format!("`{dir_name}` is not a folder"), "`dir` starts at the manifest's folder")
    })?;
    let sources = written.sources.as_deref().filter(|sources| !sources.is_empty());
    let sources = sources.ok_or_else(|| {
        origin.key("sources").error("the subject has no `sources`", "name the files to mutate: sources = [\"*.c\"]")
    })?;
    let paths = |key, globs: Option<&[String]>| PathList::new(globs.unwrap_or_default(), &dir, origin.key(key));
    if written.compiler.as_ref().is_some_and(|compiler| compiler.contains(" -")) {
        return Err(origin.key("compiler").error("`compiler` is only the program", "its flags go in `cflags`"));
    }
    let java = Java::checked(&written, &dir, &origin)?;
    let mut subject = Subject {
        sources: paths("sources", Some(sources))?,
        support: paths("support", written.support.as_deref())?,
        faults: paths("faults", written.faults.as_deref())?,
        inputs: paths("inputs", Some(written.inputs.as_deref().unwrap_or(&["**".to_owned()])))?,
        operators: operators::chosen(written.operators.as_deref(), defined, &origin.key("operators"))?,
        exclude: Exclusion::checked(&written, &dir, &origin)?,
        sample: written.sample.as_ref().map(|it| sample(it, &origin.key("sample"))).transpose()?,
        compiler: written.compiler.clone().unwrap_or_else(|| {
            let is_cpp = |glob: &String| Language::of(glob.as_bytes()) == Some(Language::Cpp);
            let has_cpp = sources.iter().chain(written.support.iter().flatten()).any(is_cpp);
            if java.is_some() {
                "javac"
            } else if has_cpp {
                "c++"
            } else {
                "cc"
            }
            .to_owned()
        }),
        java,
        build: OwnBuild::checked(&written, &dir, &origin)?,
        users_operators: defined.to_vec(),
        cflags: flags(written.cflags.as_deref(), &dir, &origin.key("cflags"))?,
        ldflags: flags(written.ldflags.as_deref(), &dir, &origin.key("ldflags"))?,
        equivalence: written.equivalence.unwrap_or(Equivalence::Compiler),
        allowance: allowance(&written, &origin)?,
        name: written.name,
        suites: Vec::new(),
        subsets: Vec::new(),
        properties: Vec::new(),
        equivalent: BTreeSet::new(),
        dir: dir.clone(),
        written_dir: dir_name.to_owned(),
        included: Vec::new(),
        origin: origin.clone(),
    };
    let own = format::Included { tests: written.tests, properties: written.properties, equivalent: written.equivalent };
    add_entries(&mut subject, own, &origin)?;
    for (index, file) in written.include.iter().flatten().enumerate() {
        let path = folder.join(dir_name).join(file);
        if !path.is_file() {
            return Err(origin
                .key("include")
                .item(index)
                .error(format!("there is no file `{file}`"), "paths start at the subject's `dir`"));
        }
        let origin = Origin::read(&path)?;
        add_entries(&mut subject, origin.parse()?, &origin)?;
        subject.included.push((file.clone(), origin));
    }
    check_entries(&subject).map(|()| subject)
}

impl Subject {
    /// With the entries of a text such as an included file has.
    pub fn with_entries(&self, text: String) -> Result<Subject> {
        let (mut subject, origin) = (self.clone(), Origin::of_text(super::PROPOSED, text));
        add_entries(&mut subject, origin.parse()?, &origin)?;
        check_entries(&subject).map(|()| subject)
    }

    /// Without the suites and properties of an included file.
    pub fn without_entries_of(&self, file: &Path) -> Subject {
        let mut subject = self.clone();
        subject.suites.retain(|suite| !suite.origin.is_in(file));
        subject.subsets.retain(|it| !it.origin.is_in(file) && subject.suites.iter().any(|pool| pool.name == it.pool));
        subject.properties.retain(|property| !property.origin.is_in(file));
        subject
    }
}

fn check_entries(subject: &Subject) -> Result<()> {
    subject.subsets.iter().try_for_each(|subset| subset.check_pool(subject))?;
    for property in &subject.properties {
        if subject.names_of_suites().any(|name| *name == property.set) {
            return Err(property
                .origin
                .key("set")
                .error(format!("a suite is named `{}` too", property.set), "give the set another name"));
        }
        if property.needs_tests() && subject.suites.is_empty() {
            return Err(property
                .origin
                .key("checker")
                .error("a monitor watches tests, and the subject has none", "`paths` needs no tests"));
        }
    }
    Ok(())
}

fn add_entries(subject: &mut Subject, entries: format::Included, origin: &Origin) -> Result<()> {
    for (index, written) in entries.properties.into_iter().enumerate() {
        subject.properties.push(property(written, subject, origin.key("properties").item(index))?);
    }
    for (index, written) in entries.tests.into_iter().enumerate() {
        let origin = origin.key("tests").item(index);
        check_name(&written.name, subject.names_of_suites(), "suite", &origin.key("name"))?;
        match SubsetRule::checked(&written, subject, &origin)? {
            Some(subset) => subject.subsets.push(subset),
            None => subject.suites.push(suite(written, subject, origin)?),
        }
    }
    for (index, entry) in entries.equivalent.iter().enumerate() {
        let id = entry.mutant.trim().to_lowercase();
        if id.len() != 12 {
            let origin = origin.key("equivalent").item(index).key("mutant");
            return Err(origin.error(format!("`{id}` is not a mutant's id"), "give all its 12 digits"));
        }
        subject.equivalent.insert(id);
    }
    Ok(())
}

fn sample(written: &WrittenSample, origin: &Origin) -> Result<SampleSize> {
    let text = match written {
        WrittenSample::Count(count) => count.to_string(),
        WrittenSample::Share(share) => format!("{share:?}"),
        WrittenSample::Percentage(text) => text.clone(),
    };
    text.parse().map_err(|help: &str| origin.error("this is no size of a sample", help))
}

/// An absolute path into `dir` is made relative, or a build would read the original and not its copy.
pub(super) fn flags(written: Option<&[String]>, dir: &Path, origin: &Origin) -> Result<Vec<String>> {
    let written = written.unwrap_or_default();
    refuse_nul(written, origin)?;
    let portable = |flag: &String| {
        let path = path_in_flag(flag).filter(|path| path.starts_with('/'))?;
        let real = Path::new(path).canonicalize().ok()?;
        let inside = real.strip_prefix(dir).ok()?.to_str()?;
        Some(format!("{}{}", &flag[..flag.len() - path.len()], if inside.is_empty() { "." } else { inside }))
    };
    Ok(written.iter().map(|flag| portable(flag).unwrap_or_else(|| flag.clone())).collect())
}

pub(super) fn refuse_nul<'a>(words: impl IntoIterator<Item = &'a String>, origin: &Origin) -> Result<()> {
    match words.into_iter().any(|word| word.contains('\0')) {
        true => Err(origin.error("a program cannot be given a NUL character", "")),
        false => Ok(()),
    }
}

pub(super) fn within(origin: &Origin, key: &'static str, value: f64, least: f64, most: f64) -> Result<f64> {
    match (least..=most).contains(&value) {
        true => Ok(value),
        false => {
            Err(origin.key(key).error(format!("`{key}` is out of range"), format!("it may be from {least} to {most}")))
        }
    }
}

fn allowance(written: &format::Subject, origin: &Origin) -> Result<Allowance> {
    let within = |key, value, least, most| within(origin, key, value, least, most);
    let mebibytes = |key, value: u64| within(key, value as f64, 1.0, 1e7).map(|_| value << 20);
    Ok(Allowance {
        steps: within("step_limit", written.step_limit.unwrap_or(100_000) as f64, 1.0, 1e15)? as u64,
        timeout: Duration::from_secs_f64(within("timeout", written.timeout.unwrap_or(60.0), 0.1, 1e6)?),
        memory_bytes: mebibytes("memory_mb", written.memory_mb.unwrap_or(1024))?,
        output_bytes: mebibytes("output_mb", written.output_mb.unwrap_or(64))?,
    })
}
