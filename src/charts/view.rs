//! The ranges and scales that the user asked for.

use std::cell::RefCell;

use itertools::Itertools;

use crate::diagnostic::{Error, Result, Span};
use crate::expr::print;
use crate::output::figure::{Axis, Range, Scale};

/// `x = -2..2`
pub struct Over {
    /// Without one, the first range is horizontal and the second vertical.
    pub name: Option<String>,
    pub range: Range,
    pub span: Span,
}

#[derive(Default)]
pub struct View {
    pub ranges: Vec<Over>,
    /// Horizontal, vertical, and the height of a surface.
    pub scales: [Option<Scale>; 3],
    pub parabolas: bool,
    pub gradients: bool,
    /// The names of the axes handed out so far.
    axes: RefCell<Vec<String>>,
}

impl View {
    pub fn restrict(&mut self, over: Over) -> Result<()> {
        if over.name.as_ref().map_or(self.ranges.len() >= 2, |name| self.range_of(name).is_some()) {
            return Err(Error::new("this axis already has a range").at(over.span));
        }
        self.ranges.push(over);
        Ok(())
    }

    /// `other` if that is what the user called an axis, and otherwise its `usual` name.
    pub(super) fn called<'a>(&self, usual: &'a str, other: &'a str) -> &'a str {
        if self.range_of(other).is_some() { other } else { usual }
    }

    fn range_of(&self, name: &str) -> Option<&Over> {
        self.ranges.iter().find(|over| over.name.as_deref() == Some(name))
    }

    pub(super) fn horizontal(&self, name: &str, usual: Scale) -> Result<Axis> {
        self.axis(0, name, usual)
    }

    pub(super) fn vertical(&self, name: &str, usual: Scale) -> Result<Axis> {
        self.axis(1, name, usual)
    }

    /// The horizontal (0) or vertical (1) axis that `over` knows as `name`, with a range only if one was asked for.
    pub(super) fn axis(&self, direction: usize, name: &str, usual: Scale) -> Result<Axis> {
        self.axes.borrow_mut().push(name.into());
        let over = self.range_of(name).or(self.ranges.get(direction).filter(|over| over.name.is_none()));
        let scale = match (self.scales[direction], over) {
            (Some(Scale::Log), Some(over)) if over.range[0] <= 0.0 => {
                return Err(Error::new("a logarithmic axis needs a range above 0").at(over.span));
            }
            (None, Some(over)) if over.range[0] <= 0.0 => Scale::Linear,
            (asked, _) => asked.unwrap_or(usual),
        };
        let label = print::name(name, print::Style::Terminal).replace('`', "");
        Ok(Axis { range: over.map(|over| over.range), ..Axis::new(label).scaled(scale) })
    }

    /// Fails if `over` named something that is not an axis of the finished plot.
    pub fn check(&self) -> Result<()> {
        let axes = self.axes.borrow();
        let mut named = self.ranges.iter().filter_map(|over| Some((over.name.as_ref()?, over.span)));
        let Some((stray, span)) = named.find(|(name, _)| !axes.contains(name)) else { return Ok(()) };
        let known = axes.iter().unique().map(|name| format!("`{name}`")).join(", ");
        Err(Error::new(format!("this plot has no axis `{stray}`")).at(span).hint(format!("it has {known}")))
    }
}
