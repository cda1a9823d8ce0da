//! Finding the layers in the term of a sum over rows: the weighted sums that share their inputs.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::diagnostic::interrupt;
use crate::diagnostic::stack::deeper;
use crate::eval;
use crate::expr::{Array, Domain, Expr, Fold, FoldKind, Function, Node, Signature, Symbol, postorder};

/// Fewer weighted terms are no inner product, and fewer weights in all do not repay a matrix product.
const FEWEST_TERMS: usize = 3;
pub const FEWEST_WEIGHTS: usize = 64;
/// The parts that may be visited for each variable. A formula that needs more is not made of layers.
const VISITS_A_VARIABLE: usize = 200;

/// What a symbol of the rewritten term stands for.
#[derive(Clone)]
pub enum Source {
    Column(Array),
    Coordinate(usize),
    /// A layer, and one of its outputs.
    Output(usize, usize),
}

pub struct Layer {
    pub inputs: Vec<Expr>,
    /// For each output, the coordinate of each input's weight.
    pub weights: Vec<Vec<usize>>,
}

/// The term, with no sum or index left in it. Each layer's inputs use only the layers before it.
pub struct Found {
    pub term: Expr,
    pub layers: Vec<Layer>,
    pub sources: FxHashMap<Symbol, Source>,
}

/// The values of the enclosing indexes.
type Indexes = Vec<(Symbol, i64)>;

struct Finder<'a> {
    signature: &'a Signature,
    row: Symbol,
    layers: Vec<Layer>,
    sources: FxHashMap<Symbol, Source>,
    by_inputs: FxHashMap<Vec<Expr>, usize>,
    outputs: FxHashMap<(usize, Vec<usize>), Expr>,
    visited: FxHashMap<(Expr, Indexes), Expr>,
    visits_left: usize,
}

/// `None` if no matrix product is in it.
pub fn layers(fold: &Fold, signature: &Signature) -> Option<Found> {
    let parts = postorder([&fold.body]);
    let entries = parts.iter().filter(|part| array_of(part).is_some_and(Array::is_variable)).collect_vec();
    let columns = parts.iter().filter(|part| array_of(part).is_some_and(Array::is_column)).count();
    // A model with a weight for each column is one inner product.
    let indexes = || entries.iter().flat_map(|entry| entry.children());
    (entries.len() >= 2 * columns || indexes().any(|index| !index.is_constant())).then_some(())?;

    let (layers, sources, by_inputs, outputs, visited) = Default::default();
    let visits_left = VISITS_A_VARIABLE * signature.dimension();
    let mut finder = Finder { signature, row: fold.index, layers, sources, by_inputs, outputs, visited, visits_left };
    let labels =
        entries.iter().flat_map(|entry| entry.children().zip(array_of(entry).map_or(&[][..], Array::dimensions)));
    let term = match labels.into_iter().find(|(index, _)| index.depends_on(fold.index)) {
        Some((label, &classes)) => finder.by_label(&fold.body, label, classes)?,
        None => finder.visit(&fold.body, &Vec::new())?,
    };
    let weights = finder.layers.iter().filter(|layer| layer.weights.len() > 1).flat_map(|layer| &layer.weights);
    (weights.map(Vec::len).sum::<usize>() >= FEWEST_WEIGHTS).then_some(Found {
        term,
        layers: finder.layers,
        sources: finder.sources,
    })
}

fn array_of(expr: &Expr) -> Option<&Array> {
    if let Node::Element { array, .. } = expr.node() { Some(array) } else { None }
}

/// An entry of a listed vector is a chain of tests of its index. This follows it, for an index whose value is known.
fn listed_entry<'e>(chain: &'e Expr, indexes: &Indexes) -> Option<&'e Expr> {
    let choose = |link: &&'e Expr| {
        let [test, entry, rest] = link.as_call(Function::If)? else { return None };
        let [index, number] = test.as_call(Function::Equal)? else { return None };
        let (index, number) = if index.is_constant() { (number, index) } else { (index, number) };
        let &(_, value) = indexes.iter().rfind(|(symbol, _)| index.as_symbol() == Some(*symbol))?;
        Some(if number.as_integer()? == value { entry } else { rest })
    };
    std::iter::successors(Some(chain), choose).skip(1).last()
}

