//! The methods with control flow, and the registry that `use` and `help` read.

pub mod bfgs;
mod bracket;
mod cg;
pub mod constrained;
mod context;
mod coordinate;
mod descent;
pub mod exact;
mod gauss_newton;
pub mod golden;
pub mod lbfgs;
pub mod leap;
pub mod lm;
pub mod nelder_mead;
pub mod newton_damped;
pub mod proximal_newton;
mod quasi_newton;
mod recipe;
mod region;
mod search;
pub mod smoothing;
pub mod sparsa;
mod squares;
mod steepest;
mod trials;
pub mod trust;

pub use recipe::{Choice, MethodOption, Range, Recipe, Scope, Setting};

pub static METHODS: &[&Recipe] = &[
    &steepest::RECIPE,
    &newton_damped::RECIPE,
    &trust::RECIPE,
    &cg::RECIPE,
    &bfgs::RECIPE,
    &lbfgs::RECIPE,
    &gauss_newton::RECIPE,
    &lm::RECIPE,
    &nelder_mead::RECIPE,
    &coordinate::RECIPE,
    &golden::RECIPE,
    &smoothing::RECIPE,
    &proximal_newton::RECIPE,
    &sparsa::RECIPE,
    &constrained::interior::RECIPE,
    &constrained::sqp::RECIPE,
    &constrained::sequential::PENALTY,
    &constrained::sequential::BARRIER,
    &constrained::sequential::AUGMENTED_LAGRANGIAN,
];

pub fn find(name: &str) -> Option<&'static Recipe> {
    METHODS.iter().copied().find(|recipe| recipe.name == name)
}
