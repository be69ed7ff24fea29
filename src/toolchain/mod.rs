//! Finds the tools that a study needs, and says how to get those that are missing.

mod machine;

pub use machine::{instruction_set, machine};

use crate::error::{Error, Result};
use clang_sys::SharedLibrary;
use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// The `PATH` of builds and tests, which is the same for every user.
const STANDARD_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// The variables of the user's environment that reach a compiler, and so its keys.
const COMPILER_VARIABLES: [&str; 5] =
    ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_LIBRARY_PATH"];

/// Looks for a bare name on the user's `PATH`, and takes any other as a path from `dir`.
pub fn find_program(name: &str, dir: &Path) -> Option<PathBuf> {
    let runnable =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    if name.contains('/') {
        return Some(dir.join(name)).filter(runnable);
    }
    let folders = env::var_os("PATH").unwrap_or_else(|| STANDARD_PATH.into());
    env::split_paths(&folders)
        .chain(own_tools())
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(name))
        .find(runnable)
}

/// Where `scripts/setup` puts what the system's packages lack.
fn own_tools() -> Option<PathBuf> {
    let data = env::var_os("XDG_DATA_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    Some(data.or_else(|| Some(env::home_dir()?.join(".local/share")))?.join("mutmake/bin"))
}

pub fn require_program(role: &str, name: &str, dir: &Path) -> Result<PathBuf> {
    find_program(name, dir).ok_or_else(|| {
        Error::Setup(match name.contains('/') {
            true => format!("the {role} `{name}` is missing or not executable"),
            false if name == "cbmc" || name == "jbmc" => format!(
                "the {role} `{name}` is not on PATH; install {} 6 with `{}`, or with `scripts/setup --cbmc` in mutmake's sources",
                name.to_uppercase(),
                install_command(name)
            ),
            false if !is_packaged(name) => format!("the {role} `{name}` is not on PATH"),
            false => format!("the {role} `{name}` is not on PATH; install it with `{}`", install_command(name)),
        })
    })
}

/// Whether [`install_command`] knows its package, or that has its name.
fn is_packaged(name: &str) -> bool {
    let known = "cc gcc c++ g++ clang clang++ javac java jar mvn gradle make cmake ctest meson frama-c spin valgrind git python3";
    known.split(' ').any(|tool| {
        name.strip_prefix(tool).is_some_and(|rest| rest.trim_start_matches('-').chars().all(|c| c.is_ascii_digit()))
    })
}

/// [`STANDARD_PATH`], after the folder of a tool that lives elsewhere and may have helpers beside it.
pub fn search_path(tool: Option<&Path>) -> String {
    let folder = tool.and_then(Path::parent).and_then(Path::to_str);
    match folder.filter(|folder| !STANDARD_PATH.split(':').any(|standard| standard == *folder)) {
        Some(folder) => format!("{folder}:{STANDARD_PATH}"),
        None => STANDARD_PATH.to_owned(),
    }
}

pub fn compiler_environment() -> Vec<(String, String)> {
    COMPILER_VARIABLES.iter().filter_map(|&name| Some((name.to_owned(), env::var(name).ok()?))).collect()
}

/// Loaded once, and only when something must be parsed.
pub fn libclang() -> Result<Arc<SharedLibrary>> {
    static LOADED: OnceLock<Result<Arc<SharedLibrary>>> = OnceLock::new();
    let load = || {
        clang_sys::load_manually().map(Arc::new).map_err(|cause| {
            let cause = if cause.starts_with("couldn't find") { "it was not found" } else { &cause };
            let install = install_command("libclang");
            Error::Setup(format!("libclang is needed to read C, and {cause}; install it with `{install}`, or set LIBCLANG_PATH to its folder"))
        })
    };
    LOADED.get_or_init(load).clone()
}

/// The command that installs a tool with this machine's package manager.
pub fn install_command(tool: &str) -> String {
    let managers = [
        ("apt-get", "sudo apt-get install", "build-essential", "libclang-dev", "default-jdk-headless"),
        ("dnf", "sudo dnf install", "gcc", "clang-devel", "java-devel"),
        ("pacman", "sudo pacman -S", "gcc", "clang", "jdk-openjdk"),
    ];
    let present = managers.iter().find(|(manager, ..)| Path::new("/usr/bin").join(manager).exists());
    let (_, install, gcc, libclang, jdk) = present.unwrap_or(&managers[0]);
    let package = match tool {
        "cc" | "gcc" | "c++" | "g++" => gcc,
        "ctest" => "cmake",
        "clang++" => "clang",
        "libclang" => libclang,
        "javac" | "java" | "jar" => jdk,
        "mvn" => "maven",
        // Only Debian gives it a package of its own.
        "jbmc" if !install.contains("apt") => "cbmc",
        "frama-c" if install.contains("apt") => "frama-c-base why3 cvc4",
        other => other,
    };
    format!("{install} {package}")
}
