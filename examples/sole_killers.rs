// Runs a study, and lists the tests and properties without which its score would fall.

use mutmake::{Error, Matrix, Run};

fn main() -> Result<(), Error> {
    mutmake::enter();
    let manifest = std::env::args().nth(1).unwrap_or_else(|| "mutmake.toml".to_owned());
    let outcome = Run::new(manifest).execute()?;
    println!("{} of {} cells computed", outcome.computed_cells, outcome.cells);
    for matrix in Matrix::read(&outcome.results)? {
        let detectors: Vec<_> = matrix.detectors().collect();
        for (row, mutant) in matrix.mutants().enumerate() {
            let mut killers = (0..detectors.len()).filter(|&column| matrix.kills(row, column) == Some(true));
            if let (Some(only), None) = (killers.next(), killers.next()) {
                println!("{}: only {} kills {} in line {}", matrix.name(), detectors[only].id, mutant.id, mutant.line);
            }
        }
    }
    Ok(())
}
