//! Formulas as source files that need only their language's standard library.

mod body;
mod language;

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub use language::Language;

use crate::diagnostic::Result;
use crate::expr::{
    Array, Contents, Entries, Expr, Function, Node, Parameter, Shape, Signature, Symbol, Value, postorder, read,
    rewrite,
};
use crate::fail;
use body::Body;
use language::{helper_name, is_reserved};

/// The most numbers from data and constant vectors that one file may hold.
pub const MAX_EXPORTED_NUMBERS: usize = 2_000_000;

/// A file with one function of `signature` for each named value.
pub fn source(functions: &[(&str, Value)], signature: &Signature, language: Language) -> Result<String> {
    let mut file = File { language, identifiers: Identifiers::default(), tables: Vec::new(), helpers: BTreeSet::new() };
    let parameters = signature.parameters.iter().map(|&p| (p, file.identifiers.fresh(p.name.name()))).collect_vec();
    let values: Vec<Value> = functions.iter().map(|(_, value)| file.translate(value, &parameters)).try_collect()?;
    let definitions =
        functions.iter().zip(&values).map(|((name, _), value)| file.define(name, &parameters, value, true));
    let definitions: Vec<String> = definitions.try_collect()?;

    let mut helpers = Vec::new();
    // A definition uses only functions from earlier rows of the table, which must be declared first.
    while let Some(function) = file.helpers.pop_last() {
        helpers.push(file.helper(function)?);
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

/// Hands out names that are legal in all three languages and are not in use.
#[derive(Clone, Default)]
struct Identifiers {
    taken: FxHashSet<String>,
    last_number: FxHashMap<String, usize>,
}

impl Identifiers {
    fn fresh(&mut self, wanted: &str) -> String {
        let mut name: String = wanted.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert(0, 'v');
        }
        if is_reserved(&name) || name == helper_name(Function::Mod) {
            name.push('_');
        }
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).to_string();
        while is_reserved(&name) || !self.taken.insert(name.clone()) {
            let number = self.last_number.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = format!("{stem}{number}");
        }
        name
    }

    fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }
}

struct File {
    language: Language,
    identifiers: Identifiers,
    tables: Vec<(Array, String)>,
    /// The functions that the language lacks.
    helpers: BTreeSet<Function>,
}

impl File {
    fn translate(&mut self, value: &Value, parameters: &[(Parameter, String)]) -> Result<Value> {
        let mut translate = |formula: &Expr| rewrite(formula, |part| self.as_programs_do(part, parameters));
        let value = match value.entries() {
            Entries::Formula { indexes, body } => Value::formula(value.shape(), indexes.clone(), translate(body)?),
            _ => value.map(translate)?,
        };
        for part in postorder(value.formulas()) {
            if let Node::Call(function, _) = part.node()
                && *function < Function::If
                && self.language.library_name(*function).is_none()
            {
                self.helpers.insert(*function);
            }
        }
        Ok(value)
    }

    /// Programs count from 0, keep matrices flat, and take no odd roots of negative numbers.
    fn as_programs_do(&mut self, part: Expr, parameters: &[(Parameter, String)]) -> Result<Expr> {
        Ok(match part.node() {
            Node::Unknown(unknown) => fail!("`{}` is only declared, so it has no code", unknown.name),
            Node::Number(number) if part.to_string().len() > 40 => Expr::float(number.to_f64()),
            Node::Pow(base, exponent)
                if let Some(power) = exponent.as_number()
                    && !power.is_integer()
                    && power.allows_negative_base()
                    && !base.sign().is_nonnegative() =>
            {
                let sign = if power.has_even_numerator() { Expr::one() } else { base.apply(Function::Sign) };
                sign * base.abs().pow(exponent)
            }
            Node::Element { array, .. } if array.floats().is_some_and(|floats| floats.is_empty()) => {
                Expr::float(f64::NAN)
            }
            Node::Element { array, indexes } => {
                let name = match parameters.iter().find(|(parameter, _)| parameter.name == array.name()) {
                    Some((_, name)) if matches!(array.contents(), Contents::Variable) => name.clone(),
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
            fail!("the data of this function is past the limit of {MAX_EXPORTED_NUMBERS} numbers in an exported file");
        }
        Ok(name)
    }

    /// A function that the language lacks, in a form that does not overflow.
    fn helper(&mut self, function: Function) -> Result<String> {
        let symbols = &Function::parameters()[..function.arity()];
        let formula = match function {
            Function::Sigmoid => read::formula("exp(min(u, 0))/(1 + exp(-abs(u)))")?,
            Function::Softplus => read::formula("max(u, 0) + log1p(exp(-abs(u)))")?,
            Function::Sech => read::formula("2*exp(-abs(u))/(1 + exp(-2*abs(u)))")?,
            Function::Sign => read::formula("if(u > 0, 1, if(u < 0, -1, 0))")?,
            // Rust's standard library has no error function, but links the C library that does.
            Function::Erf | Function::Erfc => {
                return Ok(format!("unsafe extern \"C\" {{\n    safe fn {}(u: f64) -> f64;\n}}\n", function.name()));
            }
            _ => match function.definition(&symbols.iter().copied().map(Expr::from).collect_vec()) {
                Some(definition) => definition,
                None => fail!("`{}` cannot be exported", function.name()),
            },
        };
        let parameters = symbols.iter().map(|&name| (Parameter { name, length: None }, name.to_string())).collect_vec();
        let value = self.translate(&formula.into(), &parameters)?;
        self.define(&helper_name(function), &parameters, &value, false)
    }

    fn define(&self, name: &str, parameters: &[(Parameter, String)], value: &Value, public: bool) -> Result<String> {
        let language = self.language;
        let names = parameters.iter().map(|(parameter, name)| (parameter.name, name.clone())).collect_vec();
        let body = Body::write(value, &names, &self.identifiers, language)?;
        let declare = |(parameter, name): &(Parameter, String)| match parameter.length {
            None => language.pick(name.clone(), format!("double {name}"), format!("{name}: f64")),
            Some(n) => language.pick(name.clone(), format!("const double {name}[{n}]"), format!("{name}: &[f64]")),
        };
        let (parameters, dimensions) = (parameters.iter().map(declare).join(", "), value.shape().dimensions());
        Ok(match language {
            Language::Python => format!("def {name}({parameters}):\n{body}"),
            Language::C if value.shape() == Shape::Scalar => {
                format!("{}double {name}({parameters}) {{\n{body}}}\n", if public { "" } else { "static " })
            }
            Language::C => {
                format!("void {name}({parameters}, double out[{}]) {{\n{body}}}\n", dimensions.iter().join("]["))
            }
            Language::Rust => {
                let is_listed = matches!(value.entries(), Entries::Listed(_));
                let of = |inner, n| if is_listed { format!("[{inner}; {n}]") } else { format!("Vec<{inner}>") };
                let (result, visibility) =
                    (dimensions.iter().rev().fold("f64".into(), of), if public { "pub " } else { "" });
                format!(
                    "#[allow(unused, non_snake_case)]\n{visibility}fn {name}({parameters}) -> {result} {{\n{body}}}\n"
                )
            }
        })
    }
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
