//! Times the `paths` checker: 100 properties on all mutants of `examples/reckon`, and one on 20,000 lines.

use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::TempDir;

const PATTERNS: [(&str, &str); 10] = [
    ("absence", "p"),
    ("existence", "p"),
    ("bounded-existence", "p"),
    ("precedence", "ps"),
    ("response", "ps"),
    ("precedence-chain-2-1", "pst"),
    ("precedence-chain-1-2", "pst"),
    ("response-chain-2-1", "pst"),
    ("response-chain-1-2", "pst"),
    ("constrained-chain", "pstz"),
];
const SCOPES: [(&str, &str); 5] =
    [("globally", ""), ("before", "r"), ("after", "q"), ("between", "qr"), ("after-until", "qr")];
const SUBJECT: &str = "version = 1\n[[subject]]\nname = 'program'\nsources = ['program.c']\nequivalence = 'off'\n";

const IDLE: &str =
    "[[subject.properties]]\nname = 'idle'\nchecker = 'command'\ncommand = ['true']\nholds = 0\nviolated = 1\n";

/// The CPU seconds of all the children that this process has waited for.
fn children_cpu() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let ticks: f64 =
        stat.rsplit_once(')').unwrap().1.split_whitespace().skip(13).take(2).map(|it| it.parse::<f64>().unwrap()).sum();
    ticks / rustix::param::clock_ticks_per_second() as f64
}

fn mutmake(folder: &TempDir, command: &str) -> (String, f64) {
    let (before, mut mutmake) = (children_cpu(), Command::new(env!("CARGO_BIN_EXE_mutmake")));
    let output = mutmake.current_dir(folder).args([command, "--json"]).stderr(Stdio::null()).output().unwrap();
    assert!(output.status.code() <= Some(1), "mutmake {command} ended with {}", output.status);
    (String::from_utf8(output.stdout).unwrap(), children_cpu() - before)
}

/// Every pattern in every scope twice, over calls and returns of the program's functions.
fn random_properties(functions: &[String], seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let property = |number: usize| {
        let ((pattern, own), (scope, bounds)) = (PATTERNS[number % 10], SCOPES[number / 10 % 5]);
        let event = |letter| {
            format!(
                "{letter} = '{} {}'\n",
                random.choice(["call", "return"]).unwrap(),
                random.choice(functions).unwrap()
            )
        };
        let letters: String = own.chars().chain(bounds.chars()).map(event).collect();
        format!(
            "[[subject.properties]]\nname = '{number}'\nchecker = 'paths'\npattern = '{pattern}'\nscope = '{scope}'\n{letters}"
        )
    };
    (0..100).map(property).collect()
}

fn many_properties() {
    let folder = TempDir::new().unwrap();
    fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/reckon/reckon.c"), folder.path().join("program.c"))
        .unwrap();
    fs::write(folder.path().join("mutmake.toml"), SUBJECT).unwrap();
    let function = |line: &str| serde_json::from_str::<Value>(line).unwrap()["function"].as_str().map(String::from);
    let mut functions: Vec<String> =
        mutmake(&folder, "mutants").0.lines().filter_map(function).filter(|it| !it.is_empty()).collect();
    functions.dedup();
    let run = |what: &str, properties: &str| {
        fs::write(folder.path().join("mutmake.toml"), SUBJECT.to_owned() + properties).unwrap();
        let (answer, cpu) = mutmake(&folder, "run");
        let answer: Value = serde_json::from_str(&answer).unwrap();
        println!("| {what} | {} | {cpu:.2} |", answer["cells"]["computed"]);
        assert!(answer["subjects"][0]["undecided_cells"] == 0);
        cpu
    };
    // Any detector needs the mutants compiled, to know which are valid.
    run("compiling the mutants, and a command that does nothing", IDLE);
    let cpu = run("100 properties, with parsing and reports", &random_properties(&functions, 1));
    run("100 other properties, parsed already", &random_properties(&functions, 2));
    assert!(cpu < 10.0, "they should take under 10 s");
}

/// 1,000 functions of 20 lines, which call one another in loops and branches, recursively.
fn large_program() -> String {
    const FUNCTIONS: usize = 1000;
    let mut random = fastrand::Rng::with_seed(1);
    let mut source = "void lock(void), unlock(void); int shared;\n".to_owned();
    source.extend((0..FUNCTIONS).map(|number| format!("int f{number}(int); ")));
    for number in 0..FUNCTIONS {
        let [one, other] = [(); 2].map(|()| random.usize(..FUNCTIONS));
        let lines = [
            &format!("\nint f{number}(int n)\n{{\nint sum = 0;\nif (n < 0)\nreturn 0;\nfor (int i = 0; i < n; i++) {{"),
            &format!(
                "sum += f{}(i) + f{one}(n - i);\nif (sum > 9 && f{other}(sum))\nbreak;\n}}",
                (number + 1) % FUNCTIONS
            ),
            "lock();\nswitch (sum % 3) {\ncase 0: shared++;\ncase 1: sum += shared; break;\ndefault: shared = sum;\n}",
            "unlock();\nsum *= 2;\nreturn sum;\n}",
        ];
        source += &lines.join("\n");
    }
    source + "\nint main(int argc, char **argv) { return f0(argc); }\n"
}

fn one_property_on_many_lines() {
    let (folder, source) = (TempDir::new().unwrap(), large_program());
    let property = "[[subject.properties]]\nname = 'pairs'\nchecker = 'paths'\npattern = 'response-chain-1-2'\n\
                    p = 'call lock'\ns = 'write shared'\nt = 'call unlock'\nscope = 'after'\nq = 'call f1'\n";
    fs::write(folder.path().join("program.c"), &source).unwrap();
    fs::write(folder.path().join("mutmake.toml"), SUBJECT.to_owned() + property).unwrap();
    let answer: Value = serde_json::from_str(&mutmake(&folder, "check").0).unwrap();
    let checked = &answer["subjects"][0]["properties"][0];
    let cpu = checked["cost_seconds"].as_f64().unwrap();
    println!("| 1 property on {} lines, after parsing | 1 | {cpu:.2} |", source.lines().count());
    assert!(checked["verdict"] == "violated" && cpu < 1.0, "it should find `case 1` in under a second");
}

fn main() {
    println!("| run | cells | CPU seconds |\n|---|--:|--:|");
    one_property_on_many_lines();
    many_properties();
}
