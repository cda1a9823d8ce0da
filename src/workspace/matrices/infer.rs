//! The shapes of undeclared names, from the notation. Each way to take them is tried, and the one that reads most like
//! a book is kept, if there is just one.

use itertools::Itertools;

use super::Algebra;
use crate::calculus::matrix::{self, Op, Size, named};
use crate::diagnostic::{Error, ErrorKind, Result, interrupt};
use crate::expr::{Expr, Symbol};
use crate::workspace::arithmetic::quoted;
use crate::workspace::{Definition, Workspace};

const MOST_TRIALS: usize = 20_000;
/// How a size that is still open is named. No one can type it.
const OPEN: &str = "size ";
const IDENTITY: &str = "I ";

/// Why a trial stopped.
#[derive(Clone)]
pub enum Obstacle {
    Unguessed(String),
    Unequal(Expr, Expr),
    /// A matrix operation met a scalar.
    Scalar,
    /// No choice of shapes can settle what the notation means.
    Ambiguous,
}

#[derive(Clone, Default)]
pub struct Guesses {
    sizes: Vec<(String, Size)>,
    pub obstacle: Option<Obstacle>,
    /// How often the statement does what books seldom do.
    pub oddities: usize,
    pub has_declared: bool,
    /// Whether the notation can only be that of matrices. A lone `y'` may be a derivative.
    pub is_plainly_meant: bool,
}

impl Guesses {
    fn size(&mut self, name: &str) -> Result<Size> {
        let known = self.sizes.iter().find(|(guessed, _)| guessed == name).map(|(_, size)| size.clone());
        known.ok_or_else(|| {
            self.obstacle = Some(Obstacle::Unguessed(name.into()));
            Error::new(format!("the size of `{name}` is not known"))
        })
    }

    pub fn of(&mut self, name: &str) -> Result<Expr> {
        self.size(name).map(|size| named(Symbol::new(name), size))
    }

    pub fn identity(&mut self, place: usize) -> Result<Expr> {
        self.size(&format!("{IDENTITY}{place}")).map(|size| size.rows)
    }

    fn matrices(&self) -> impl Iterator<Item = &(String, Size)> {
        self.sizes.iter().filter(|(name, size)| !size.is_scalar() && !name.starts_with(IDENTITY))
    }

    /// Less is more like a book, where a capital is a matrix or else a vector, and another name is a scalar.
    fn cost(&self) -> (usize, usize, usize) {
        let capitals = self.sizes.iter().filter(|(name, _)| name.starts_with(char::is_uppercase));
        let lost = capitals.map(|(_, size)| usize::from(size.rows.is_one()) + usize::from(size.columns.is_one()));
        (self.oddities, lost.sum(), self.matrices().count())
    }

    /// Whether the length of some `I` or `1` is that of nothing else.
    fn has_loose_constant(&self) -> bool {
        let is_shared = |length: &Expr| self.matrices().any(|(_, size)| [&size.rows, &size.columns].contains(&length));
        self.sizes
            .iter()
            .any(|(name, size)| name.starts_with(IDENTITY) && open(&size.rows).is_some() && !is_shared(&size.rows))
    }

