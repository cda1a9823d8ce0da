//! A chain in matrix notation: proved for every size, or refuted with small whole numbers.

use itertools::Itertools;

use super::chain::{Chain, Link};
use super::{Step, premises};
use crate::calculus::check::{self, Comparison, Evidence, Judgement, Premises, Verdict};
use crate::calculus::domain::{as_comparison, requirements};
use crate::calculus::matrix::{self, Op, Size, name_of};
use crate::diagnostic::{Error, Locate, Result, interrupt};
use crate::expr::print::Style;
use crate::expr::{Expr, Function, Shape, Symbol, Value, postorder, read};
use crate::output::Math;
use crate::syntax::{Ast, Node, Relation};
use crate::workspace::matrices::Algebra;
use crate::workspace::matrices::instance::Instance;
use crate::workspace::{Definition, Workspace, computed};

/// For each trial, the least size and the entries.
const TRIALS: [(usize, Fill); 6] = [
    (2, Between(0, 2)),
    (2, Between(-2, 2)),
    (2, Between(1, 3)),
    (2, Between(1, 5)),
    (3, Between(-9, 9)),
    (3, Between(1, 9)),
];
/// The constant in an inequality may depend on the size. It is often attained where the entries are alike, or where the
/// singular values are.
const LARGE_TRIALS: [(usize, Fill); 7] = [
    (3, Fill::Identity),
    (6, Fill::Identity),
    (15, Fill::Identity),
    (12, Between(1, 1)),
    (12, Between(-1, 1)),
    (200, Between(1, 1)),
    (200, Between(-1, 1)),
];
const MOST_ENTRIES: usize = 250;
/// What the sizes exceed the least by, in turn: so that each may be equal to another, below it and above it.
const SPREADS: [[usize; 3]; 5] = [[0, 0, 0], [0, 1, 2], [2, 1, 0], [1, 0, 2], [1, 2, 0]];
/// The largest size that is searched with symbols for entries.
const LARGEST_SEARCHED: usize = 2;

#[derive(Clone, Copy)]
enum Fill {
    Between(i64, i64),
    /// Ones where the indexes are equal. A vector has its 1 first.
    Identity,
    Symbols,
}
use Fill::Between;

/// The value of each line, and the conditions on scalars.
pub struct Lowered {
    lines: Vec<Expr>,
    given: Vec<Expr>,
}

pub fn lower(algebra: &mut Algebra, chain: &Chain) -> Result<Lowered> {
    let mut given = Vec::new();
    for line in chain.lines() {
        let parameters = algebra.parameters_in(line)?;
        algebra.bind(&parameters);
    }
    for condition in &chain.given {
        given.extend(assume(algebra, condition).at(condition.span)?);
    }
    let value = |line: &Ast| match &chain.unknowns[..] {
        _ if !chain.is_of_equations() => algebra.value(line),
        [(name, span)] => {
            let arguments = vec![line.clone(), Ast::name(name, *span)];
            algebra.value(&Ast::new(Node::Call { name: "solve".into(), primes: 0, arguments }, line.span))
        }
        _ => Err(Error::new("name one unknown for these equations, as in `check for x`").at(line.span)),
    };
    let lines: Vec<Expr> = chain.lines().map(value).try_collect()?;
    algebra.doubt_scalars_among(&lines);
    algebra.equate_guessed_sizes(&lines)?;
    Ok(Lowered { lines, given })
}

/// `A' = A` makes a matrix symmetric. Anything else must compare scalars.
fn assume(algebra: &mut Algebra, condition: &Ast) -> Result<Option<Expr>> {
    let sides: Vec<Expr> = condition.children().into_iter().map(|side| algebra.value(side)).try_collect()?;
    let named = sides.iter().find(|side| Op::Name.is(side) && sides.contains(&matrix::transpose(side)));
    match named.filter(|_| condition.as_equation().is_some()) {
        Some(named) => {
            let size = Size::of(named);
            algebra.fit(&size, &size.transposed(), || format!("{size} cannot be symmetric"))?;
            algebra.bind(&[Op::Symmetric.node(size, name_of(named).map(Expr::symbol))]);
            Ok(None)
        }
        _ if matches!(condition.node, Node::Compare(..)) && sides.iter().all(|side| Size::of(side).is_scalar()) => {
            read::operation(&condition.node, &sides).map(Some)
        }
        _ => Err(Error::new(
            "in matrix notation, `given` compares scalars, or says that a matrix is symmetric, as in `A' = A`",
        )),
    }
}

