//! Formulas to gates.

mod elements;
mod exponentials;
mod folds;
mod store;

use dashu_ratio::RBig;
use rustc_hash::FxHashMap;

pub use folds::{Batch, Shuffle};

use super::{Circuit, Op, Place, Scope, Wire, stabilize};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Error, Result, interrupt};
use crate::expr::{Expr, ExprMap, Function, Node, Number, Signature, Symbol};
use crate::{fail, past_limit};

/// The most gates that the formulas of one circuit may take.
const MAX_GATES: usize = 5_000_000;

/// Where a symbol's value comes from.
#[derive(Clone, Debug)]
pub enum Binding {
    Scalar(Wire),
    /// A vector or matrix in memory.
    Stored(Place),
    /// A vector in memory to differentiate by. Its coordinates are its positions in the slice.
    Variables(Place),
    /// A short vector.
    Wires(Vec<Wire>),
    /// A vector whose entry is this formula in this index, computed where it is used.
    Formula(Symbol, Expr),
}

/// One level of names, and the formulas that depend on no deeper level.
#[derive(Default)]
struct Frame {
    index: Option<(Symbol, Wire)>,
    built: ExprMap<Wire>,
}

pub struct Builder<'a> {
    pub circuit: &'a mut Circuit,
    bindings: FxHashMap<Symbol, Binding>,
    frames: Vec<Frame>,
    /// The entries of vectors bound to formulas.
    entries: FxHashMap<(Symbol, Wire), Wire>,
    /// How many copies of the current formula the sums being written out will make.
    copies: u64,
    /// Sums over these rows see only a batch of them.
    pub batch: Option<Batch>,
    /// The number of each gathered column, by its fingerprint.
    columns: FxHashMap<u128, usize>,
    /// Whether to multiply by the reciprocal of what does not vary: one more rounding, off the critical path.
    pub reciprocals: bool,
    /// Whether the limit on size and Ctrl-C may stop it.
    limited: bool,
}

impl<'a> Builder<'a> {
    pub fn new(circuit: &'a mut Circuit) -> Self {
        Self {
            circuit,
            bindings: FxHashMap::default(),
            entries: FxHashMap::default(),
            frames: vec![Frame::default()],
            copies: 1,
            batch: None,
            columns: FxHashMap::default(),
            reciprocals: false,
            limited: true,
        }
    }

    /// Binds a symbol that no formula built so far has used.
    pub fn bind(&mut self, symbol: Symbol, binding: Binding) {
        self.bindings.insert(symbol, binding);
    }

    /// Reads the parameters from a flat point in a given slice, as variables.
    pub fn bind_point(&mut self, signature: &Signature, slice: usize) {
        for (parameter, offset) in signature.offsets() {
            let place = Place::given(slice).part(offset, parameter.count());
            let binding = match parameter.is_scalar() {
                false => Binding::Variables(place),
                true => Binding::Scalar(self.variable(place, Circuit::ONE)),
            };
            self.bind(parameter.name, binding);
        }
    }

    /// Takes the parameters from one wire for each coordinate.
    pub fn bind_wires(&mut self, signature: &Signature, wires: &[Wire]) {
        for (parameter, offset) in signature.offsets() {
            let own = &wires[offset..][..parameter.count()];
            self.bind(
                parameter.name,
                if parameter.is_scalar() { Binding::Scalar(own[0]) } else { Binding::Wires(own.to_vec()) },
            );
        }
    }

    /// Builds with `index` standing for `wire`.
    pub fn with_index<T>(&mut self, index: Symbol, wire: Wire, build: impl FnOnce(&mut Self) -> T) -> T {
        self.frames.push(Frame { index: Some((index, wire)), built: ExprMap::default() });
        let built = build(self);
        self.frames.pop();
        built
    }

    pub fn build(&mut self, expr: &Expr) -> Result<Wire> {
        if let Node::Number(number) = expr.node() {
            return Ok(self.number(number));
        }
        let level = self.frames.iter().rposition(|frame| frame.index.is_none_or(|(index, _)| expr.depends_on(index)));
        let level = level.unwrap_or(0);
        if let Some(&wire) = self.frames[level].built.get(expr) {
            return Ok(wire);
        }
        if self.limited {
            interrupt::check()?;
            if self.circuit.size() > MAX_GATES {
                past_limit!("this formula is past the limit of {MAX_GATES} operations");
            }
        }
        let wire = deeper(|| self.node(expr))?;
        self.frames[level].built.insert(expr.clone(), wire);
        Ok(wire)
    }

    /// One that does not fit in a double, as in `(x/1000)^110`, is a product of some that do.
    fn number(&mut self, number: &Number) -> Wire {
        let value = number.to_f64();
        if value.is_normal() || number.is_zero() || number.exact().is_none() {
            return self.circuit.constant(value);
        }
        let power = if value.is_infinite() { 1000 } else { -1000 };
        let rest = self.number(&(number * &Number::from(RBig::from(2).pow(-power))));
        self.circuit.scale(2.0_f64.powi(power as i32), rest)
    }