    /// The guesses to try after this one has stopped, the likeliest last.
    pub fn next(&self) -> Vec<Self> {
        let with = |sizes| Self { sizes, ..Self::default() };
        match &self.obstacle {
            Some(Obstacle::Unguessed(name)) => {
                let [rows, columns] = [0, 1].map(|k| Expr::named(&format!("{OPEN}{}", 2 * self.sizes.len() + k)));
                let sizes = match name {
                    _ if name.starts_with(IDENTITY) => vec![Size::new(&rows, &rows)],
                    _ if name.starts_with(char::is_uppercase) => {
                        vec![Size::scalar(), Size::new(&rows, 1), Size::new(rows, columns)]
                    }
                    _ => vec![Size::scalar(), Size::new(rows, 1)],
                };
                sizes.into_iter().map(|size| with([&self.sizes[..], &[(name.clone(), size)]].concat())).collect()
            }
            Some(Obstacle::Unequal(a, b)) => {
                let pair = [(b, a), (a, b)].into_iter().find_map(|(one, other)| Some((open(one)?, other)));
                pair.filter(|(size, other)| !other.is_one() && !other.depends_on(*size))
                    .map(|(size, other)| with(self.with_size(size, other)))
                    .into_iter()
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn with_size(&self, open: Symbol, value: &Expr) -> Vec<(String, Size)> {
        let settled = |size: &Size| Size::new(size.rows.replace(open, value), size.columns.replace(open, value));
        self.sizes.iter().map(|(name, size)| (name.clone(), settled(size))).collect()
    }

    /// With letters for the sizes that are still open.
    fn lettered(mut self, is_taken: impl Fn(&str) -> bool) -> Self {
        self.sizes.sort_by_key(|(_, size)| size.columns.is_one());
        let open =
            self.sizes.iter().flat_map(|(_, size)| [&size.rows, &size.columns]).filter_map(open).unique().collect_vec();
        let names = self
            .sizes
            .iter()
            .flat_map(|(name, size)| [name.clone(), size.rows.to_string(), size.columns.to_string()])
            .collect_vec();
        let letters = ["m", "n", "p", "q", "r"].into_iter().skip(usize::from(open.len() == 1)).map(String::from);
        let letters =
            letters.chain((1..).map(|k| format!("n{k}"))).filter(|letter| !is_taken(letter) && !names.contains(letter));
        for (size, letter) in open.into_iter().zip(letters) {
            self.sizes = self.with_size(size, &Expr::named(&letter));
        }
        Self { sizes: self.sizes, ..Self::default() }
    }

    fn declarations(&self) -> String {
        self.matrices().map(|(name, size)| declaration(&named(Symbol::new(name), size.clone()))).join("; ")
    }
}

fn open(size: &Expr) -> Option<Symbol> {
    size.as_symbol().filter(|symbol| symbol.name().starts_with(OPEN))
}

/// The statement that declares a named vector or matrix.
pub fn declaration(named: &Expr) -> String {
    let (size, name) = (Size::of(named), matrix::name_of(named).map_or("", Symbol::name));
    match Op::Symmetric.is(named) {
        _ if size.columns.is_one() => format!("vector {name}[{}]", size.rows),
        is_symmetric => {
            format!("{} {name}[{}, {}]", if is_symmetric { "symmetric" } else { "matrix" }, size.rows, size.columns)
        }
    }
}

impl Workspace {
    fn algebra(&self, guesses: Guesses, is_trial: bool) -> Algebra<'_> {
        Algebra { workspace: self, locals: Vec::new(), guesses, is_trial, active: Vec::new(), work: 0 }
    }

    /// For what has no names to guess, such as a declaration's sizes.
    pub fn declared_size(&self, lengths: &[crate::syntax::Ast]) -> Result<Size> {
        self.algebra(Guesses::default(), false).size(lengths)
    }

    /// Reads in matrix notation what has failed with this error, if that was for want of a size.
    pub fn in_matrices<T>(&self, error: Error, read: impl Fn(&mut Algebra) -> Result<T>) -> Result<T> {
        if error.kind != ErrorKind::UnknownSize {
            return Err(error);
        }
        let guesses = self.best_guesses(error, &read)?;
        if guesses.has_loose_constant() {
            return Err(Error::new("the size of `I` or `1` does not follow from this statement")
                .hint("write `eye(n)` or `ones(n)`"));
        }
        let guesses = guesses.lettered(|name| self.get(name).is_some());
        let scalars = guesses.sizes.iter().filter(|(_, size)| size.is_scalar()).map(|(name, _)| name).collect_vec();
        if guesses.matrices().next().is_some() {
            let others = if scalars.is_empty() { String::new() } else { format!("; scalars: {}", quoted(&scalars)) };
            self.remarks.add(format!("the shapes are taken from the notation: `{}`{others}", guesses.declarations()));
        } else if scalars.iter().any(|name| name.starts_with(char::is_uppercase)) {
            self.remarks.add(format!("these are taken to be scalars: {}", quoted(&scalars)));
        }
        read(&mut self.algebra(guesses, false))
    }

    fn best_guesses<T>(&self, original: Error, read: impl Fn(&mut Algebra) -> Result<T>) -> Result<Guesses> {
        let (mut pending, mut best) = (vec![Guesses::default()], Vec::<Guesses>::new());
        let (mut furthest, mut has_declared) = (None::<(usize, Guesses, Error)>, false);
        for _ in 0..MOST_TRIALS {
            let Some(guesses) = pending.pop() else { break };
            let mut algebra = self.algebra(guesses, true);
            let (outcome, Algebra { guesses, work, .. }) = (read(&mut algebra).map(drop), algebra);
            interrupt::check()?;
            has_declared |= guesses.has_declared;
            match outcome {
                _ if best.first().is_some_and(|best| best.oddities < guesses.oddities) => {}
                Ok(()) => best = best.into_iter().chain([guesses]).min_set_by_key(Guesses::cost),
                Err(error)
                    if error.kind == ErrorKind::Limit || matches!(guesses.obstacle, Some(Obstacle::Ambiguous)) =>
                {
                    return Err(error);
                }
                Err(_) if let next @ [_, ..] = &guesses.next()[..] => pending.extend_from_slice(next),
                Err(error)
                    if furthest
                        .as_ref()
                        .is_none_or(|(most, known, _)| (work, known.cost()) > (*most, guesses.cost())) =>
                {
                    furthest = Some((work, guesses, error));
                }
                Err(_) => {}
            }
        }
        let is_capital_transposed = |guesses: &Guesses| {
            guesses.matrices().any(|(_, size)| !size.is_vector()) && !original.message.contains("^T")
        };
        match (&best[..], furthest) {
            ([first, ..], _) if !(first.has_declared || first.is_plainly_meant || is_capital_transposed(first)) => {
                Err(original)
            }
            ([only], _) if pending.is_empty() => Ok(only.clone()),
            ([first, ..], _) => Err(self.undeclared(first.clone(), "can be read in more than one way")),
            (_, Some((_, guesses, error)))
                if error.kind == ErrorKind::UnknownSize || guesses.matrices().next().is_none() =>
            {
                Err(if has_declared { error } else { original })
            }
            (_, Some((_, guesses, error))) if has_declared || guesses.is_plainly_meant => {
                // The message is to name sizes by letters.
                let lettered = guesses.lettered(|name| self.get(name).is_some());
                let error = read(&mut self.algebra(lettered.clone(), true)).err().unwrap_or(error);
                Err(Error {
                    span: error.span,
                    ..self.undeclared(lettered, &format!("do not follow from this statement, since {}", error.message))
                })
            }
            _ => Err(original),
        }
    }

    fn undeclared(&self, guesses: Guesses, problem: &str) -> Error {
        let guesses = guesses.lettered(|name| self.get(name).is_some());
        Error::new(format!("the shapes of {} {problem}", quoted(guesses.matrices().map(|(name, _)| name))))
            .hint(format!("declare them, as in `{}`", guesses.declarations()))
    }

    /// So that a stored formula and later statements mean the same by them.
    pub fn declare_names_in(&mut self, formula: &Expr) {
        for named in matrix::names_in([formula]).into_iter().filter(|named| named.as_symbol().is_none()) {
            if let Some(name) = matrix::name_of(&named).filter(|name| self.get(name.name()).is_none()) {
                self.define(name.name(), Definition::Matrix(named));
            }
        }
    }
}
