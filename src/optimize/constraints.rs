//! The constraints as they were typed, sorted into bounds on single variables and general rows.

use std::ops::Range;

use itertools::izip;

use super::Bounds;
use crate::calculus::{derivative, expand};
use crate::diagnostic::Result;
use crate::eval;
use crate::expr::{Entries, Expr, Node, Shape, Signature, Symbol, Value, postorder};

#[derive(Clone)]
pub struct Constraint {
    pub text: String,
    pub is_equation: bool,
    /// What must be at most 0, all of one shape: two for a range such as `0 <= x <= 2`. An equation has one, its left
    /// side less its right.
    pub sides: Vec<Value>,
    /// For each side, whether it must be less than 0.
    pub are_strict: Vec<bool>,
}

/// `slope*(x[coordinate] - root)`
#[derive(Clone, Copy)]
pub struct Affine {
    pub coordinate: usize,
    pub slope: f64,
    pub root: f64,
}

/// What became of one side of a constraint.
pub enum Placement {
    Bounds(Vec<Affine>),
    Rows(Range<usize>),
}

#[derive(Default)]
pub struct Constraints {
    pub typed: Vec<(Constraint, Vec<Placement>)>,
    pub bounds: Bounds,
    /// The sides that are not bounds, and whether each is an equation.
    pub blocks: Vec<(Value, bool)>,
    /// Whether even the bounds were made rows.
    pub is_all_rows: bool,
}

impl Constraints {
    /// Every symbol in them must be one of the signature's.
    pub fn new(typed: Vec<Constraint>, signature: &Signature) -> Result<Self> {
        let mut all = Self::default();
        for constraint in typed {
            let place = |side: &Value| all.place(side, constraint.is_equation, signature);
            let placements = constraint.sides.iter().map(place).collect::<Result<_>>()?;
            all.typed.push((constraint, placements));
        }
        Ok(all)
    }

    fn place(&mut self, side: &Value, is_equation: bool, signature: &Signature) -> Result<Placement> {
        if let Some(limits) = Affine::each(side, signature)? {
            let mut narrowed = self.bounds.clone();
            let fits = limits.iter().all(|&Affine { coordinate, slope, root }| {
                let lower = if is_equation || slope < 0.0 { root } else { f64::NEG_INFINITY };
                let upper = if is_equation || slope > 0.0 { root } else { f64::INFINITY };
                narrowed.restrict(coordinate, lower, upper, String::new).is_ok()
            });
            // A bound that contradicts another is a row, so that the conflict is shown like any other.
            if fits {
                self.bounds = narrowed;
                return Ok(Placement::Bounds(limits));
            }
        }
        Ok(self.add_rows(side, is_equation))
    }

    fn add_rows(&mut self, side: &Value, is_equation: bool) -> Placement {
        let first = self.row_count();
        self.blocks.push((side.clone(), is_equation));
        Placement::Rows(first..first + side.count())
    }

    /// The same constraints, none of which is kept as a bound.
    pub fn all_as_rows(&self) -> Self {
        let mut all = Self { is_all_rows: true, ..Self::default() };
        for (constraint, _) in &self.typed {
            let placements = constraint.sides.iter().map(|side| all.add_rows(side, constraint.is_equation)).collect();
            all.typed.push((constraint.clone(), placements));
        }
        all
    }

    pub fn has_equation(&self) -> bool {
        self.typed.iter().any(|(constraint, _)| constraint.is_equation)
    }

    pub fn has_strict(&self) -> bool {
        self.typed.iter().any(|(constraint, _)| constraint.are_strict.contains(&true))
    }

    /// The bounds whose own ends are ruled out.
    pub fn strict_bounds(&self) -> impl Iterator<Item = &Affine> {
        let sides =
            self.typed.iter().flat_map(|(constraint, placements)| placements.iter().zip(&constraint.are_strict));
        sides.flat_map(|side| match side {
            (Placement::Bounds(limits), true) => &limits[..],
            _ => &[],
        })
    }

    pub fn row_count(&self) -> usize {
        self.blocks.iter().map(|(block, _)| block.count()).sum()
    }

    /// Each general row's formula, and whether it is an equation.
    pub fn rows(&self) -> impl Iterator<Item = (Expr, bool)> {
        self.blocks.iter().flat_map(|(block, is_equation)| (0..block.count()).map(|k| (block.at(k), *is_equation)))
    }

    /// The texts of those that have one of the chosen rows, or a bound that is chosen by its coordinate and value.
    pub fn named(&self, has_row: impl Fn(usize) -> bool, has_bound: impl Fn(usize, f64) -> bool) -> Vec<String> {
        let is_chosen = |placement: &Placement| match placement {
            Placement::Rows(rows) => rows.clone().any(&has_row),
            Placement::Bounds(limits) => limits.iter().any(|limit| has_bound(limit.coordinate, limit.root)),
        };
        let chosen = self.typed.iter().filter(|(_, placements)| placements.iter().any(is_chosen));
        chosen.map(|(constraint, _)| constraint.text.clone()).collect()
    }
}

impl Affine {
    /// One for each entry, if every entry is linear in a single coordinate.
    pub fn each(value: &Value, signature: &Signature) -> Result<Option<Vec<Self>>> {
        let whole = |body: &Expr| match value.entries() {
            Entries::Formula { indexes, .. } if !body.is_constant() => {
                eval::numbers(&Value::formula(value.shape(), indexes.clone(), body.clone()))
            }
            Entries::Formula { .. } => Ok(vec![eval::number(body)?; value.count()]),
            _ => Ok(vec![eval::number(body)?]),
        };
        let mut all = Vec::new();
        let listed = if let Entries::Array(_) = value.entries() { value.list()? } else { Vec::new() };
        for formula in value.formulas().iter().chain(&listed) {
            let Some([place, slope, rest]) = in_one_coordinate(formula, signature)? else { return Ok(None) };
            let (places, slopes) = (whole(&place)?, whole(&slope)?);
            if slopes.contains(&0.0) {
                return Ok(None);
            }
            let roots = whole(&expand(&(-rest / slope))?)?;
            all.extend(izip!(places, slopes, roots).map(|(k, slope, root)| Self {
                coordinate: k as usize,
                slope,
                root,
            }));
        }
        Ok(Some(all))
    }
}

/// The coordinate, the slope and the constant term of a formula that is linear in one coordinate.
fn in_one_coordinate(formula: &Expr, signature: &Signature) -> Result<Option<[Expr; 3]>> {
    let place = |part: &Expr| {
        let (name, position) = match part.node() {
            Node::Symbol(symbol) => (*symbol, Expr::zero()),
            Node::Element { array, indexes } if array.is_variable() => {
                (array.name(), Shape::of(array.dimensions()).number_of(indexes) - 1)
            }
            _ => return None,
        };
        signature.offsets().find(|(parameter, _)| parameter.name == name).map(|(_, offset)| position + offset)
    };
    let found: Vec<_> = postorder([formula]).into_iter().filter_map(|part| Some((part, place(part)?))).collect();
    let ([(variable, place)], false) = (&found[..], formula.has_fold()) else { return Ok(None) };
    let x = Symbol::new("the coordinate");
    let plain = formula.replace_part(variable, &x.into())?;
    let is_linear = crate::calculus::degree(&plain, &[x]) == Some(1);
    let parts = || Ok([place.clone(), derivative(&plain, &x.into())?, plain.replace(x, &Expr::zero())]);
    is_linear.then(parts).transpose()
}
