//! One suite over every way of running a tape.

use super::*;
use crate::expr::{Array, Domain, Expr, FoldKind, Function, Shape, Signature, Symbol, Value, read};

const AWKWARD: [f64; 17] = [
    0.0,
    1.0,
    -1.0,
    0.5,
    -2.5,
    3.0,
    1e-9,
    -1e-300,
    5e-324,
    40.0,
    -800.0,
    1e22,
    std::f64::consts::PI,
    1e308,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

fn every_op() -> impl Iterator<Item = Op> {
    let basic = [Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Neg, Op::Sqrt, Op::Cbrt, Op::Pow, Op::GuardedMul];
    basic.into_iter().chain(Function::ALL.iter().copied().map(Op::Call))
}

fn triples() -> Vec<[f64; 3]> {
    AWKWARD.iter().flat_map(|&a| AWKWARD.iter().map(move |&b| [a, b, 7.0])).collect()
}

/// The tape that replaces the first of three numbers by the operation on them.
fn straight_line(op: Op) -> Tape {
    let mut circuit = Circuit::default();
    let [a, b, c] = [0, 1, 2].map(|position| circuit.input(0, position));
    let result = circuit.apply(op, &[a, b, c][..op.arity()]);
    circuit.tape(&[Circuit::output(0, 0, result), Circuit::output(0, 1, b), Circuit::output(0, 2, c)])
}

fn same_bits(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

#[test]
fn scalars_and_native_code_agree_to_the_bit() {
    for op in every_op() {
        let tape = straight_line(op);
        let native = Native::compile(&tape, 3);
        assert!(native.is_some() || !cfg!(target_arch = "x86_64"));
        for triple @ [a, b, c] in triples() {
            let (mut interpreted, mut compiled) = (triple.to_vec(), triple);
            tape.repeat_in_doubles(&mut interpreted, 1);
            assert!(same_bits(interpreted[0], op.apply(a, b, c)), "{op:?} of {triple:?}");
            if let Some(native) = &native {
                native.repeat(&mut compiled, 1);
                assert!(same_bits(compiled[0], interpreted[0]), "{op:?} of {triple:?}");
            }
        }
    }
}

#[test]
fn lanes_agree_with_scalars_to_a_few_ulps() {
    let triples = triples();
    let columns: Vec<Vec<f64>> = (0..3).map(|k| triples.iter().map(|triple| triple[k]).collect()).collect();
    for op in every_op() {
        let mut circuit = Circuit::default();
        let last = circuit.whole(triples.len());
        let scope = circuit.open(Scope::TOP, Circuit::ONE, last, triples.len() as f64);
        let row = circuit.counter(scope);
        let operands: Vec<Wire> = (0..op.arity()).map(|k| circuit.load(Place::given(k), row)).collect();
        let value = circuit.apply(op, &operands);
        let mut streams = [Vec::new()];
        circuit.tape(&[Effect::Push { scope, stream: 0, value }]).run(
            &[&columns[0], &columns[1], &columns[2]],
            &mut [],
            &mut streams,
        );
        assert_eq!(streams[0].len(), triples.len());
        for (&[a, b, c], &got) in triples.iter().zip(&streams[0]) {
            let wanted = op.apply(a, b, c);
            let is_near = (got - wanted).abs() <= 4.0 * f64::EPSILON * wanted.abs() + 1e-323;
            assert!(is_near || same_bits(got, wanted), "{op:?}({a:e}, {b:e}) is {got:e} in lanes and {wanted:e} alone");
        }
    }
}

fn at(formula: &str, x: f64) -> f64 {
    let formulas = Formulas::new(&[read::formula(formula).unwrap()], &Signature::scalars([Symbol::new("x")])).unwrap();
    let (single, many) = (formulas.at(&[x])[0], formulas.at_many(&[&[x; 9]])[0][8]);
    assert!((single - many).abs() <= 1e-15 * single.abs() || same_bits(single, many), "{formula}: {single} and {many}");
    single
}

#[test]
fn exponentials_neither_overflow_nor_cancel() {
    for (formula, x, wanted) in [
        ("ln(1 + exp(x))", 800.0, 800.0),
        ("ln(1 + exp(x))", -40.0, 4.248354255291589e-18),
        ("1 - tanh(x)^2", 20.0, 1.6993417021166356e-17),
        ("ln(cosh(x))", -800.0, 800.0 - std::f64::consts::LN_2),
        ("ln(cosh(x))", 1e-10, 5e-21),
        ("exp(x)/(1 + exp(x))", 800.0, 1.0),
        ("ln(1 - 1/(1 + exp(-x)))", 800.0, -800.0),
        ("ln(exp(x) + exp(x + 1) + 2)", 1000.0, 1001.3132616875182),
        ("exp(x)/(exp(x) + exp(2*x - 1000))", 1000.0, 0.5),
        ("(exp(x) - exp(-x))/(exp(x) + exp(-x))", -900.0, -1.0),
    ] {
        assert!((at(formula, x) / wanted - 1.0).abs() < 1e-14, "{formula}");
    }
}

#[test]
fn powers_are_real() {
    assert_eq!(
        [at("x^(1/3)", -8.0), at("x^(2/3)", -8.0), at("x^(-3/2)", 4.0), at("x^(3/5)", -1.0)],
        [-2.0, 4.0, 0.125, -1.0]
    );
    assert!(at("sqrt(x)^2", -1.0).is_nan() && at("x/x", 0.0).is_nan() && at("0*ln(x)", -1.0).is_nan());
    assert_eq!(at("floor(x/49)", 49.0), 1.0);
}

fn sum(index: &str, last: impl Into<Expr>, body: Expr) -> Expr {
    Expr::fold(FoldKind::Sum, Symbol::new(index), Domain::Range(Expr::one(), last.into()), body)
}

#[test]
fn loops_give_the_closed_forms() {
    let (i, j) = (Expr::named("i"), Expr::named("j"));
    assert_eq!(number(&sum("i", 1_000_003, i.clone())), Ok(1_000_003.0 * 1_000_004.0 / 2.0));
    assert_eq!(number(&sum("i", 300, sum("j", &i, j.clone()))), Ok(300.0 * 301.0 * 302.0 / 6.0));
    assert_eq!(number(&sum("i", 300, sum("j", 50, &i * &j).pow(2))), Ok(1275.0 * 1275.0 * 9_045_050.0));
    assert_eq!(number(&sum("i", 50, Expr::from(2).pow(&i) + Expr::from(-1).pow(&i))), Ok(2f64.powi(51) - 2.0));
    assert_eq!(number(&sum("i", 33, Expr::from(3).pow(&i))), Ok(8_338_590_849_833_283.0));
    let mean = sum("i", 1001, i.clone()) / 1001;
    assert_eq!(number(&sum("i", 1001, (&i - mean).pow(2))), Ok(500.0 * 501.0 * 1001.0 / 3.0));
}

#[test]
fn threads_do_not_change_the_bits() {
    let series = sum("i", 200_000, read::formula("sin(i)/i").unwrap());
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| number(&series).unwrap())
    };
    assert_eq!(on(1).to_bits(), on(5).to_bits());
    assert!((on(2) - (std::f64::consts::PI - 1.0) / 2.0).abs() < 1e-4);
}

