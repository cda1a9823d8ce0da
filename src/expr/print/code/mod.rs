//! Formulas as source files that need only their language's standard library.

mod body;
mod helpers;
mod language;
mod speller;

use std::collections::BTreeSet;

use itertools::Itertools;

pub use language::{Identifiers, Language};

use crate::diagnostic::Result;
use crate::expr::{
    Array, Contents, Entries, Expr, Fold, FoldKind, Function, Node, Parameter, Shape, Signature, Symbol, Value,
    postorder, rewrite,
};
use crate::{fail, past_limit};
use body::Body;
use language::helper_name;

/// The most numbers from data and constant vectors that one file may hold.
const MAX_EXPORTED_NUMBERS: usize = 2_000_000;
/// An exact number with more characters is written as the float that it comes to.
const LONGEST_NUMBER: usize = 40;

/// A parameter, with its name in the code.
type Named = (Parameter, String);

#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    Public,
    Private,
}

/// Marks the term of a sum that is really a maximum. No one can type it.
const LARGEST: &str = "largest term";

/// The largest value of `term` over the domain of `fold`, as a formula that only [`source`] understands.
pub fn largest(fold: &Fold, term: Expr) -> Expr {
    if !term.depends_on(fold.index) {
        return term;
    }
    Expr::fold(FoldKind::Sum, fold.index, fold.domain.clone(), Expr::unknown(Symbol::new(LARGEST), vec![0], vec![term]))
}

/// A file with one function of `signature` for each named value.
pub fn source(functions: &[(&str, Value)], signature: &Signature, language: Language) -> Result<String> {
    let mut file = File { language, identifiers: Identifiers::default(), tables: Vec::new(), helpers: BTreeSet::new() };
    let parameters = signature.parameters.iter().map(|&p| (p, file.identifiers.fresh(p.name.name()))).collect_vec();
    let values: Vec<Value> = functions.iter().map(|(_, value)| file.translate(value, &parameters)).try_collect()?;
    let definitions = functions
        .iter()
        .zip(&values)
        .map(|((name, _), value)| file.define(name, &parameters, value, Visibility::Public));
    let definitions: Vec<String> = definitions.try_collect()?;

    let mut helpers = Vec::new();
    // A definition uses only functions from earlier rows of the table, which must be declared first.
    while let Some(function) = file.helpers.pop_last() {
        helpers.push(file.helper(function)?);
    }
    if language == Language::Python && helpers.iter().chain(&definitions).any(|code| code.contains("pow(")) {
        helpers.push(helpers::python_power());
    }
    let header = language.pick(
        "\"\"\"Written by gradus.\"\"\"\n\nimport math\n",
        "/* Written by gradus. Link with -lm. */\n\n#include <math.h>\n",
        "// Written by gradus.\n",
    );
    let tables = file.tables.iter().map(|(array, name)| table(array, name, language));
    let sections =
        [header.to_string()].into_iter().chain(tables).chain(helpers.into_iter().rev().unique()).chain(definitions);
    Ok(sections.format(language.pick("\n\n", "\n", "\n")).to_string())
}

struct File {
    language: Language,
    identifiers: Identifiers,
    tables: Vec<(Array, String)>,
    /// The functions that the language lacks.
    helpers: BTreeSet<Function>,
}

impl File {
    fn translate(&mut self, value: &Value, parameters: &[Named]) -> Result<Value> {
        let mut translate = |formula: &Expr| rewrite(formula, |part| self.as_programs_do(part, parameters));
        let value = match value.entries() {
            Entries::Formula { indexes, body } => Value::formula(value.shape(), indexes.clone(), translate(body)?),
            _ => value.map(translate)?,
        };
        for part in postorder(value.formulas()) {
            if let Node::Call(function, _) = part.node()
                && *function != Function::If
                && !function.is_operator()
                && self.language.library_name(*function).is_none()
            {
                self.helpers.insert(*function);
            }
        }
        Ok(value)
    }

    /// Programs count from 0, keep matrices flat, and take no odd roots of negative numbers.
    fn as_programs_do(&mut self, part: Expr, parameters: &[Named]) -> Result<Expr> {
        Ok(match part.node() {
            Node::Unknown(unknown) if unknown.name.name() != LARGEST => {
                fail!("`{}` is only declared, so it has no code", unknown.name)
            }
            Node::Number(number) if part.to_string().len() > LONGEST_NUMBER => Expr::float(number.to_f64()),
            Node::Pow(base, exponent)
                if let Some(power) = exponent.as_number()
                    && !power.is_integer()
                    && power.allows_negative_base()
                    && !base.sign().is_nonnegative() =>
            {
                let sign = if power.has_even_numerator() { Expr::one() } else { base.apply(Function::Sign) };
                sign * base.abs().pow(exponent)
            }
            Node::Element { array, .. } if array.is_missing() => Expr::float(f64::NAN),
            Node::Element { array, indexes } => {
                let name = match parameters.iter().find(|(parameter, _)| parameter.name == array.name()) {
                    Some((_, name)) if array.is_variable() => name.clone(),
                    _ => self.table_name(array)?,
                };
                let position =
                    indexes.iter().zip(array.dimensions()).fold(Expr::zero(), |flat, (i, &n)| flat * n + i - 1);
                Array::new(Symbol::new(&name), Vec::new(), Contents::Variable).element(vec![position])
            }
            _ => part,
        })
    }

