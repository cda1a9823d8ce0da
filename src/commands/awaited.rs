//! What is not built yet. Each goes from here when its module has it.

use crate::diagnostic::{Error, Result};
use crate::optimize::Run;
use crate::workspace::Formula;

pub trait Awaited {
    fn current(&self) -> Result<&Run> {
        Err(Error::new("runs are not built yet"))
    }
    fn formula(&self) -> Result<&Formula> {
        Err(Error::new("runs are not built yet"))
    }
}
impl<T> Awaited for T {}

pub mod runs {
    use crate::output::{Output, Table};
    use crate::workspace::Workspace;
    pub fn report(_: &super::Run) -> Output {
        Output::new("run")
    }
    pub fn optimizer_names(_: &Workspace) -> Vec<String> {
        Vec::new()
    }
    pub fn option_names(_: &Workspace, _: &str) -> Vec<String> {
        Vec::new()
    }
    pub fn describe_optimizer(_: &Workspace, _: &str) -> Option<Output> {
        None
    }
    pub fn optimizer_table(_: &Workspace) -> Table {
        Table::aligned()
    }
}
