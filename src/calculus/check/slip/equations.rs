//! The wrong steps from one equation or inequality to the next.

use itertools::Itertools;

use super::missteps::{Misstep, Topic, quoted};
use super::typed::Typed;
use crate::calculus::check::condition::Linear;
use crate::calculus::check::sample::{generic_points, substitution};
use crate::calculus::check::{Premises, same_solutions, variables_of};
use crate::calculus::{degree, derivative, precise, simplify, solve, tidy};
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Symbol, postorder, read};
use crate::syntax::{Node, Relation};

/// The most conditions whose solutions are compared in full.
const MOST_COMPARED: usize = 12;

/// Those whose results have the solutions of `after`.
pub fn with_solutions(
    after: &Expr,
    unknowns: &[Symbol],
    premises: &Premises,
    missteps: Vec<Misstep>,
) -> Result<Vec<Misstep>> {
    // Where the student's line turns true or false, so must any that is the same: a test that is much quicker.
    let edges = |residual: &Expr| solve(std::slice::from_ref(residual), unknowns).map(|found| found.points.concat());
    let edges =
        if unknowns.len() == 1 { residuals(after).iter().flat_map(edges).flatten().collect() } else { Vec::new() };
    let has_edges = |misstep: &Misstep| {
        let own = residuals(&misstep.result);
        edges.iter().all(|edge| own.iter().any(|residual| vanishes(&residual.replace(unknowns[0], edge))))
    };
    if edges.is_empty() && unknowns.len() == 1 || after.is_constant() {
        return Ok(Vec::new());
    }
    let mut fitting = Vec::new();
    for misstep in
        missteps.into_iter().filter(has_edges).unique_by(|own| (own.topic, own.result.clone())).take(MOST_COMPARED)
    {
        if same_solutions(&misstep.result, after, unknowns, premises)?.verdict.holds() {
            fitting.push(misstep);
        }
    }
    Ok(fitting)
}

fn residuals(condition: &Expr) -> Vec<Expr> {
    let comparisons =
        postorder([condition]).into_iter().filter(|part| part.called().is_some_and(Function::is_relation));
    comparisons.filter_map(|part| part.children().collect_tuple().map(|(left, right)| left - right)).collect()
}

/// At one point, unless it has no value there.
fn vanishes(formula: &Expr) -> bool {
    let variables = variables_of([formula]);
    let value = |point| precise::value(&substitution(&point).apply(formula).ok()?).ok();
    generic_points(&variables).next().and_then(value).map_or(!formula.is_constant(), |x| x.abs() < 1e-9)
}

fn turned(relation: Relation) -> Relation {
    match relation {
        Relation::Less => Relation::Greater,
        Relation::LessEqual => Relation::GreaterEqual,
        Relation::Greater => Relation::Less,
        Relation::GreaterEqual => Relation::LessEqual,
        other => other,
    }
}

/// One comparison, or a chain such as `-1 < 1 - 2a < 1`, to be solved for `x`.
struct Comparison<'a> {
    sides: &'a [Typed<'a>],
    relations: Vec<Relation>,
    x: Symbol,
    found: Vec<Misstep>,
}

/// What may go wrong in solving `line` for `x`. `after` is the line that the student wrote.
pub fn missteps(line: &Typed, after: &Expr, x: Symbol) -> Vec<Misstep> {
    let Node::Compare(_, rest) = &line.ast.node else { return Vec::new() };
    let relations = rest.iter().map(|(relation, _)| *relation).collect_vec();
    if line.parts.is_empty() {
        return Vec::new();
    }
    let mut comparison = Comparison { sides: &line.parts, relations, x, found: Vec::new() };
    comparison.direction(after);
    if let [left, right] = &line.parts[..] {
        comparison.moved_terms(after);
        comparison.coefficient(&left.value, &right.value);
        comparison.roots(left, right);
    }
    comparison.found
}

