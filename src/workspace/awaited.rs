//! Operations that are not built yet. Each fails, and goes from here when its module has it.
#![allow(dead_code, unused_imports)]

use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Signature, Symbol, Value};

fn absent<T>(what: &str) -> Result<T> {
    Err(Error::new(format!("{what} is not built yet")))
}

#[derive(Clone, Default)]
pub struct Runs;
pub struct Fitted;

pub trait Awaited {
    fn here(&self) -> Result<Value> {
        absent("here")
    }
    fn member(&self, _: &str) -> Result<Value> {
        absent("this member")
    }
    fn unroll(&self, _: &str, _: usize) -> Result<Value> {
        absent("unroll")
    }
    fn function(&self) -> Result<(Signature, Expr)> {
        absent("fit")
    }
}
impl Awaited for Runs {}
impl Awaited for Fitted {}
