//! Concrete stand-ins for what has no value at a point: unknown functions, long vectors, and numbers of terms.

use dashu_ratio::RBig;
use itertools::Itertools;

use super::stand_in::Variant;
use super::{Demands, stand_in, substitution};
use crate::calculus::check::{Counterexample, Finding, Law, whole_symbols};
use crate::calculus::polynomial::Budget;
use crate::calculus::precise::{Point, Real};
use crate::calculus::sums::written_out;
use crate::calculus::{derivative, tidy};
use crate::diagnostic::Result;
use crate::expr::{Expr, Fold, Node, Number, Substitution, Symbol, postorder, rewrite};

/// Sums up to this long are written out, so that their terms' thresholds and entries are seen.
const MAX_UNROLLED_TERMS: usize = 12;
const MAX_UNROLLED_BODY: u64 = 400;
const MAX_UNROLLING_WORK: usize = 2_000_000;
/// What is put for the symbols that count terms, in turn, until the assumptions have let enough choices through.
const WHOLE_NUMBERS: [i64; 10] = [2, 3, 1, 5, 4, 8, 13, 21, 101, 1001];
/// How many choices are wanted if nothing is assumed of the functions, and if something is.
const TRIALS: usize = stand_in::GENERIC;
const LAWFUL_TRIALS: usize = 10;
/// A stand-in is kept if it obeys a law for any of these values of the law's parameters.
const PARAMETER_VALUES: [(i64, u64); 4] = [(10, 1), (1, 10), (1, 1), (-1, 1)];
const MAX_PARAMETER_CHOICES: usize = 16;
const MAX_OWN_COUNTS: usize = 16;

/// One choice of stand-ins, after which only scalar symbols are free.
pub struct Instance {
    whole: Vec<(Symbol, Expr)>,
    /// Each unknown function or long vector as applied to plain symbols, with its formula in them.
    stand_ins: Vec<(Expr, Expr)>,
    /// The laws that the stand-ins obey for some values of the other symbols only.
    laws: Vec<Law>,
}

/// The whole numbers at and beside those in the formulas.
pub fn own_counts(formulas: &[&Expr]) -> Vec<u64> {
    let own =
        postorder(formulas.iter().copied()).into_iter().filter_map(|part| part.as_number()?.abs().floor().to_i64());
    own.flat_map(|n| [n as u64, n as u64 + 1]).filter(|&n| n > 0).unique().take(MAX_OWN_COUNTS).collect()
}

impl Instance {
    /// Several choices if there is anything to choose, and otherwise one.
    pub fn all(formulas: &[&Expr], given: &Expr, demands: &Demands) -> Result<Vec<Self>> {
        let symbols = whole_symbols(&[formulas, &[given]].concat());
        let numbers = WHOLE_NUMBERS.into_iter().chain(own_counts(&[given]).into_iter().map(|n| n as i64)).collect_vec();
        let mut counts = Vec::new();
        for start in 0..if symbols.is_empty() { 1 } else { numbers.len() } {
            let numbers = numbers.iter().cycle().skip(start).map(|&n| Expr::integer(n));
            let whole = symbols.iter().copied().zip(numbers).collect_vec();
            if symbols.is_empty() || !Substitution::from_iter(whole.iter().cloned()).apply(given)?.is_zero() {
                counts.push(whole);
            }
        }
        Self::choose(formulas, given, demands, &counts)
    }

    /// Choices that leave the numbers of terms as symbols, if there are any.
    pub fn of_any_size(formulas: &[&Expr], given: &Expr, demands: &Demands) -> Result<Vec<Self>> {
        let has_count = !whole_symbols(&[formulas, &[given]].concat()).is_empty();
        Self::choose(formulas, given, demands, &Vec::from_iter(has_count.then(Vec::new)))
    }