    fn table_name(&mut self, array: &Array) -> Result<String> {
        if let Some((_, name)) = self.tables.iter().find(|(known, _)| known.fingerprint() == array.fingerprint()) {
            return Ok(name.clone());
        }
        let name = self.identifiers.fresh(&format!("DATA_{}", array.name()).trim_end_matches('_').to_uppercase());
        self.tables.push((array.clone(), name.clone()));
        let numbers: usize = self.tables.iter().map(|(array, _)| array.dimensions().iter().product::<usize>()).sum();
        if numbers > MAX_EXPORTED_NUMBERS {
            past_limit!(
                "the data of this function is past the limit of {MAX_EXPORTED_NUMBERS} numbers in an exported file"
            );
        }
        Ok(name)
    }

    /// A function that the language lacks.
    fn helper(&mut self, function: Function) -> Result<String> {
        if let Some(code) = helpers::code(function, self.language) {
            return Ok(code);
        }
        let symbols = &Function::parameters()[..function.arity()];
        let definition = || function.definition(&symbols.iter().copied().map(Expr::from).collect_vec());
        let Some(formula) = helpers::formula(function)?.or_else(definition) else {
            fail!("`{}` cannot be exported", function.name())
        };
        let parameters = symbols.iter().map(|&name| (Parameter::scalar(name), name.to_string())).collect_vec();
        let value = self.translate(&formula.into(), &parameters)?;
        self.define(&helper_name(function), &parameters, &value, Visibility::Private)
    }

    fn define(&self, name: &str, parameters: &[Named], value: &Value, visibility: Visibility) -> Result<String> {
        let language = self.language;
        let body = Body::write(value, parameters, &self.identifiers, language)?;
        let parameters = parameters.iter().map(|parameter| declaration(parameter, language)).join(", ");
        Ok(match language {
            Language::Python => format!("def {name}({parameters}):\n{body}"),
            Language::C if value.shape() == Shape::Scalar => {
                let prefix = if visibility == Visibility::Private { "static " } else { "" };
                format!("{prefix}double {name}({parameters}) {{\n{body}}}\n")
            }
            Language::C => {
                let dimensions = value.shape().dimensions().iter().join("][");
                format!("void {name}({parameters}, double out[{dimensions}]) {{\n{body}}}\n")
            }
            Language::Rust => {
                let prefix = if visibility == Visibility::Public { "pub " } else { "" };
                let result = rust_type(value);
                format!("#[allow(unused, non_snake_case)]\n{prefix}fn {name}({parameters}) -> {result} {{\n{body}}}\n")
            }
        })
    }
}

fn declaration((parameter, name): &Named, language: Language) -> String {
    match (!parameter.is_scalar()).then(|| parameter.count()) {
        None => language.pick(name.clone(), format!("double {name}"), format!("{name}: f64")),
        Some(n) => language.pick(name.clone(), format!("const double {name}[{n}]"), format!("{name}: &[f64]")),
    }
}

/// Arrays for entries that are written out, and `Vec`s for a formula in the index.
fn rust_type(value: &Value) -> String {
    let is_listed = matches!(value.entries(), Entries::Listed(_));
    let of = |inner, n| if is_listed { format!("[{inner}; {n}]") } else { format!("Vec<{inner}>") };
    value.shape().dimensions().iter().rev().fold("f64".into(), of)
}

fn table(array: &Array, name: &str, language: Language) -> String {
    let numbers = array.floats().unwrap_or_default();
    let literal = |x: &f64| if x.is_finite() { format!("{x:?}") } else { language.number("nan") };
    let rows = numbers.chunks(8).map(|row| format!("    {},\n", row.iter().map(literal).join(", "))).join("");
    match language {
        Language::Python => format!("{name} = [\n{rows}]\n"),
        Language::C => format!("static const double {name}[] = {{\n{rows}}};\n"),
        Language::Rust => format!("static {name}: [f64; {}] = [\n{rows}];\n", numbers.len()),
    }
}
