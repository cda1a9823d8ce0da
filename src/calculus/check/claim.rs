//! One scalar claim, and the order in which proof and sampling are tried on it.

use itertools::Itertools;

use super::sample::{Demands, Instance};
use super::trial::{Counted, Domains, Refutation, Trial, Until};
use super::{Evidence, Judgement, Law, Minimizer, Premises, Prover, Verdict, has_floats, induction, proof, slip};
use crate::calculus::domain::as_comparison;
use crate::calculus::polynomial::Budget;
use crate::calculus::summation::{is_whole, may_be_negative};
use crate::calculus::sums::written_out;
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Fold, Function, Symbol, postorder};

/// Sums up to this long are written out if they cannot be proved equal as sums.
const MAX_UNROLLED_TERMS: usize = 200;
const MAX_UNROLLED_BODY: u64 = 1000;
const MAX_UNROLLING_WORK: usize = 3_000_000;
/// The floating-point operations allowed for trying more and more terms.
const MAX_COUNTING_WORK: u64 = 40_000_000;

#[derive(Clone)]
pub struct Claim {
    pub left: Expr,
    pub right: Expr,
    /// What must hold, if it is not that the sides are equal.
    pub test: Option<Expr>,
    pub given: Expr,
    /// Whether the test is that the sides agree to the digits typed.
    pub is_rounded: bool,
    pub laws: Vec<Law>,
    pub minimizer: Option<Minimizer>,
    pub prover: Option<Prover>,
}

impl Claim {
    pub fn equality(left: Expr, right: Expr, premises: &Premises) -> Self {
        let Premises { given, laws, minimizer, prover } = premises.clone();
        Self { left, right, test: None, given, is_rounded: false, laws, minimizer, prover }
    }

    /// A formula that is negative, or at least not positive, where the claim fails.
    pub fn margin(&self) -> Option<Expr> {
        Some(match self.test.as_ref().map(as_comparison) {
            None => -(&self.left - &self.right).abs(),
            Some(Some((Function::NotEqual, gap))) => gap.pow(2),
            Some(comparison) => -comparison?.1,
        })
    }

    pub fn formulas(&self) -> Vec<&Expr> {
        [&self.left, &self.right].into_iter().chain(&self.test).collect()
    }

    pub fn depends_on(&self, symbol: Symbol) -> bool {
        self.left.depends_on(symbol) || self.right.depends_on(symbol)
    }

    pub fn map(&self, mut change: impl FnMut(&Expr) -> Result<Expr>) -> Result<Self> {
        let test = self.test.as_ref().map(&mut change).transpose()?;
        let (left, right, given) = (change(&self.left)?, change(&self.right)?, change(&self.given)?);
        Ok(Self { left, right, given, test, ..self.clone() })
    }

    pub fn has_floats(&self) -> bool {
        has_floats(self.formulas())
    }

    pub fn is_proved(&self) -> bool {
        if self.is_rounded || self.has_floats() {
            return false;
        }
        let is_short = |fold: &Fold, count| count <= MAX_UNROLLED_TERMS && fold.body.tree_size() < MAX_UNROLLED_BODY;
        let term_by_term = || self.map(|formula| written_out(formula, &is_short, &Budget::new(MAX_UNROLLING_WORK)));
        let has_fold = self.left.has_fold() || self.right.has_fold();
        let by_induction = || self.test.is_none() && induction::proves_equal(&self.left, &self.right, &self.given);
        self.is_proved_as_written()
            || has_fold && (term_by_term().is_ok_and(|claim| claim.is_proved_as_written()) || by_induction())
    }

    fn is_proved_as_written(&self) -> bool {
        match &self.test {
            Some(test) => proof::holds(test, &self.given) || self.prover.is_some_and(|holds| holds(test, &self.given)),
            None => proof::equal(&self.left, &self.right, &self.given),
        }
    }

    pub fn judge(&self) -> Result<Judgement> {
        let (given, values, demands) = Demands::of(&self.formulas(), &self.given, &self.laws, &[])?;
        let mut claim = Self { given, ..self.clone() }.map(|formula| values.apply(formula))?;
        let ranges = claim.forward_ranges();
        claim.given = Expr::all([&claim.given].into_iter().chain(&ranges));
        let mut judgement = claim.judge_as_stated(&demands)?;
        if let Some(counterexample) = &mut judgement.counterexample {
            values.complete(counterexample)?;
        } else {
            judgement.conditions.extend(ranges);
            let fractions = claim.lengths().into_iter().filter(|length| !is_whole(length));
            judgement.conditions.extend(fractions.map(|length| length.with(Function::Mod, 1).with(Function::Equal, 0)));
        }
        Ok(judgement)
    }

