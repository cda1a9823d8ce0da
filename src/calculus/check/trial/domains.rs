//! Where the domains of the two sides differ, and the points of them that stand alone.

use itertools::Itertools;

use super::Trial;
use crate::calculus::check::precise::Gap;
use crate::calculus::check::sample::{Place, Probe, Survey};
use crate::diagnostic::Result;
use crate::expr::{Expr, Function};

/// How many probes may be tried in high precision to confirm one condition.
const MAX_WITNESSES: usize = 4;

impl Trial<'_> {
    /// The conditions that only one side imposes, and whether the claim holds at the isolated points of the domain.
    pub fn examine_domains(&mut self) -> Result<(Vec<Expr>, bool)> {
        let needs = [&self.original.left, &self.original.right].map(Survey::requirements);
        let is_closed = |need: &Expr| need.as_call(Function::LessEqual).is_some();
        let may_be_isolated = !self.claim.given.is_one() || needs.iter().flatten().any(is_closed);
        let is_free = |need: &Expr| need.free_symbols().iter().all(|&symbol| self.original.depends_on(symbol));
        let suspects = (0..2).flat_map(|side| needs[side].iter().map(move |need| (side, need)));
        let suspects = suspects.filter(|(side, need)| is_free(need) && !needs[1 - side].contains(need)).collect_vec();
        if suspects.is_empty() && !may_be_isolated || self.claim.is_rounded {
            return Ok((Vec::new(), true));
        }

        let sides = [self.claim.left.clone(), self.claim.right.clone()];
        let (survey, probes) = self.survey(false)?;
        let concrete_needs =
            sides.each_ref().map(|side| [Survey::requirements(side), vec![self.claim.given.clone()]].concat());
        let mut conditions = Vec::new();
        for (side, suspect) in suspects {
            let concrete = self.instance.of(suspect)?;
            let is_witness = |probe: &&Probe| {
                let fails = |need| survey.meets(need, probe) == Some(false);
                fails(&concrete) && !concrete_needs[1 - side].iter().any(fails)
            };
            let mut witnesses = probes.iter().filter(is_witness).take(MAX_WITNESSES);
            if witnesses.any(|probe| self.has_only(&sides[1 - side], &sides[side], &survey, probe)) {
                conditions.push(suspect.clone());
            }
        }
        let mut isolated = probes.iter().filter(|probe| may_be_isolated && survey.is_isolated(probe));
        let is_clear = isolated.all(|probe| match self.metered(|evaluator| survey.point(probe, evaluator)) {
            Some(point) => self.read(&point, true).map_or_else(|gap| gap == Gap::Undefined, |reading| reading.holds),
            None => true,
        });
        Ok((conditions, is_clear))
    }

    /// Whether, in high precision, one side is defined at a probe and the other is not.
    fn has_only(&mut self, defined: &Expr, undefined: &Expr, survey: &Survey, probe: &Probe) -> bool {
        let given = self.claim.given.clone();
        self.metered(|evaluator| {
            let Some(point) = survey.point(probe, evaluator) else { return false };
            evaluator.arithmetic.lenient = probe.place != Place::Between;
            evaluator.at(&point).value(undefined).err() == Some(Gap::Undefined)
                && evaluator.holds(&given) == Ok(true)
                && evaluator.value(defined).is_ok()
        })
    }
}
