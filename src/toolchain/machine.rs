//! What kind of machine this is, since a cost holds only for the kind that measured it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::sync::LazyLock;

/// The first processor's lines.
static PROCESSOR: LazyLock<Vec<String>> = LazyLock::new(|| {
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::new(file).lines());
    lines.map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
});

fn field(name: &str) -> Option<&'static str> {
    PROCESSOR.iter().filter_map(|line| line.split_once(':')).find(|(key, _)| key.trim() == name).map(|it| it.1.trim())
}

/// The processor's model, unless `MUTMAKE_MACHINE` names the machine. A host's name would part a cluster's equal nodes.
pub fn machine() -> &'static str {
    static NAME: LazyLock<String> = LazyLock::new(|| {
        let given = std::env::var("MUTMAKE_MACHINE").ok().filter(|name| !name.trim().is_empty());
        let model = field("model name").or(field("CPU part")).unwrap_or("unknown processor");
        let name = given.unwrap_or_else(|| format!("{model} ({})", std::env::consts::ARCH));
        Vec::from_iter(name.split_whitespace()).join(" ")
    });
    &NAME
}

/// All that `-march=native` looks at.
pub fn instruction_set() -> [Option<&'static str>; 4] {
    ["model name", "flags", "CPU part", "Features"].map(field)
}