pub fn judge(workspace: &Workspace, chain: &Chain, Lowered { lines, given }: &Lowered) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for (((before, after), (link, ast)), typed) in lines.iter().tuple_windows().zip(&chain.links).zip(chain.lines()) {
        let size =
            [before, after].map(Size::of).into_iter().find(|size| !size.is_scalar()).unwrap_or_else(Size::scalar);
        let sides =
            [before, after].map(|side| if side.is_constant() { matrix::sized(side, &size) } else { side.clone() });
        let claim = Claim { workspace, sides: &sides, given };
        let mut step = match link {
            _ if Size::of(&sides[0]) != Size::of(&sides[1]) => {
                let hint = format!("the line before is {}, but this line is {}", Size::of(before), Size::of(after));
                let slip = matrix::slip(before, after).map_or(String::new(), |slip| format!("; {slip}"));
                Step::from(Judgement { hint: Some(hint + &slip), ..Verdict::Differs.into() })
            }
            Link::Implies | Link::Relation(Relation::Equal) => claim.equality()?,
            Link::Relation(relation) if size.columns.is_one() && *relation != Relation::About => {
                claim.searched(&Comparison::Relation(*relation), false)?
            }
            Link::Relation(relation) => {
                return Err(
                    Error::new(format!("`{}` cannot compare matrices of unknown size", relation.symbol())).at(ast.span)
                );
            }
        };
        let is_asked = typed.as_call().is_some_and(|(name, _)| ["diff", "grad", "hess", "jacobian"].contains(&name));
        step.worked = (is_asked && step.judgement.verdict == Verdict::Differs).then(|| Math::in_matrices(before));
        steps.push(step);
    }
    Ok(steps)
}

struct Claim<'a> {
    workspace: &'a Workspace,
    sides: &'a [Expr; 2],
    given: &'a [Expr],
}