    fn all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Wire>> {
        exprs.into_iter().map(|expr| self.build(expr)).collect()
    }

    fn node(&mut self, expr: &Expr) -> Result<Wire> {
        if let Some(wire) = self.without_overflow(expr)? {
            return Ok(wire);
        }
        match expr.node() {
            Node::Number(_) => self.build(expr),
            Node::Pi => Ok(self.circuit.constant(std::f64::consts::PI)),
            Node::Symbol(symbol) => match self.lookup(*symbol) {
                Some(Binding::Scalar(wire)) => Ok(wire),
                _ => Err(no_value(*symbol)),
            },
            Node::Add(terms) => self.all(terms).map(|terms| self.circuit.sum(terms)),
            Node::Mul(factors) => self.product(factors, Vec::new()),
            Node::Pow(base, exponent) => {
                let base = self.build(base)?;
                match exponent.as_number() {
                    // A power of 0 is left standing only where its base may be undefined.
                    Some(exponent) if !exponent.is_zero() => Ok(self.circuit.power(base, exponent)),
                    _ => self.build(exponent).map(|exponent| self.circuit.apply(Op::Pow, &[base, exponent])),
                }
            }
            Node::Call(function, args) => self.all(args).map(|args| self.circuit.call(*function, &args)),
            Node::Unknown(unknown) => fail!("`{}` is an unknown function, so it has no value", unknown.name),
            Node::Element { array, indexes } => self.element(array, indexes),
            Node::Fold(fold) => self.fold(fold),
        }
    }

    fn lookup(&self, symbol: Symbol) -> Option<Binding> {
        let index = self.frames.iter().rev().find_map(|frame| frame.index.filter(|&(index, _)| index == symbol));
        index.map(|(_, wire)| Binding::Scalar(wire)).or_else(|| self.bindings.get(&symbol).cloned())
    }

    /// The product of `factors` and of the wires in `above`, with one division at most for what varies.
    fn product(&mut self, factors: &[Expr], mut above: Vec<Wire>) -> Result<Wire> {
        let mut below = Vec::new();
        for factor in factors {
            let divisor = factor.exponent().as_number().filter(|power| power.is_negative()).map(|power| -power);
            if let Some(power) = divisor {
                let base = self.build(factor.base())?;
                below.push(self.circuit.power(base, &power));
            } else if let Some((numerator, denominator)) = factor.as_number().and_then(as_division) {
                above.push(self.circuit.constant(numerator));
                below.push(self.circuit.constant(denominator));
            } else {
                above.push(self.build(factor)?);
            }
        }
        let circuit = &mut *self.circuit;
        if self.reciprocals {
            let fixed: Vec<Wire> = below.extract_if(.., |wire| !circuit.varies(*wire)).collect();
            above.extend(circuit.combine(Op::Mul, fixed).map(|fixed| circuit.div(Circuit::ONE, fixed)));
        }
        let above = circuit.combine(Op::Mul, above).unwrap_or(Circuit::ONE);
        Ok(circuit.combine(Op::Mul, below).map_or(above, |below| circuit.div(above, below)))
    }

    /// The innermost loop that any of these symbols depends on.
    fn scope_of(&self, symbols: impl Iterator<Item = Symbol>) -> Scope {
        let wires = symbols.flat_map(|symbol| match self.lookup(symbol) {
            Some(Binding::Scalar(wire)) => vec![wire],
            Some(Binding::Wires(wires)) => wires,
            _ => Vec::new(),
        });
        wires.fold(Scope::TOP, |scope, wire| self.circuit.inner(scope, self.circuit.scope(wire)))
    }
}

impl Circuit {
    /// A formula of the function table, at these arguments.
    pub(super) fn instantiate(&mut self, formula: &Expr, args: &[Wire]) -> Wire {
        let mut builder = Builder { limited: false, ..Builder::new(self) };
        builder.bindings.extend(Function::parameters().into_iter().zip(args.iter().copied().map(Binding::Scalar)));
        // Only Ctrl-C can stop the rewriting, and the plain form is then good enough.
        builder
            .build(stabilize(formula).as_ref().unwrap_or(formula))
            .expect("the table's formulas name only their arguments")
    }
}

/// A fraction that must be divided out, so that `49*(1/49)` is 1.
fn as_division(number: &Number) -> Option<(f64, f64)> {
    let fraction = number.exact().filter(|_| !number.is_decimal())?;
    let (numerator, denominator) =
        (i32::try_from(fraction.numerator()).ok()?, u32::try_from(fraction.denominator()).ok()?);
    (!denominator.is_power_of_two()).then_some((numerator.into(), denominator.into()))
}

pub(super) fn no_value(symbol: Symbol) -> Error {
    Error::new(format!("`{symbol}` has no value")).hint(format!("give it one first, as in `{symbol} = 1`"))
}
