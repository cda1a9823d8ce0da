//! On other processors every loop is interpreted.

use super::Machine;
use crate::eval::Tape;
use crate::eval::tape::Loop;

pub enum Code {}

impl Code {
    pub fn new(_: &Tape, _: &Loop) -> Option<Self> {
        None
    }

    pub fn can_run() -> bool {
        false
    }

    pub(super) fn run(&self, _: &mut Machine, _: usize) -> bool {
        match *self {}
    }
}