impl Finder<'_> {
    /// Where a column picks a row of weights, each value of it is a case.
    fn by_label(&mut self, body: &Expr, label: &Expr, classes: usize) -> Option<Expr> {
        let class = Symbol::new("the class");
        let (general, label) = (body.replace_part(label, &class.into()).ok()?, self.visit(label, &Vec::new())?);
        (1..=classes as i64).try_rfold(Expr::float(f64::NAN), |others, k| {
            Some(label.with(Function::Equal, k).choose(self.visit(&general, &vec![(class, k)])?, others))
        })
    }

    fn symbol(&mut self, name: String, source: Source) -> Expr {
        let symbol = Symbol::new(&name);
        self.sources.insert(symbol, source);
        symbol.into()
    }

    fn visit(&mut self, expr: &Expr, indexes: &Indexes) -> Option<Expr> {
        self.visits_left = self.visits_left.checked_sub(1).filter(|_| !interrupt::requested())?;
        if expr.is_constant() {
            return if expr.has_fold() { eval::number(expr).ok().map(Expr::float) } else { Some(expr.clone()) };
        } else if let Some(&(_, k)) = indexes.iter().rfind(|(index, _)| expr.as_symbol() == Some(*index)) {
            return Some(Expr::integer(k));
        }
        let key = (expr.clone(), indexes.iter().copied().filter(|(index, _)| expr.depends_on(*index)).collect());
        if let Some(visited) = self.visited.get(&key) {
            return Some(visited.clone());
        }
        let rewritten = deeper(|| self.rewritten(expr, &key.1))?;
        self.visited.insert(key, rewritten.clone());
        Some(rewritten)
    }

    fn rewritten(&mut self, expr: &Expr, indexes: &Indexes) -> Option<Expr> {
        match expr.node() {
            Node::Element { array, indexes: at } if array.is_column() && at[0].as_symbol() == Some(self.row) => {
                Some(self.symbol(format!("column {:x}", array.fingerprint()), Source::Column(array.clone())))
            }
            _ if expr.as_symbol().is_some() || array_of(expr).is_some_and(Array::is_variable) => {
                let coordinate = self.coordinate(expr, indexes)?;
                Some(self.symbol(format!("coordinate {coordinate}"), Source::Coordinate(coordinate)))
            }
            Node::Add(terms) => self.sum(terms.iter().map(|term| (term, indexes.clone()))),
            Node::Fold(Fold { kind, index, domain: Domain::Range(first, last), body }) => {
                let [first, last] = [first, last].map(|end| self.visit(end, indexes)?.as_integer());
                let terms = (first?..=last?).map(|k| (body, [&indexes[..], &[(*index, k)]].concat()));
                match kind {
                    FoldKind::Sum => self.sum(terms),
                    FoldKind::Mean => Some(self.sum(terms)? / (last? - first? + 1)),
                    FoldKind::Product => {
                        terms.map(|(term, at)| self.visit(term, &at)).collect::<Option<Vec<_>>>().map(Expr::product)
                    }
                }
            }
            Node::Fold(_) => None,
            _ if let Some(chosen) = listed_entry(expr, indexes) => self.visit(chosen, indexes),
            _ => {
                Some(expr.with_children(expr.children().map(|part| self.visit(part, indexes)).collect::<Option<_>>()?))
            }
        }
    }

    fn coordinate(&mut self, variable: &Expr, indexes: &Indexes) -> Option<usize> {
        let (name, position) = match array_of(variable) {
            Some(array) => {
                let at = variable.children().map(|index| self.visit(index, indexes)).collect::<Option<Vec<_>>>()?;
                (array.name(), array.position(&at)?)
            }
            None => (variable.as_symbol()?, 0),
        };
        self.signature.offsets().find(|(parameter, _)| parameter.name == name).map(|(_, offset)| offset + position)
    }

    fn varies_by_row(&self, expr: &Expr) -> bool {
        expr.free_symbols().iter().any(|symbol| !matches!(self.sources[symbol], Source::Coordinate(_)))
    }

    /// The terms that are a weight times an input become an output of a layer, one for each array of weights.
    fn sum<'e>(&mut self, terms: impl Iterator<Item = (&'e Expr, Indexes)>) -> Option<Expr> {
        let (mut others, mut weighted) = (Vec::new(), Vec::new());
        for (term, indexes) in terms {
            let factors = term.factors();
            let Some(k) = factors.iter().position(|factor| array_of(factor).is_some_and(Array::is_variable)) else {
                others.push(self.visit(term, &indexes)?);
                continue;
            };
            let rest = factors[..k].iter().chain(&factors[k + 1..]).map(|factor| self.visit(factor, &indexes));
            let input = Expr::product(rest.collect::<Option<Vec<_>>>()?);
            match self.varies_by_row(&input) {
                true => weighted.push((array_of(&factors[k])?.name(), self.coordinate(&factors[k], &indexes)?, input)),
                false => others.push(self.visit(&factors[k], &indexes)? * input),
            }
        }
        weighted.sort_by_key(|&(_, coordinate, _)| coordinate);
        for terms in weighted.chunk_by(|a, b| a.0 == b.0) {
            if terms.len() >= FEWEST_TERMS {
                others.push(self.output(terms));
                continue;
            }
            for (_, coordinate, input) in terms {
                others.push(self.symbol(format!("coordinate {coordinate}"), Source::Coordinate(*coordinate)) * input);
            }
        }
        Some(Expr::sum(others))
    }

    fn output(&mut self, terms: &[(Symbol, usize, Expr)]) -> Expr {
        let common = terms.iter().map(|(.., input)| input.coefficient()).all_equal_value().ok().filter(|c| !c.is_one());
        let input =
            |(.., input): &(_, _, Expr)| if common.is_some() { input.split_coefficient().1 } else { input.clone() };
        let (inputs, weights) = (terms.iter().map(input).collect_vec(), terms.iter().map(|term| term.1).collect_vec());
        let layer = *self.by_inputs.entry(inputs).or_insert_with_key(|inputs| {
            self.layers.push(Layer { inputs: inputs.clone(), weights: Vec::new() });
            self.layers.len() - 1
        });
        let key = (layer, weights);
        let output = self.outputs.get(&key).cloned().unwrap_or_else(|| {
            let number = self.layers[layer].weights.len();
            let output = self.symbol(format!("layer {layer} output {number}"), Source::Output(layer, number));
            self.layers[layer].weights.push(key.1.clone());
            self.outputs.insert(key, output.clone());
            output
        });
        output * common.map_or_else(Expr::one, Expr::number)
    }
}
