//! The methods with control flow, and the registry that `use` and `help` read.

mod recipe;

pub use recipe::{Choice, Knob, Range, Recipe, Setting};

pub static METHODS: &[&Recipe] = &[];

pub fn find(name: &str) -> Option<&'static Recipe> {
    METHODS.iter().copied().find(|recipe| recipe.name == name)
}