    fn choose(
        formulas: &[&Expr],
        given: &Expr,
        demands: &Demands,
        counts: &[Vec<(Symbol, Expr)>],
    ) -> Result<Vec<Self>> {
        let formulas = formulas.iter().copied().chain([given]).chain(demands.formulas()).collect_vec();
        let wanted = if demands.laws.is_empty() { TRIALS } else { LAWFUL_TRIALS };
        let has_function =
            postorder(formulas.iter().copied()).iter().any(|part| matches!(part.node(), Node::Unknown(_)));
        let is_assumed = has_function && !(demands.is_empty() && given.is_one());
        let (mut instances, mut seen) = (Vec::new(), Vec::new());
        let mut rng = fastrand::Rng::with_seed(5);
        for variant in if is_assumed { &Variant::ALL[..] } else { &[Variant::Plain] } {
            let wanted = instances.len() + if *variant == Variant::Plain { wanted } else { TRIALS };
            let rounds = if *variant == Variant::Plain { 4 * stand_in::CHOICES } else { stand_in::CHOICES };
            for round in 0..if demands.is_empty() { TRIALS } else { rounds } {
                let Some(whole) = counts.iter().cycle().nth(instances.len()).filter(|_| instances.len() < wanted)
                else {
                    break;
                };
                let mut instance = Self { whole: whole.clone(), stand_ins: Vec::new(), laws: Vec::new() };
                // Functions are first all of one kind, and then of different kinds by chance.
                instance.choose_stand_ins(&formulas, *variant, || match round {
                    ..stand_in::CHOICES => round,
                    _ => rng.usize(..stand_in::CHOICES),
                })?;
                let key = (instance.whole.clone(), instance.stand_ins.clone());
                if !seen.contains(&key) {
                    seen.push(key);
                    instances.extend(instance.meeting(demands)?);
                }
            }
        }
        Ok(instances)
    }

    fn choose_stand_ins(
        &mut self,
        formulas: &[&Expr],
        variant: Variant,
        mut choice: impl FnMut() -> usize,
    ) -> Result<()> {
        let unrolled: Vec<Expr> = formulas.iter().map(|formula| self.unroll(formula)).try_collect()?;
        let is_taken = |symbol| formulas.iter().any(|formula| formula.depends_on(symbol));
        for expr in postorder(&unrolled) {
            let Some(name) = name_of(expr).filter(|&name| self.stand_in(name).is_none()) else { continue };
            let (count, variety) = (expr.children().count(), self.stand_ins.len() as i64);
            if let Node::Unknown(_) = expr.node() {
                let parameters = parameters(["u", "v", "w"], count, is_taken);
                let body = variant.of(&parameters, choice(), variety);
                self.stand_ins.push((Expr::unknown(name, vec![0; count], parameters), body));
            } else if expr.children().any(|index| index.as_number().is_none()) {
                let indexes = parameters(["i", "j", "k"], count, is_taken);
                let body = stand_in::sequence(&indexes, choice(), variety);
                self.stand_ins.push((expr.with_children(indexes), body));
            }
        }
        Ok(())
    }

    /// With its stand-ins moved to take the values that are assumed, unless they then break a law.
    fn meeting(mut self, demands: &Demands) -> Result<Option<Self>> {
        if !demands.residuals.is_empty() && !self.interpolate(demands)? {
            return Ok(None);
        }
        for law in &demands.laws {
            let law = law.with_whole_indexes().map(|condition| self.of(condition))?;
            let parameters = law.parameters();
            let values = PARAMETER_VALUES.map(|(above, below)| Expr::ratio(above, below));
            let choices = parameters.iter().map(|&symbol| values.clone().map(|value| (symbol, value)));
            let choices = choices.multi_cartesian_product().take(MAX_PARAMETER_CHOICES);
            if !choices
                .map(|choice| law.holds(&choice.into_iter().collect()))
                .process_results(|mut all| all.contains(&true))?
            {
                return Ok(None);
            }
            self.laws.extend((!parameters.is_empty()).then_some(law));
        }
        Ok(Some(self))
    }

    fn interpolate(&mut self, demands: &Demands) -> Result<bool> {
        let mut coefficients = Vec::new();
        for (pattern, body) in &mut self.stand_ins {
            let Node::Unknown(unknown) = pattern.node() else { continue };
            let (correction, more) = stand_in::correction(unknown.name, &unknown.args, demands.degree());
            *body = &*body + correction;
            coefficients.extend(more);
        }
        let residuals: Vec<Expr> = demands.residuals.iter().map(|residual| self.of(residual)).try_collect()?;
        let Some(values) = stand_in::interpolate(&residuals, &coefficients)? else { return Ok(false) };
        for (_, body) in &mut self.stand_ins {
            *body = tidy(&values.iter().fold(body.clone(), |body, (symbol, value)| body.replace(*symbol, value)));
        }
        Ok(true)
    }