#[test]
fn a_fault_names_its_operation_and_place() {
    let message = |expr: &Expr| number(expr).unwrap_err().message;
    assert!(message(&read::formula("2 + sqrt(1 - 3)").unwrap()).contains("sqrt(-2)"));
    assert!(message(&read::formula("asin(1.00000001)").unwrap()).contains("asin(1.00000001)"));
    assert!(message(&read::formula("1/tan(pi/2)").unwrap()).contains("tan(1.5708) is undefined"));
    assert!(message(&read::formula("exp(-1/(1 - 1))").unwrap()).contains("division by zero"));
    assert!(message(&sum("i", 500, read::formula("ln(400 - i)").unwrap())).ends_with("at i = 400"));
    let ones = Value::floats(Shape::Vector(99), vec![1.0; 99]);
    assert!(message(&sum("i", 100, ones.entry(&[Expr::named("i")]))).contains("index 100"));
    assert!(message(&Array::variable(Symbol::new("w"), 3).element(vec![Expr::one()])).contains("`w` has no value"));
}

#[test]
fn a_loop_with_an_undefined_or_endless_range_is_undefined() {
    let series = sum("i", read::formula("sqrt(x)").unwrap(), Expr::named("i").recip());
    let formulas = Formulas::new(&[series], &Signature::scalars([Symbol::new("x")])).unwrap();
    assert_eq!(formulas.at(&[4.0]), [1.5]);
    assert!([-1.0, 1e300].iter().all(|&x| formulas.at(&[x])[0].is_nan()));
}

