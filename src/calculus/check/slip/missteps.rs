//! A line redone with one rule misapplied. If that gives the student's line, it names the slip. Brown and Burton (1978)
//! diagnosed subtraction so, and Sleeman (1984) algebra, whose wrong rules he called mal-rules.

use itertools::Itertools;

use super::values::{Values, is_close};
use crate::calculus::check::Premises;
use crate::calculus::check::claim::Claim;
use crate::calculus::check::sample::{Demands, Instance};
use crate::diagnostic::Result;
use crate::expr::Expr;

/// What a slip is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Chain,
    Power,
    Exponential,
    Product,
    Quotient,
    Table,
    Constant,
    Order,
    Linearity,
    Brackets,
    Fractions,
    Exponents,
    Logarithms,
    Direction,
    Moving,
    Dividing,
    Roots,
    Formula,
    /// One term or factor is off. Many a wrong rule has that effect too, and then says more.
    Detail,
}

#[derive(Clone)]
pub struct Misstep {
    pub topic: Topic,
    /// With formulas in backticks.
    pub message: String,
    pub result: Expr,
}

pub fn quoted(formula: &Expr) -> String {
    format!("`{formula}`")
}

/// What to say of the missteps that give the student's line: the one, or both of two, or else nothing.
pub fn in_words(fitting: impl Iterator<Item = Misstep>) -> Option<String> {
    let (details, rules): (Vec<_>, Vec<_>) = fitting.partition(|misstep| misstep.topic == Topic::Detail);
    match &rules.into_iter().unique_by(|misstep| misstep.topic).collect_vec()[..] {
        [] => details.into_iter().next().map(|misstep| misstep.message),
        [only] => Some(only.message.clone()),
        [first, second] => Some(format!("either {}; or {}", first.message, second.message)),
        _ => None,
    }
}

/// Those whose results have the values of `after`, where `before` has others.
pub fn giving(before: &Expr, after: &Expr, premises: &Premises, mut missteps: Vec<Misstep>) -> Result<Vec<Misstep>> {
    let (given, known, demands) = Demands::of(&[before, after], &premises.given, &premises.laws, &[])?;
    let claim = Claim { given, ..Claim::equality(before.clone(), after.clone(), premises) };
    let claim = claim.map(|formula| known.apply(formula))?;
    let instances = Instance::all(&claim.formulas(), &claim.given, &demands)?;
    let values = Values::new(&claim, &instances, &Vec::new());
    let Some(wrong) = values.of(&claim.right) else { return Ok(Vec::new()) };
    let fits = |formula: &Expr| {
        let own = known.apply(formula).ok().and_then(|formula| values.of(&formula));
        own.is_some_and(|own| own.iter().zip(&wrong).all(|(&a, &b)| is_close(a, b)))
    };
    if fits(before) {
        return Ok(Vec::new());
    }
    missteps.retain(|misstep| fits(&misstep.result));
    // One number is met by chance too often to tell between two accounts, or to bear out a slight one.
    if before.is_constant() && after.is_constant() {
        missteps.retain(|misstep| misstep.topic != Topic::Detail);
        if !missteps.iter().map(|misstep| misstep.topic).all_equal() || after.is_one() {
            missteps.clear();
        }
    }
    Ok(missteps)
}
