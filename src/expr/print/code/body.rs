//! The statements of one function: a variable for each shared part, a loop for each sum, a block for each branch.

use itertools::Itertools;

use super::language::{Identifiers, Language};
use super::speller::Speller;
use super::{LARGEST, Named};
use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::expr::print::Style;
use crate::expr::print::arrange::{Arranger, MAX_PARTS};
use crate::expr::print::shared::shared_parts;
use crate::expr::{Entries, Expr, ExprSet, Fold, FoldKind, Function, Node, Shape, Symbol, Value, postorder};
use crate::syntax::print::{Layout, Notation};

/// Compilers choke on very long expressions, so a longer sum is added up in several statements.
const TERMS_A_STATEMENT: usize = 50;
/// Any shared part but a bare name or number is computed once.
const SMALLEST_NAMED: usize = 2;

pub struct Body {
    language: Language,
    identifiers: Identifiers,
    arranger: Arranger,
    shared: ExprSet,
    /// The loops that are open: their counters in the code, and the indexes that those stand for.
    counters: Vec<String>,
    indexes: Vec<Symbol>,
    depth: usize,
    text: String,
}

impl Body {
    /// The statements that compute `value` and hand it back.
    pub fn write(value: &Value, parameters: &[Named], taken: &Identifiers, language: Language) -> Result<String> {
        let mut arranger = Arranger::new(&[], Style::Plain, MAX_PARTS);
        arranger.names.extend(parameters.iter().map(|(parameter, name)| (parameter.name.into(), name.clone())));
        let mut body = Self {
            language,
            identifiers: taken.clone(),
            arranger,
            shared: shared_parts(value.formulas(), SMALLEST_NAMED).into_iter().cloned().collect(),
            counters: Vec::new(),
            indexes: Vec::new(),
            depth: 1,
            text: String::new(),
        };
        match value.entries() {
            Entries::Formula { indexes, body: entry } => body.return_formula(value.shape(), indexes, entry),
            _ => body.return_listed(value),
        }
        body.arranger.check().map(|()| body.text)
    }

    fn return_listed(&mut self, value: &Value) {
        value.formulas().iter().for_each(|entry| self.prepare(entry));
        let entries = value.formulas().iter().map(|entry| self.real(entry)).collect_vec();
        let keyword = self.language.pick("return ", "return ", "");
        match (value.shape(), self.language) {
            (Shape::Scalar, _) => self.line(&format!("{keyword}{}{}", entries[0], self.language.pick("", ";", ""))),
            (shape, Language::C) => {
                let positions = shape.dimensions().into_iter().map(|count| 0..count).multi_cartesian_product();
                for (position, entry) in positions.zip(entries) {
                    self.statement(&format!("out[{}] = {entry}", position.iter().join("][")));
                }
            }
            (shape, _) => {
                let rows = match shape {
                    Shape::Matrix(_, n) => entries.chunks(n).map(|row| format!("[{}]", row.join(", "))).collect(),
                    _ => entries,
                };
                self.line(&format!("{keyword}["));
                rows.iter().for_each(|row| self.line(&format!("    {row},")));
                self.line("]");
            }
        }
    }

    fn return_formula(&mut self, shape: Shape, indexes: &[Symbol], entry: &Expr) {
        let (language, dimensions) = (self.language, shape.dimensions());
        let zeros = |inner: String, count: &usize| {
            language.pick(
                format!("[{inner} for _ in range({count})]"),
                String::new(),
                format!("vec![{inner}; {count}]"),
            )
        };
        if language != Language::C {
            let out = dimensions.iter().rev().fold("0.0".into(), zeros);
            self.statement(&format!("{}out = {out}", language.pick("", "", "let mut ")));
        }
        self.fill(indexes, &dimensions, entry);
        if language != Language::C {
            self.line(language.pick("return out", "", "out"));
        }
    }

    fn fill(&mut self, indexes: &[Symbol], dimensions: &[usize], entry: &Expr) {
        if let [index, inner @ ..] = indexes {
            self.hoist(entry, indexes, &mut ExprSet::default());
            return self
                .repeat(*index, &Expr::one(), &dimensions[0].into(), |body| body.fill(inner, &dimensions[1..], entry));
        }
        let cast = self.language.pick("", "", " as usize");
        let place = self.counters.iter().map(|counter| format!("[{counter}{cast} - 1]")).join("");
        self.assign(&format!("out{place}"), "=", entry);
    }