    /// `given` with the stand-ins put in, and with a sample of what the laws ask of the other symbols.
    pub fn assuming(&self, given: &Expr) -> Result<Expr> {
        let conditions = [self.of(given)].into_iter().chain(self.laws.iter().map(Law::sampled));
        conditions.process_results(|conditions| Expr::all(conditions))
    }

    pub fn obeys_laws_at(&self, point: &Point) -> Result<bool> {
        self.laws.iter().map(|law| law.holds(&substitution(point))).process_results(|mut all| !all.contains(&false))
    }

    pub fn has_stand_ins(&self) -> bool {
        !self.stand_ins.is_empty()
    }

    fn stand_in(&self, name: Symbol) -> Option<&(Expr, Expr)> {
        self.stand_ins.iter().find(|(pattern, _)| name_of(pattern) == Some(name))
    }

    fn unroll(&self, formula: &Expr) -> Result<Expr> {
        let formula = Substitution::from_iter(self.whole.iter().cloned()).apply(formula)?;
        let is_short = |fold: &Fold, count| count <= MAX_UNROLLED_TERMS && fold.body.tree_size() <= MAX_UNROLLED_BODY;
        Ok(written_out(&formula, &is_short, &Budget::new(MAX_UNROLLING_WORK)).unwrap_or(formula))
    }

    /// The formula with the stand-ins put in. An entry such as `w[2]` becomes a symbol of that name.
    pub fn of(&self, formula: &Expr) -> Result<Expr> {
        rewrite(&self.unroll(formula)?, |expr| {
            let Some(name) = name_of(&expr) else { return Ok(expr) };
            let Some((pattern, body)) = self.stand_in(name) else { return Ok(Expr::named(&expr.to_string())) };
            let mut body = body.clone();
            if let Node::Unknown(unknown) = expr.node() {
                for (parameter, &order) in pattern.children().zip(&unknown.orders) {
                    body = (0..order).try_fold(body, |body, _| derivative(&body, parameter))?;
                }
            }
            let parameters = pattern.children().filter_map(Expr::as_symbol);
            Substitution::from_iter(parameters.zip(expr.children().cloned())).apply(&body)
        })
    }

    /// The vector that a symbol such as `w[2]` is an entry of, or else the symbol itself.
    pub fn origin(symbol: Symbol) -> Symbol {
        symbol.name().split_once('[').map_or(symbol, |(vector, _)| Symbol::new(vector))
    }

    pub fn counterexample(&self, point: &Point, finding: Finding) -> Counterexample {
        let point = point.iter().map(|(symbol, value)| (*symbol, coordinate(value)));
        let point = self.whole.iter().cloned().chain(point).collect();
        Counterexample { point, stand_ins: self.stand_ins.clone(), entry: Vec::new(), finding }
    }
}

/// As a decimal if that ends, unless it is a fraction as simple as `1/8`, or a whole number short enough to read.
fn coordinate(value: &Real) -> Expr {
    let Real::Exact(value) = value else { return Expr::float(value.to_f64()) };
    let is_simple = *value.denominator() <= 9u8.into() && value.to_f64().value().abs() < 1e12;
    let decimal = !is_simple && (value * RBig::from(10).pow(60)).is_int();
    Number::Exact { value: value.clone(), decimal }.into()
}

fn parameters(names: [&str; 3], count: usize, is_taken: impl Fn(Symbol) -> bool) -> Vec<Expr> {
    let name = |k: usize| names.get(k).map_or_else(|| format!("{}{}", names[0], k + 1), |name| name.to_string());
    let free = (0..).map(|k| Symbol::new(&name(k))).filter(|&symbol| !is_taken(symbol));
    free.take(count).map(Expr::symbol).collect()
}

/// That of an unknown function or a vector variable.
pub fn name_of(expr: &Expr) -> Option<Symbol> {
    match expr.node() {
        Node::Unknown(unknown) => Some(unknown.name),
        Node::Element { array, .. } if array.is_variable() => Some(array.name()),
        _ => None,
    }
}