#[test]
fn half_a_row_is_no_index() {
    let matrix = Value::floats(Shape::Matrix(40, 2), vec![1.0; 80]);
    let first_of = |row: Expr| number(&sum("i", 40, matrix.entry(&[row, Expr::one()])));
    assert_eq!(first_of(Expr::named("i")), Ok(40.0));
    assert!(first_of((Expr::named("i") + 1) / 2).is_err());
}

/// Forty operations on three numbers, each on earlier results. They round alike in every evaluator.
fn random_gates(circuit: &mut Circuit, inputs: [Wire; 3], seed: u64) -> Wire {
    let exact = [Function::Abs, Function::Max, Function::Less, Function::If, Function::Floor].map(Op::Call);
    let ops = [&[Op::Add, Op::Sub, Op::Mul, Op::Add, Op::Mul, Op::Div, Op::Neg, Op::GuardedMul][..], &exact].concat();
    let mut random = fastrand::Rng::with_seed(seed);
    let mut wires = [&inputs[..], &[circuit.constant(0.3), circuit.constant(-2.0)]].concat();
    for _ in 0..40 {
        let op = *random.choice(&ops).unwrap();
        let operands: Vec<Wire> = (0..op.arity()).map(|_| *random.choice(&wires).unwrap()).collect();
        wires.push(circuit.apply(op, &operands));
    }
    wires[wires.len() - 4..].iter().fold(inputs[0], |sum, &wire| circuit.add(sum, wire))
}

#[test]
fn random_circuits_agree_in_scalars_lanes_and_native_code() {
    const ROWS: usize = 300;
    let mut random = fastrand::Rng::with_seed(0);
    let columns: [Vec<f64>; 3] = std::array::from_fn(|_| (0..ROWS).map(|_| 4.0 * random.f64() - 2.0).collect());
    for seed in 0..60 {
        let mut circuit = Circuit::default();
        let inputs = [0, 1, 2].map(|position| circuit.input(0, position));
        let result = random_gates(&mut circuit, inputs, seed);
        let scalars = circuit.tape(&[Circuit::output(0, 0, result)]);
        let native = Native::compile(&scalars, 3);

        let mut circuit = Circuit::default();
        let last = circuit.whole(ROWS);
        let scope = circuit.open(Scope::TOP, Circuit::ONE, last, ROWS as f64);
        let row = circuit.counter(scope);
        let inputs = [0, 1, 2].map(|slice| circuit.load(Place::given(slice), row));
        let value = random_gates(&mut circuit, inputs, seed);
        let mut lanes = [Vec::new()];
        let slices = columns.each_ref().map(Vec::as_slice);
        circuit.tape(&[Effect::Push { scope, stream: 0, value }]).run_in_doubles(&slices, &mut [], &mut lanes);

        for (row, &in_lanes) in lanes[0].iter().enumerate() {
            let mut compiled = slices.map(|column| column[row]);
            let mut interpreted = compiled.to_vec();
            scalars.repeat_in_doubles(&mut interpreted, 1);
            assert!(in_lanes == interpreted[0] || same_bits(in_lanes, interpreted[0]), "seed {seed}, row {row}");
            native.iter().for_each(|native| native.repeat(&mut compiled, 1));
            assert!(native.is_none() || same_bits(compiled[0], interpreted[0]), "seed {seed}, row {row}");
        }
    }
}

/// Whether a tape writes the same once it is hot as while it is interpreted, with each set of vector instructions.
fn is_same_when_hot(tape: &Tape, inputs: &[&[f64]], length: usize) -> bool {
    let run = |tape: &Tape| {
        let mut output = vec![0.0; length];
        tape.run_in_doubles(inputs, &mut [&mut output], &mut []);
        output
    };
    let narrower = std::iter::empty();
    #[cfg(target_arch = "x86_64")]
    let narrower = narrower.chain(pulp::x86::V3::try_new().map(pulp::Arch::V3));
    let cold = run(tape);
    narrower.chain([tape.arch]).all(|arch| {
        let tape = Tape { arch, ..tape.clone() };
        let hot = std::iter::repeat_with(|| run(&tape)).nth(machine::PASSES_BEFORE_CODE).unwrap();
        cold.iter().zip(hot).all(|(&cold, hot)| same_bits(cold, hot))
    })
}