    /// Writes the statements that must come before an expression for `expr`.
    fn prepare(&mut self, expr: &Expr) {
        if self.arranger.names.contains_key(expr) {
            return;
        }
        let name = deeper(|| match expr.node() {
            Node::Fold(fold) => Some(self.accumulate(fold)),
            Node::Call(Function::If, args) if args[1..].iter().any(|branch| self.needs_statements(branch)) => {
                Some(self.branch(&args[0], &args[1], &args[2]))
            }
            Node::Add(terms) if terms.len() > TERMS_A_STATEMENT => {
                let total = self.variable("total", "0.0");
                terms.chunks(TERMS_A_STATEMENT).for_each(|chunk| self.assign(&total, "+=", &Expr::sum(chunk.to_vec())));
                Some(total)
            }
            _ => {
                expr.children().for_each(|child| self.prepare(child));
                self.deserves_name(expr).then(|| {
                    let value = self.real(expr);
                    self.constant(&value)
                })
            }
        });
        self.arranger.names.extend(name.map(|name| (expr.clone(), name)));
    }

    /// Arithmetic on loop counters stays where it is, and stays whole.
    fn deserves_name(&self, expr: &Expr) -> bool {
        let is_negation = matches!(expr.factors(), [sign, _] if sign.as_integer() == Some(-1));
        let is_whole = expr.free_symbols().iter().all(|symbol| self.indexes.contains(symbol));
        self.shared.contains(expr) && !expr.is_condition() && !is_negation && !is_whole
    }

    fn needs_statements(&self, expr: &Expr) -> bool {
        let is_own = matches!(expr.node(), Node::Fold(_)) || expr.terms().len() > TERMS_A_STATEMENT;
        !self.arranger.names.contains_key(expr)
            && (is_own || self.deserves_name(expr) || deeper(|| expr.children().any(|c| self.needs_statements(c))))
    }

    /// Computes before a loop what does not change in it. Of a branch, that is only the sums that cannot fail.
    fn hoist(&mut self, expr: &Expr, indexes: &[Symbol], seen: &mut ExprSet) {
        if !seen.insert(expr.clone()) {
            return;
        }
        deeper(|| match expr.node() {
            _ if !indexes.iter().any(|&index| expr.depends_on(index)) => self.prepare(expr),
            Node::Fold(fold) => self.hoist(&fold.body, &[indexes, &[fold.index]].concat(), &mut ExprSet::default()),
            Node::Call(Function::If, args) => {
                self.hoist(&args[0], indexes, seen);
                let loops = [indexes, &self.indexes].concat();
                let is_free = |part: &&Expr| !part.free_symbols().iter().any(|symbol| loops.contains(symbol));
                let folds = outermost_folds(&args[1..]).into_iter().filter(is_free).filter(|fold| !can_fail(fold));
                folds.for_each(|fold| self.prepare(fold));
            }
            _ => expr.children().for_each(|child| self.hoist(child, indexes, seen)),
        });
    }

    fn accumulate(&mut self, fold: &Fold) -> String {
        let (first, last) = fold.domain.ends();
        [&first, &last].into_iter().for_each(|end| self.prepare(end));
        self.hoist(&fold.body, &[fold.index], &mut ExprSet::default());
        if matches!(fold.body.node(), Node::Unknown(mark) if mark.name.name() == LARGEST) {
            let name = self.variable("largest", &format!("-{}", self.language.number("inf")));
            self.repeat(fold.index, &first, &last, |body| {
                for term in fold.body.children() {
                    body.prepare(term);
                    let term = body.real(term);
                    body.statement(&format!(
                        "{name} = {}({name}, {term})",
                        body.language.pick("max", "fmax", "f64::max")
                    ));
                }
            });
            return name;
        }
        let (stem, start, operator) = match fold.kind {
            FoldKind::Sum => ("total", "0.0", "+="),
            FoldKind::Product => ("product", "1.0", "*="),
            FoldKind::Mean => ("mean", "0.0", "+="),
        };
        let name = self.variable(stem, start);
        self.repeat(fold.index, &first, &last, |body| body.assign(&name, operator, &fold.body));
        if fold.kind == FoldKind::Mean {
            self.assign(&name, "/=", &(last - first + 1));
        }
        name
    }

