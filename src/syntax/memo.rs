//! The expressions of a loop's statement, kept from round to round for as long as their names mean the same.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::{Ast, Meaning, Names};
use crate::diagnostic::Result;

/// The latest reading at each position in a statement.
#[derive(Debug, Default)]
pub(super) struct Memo(Mutex<BTreeMap<usize, Reading>>);

#[derive(Debug)]
struct Reading {
    stops: Vec<String>,
    answers: Answers,
    /// The tree, and the position after it.
    result: (Ast, usize),
}

/// All that passed between a reading and its [`Names`].
#[derive(Debug, Default)]
struct Answers {
    meanings: BTreeMap<String, Meaning>,
    variables: BTreeMap<String, Vec<String>>,
    remarks: Vec<String>,
}

impl Memo {
    /// What `read` gives at `start`, without calling it if nothing that it asked about has changed.
    pub fn read(
        &self,
        start: usize,
        stops: &[&str],
        names: &dyn Names,
        read: impl FnOnce(&dyn Names) -> Result<(Ast, usize)>,
    ) -> Result<(Ast, usize)> {
        let mut readings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !readings.get(&start).is_some_and(|kept| kept.stops == stops && kept.answers.hold_for(names)) {
            let recorder = Recorder { names, answers: RefCell::default() };
            let (result, stops) = (read(&recorder)?, stops.iter().map(|stop| stop.to_string()).collect());
            readings.insert(start, Reading { stops, answers: recorder.answers.into_inner(), result });
        }
        let Reading { answers, result, .. } = &readings[&start];
        answers.remarks.iter().for_each(|remark| names.remark(remark.clone()));
        Ok(result.clone())
    }
}

impl Answers {
    fn hold_for(&self, names: &dyn Names) -> bool {
        self.meanings.iter().all(|(name, meaning)| names.meaning(name) == *meaning)
            && self.variables.iter().all(|(name, variables)| names.variables_of(name) == *variables)
    }
}

struct Recorder<'a> {
    names: &'a dyn Names,
    answers: RefCell<Answers>,
}

impl Names for Recorder<'_> {
    fn meaning(&self, name: &str) -> Meaning {
        *self.answers.borrow_mut().meanings.entry(name.into()).or_insert_with(|| self.names.meaning(name))
    }

    fn variables_of(&self, name: &str) -> Vec<String> {
        self.answers.borrow_mut().variables.entry(name.into()).or_insert_with(|| self.names.variables_of(name)).clone()
    }

    fn functions(&self) -> Vec<String> {
        self.names.functions()
    }

    fn remark(&self, remark: String) {
        self.answers.borrow_mut().remarks.push(remark);
    }
}