#[test]
fn generated_code_does_each_operation_as_the_interpreter_does() {
    let triples = triples();
    let columns: Vec<Vec<f64>> = (0..3).map(|k| triples.iter().map(|triple| triple[k]).collect()).collect();
    for op in every_op().filter(|op| op.cost() < 10.0) {
        let mut circuit = Circuit::default();
        let last = circuit.whole(triples.len());
        let scope = circuit.open(Scope::TOP, Circuit::ONE, last, triples.len() as f64);
        let row = circuit.counter(scope);
        let operands: Vec<Wire> = (0..op.arity()).map(|k| circuit.load(Place::given(k), row)).collect();
        let value = circuit.apply(op, &operands);
        let tape = circuit.tape(&[Effect::store(scope, Place::given(0), row, value)]);
        assert!(is_same_when_hot(&tape, &[&columns[0], &columns[1], &columns[2]], triples.len()), "{op:?}");
    }
}

#[test]
fn generated_code_agrees_on_random_circuits_of_any_width_and_with_indexes_out_of_range() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (first, rows) = (random.usize(0..3), *random.choice(&[1, 3, 4, 7, 21, 32, 255, 258]).unwrap());
        let length = rows + random.usize(0..10);
        let columns: [Vec<f64>; 2] = std::array::from_fn(|_| (0..length).map(|_| 4.0 * random.f64() - 2.0).collect());
        let mut circuit = Circuit::default();
        let ends = [0, 1].map(|position| circuit.input(2, position));
        let scope = circuit.open(Scope::TOP, ends[0], ends[1], 100.0);
        let row = circuit.counter(scope);
        let [a, b] = [0, 1].map(|slice| circuit.load(Place::given(slice), row));
        // So many values are needed again at the end that some are spilled, and some pass from kernel to kernel.
        let parts: Vec<Wire> =
            (0..random.u64(12..36)).map(|k| random_gates(&mut circuit, [a, b, row], 100 * seed + k)).collect();
        let wave = circuit.call(Function::Tanh, &[parts[0]]);
        let value = parts.iter().rfold(wave, |all, &part| circuit.sub(part, all));
        let next = circuit.add(row, Circuit::ONE);
        let products = [a, b].map(|factor| circuit.mul(factor, wave));
        let totals = products.map(|term| circuit.gather(vec![(scope, term)], Scope::TOP));
        let (shifted, scalar) =
            (Place::given(0).part(2, length), random_gates(&mut circuit, [totals[0], totals[1], ends[1]], seed));
        let tape = circuit.tape(&[
            Effect::add(scope, shifted, row, value),
            Effect::add(scope, shifted, next, a),
            Circuit::output(0, 0, totals[1]),
            Circuit::output(0, 1, scalar),
        ]);
        let ends = [first as f64, (first + rows - 1) as f64];
        assert!(is_same_when_hot(&tape, &[&columns[0], &columns[1], &ends], length + 3), "seed {seed}");
    }
}

#[test]
fn exponentials_in_lanes_are_within_a_few_ulps_over_their_whole_range() {
    let mut random = fastrand::Rng::with_seed(1);
    let points: Vec<f64> = (0..20_000).map(|k| (random.f64() - 0.5) * [1e-6, 1.0, 6.0, 50.0, 1400.0][k % 5]).collect();
    for (function, exact, ulps) in
        [(Function::Exp, pxfm::f_exp as fn(f64) -> f64, 1.0), (Function::Tanh, pxfm::f_tanh, 3.0)]
    {
        let formulas =
            Formulas::new(&[Expr::named("x").apply(function)], &Signature::scalars([Symbol::new("x")])).unwrap();
        for (&x, got) in points.iter().zip(formulas.at_many(&[&points]).remove(0)) {
            let wanted = exact(x);
            assert!(
                got == wanted || (got - wanted).abs() <= ulps * f64::EPSILON * wanted.abs() + 1e-323,
                "{function:?}({x})"
            );
        }
    }
}

#[test]
fn a_tape_that_would_read_past_its_registers_is_not_valid() {
    let tape = straight_line(Op::Mul);
    assert!(tape.is_valid() && !Tape { scalars: tape.scalars - 1, ..tape.clone() }.is_valid());
    let mut unwritten = Tape { blocks: 1, ..tape };
    unwritten.top.body.push(tape::Step::Push { stream: 0, value: tape::Register::Block(0) });
    assert!(!unwritten.is_valid());
}