impl Comparison<'_> {
    fn values(&self) -> Vec<Expr> {
        self.sides.iter().map(|side| side.value.clone()).collect()
    }

    fn add_with(&mut self, topic: Topic, sides: &[Expr], relations: &[Relation], message: impl Into<String>) {
        let links =
            sides.iter().tuple_windows().zip(relations).map(|((a, b), &relation)| read::relation(relation, a, b));
        if let Ok(links) = links.collect::<Result<Vec<_>>>() {
            self.found.push(Misstep { topic, message: message.into(), result: Expr::all(links) });
        }
    }

    fn add(&mut self, topic: Topic, sides: &[Expr], message: impl Into<String>) {
        self.add_with(topic, sides, &self.relations.clone(), message);
    }

    fn direction(&mut self, after: &Expr) {
        let (sides, relations) = (self.values(), self.relations.iter().copied().map(turned).collect_vec());
        if relations == self.relations {
            return;
        }
        let holding = sides.iter().filter(|side| side.depends_on(self.x)).collect_vec();
        let slope =
            |side: &Expr| derivative(side, &self.x.into()).map(|slope| tidy(&slope)).unwrap_or_else(|_| Expr::zero());
        let falling = match holding[..] {
            [only] => slope(only),
            _ => slope(&(&sides[0] - &sides[1])),
        };
        let message = match holding[..] {
            [only] if only.is_divisor() || only.factors().iter().any(|f| f.is_divisor() && f.depends_on(self.x)) => {
                None
            }
            _ if falling.sign().is_negative() || falling.has_minus_sign() && !falling.depends_on(self.x) => {
                Some("the inequality was not turned: multiplying or dividing by a negative number turns it round")
            }
            _ => Some("the inequality was turned round, though it was not multiplied or divided by anything below 0"),
        };
        message.into_iter().for_each(|message| self.add_with(Topic::Direction, &sides, &relations, message));
        // Both lines as `residual < 0`: their ratio is what the line was multiplied by.
        if let ([own], [next]) = (&residuals(&self.sides_related())[..], &residuals(after)[..])
            && let Ok(ratio) = simplify(&(own / next))
            && let [factor] = &ratio.factors().iter().filter(|factor| !factor.is_constant()).collect_vec()[..]
            && !factor.sign().is_nonnegative()
            && factor.exponent().as_integer().is_some()
            && [own, next].iter().any(|side| side.has_part(|part| part == factor.base()))
        {
            let what = format!(
                "it was multiplied or divided by {}, which may be negative and would turn it round",
                quoted(factor.base())
            );
            self.found.push(Misstep { topic: Topic::Direction, message: what, result: after.clone() });
        }
    }

    fn sides_related(&self) -> Expr {
        let links = self.sides.iter().tuple_windows().zip(&self.relations);
        Expr::all(links.filter_map(|((a, b), &relation)| read::relation(relation, &a.value, &b.value).ok()))
    }

    /// Each side with each of its terms. Those without the unknown, which are moved first, come first.
    fn terms(&self) -> Vec<(usize, Expr)> {
        let terms =
            self.sides.iter().enumerate().flat_map(|(k, side)| side.addends().into_iter().map(move |term| (k, term)));
        terms.filter(|(_, term)| !term.is_zero()).sorted_by_key(|(_, term)| term.depends_on(self.x)).collect()
    }

    fn with_term_scaled(&self, side: usize, term: &Expr, by: &Expr) -> Vec<Expr> {
        let mut sides = self.values();
        sides[side] = &sides[side] + term * (by - 1);
        sides
    }

    fn moved_terms(&mut self, after: &Expr) {
        let terms = self.terms();
        let is_linear = Linear::of(&(&self.sides[0].value - &self.sides[1].value), self.x).is_some();
        let is_on_both_sides = self.sides.iter().all(|side| side.value.depends_on(self.x));
        for (side, term) in &terms {
            let is_alone = self.sides[*side].terms().len() == 1;
            let sides = self.with_term_scaled(*side, term, &Expr::integer(-1));
            if term.depends_on(self.x) && !is_on_both_sides {
                if term.has_minus_sign() && is_linear {
                    self.add(
                        Topic::Moving,
                        &sides,
                        format!("the sign is wrong: the minus sign of {} was lost", quoted(term)),
                    );
                }
            } else if !is_alone || is_on_both_sides {
                let what = format!("the sign is wrong: {} changes sign when it moves to the other side", quoted(term));
                self.add(Topic::Moving, &sides, what);
            }
        }
        let slopes = terms.iter().filter_map(|(_, term)| Some(Linear::of(term, self.x)?.slope));
        // The line may also have been divided by a factor of a coefficient, which the next line then shows.
        let slope_of = |residual: &Expr| Linear::of(residual, self.x).map(|linear| linear.slope.abs());
        let own = slope_of(&(&self.sides[0].value - &self.sides[1].value));
        let shown = own.zip(residuals(after).first().and_then(slope_of)).map(|(own, next)| own / next);
        for slope in
            slopes.chain(shown.filter(Expr::is_constant)).filter(|slope| !slope.abs().is_one()).unique().collect_vec()
        {
            let (verb, by) = if slope.recip().as_integer().is_some() {
                ("multiplied", slope.recip())
            } else {
                ("divided", slope.clone())
            };
            for (side, term) in terms.iter().filter(|(_, term)| !term.depends_on(self.x)).collect_vec() {
                let what =
                    format!("{} was not {verb} by {}, as every term on both sides must be", quoted(term), quoted(&by));
                self.add(Topic::Dividing, &self.with_term_scaled(*side, term, &slope), what);
            }
        }
    }

    /// From `a*x = b` to something else than `b/a`.
    fn coefficient(&mut self, left: &Expr, right: &Expr) {
        let residual = if left.depends_on(self.x) { left - right } else { right - left };
        let Some(Linear { slope, zero }) =
            Linear::of(&residual, self.x).filter(|_| self.relations == [Relation::Equal])
        else {
            return;
        };
        let (a, b, x) = (tidy(&slope), tidy(&(zero * &slope)), Expr::from(self.x));
        let solved = format!(
            "{} gives {}",
            quoted(&(&a * &x).with(Function::Equal, &b)),
            quoted(&x.with(Function::Equal, tidy(&(&b / &a))))
        );
        let solved = solved.replace("==", "=");
        if !a.abs().is_one() {
            self.add(
                Topic::Dividing,
                &[x.clone(), b.clone()],
                format!("{solved}: the right side was not divided by {}", quoted(&a)),
            );
            if *left == &a * &x && *right == b {
                self.add(
                    Topic::Dividing,
                    &[x.clone(), &b - &a],
                    format!("{solved}: divide by {}, and do not subtract it", quoted(&a)),
                );
            }
            self.add(
                Topic::Dividing,
                &[x.clone(), &b * &a],
                format!("{solved}: divide by {}, and do not multiply", quoted(&a)),
            );
            self.add(Topic::Dividing, &[x.clone(), &a / &b], format!("{solved}: the fraction is upside down"));
        }
    }

    fn quadratic_formula(&mut self, residual: &Expr) -> Option<()> {
        let x = Expr::from(self.x);
        let slope = derivative(residual, &x).ok()?;
        let a = Some(tidy(&(derivative(&slope, &x).ok()? / 2))).filter(|a| !a.depends_on(self.x))?;
        let [b, c] = [&slope, residual].map(|formula| tidy(&formula.replace(self.x, &Expr::zero())));
        let (root, below) = ((b.pow(2) - &a * &c * 4).sqrt(), &a * 2);
        let wrong = [
            (-&b, &root / &below, "`-b` is divided by `2*a` too"),
            (-&b / &below, root.clone(), "the root is divided by `2*a` too"),
            (-&b / &a, &root / &a, "the denominator is `2*a`, and not `a`"),
            (-&b / 2, &root / 2, "the denominator is `2*a`, and not 2"),
            (-&b / &below, (b.pow(2) + &a * &c * 4).sqrt() / &below, "the sign of `4*a*c` under the root is wrong"),
        ];
        for (centre, half, what) in wrong.into_iter().filter(|_| !b.is_zero()) {
            let [low, high] = [&centre - &half, &centre + &half].map(|root| x.with(Function::Equal, root));
            let message = format!("in the quadratic formula, {what}");
            self.found.push(Misstep { topic: Topic::Formula, message, result: low.with(Function::Or, high) });
        }
        Some(())
    }

    fn roots(&mut self, left: &Typed, right: &Typed) {
        let residual = &left.value - &right.value;
        if self.relations != [Relation::Equal] || degree(&residual, &[self.x]).is_none_or(|degree| degree < 2) {
            return;
        }
        let mirrored = residual.replace(self.x, &-Expr::from(self.x));
        self.add(Topic::Roots, &[mirrored, Expr::zero()], "the sign of each root is wrong: `x - a = 0` gives `x = a`");
        self.quadratic_formula(&residual);
        let (factors, below) = left.factors();
        let factors = factors.into_iter().filter(|factor| factor.value.depends_on(self.x)).collect_vec();
        if factors.len() < 2 || !below.is_empty() || right.value.is_zero() {
            return;
        }
        let each = factors.iter().map(|factor| factor.value.with(Function::Equal, &right.value)).collect_vec();
        let result = read::pairwise(Function::Or, &each);
        let message = format!("a product tells of its factors only when it is 0, and this one is {}", right.quoted());
        self.found.push(Misstep { topic: Topic::Roots, message, result });
    }
}
