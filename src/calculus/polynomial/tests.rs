use std::cmp::Ordering;

use super::*;

fn random(rng: &mut fastrand::Rng) -> Polynomial {
    let mut term = || {
        let monomial = (0..3).fold(Monomial::ONE, |m, variable| m.times(&Monomial::power(variable, rng.usize(0..3))));
        (monomial, RBig::from(rng.i32(1..9) * if rng.bool() { 1 } else { -1 }))
    };
    Polynomial::from_iter([term(), term(), term()]) + &Polynomial::constant(30)
}

fn with_roots(roots: &[i32], budget: &Budget) -> Polynomial {
    let factors = roots.iter().map(|&root| Polynomial::variable(0) - &Polynomial::constant(root));
    factors.fold(Polynomial::one(), |product, factor| product.mul(&factor, budget).unwrap())
}

#[test]
fn gcd_finds_a_planted_factor() -> Result<()> {
    let (mut rng, budget) = (fastrand::Rng::with_seed(1), &Budget::new(usize::MAX));
    for _ in 0..50 {
        let (common, a) = (random(&mut rng), random(&mut rng));
        let coprime = a.mul(&random(&mut rng), budget)? + &Polynomial::one();
        assert_eq!(common.mul(&a, budget)?.gcd(&common.mul(&coprime, budget)?, budget)?, common.primitive().1);
    }
    Ok(())
}

#[test]
fn square_free_factors_multiply_back() -> Result<()> {
    let (mut rng, budget) = (fastrand::Rng::with_seed(2), &Budget::new(usize::MAX));
    for _ in 0..20 {
        let whole = random(&mut rng).pow(3, budget)?.mul(&random(&mut rng), budget)?;
        let (content, factors) = whole.square_free(budget)?;
        assert!(factors.iter().any(|factor| factor.1 >= 3));
        let product =
            factors.iter().try_fold(Polynomial::constant(content), |p, (f, n)| p.mul(&f.pow(*n, budget)?, budget));
        assert_eq!(product?, whole);
    }
    Ok(())
}

#[test]
fn fractions_have_one_form() -> Result<()> {
    let (mut rng, budget) = (fastrand::Rng::with_seed(3), &Budget::new(usize::MAX));
    for _ in 0..20 {
        let a = Fraction::new(&random(&mut rng), &random(&mut rng), budget)?;
        let b = Fraction::new(&random(&mut rng), &random(&mut rng), budget)?;
        assert_eq!(a.clone().add(&b, budget)?.sub(&b, budget)?, a);
        assert_eq!(a.mul(&b, budget)?.div(&a, budget)?, b);
        assert_eq!(a.clone().sub(&a, budget)?, Fraction::constant(0));
    }
    Ok(())
}

#[test]
fn each_distinct_root_gets_an_interval() -> Result<()> {
    let budget = &Budget::new(usize::MAX);
    let polynomial = with_roots(&[-7, 0, 0, 1, 2, 2, 2, 100], budget);
    let intervals = polynomial.isolate_roots(budget)?;
    assert_eq!(intervals.len(), 5);
    for ((low, high), root) in intervals.iter().zip([-7, 0, 1, 2, 100].map(RBig::from)) {
        assert!(low < &root && &root < high);
        assert_eq!(polynomial.sign_at(&root, budget)?, Ordering::Equal);
    }
    Ok(())
}

#[test]
fn a_huge_power_stops_at_the_budget() {
    let error = with_roots(&[1], &Budget::new(100)).pow(1000, &Budget::new(10_000)).unwrap_err();
    assert!(error.message.contains("limit of 10000"));
}