impl Claim<'_> {
    fn equality(&self) -> Result<Step> {
        let [before, after] = self.sides;
        let is_proved = matrix::is_zero(&matrix::sized(&(before - after), &Size::of(before)));
        let is_partial = |side: &Expr| side.has_part(|part| Op::Inverse.is(part)) || !requirements(side).is_empty();
        if is_proved && !self.sides.iter().any(is_partial) {
            return Ok(Judgement::from(Verdict::Proved).into());
        }
        let mut step = self.searched(&Comparison::Equal, is_proved)?;
        if step.judgement.verdict == Verdict::Proved {
            self.remark_on_domains()?;
        }
        step.judgement.hint =
            (step.judgement.verdict == Verdict::Differs).then(|| matrix::slip(before, after)).flatten();
        Ok(step)
    }

    /// With whole numbers, and then at the smallest sizes with a symbol for each entry, which finds what fails only
    /// between them. A claim that `is_proved` needs only one point where both sides are defined.
    fn searched(&self, comparison: &Comparison, is_proved: bool) -> Result<Step> {
        let (mut random, mut points, mut largest) = (fastrand::Rng::with_seed(0), 0, 0);
        let large = if matches!(comparison, Comparison::Equal) { &[][..] } else { &LARGE_TRIALS };
        let whole = TRIALS.iter().cartesian_product(SPREADS).chain(large.iter().map(|trial| (trial, SPREADS[0])));
        let whole = whole.map(|(&(least, fill), spread)| (least, spread, fill));
        for (least, spread, fill) in whole.chain((1..=LARGEST_SEARCHED).map(|size| (size, SPREADS[0], Fill::Symbols))) {
            let entry = |name: Symbol, indexes: &[usize]| match (fill, indexes) {
                (Between(low, high), _) => Expr::integer(random.i64(low..=high)),
                (Fill::Identity, [i, j]) => Expr::integer(i64::from(i == j)),
                (Fill::Identity, _) => Expr::integer(i64::from(indexes.iter().all(|&i| i == 1))),
                (Fill::Symbols, []) => name.into(),
                (Fill::Symbols, _) => Expr::named(&format!("{name}_{}", indexes.iter().join(""))),
            };
            let sizes = self.sizes(|place| least + spread[place % 3]);
            let most = sizes.iter().map(|&(_, size)| size).max().unwrap_or(least);
            if matches!(fill, Fill::Symbols) && most > LARGEST_SEARCHED {
                break;
            }
            let step = self.trial(&sizes, entry, comparison)?;
            match step.judgement.verdict {
                Verdict::Differs => return Ok(step),
                Verdict::Undecided => {}
                _ if is_proved => return Ok(Judgement::from(Verdict::Proved).into()),
                _ => {
                    (points, largest) =
                        (points + step.judgement.evidence.map_or(1, |found| found.points), largest.max(most))
                }
            }
        }
        let evidence = (points > 0).then_some(Evidence { is_precise: true, points, terms: Some(largest as u64) });
        Ok(Judgement { evidence, ..if points > 0 { Verdict::Agrees } else { Verdict::Undecided }.into() }.into())
    }

    /// Each size as it is given, or else by its place among them.
    fn sizes(&self, by_place: impl Fn(usize) -> usize) -> Vec<(Symbol, usize)> {
        let given = |name: Symbol| {
            let sides = self.given.iter().filter_map(|condition| condition.as_call(Function::Equal));
            let other = sides.filter(|sides| sides.contains(&name.into())).flatten().find_map(Expr::as_integer)?;
            usize::try_from(other).ok().filter(|size| (1..=MOST_ENTRIES).contains(size))
        };
        let parts = postorder(self.sides.iter().chain(self.given)).into_iter().filter(|part| Op::of(part).is_some());
        let names = parts.flat_map(|part| part.children().take(2)).flat_map(Expr::free_symbols).unique();
        names.enumerate().map(|(place, &name)| (name, given(name).unwrap_or(by_place(place)))).collect()
    }

    /// `entry` gives each entry and scalar by its name and indexes.
    fn trial(
        &self,
        sizes: &[(Symbol, usize)],
        mut entry: impl FnMut(Symbol, &[usize]) -> Expr,
        comparison: &Comparison,
    ) -> Result<Step> {
        let (mut instance, mut values) = (Instance::default(), Vec::new());
        let formulas = || self.sides.iter().chain(self.given);
        sizes.iter().for_each(|&(name, size)| instance.scalars.insert(name, Expr::from(size)));
        for named in matrix::names_in(formulas()) {
            let Some(name) = name_of(&named).filter(|&name| instance.scalars.get(name).is_none()) else { continue };
            let value = match (self.workspace.get(name.name()), instance.shape(&Size::of(&named))) {
                (Some(Definition::Constant(value)), Ok(shape)) if value.shape() == shape && shape != Shape::Scalar => {
                    value.clone()
                }
                (_, Ok(shape)) if shape.count() <= MOST_ENTRIES => {
                    filled(name, shape, Op::Symmetric.is(&named), &mut entry)
                }
                _ => return Ok(Judgement::from(Verdict::Undecided).into()),
            };
            match value.as_scalar() {
                Some(scalar) => instance.scalars.insert(name, scalar.clone()),
                None => instance.give(&named, value.clone())?,
            }
            values.extend(value.free_symbols().is_empty().then_some((name, value)));
        }
        let mut compare = || {
            let given: Vec<Expr> =
                self.given.iter().map(|condition| instance.value(condition).map(|truth| truth.at(0))).try_collect()?;
            let [before, after] = self.sides.each_ref().map(|side| computed(&instance.value(side)?));
            check::compare(
                &before?,
                &after?,
                comparison,
                &Premises { minimizer: Some(premises::descend), ..Premises::none().and(&given) },
            )
        };
        let judgement = compare().or_else(|_| interrupt::check().map(|()| Verdict::Undecided.into()))?;
        Ok(Step { values, ..Step::from(Judgement { hint: None, ..judgement }) })
    }

    /// What one side needs in order to be defined, and the other does not.
    fn remark_on_domains(&self) -> Result<()> {
        let needs = self.sides.each_ref().map(requirements);
        let is_given = |need: &Expr| self.given.contains(need);
        for need in needs.iter().flatten().filter(|need| !is_given(need) && !needs.iter().all(|own| own.contains(need)))
        {
            let Some((relation @ (Function::Less | Function::LessEqual), gap)) = as_comparison(need) else { continue };
            let (positive, sign) = (gap.negated(), if relation == Function::Less { ">" } else { ">=" });
            if !positive.sign().is_nonnegative() && !Op::Norm.is(&positive) {
                self.workspace.remarks.add(format!("provided `{} {sign} 0`", matrix::text(&positive, Style::Plain)?));
            }
        }
        let [before, after] = self
            .sides
            .each_ref()
            .map(|side| postorder([side]).into_iter().filter_map(|part| Op::Inverse.operand(part)).collect_vec());
        for matrix in after.iter().filter(|matrix| !before.contains(matrix)) {
            self.workspace.remarks.add(format!("provided `{}` is invertible", matrix::text(matrix, Style::Plain)?));
        }
        Ok(())
    }
}

fn filled(name: Symbol, shape: Shape, is_symmetric: bool, entry: &mut impl FnMut(Symbol, &[usize]) -> Expr) -> Value {
    let mut entries: Vec<Expr> = Vec::new();
    for position in 0..shape.count() {
        entries.push(match shape.indexes(position)[..] {
            [i, j] if is_symmetric && j < i => entries[(j - 1) * shape.dimensions()[1] + i - 1].clone(),
            ref indexes => entry(name, indexes),
        });
    }
    Value::listed(shape, entries)
}
