//! Tables, scripts, and the statements about the session itself.

mod assert;
mod examples;
mod guides;
mod help;
mod list;
mod load;
mod print;
mod quit;
mod repeat;
mod report;
mod reset;
mod save;
mod subjects;
mod table;
mod time;

pub use examples::names as example_names;
pub use help::topics as help_topics;

use super::Command;

pub const COMMANDS: &[Command] = &[
    table::COMMAND,
    repeat::COMMAND,
    print::COMMAND,
    assert::COMMAND,
    time::COMMAND,
    load::COMMAND,
    save::COMMAND,
    report::COMMAND,
    examples::COMMAND,
    help::COMMAND,
    list::COMMAND,
    reset::COMMAND,
    quit::COMMAND,
    quit::EXIT,
];
