//! Major's `mutants.log`, `killMap.csv` and `testMap.csv`, and where they are there `covMap.csv` and `kill.csv`.

use super::spreadsheet::Spreadsheet;
use super::{read_text, settled, test_named};
use crate::error::{Error, Result};
use crate::model::{Dataset, DetectorRecord, MutantRecord, Status};
use fixedbitset::FixedBitSet;
use std::collections::{HashMap, HashSet};
use std::path::Path;

type Numbers = HashMap<String, usize>;

pub fn read(folder: &Path) -> Result<Dataset> {
    let (mut dataset, coverage, outcomes) = (Dataset::default(), folder.join("covMap.csv"), folder.join("kill.csv"));
    let mutants = read_mutants(&folder.join("mutants.log"), &mut dataset)?;
    let tests = read_tests(&folder.join("testMap.csv"), &mut dataset)?;
    let find = |sheet: &Spreadsheet, column, numbers: &Numbers, file: &str| {
        numbers
            .get(&sheet.text(column))
            .copied()
            .ok_or_else(|| sheet.error(format!("`{}` is not in {file}", sheet.text(column))))
    };
    let mut read_pairs = |path: &Path, of: fn(&mut DetectorRecord) -> &mut FixedBitSet| {
        let mut sheet = Spreadsheet::open(path)?;
        let (test, mutant) = (sheet.required("TestNo")?, sheet.required("MutantNo")?);
        // Some versions add a third column and do not name it.
        sheet.header.push(String::new());
        while sheet.next_row()? {
            of(&mut dataset.detectors[find(&sheet, test, &tests, "testMap.csv")?]).grow_and_insert(find(
                &sheet,
                mutant,
                &mutants,
                "mutants.log",
            )?);
        }
        Ok(())
    };
    read_pairs(&folder.join("killMap.csv"), |test| &mut test.kills)?;
    if coverage.is_file() {
        read_pairs(&coverage, |test| &mut test.reaches)?;
        dataset.has_coverage = true;
    }
    if outcomes.is_file() {
        let mut sheet = Spreadsheet::open(&outcomes)?;
        while sheet.next_row()? {
            if ["FAIL", "TIME", "EXC"].contains(&sheet.text(1).as_str()) {
                dataset.mutants[find(&sheet, 0, &mutants, "mutants.log")?].status = Status::Killed;
            }
        }
    }
    Ok(settled(dataset))
}

/// A line is `number:operator:from:to:class@method:line:original |==> replacement`.
fn read_mutants(path: &Path, dataset: &mut Dataset) -> Result<Numbers> {
    let mut numbers = Numbers::new();
    for (line, number) in read_text(path)?.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let refuse = |problem: &str| Err(Error::Input(format!("{}:{number}: {problem}", path.display())));
        let [id, operator, _, _, method, place, change] = Vec::from_iter(line.splitn(7, ':'))[..] else {
            return refuse("this is not a line of Major's log of mutants");
        };
        if numbers.insert(id.trim().to_owned(), dataset.mutants.len()).is_some() {
            return refuse(&format!("`{id}` is there twice"));
        }
        let ((class, method), (original, replacement)) =
            (method.split_once('@').unwrap_or((method, "")), change.split_once(" |==> ").unwrap_or((change, "")));
        let [id, operator, file, function, original, replacement] =
            [id.trim(), operator, class, method, original, replacement].map(String::from);
        dataset.mutants.push(MutantRecord {
            id,
            operator,
            file,
            line: place.parse().unwrap_or(0),
            function,
            original,
            replacement,
            ..Default::default()
        });
    }
    Ok(numbers)
}

fn read_tests(path: &Path, dataset: &mut Dataset) -> Result<Numbers> {
    let (mut sheet, mut numbers, mut names) = (Spreadsheet::open(path)?, Numbers::new(), HashSet::new());
    let (number, name) = (sheet.required("TestNo")?, sheet.required("TestName")?);
    while sheet.next_row()? {
        if numbers.insert(sheet.text(number), dataset.detectors.len()).is_some() {
            return Err(sheet.error(format!("`{}` is there twice", sheet.text(number))));
        }
        let is_new = names.insert(sheet.text(name));
        dataset.detectors.push(test_named(&if is_new {
            sheet.text(name)
        } else {
            format!("{} #{}", sheet.text(name), sheet.text(number))
        }));
    }
    Ok(numbers)
}
