//! What plain text, LaTeX and source code all spell alike: brackets, lists, signs and sums.

use itertools::Itertools;

use super::{Layout, Level};

pub trait Notation {
    fn spell(&self, layout: &Layout) -> String;

    fn bracket(&self, inside: &str) -> String {
        format!("({inside})")
    }

    /// In brackets if it holds together less tightly than `level`.
    fn within(&self, layout: &Layout, level: Level) -> String {
        let text = self.spell(layout);
        if layout.level() < level { self.bracket(&text) } else { text }
    }

    fn list(&self, items: &[Layout]) -> String {
        items.iter().map(|item| self.spell(item)).join(", ")
    }

    fn negative(&self, magnitude: &Layout) -> String {
        format!("-{}", self.within(magnitude, Level::Quotient))
    }

    fn sum(&self, terms: &[Layout]) -> String {
        let signed = |term: &Layout| match term {
            Layout::Negative(magnitude) => format!(" - {}", self.within(magnitude, Level::Quotient)),
            _ => format!(" + {}", self.within(term, Level::Quotient)),
        };
        self.within(&terms[0], Level::Negative) + &terms[1..].iter().map(signed).join("")
    }

    fn product(&self, factors: &[Layout], times: &str) -> String {
        factors.iter().map(|factor| self.within(factor, Level::Product)).join(times)
    }

    fn quotient(&self, [above, below]: &[Layout; 2], over: &str) -> String {
        self.within(above, Level::Product) + over + &self.within(below, Level::Power)
    }

    /// Operands with links between them, each of which `link` spells with the spaces around it.
    fn chain(&self, operands: &[Layout], links: &[&str], link: impl Fn(&str) -> String) -> String {
        let operands = operands.iter().map(|operand| self.within(operand, Level::of_link(links[0]).1));
        operands.interleave(links.iter().map(|name| link(name))).collect()
    }
}
