//! `mutmake man`: one page for all commands, from the same definition as `--help`.

use super::args::Cli;
use clap::CommandFactory;
use clap_mangen::Man;
use std::io::{self, Write};

const REST: &str = include_str!("man.roff");

pub fn page() -> String {
    let mut page = Vec::new();
    write(&mut page).expect("memory takes any page");
    // Every part starts by defining the apostrophe.
    let (page, mut has_title) = (String::from_utf8_lossy(&page), false);
    let is_wanted = |line: &&str| {
        has_title |= line.starts_with(".TH");
        !has_title || !line.contains(".ds Aq")
    };
    page.lines().filter(is_wanted).map(|line| format!("{line}\n")).collect()
}

fn write(page: &mut Vec<u8>) -> io::Result<()> {
    let whole = Man::new(Cli::command().disable_help_subcommand(true));
    whole.render_title(page)?;
    whole.render_name_section(page)?;
    writeln!(page, ".SH SYNOPSIS\n.B mutmake\n.I command\n.RI [ options ]\n.SH COMMANDS")?;
    Cli::command().get_subcommands().try_for_each(|command| write_command("mutmake", command, page))?;
    whole.render_options_section(page)?;
    page.write_all(REST.as_bytes())
}

fn write_command(parent: &str, command: &clap::Command, page: &mut Vec<u8>) -> io::Result<()> {
    let name = format!("{parent} {}", command.get_name());
    if command.is_hide_set() || command.has_subcommands() {
        return command.get_subcommands().try_for_each(|inner| write_command(&name, inner, page));
    }
    let (man, mut text) = (Man::new(command.clone().disable_help_flag(true)), Vec::new());
    man.render_description_section(&mut text)?;
    man.render_options_section(&mut text)?;
    writeln!(page, ".SS \"{}\"", name.replace('-', "\\-"))?;
    String::from_utf8_lossy(&text)
        .lines()
        .filter(|line| !line.starts_with(".SH"))
        .try_for_each(|line| writeln!(page, "{line}"))
}