    fn repeat(&mut self, index: Symbol, first: &Expr, last: &Expr, inside: impl FnOnce(&mut Self)) {
        let [first, beyond] = [first.clone(), last + 1].map(|end| self.spell(&end, |speller, end| speller.whole(end)));
        let i = self.identifiers.fresh(index.name());
        let header = match self.language {
            Language::Python => format!("for {i} in range({first}, {beyond})"),
            Language::C => format!("for (long long {i} = {first}; {i} < {beyond}; {i}++)"),
            // A bare number would make the counter 32 bits wide.
            Language::Rust if first.parse::<i64>().is_ok() => format!("for {i} in {first}_i64..{beyond}"),
            Language::Rust => format!("for {i} in {first}..{beyond}"),
        };
        self.block(&header, |body| {
            body.arranger.names.retain(|part, _| !part.depends_on(index));
            body.arranger.names.insert(index.into(), i.clone());
            body.counters.push(i.clone());
            body.indexes.push(index);
            inside(body);
            body.counters.pop();
            body.indexes.pop();
        });
        self.identifiers.release(&i);
    }

    fn branch(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> String {
        self.prepare(condition);
        let name = self.variable("branch", "0.0");
        let condition = self.spell(condition, |speller, condition| speller.condition(condition));
        let header = if self.language == Language::C { format!("if ({condition})") } else { format!("if {condition}") };
        self.block(&header, |body| body.assign(&name, "=", then));
        if !otherwise.is_zero() {
            self.block("else", |body| body.assign(&name, "=", otherwise));
        }
        name
    }

    /// The variables of a block are forgotten after it.
    fn block(&mut self, header: &str, inside: impl FnOnce(&mut Self)) {
        let outer = self.arranger.names.clone();
        self.line(&format!("{header}{}", self.language.pick(":", " {", " {")));
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        if self.language != Language::Python {
            self.line("}");
        }
        self.arranger.names = outer;
    }

    fn constant(&mut self, value: &str) -> String {
        self.declare(self.language.pick("", "const double ", "let "), "u1", value)
    }

    fn variable(&mut self, stem: &str, value: &str) -> String {
        self.declare(self.language.pick("", "double ", "let mut "), stem, value)
    }

    fn declare(&mut self, keywords: &str, stem: &str, value: &str) -> String {
        let name = self.identifiers.fresh(stem);
        self.statement(&format!("{keywords}{name} = {value}"));
        name
    }

    fn assign(&mut self, place: &str, operator: &str, expr: &Expr) {
        self.prepare(expr);
        let value = self.real(expr);
        self.statement(&format!("{place} {operator} {value}"));
    }

    fn real(&mut self, expr: &Expr) -> String {
        self.spell(expr, |speller, layout| speller.spell(layout))
    }

    fn spell(&mut self, expr: &Expr, how: fn(&Speller, &Layout) -> String) -> String {
        how(&Speller { language: self.language, counters: &self.counters }, &self.arranger.part(expr))
    }

    fn statement(&mut self, text: &str) {
        self.line(&format!("{text}{}", self.language.pick("", ";", ";")));
    }

    fn line(&mut self, text: &str) {
        self.text += &format!("{}{text}\n", "    ".repeat(self.depth));
    }
}

fn outermost_folds(roots: &[Expr]) -> Vec<&Expr> {
    let folds = postorder(roots).into_iter().filter(|part| matches!(part.node(), Node::Fold(_))).collect_vec();
    let inner = postorder(folds.iter().flat_map(|fold| fold.children()));
    folds.into_iter().filter(|fold| !inner.contains(fold)).collect()
}

/// Whether it has an operation with a domain, which a condition around it may be there to guard.
fn can_fail(expr: &Expr) -> bool {
    expr.has_part(|part| match part.node() {
        Node::Pow(_, exponent) => exponent.as_integer() < Some(0),
        Node::Call(function, _) => !function.row().domain.is_empty(),
        _ => false,
    })
}