    /// Of the ranges that depend on the claim's own symbols.
    fn lengths(&self) -> Vec<Expr> {
        let parts = postorder(self.formulas().into_iter().filter(|formula| formula.has_fold()));
        let lengths = parts.into_iter().filter_map(Expr::as_fold).map(|fold| {
            let (first, last) = fold.domain.ends();
            last - first + 1
        });
        let is_free = |length: &Expr| length.free_symbols().iter().all(|&symbol| self.depends_on(symbol));
        lengths.unique().filter(|length| is_free(length) && !length.is_constant()).collect()
    }

    /// That no range runs backwards, which a proof takes for granted, for each that could.
    fn forward_ranges(&self) -> Vec<Expr> {
        let doubtful = self.lengths().into_iter().filter(may_be_negative);
        let conditions = doubtful.map(|length| Expr::zero().with(Function::LessEqual, length));
        conditions.filter(|condition| self.given.is_one() || !proof::holds(condition, &self.given)).collect()
    }

    fn judge_as_stated(&self, demands: &Demands) -> Result<Judgement> {
        let is_total = self.given.is_one() && self.formulas().iter().all(|formula| formula.is_total());
        if is_total && self.left == self.right && self.test.is_none() && !self.has_floats() {
            return Ok(Verdict::Proved.into());
        }
        let instances = Instance::all(&self.formulas(), &self.given, demands)?;
        let mut trials: Vec<Trial> = instances.iter().map(|instance| Trial::new(self, instance)).try_collect()?;

        // One point first: it exposes most slips before any algebra, and shows that the claim is about something.
        if let Some(refutation) = search(&mut trials, Until::FirstAgreement)? {
            return Ok(self.refuted(refutation, &instances));
        }
        // A function may well obey the assumptions though none of the stand-ins does.
        let has_subject = is_total || !demands.is_empty() || trials.iter().any(|trial| trial.agreements > 0);
        let is_proved = has_subject && self.is_proved();
        interrupt::check()?;
        let Domains { conditions, fails_at_isolated_point } =
            match trials.iter_mut().max_by_key(|trial| trial.agreements) {
                Some(trial) => trial.examine_domains()?,
                None => Domains::default(),
            };
        if is_proved && !fails_at_isolated_point {
            return Ok(Judgement { conditions, ..Verdict::Proved.into() });
        }

        if let Some(refutation) = search(&mut trials, Until::Exhausted)? {
            return Ok(self.refuted(refutation, &instances));
        }
        if let Some(refutation) = trials.iter_mut().find_map(|trial| trial.search_widely().transpose()) {
            return Ok(self.refuted(refutation?, &instances));
        }
        let (mut terms, mut is_doubtful) = (None, false);
        let known = trials.iter().flat_map(Trial::points_inside).collect_vec();
        let unsized_instances = Instance::of_any_size(&self.formulas(), &self.given, demands)?;
        for instance in &unsized_instances {
            let work = MAX_COUNTING_WORK / unsized_instances.len() as u64;
            match Trial::new(self, instance)?.search_counts(&known, work)? {
                Some(Counted::Refuted(refutation)) => return Ok(refutation.counterexample.into()),
                Some(Counted::Holds { largest, is_running_out }) => {
                    (terms, is_doubtful) = (terms.max(Some(largest)), is_doubtful || is_running_out);
                }
                None => {}
            }
        }
        let Some(fruitful) = trials.iter().find(|trial| trial.agreements > 0) else {
            return Ok(Judgement { hint: demands.hint(&instances), ..Verdict::Undecided.into() });
        };
        if let Some(counterexample) = fruitful.refute_exactly() {
            return Ok(counterexample.into());
        }
        let points = trials.iter().map(|trial| trial.agreements).sum();
        let evidence = Some(Evidence { points, terms, is_precise: trials.iter().all(|trial| trial.is_precise) });
        let verdict = if is_doubtful { Verdict::Undecided } else { Verdict::Agrees };
        Ok(Judgement { conditions, evidence, ..verdict.into() })
    }

    fn refuted(&self, Refutation { point, counterexample }: Refutation, instances: &[Instance]) -> Judgement {
        let hint = if self.test.is_none() { slip::likely(self, instances, &point) } else { None };
        Judgement { hint, ..counterexample.into() }
    }
}

fn search(trials: &mut [Trial], until: Until) -> Result<Option<Refutation>> {
    for trial in trials {
        let refutation = trial.search(until)?;
        if refutation.is_some() || trial.has_reached(until) {
            return Ok(refutation);
        }
    }
    Ok(None)
}
