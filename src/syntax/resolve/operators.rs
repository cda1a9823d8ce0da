//! The operators between products, by their precedence.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::{Pair, Resolver, call};
use crate::diagnostic::{Error, Result};
use crate::syntax::grammar::Rule;
use crate::syntax::usage::FOLDS;
use crate::syntax::{Ast, Connective, Meaning, Node, Operator, Relation, Token, foreign};

/// From loosest to tightest.
static PRECEDENCE: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let left = |rule| Op::infix(rule, Assoc::Left);
    PrattParser::new()
        .op(left(Rule::or))
        .op(left(Rule::and))
        .op(Op::prefix(Rule::not))
        .op(RELATIONS.iter().fold(left(Rule::within), |all, &(rule, _)| all | left(rule)))
        .op(left(Rule::at) | Op::postfix(Rule::settings))
        .op(left(Rule::dots))
        .op(left(Rule::plus) | left(Rule::minus))
        .op(Op::prefix(Rule::negative) | Op::prefix(Rule::positive))
});

const RELATIONS: [(Rule, Relation); 8] = [
    (Rule::equal, Relation::Equal),
    (Rule::same, Relation::Equal),
    (Rule::not_equal, Relation::NotEqual),
    (Rule::less, Relation::Less),
    (Rule::less_equal, Relation::LessEqual),
    (Rule::greater, Relation::Greater),
    (Rule::greater_equal, Relation::GreaterEqual),
    (Rule::about, Relation::About),
];

fn relation(rule: Rule) -> Option<Relation> {
    RELATIONS.iter().find(|(known, _)| *known == rule).map(|&(_, relation)| relation)
}

struct Operand {
    ast: Ast,
    /// Whether an operator here made it, so that it may grow: `a + b + c` is one sum, and `(a + b) + c` is two.
    is_open: bool,
}

impl<'a> Resolver<'a> {
    /// Products with operators between them.
    pub(super) fn operators(&self, pairs: impl Iterator<Item = Pair<'a>>) -> Result<Ast> {
        let pairs = self.with_claims_opened(pairs.filter(|pair| pair.as_rule() != Rule::EOI))?;
        if let [only] = &pairs[..] {
            return self.primary(only.clone());
        }
        let (pairs, mut arguments) = self.without_negative_arguments(pairs);
        // The Pratt parser recurses on each prefix, and each point adds a level to the tree.
        let is_prefix = |pair: &Pair| matches!(pair.as_rule(), Rule::not | Rule::negative | Rule::positive);
        let prefixes = pairs.split(|pair| !is_prefix(pair)).map(<[_]>::len).max().unwrap_or(0);
        let sides = pairs.split(parts_sides);
        let is_chained = |pair: &&Pair| matches!(pair.as_rule(), Rule::at | Rule::settings);
        let points = sides.map(|side| side.iter().filter(is_chained).count()).max().unwrap_or(0);
        let position = self.position(&pairs[0]);
        let opens_fold = position >= 2 && self.tokens[position - 2].is_any(FOLDS);
        self.nested(prefixes + points, self.span(&pairs[0]), || {
            let closed = |ast| Operand { ast, is_open: false };
            let mut parser = PRECEDENCE
                .map_primary(|pair| match arguments.remove(&pair.as_span().start()) {
                    Some(rest) => self.product(pair, rest).map(closed),
                    None => self.primary(pair).map(closed),
                })
                .map_prefix(|sign, operand| Ok(closed(self.prefixed(&sign, operand?.ast))))
                .map_postfix(|body, settings| self.at_names(body?.ast, settings).map(closed))
                .map_infix(|left, sign, right| self.joined(left?, sign.as_rule(), right?.ast, opens_fold));
            Ok(parser.parse(pairs.into_iter())?.ast)
        })
    }

    fn primary(&self, pair: Pair<'a>) -> Result<Ast> {
        match pair.as_rule() {
            Rule::product | Rule::barred_product => self.product(pair, Vec::new()),
            Rule::name => Ok(Ast::new(Node::Name(self.name(&pair, "a value")?), self.span(&pair))),
            Rule::operation => self.operation(pair),
            _ => self.operators(pair.into_inner()),
        }
    }

    /// `diff x^2, x`
    fn operation(&self, pair: Pair<'a>) -> Result<Ast> {
        let name = self.token(&pair);
        let parts = pair.into_inner().skip(1).filter(|part| part.as_rule() != Rule::for_word);
        let arguments = parts.map(|part| self.primary(part)).collect::<Result<Vec<_>>>()?;
        let span = arguments.iter().fold(name.span, |span, argument| span.to(argument.span));
        Ok(Ast::new(call(&name.text, arguments), span))
    }

    fn prefixed(&self, sign: &Pair, operand: Ast) -> Ast {
        let span = self.span(sign).to(operand.span);
        match sign.as_rule() {
            Rule::not => Ast::new(Node::Not(operand.into()), span),
            Rule::negative => Ast::new(Node::Negate(operand.ungrouped().into()), span),
            _ => operand,
        }
    }

    fn joined(
        &self,
        Operand { ast: left, is_open }: Operand,
        rule: Rule,
        right: Ast,
        opens_fold: bool,
    ) -> Result<Operand> {
        let (left_span, span) = (left.span, left.span.to(right.span));
        let whole = |node| Ast::new(node, left_span);
        let connective = if rule == Rule::and { Connective::And } else { Connective::Or };
        let node = match (rule, left.node) {
            (Rule::plus | Rule::minus, node) => {
                let mut terms = match node {
                    Node::Sum(terms) if is_open => terms,
                    node => vec![(Operator::Plus, whole(node).ungrouped())],
                };
                terms.push((if rule == Rule::plus { Operator::Plus } else { Operator::Minus }, right.ungrouped()));
                Node::Sum(terms)
            }
            (Rule::and | Rule::or, node) => {
                let mut parts = match node {
                    Node::Logic(same, parts) if is_open && same == connective => parts,
                    node => vec![whole(node)],
                };
                if matches!(right.node, Node::Number(_)) && parts[0].as_equation().is_some() {
                    let hint = format!("repeat the left side, as in `x = 1 {} x = {right}`", connective.word());
                    return Err(Error::new(format!("`{right}` alone is no condition")).hint(hint).at(right.span));
                }
                parts.push(right);
                Node::Logic(connective, parts)
            }
            (Rule::dots, Node::Range(..)) if is_open => {
                return Err(Error::new("a range has two ends").hint("for a step, write `linspace(a, b, n)`").at(span));
            }
            (Rule::dots, node) => Node::Range(whole(node).into(), right.into()),
            (Rule::at, node) => at(whole(node), right),
            (Rule::within, node) if !opens_fold => {
                let is_chained = is_open && matches!(node, Node::Compare(..));
                self.within(whole(node), &right, is_chained)?
            }
            (_, node) => {
                let (first, mut rest) = match node {
                    Node::Compare(first, rest) if is_open => (first, rest),
                    node => (whole(node).into(), Vec::new()),
                };
                rest.push((relation(rule).unwrap_or(Relation::Equal), right));
                Node::Compare(first, rest)
            }
        };
        Ok(Operand { ast: Ast::new(node, span), is_open: true })
    }

    /// `x in [0, 1]`, `x in (0, 1)` or `x in 0..1`, as a chain of inequalities.
    fn within(&self, x: Ast, interval: &Ast, is_chained: bool) -> Result<Node> {
        let is_interval = !is_chained && !self.is_in_index.get();
        let (low, relation, high) = match (&interval.node, interval.items()) {
            (Node::Range(low, high), _) if !is_chained => (&**low, Relation::LessEqual, &**high),
            (Node::Tuple(_), [low, high]) if is_interval => (low, Relation::Less, high),
            (Node::List(_), [low, high]) if is_interval => (low, Relation::LessEqual, high),
            _ => {
                let hint = format!("write `a <= {x} <= b` for an interval, or `{x} = a or {x} = b` for a set");
                return Err(Error::new("it is not clear what `in` means here").hint(hint).at(x.span.to(interval.span)));
            }
        };
        Ok(Node::Compare(low.clone().into(), vec![(relation, x), (relation, high.clone())]))
    }

    fn at_names(&self, body: Ast, settings: Pair<'a>) -> Result<Ast> {
        let setting =
            |setting: Pair<'a>| Ok((self.name(&setting, "a name")?, self.operators(setting.into_inner().skip(2))?));
        let values = settings.into_inner().skip(1).map(setting).collect::<Result<Vec<_>>>()?;
        let span = values.iter().fold(body.span, |span, (_, value)| span.to(value.span));
        Ok(Ast::new(Node::AtNames(body.into(), values), span))
    }

    /// In `exp -x`, what the grammar takes for a subtraction is the rest of a product. Gives the other pairs, and the
    /// rest of each such product by its start.
    fn without_negative_arguments(&self, pairs: Vec<Pair<'a>>) -> (Vec<Pair<'a>>, BTreeMap<usize, Vec<Pair<'a>>>) {
        let is_sign = |minus: &Pair| {
            let [name, minus, next, ..] = &self.tokens[self.position(minus) - 1..] else { return false };
            let is_function = || {
                name.is_name()
                    && self.context.meaning(&name.text) == Meaning::Builtin
                    && !self.context.is_declared(&name.text)
            };
            !next.spaced && (minus.spaced || name.is("sqrt")) && is_function()
        };
        let (mut kept, mut rests, mut pairs): (Vec<Pair>, BTreeMap<_, Vec<_>>, _) =
            (Vec::new(), BTreeMap::new(), pairs.into_iter().peekable());
        let is_product = |pair: &Pair| matches!(pair.as_rule(), Rule::product | Rule::barred_product);
        while let Some(pair) = pairs.next() {
            if pair.as_rule() == Rule::minus
                && let Some(product) = kept.last().filter(|last| is_product(last) && is_sign(&pair))
                && let Some(argument) = pairs.next_if(is_product)
            {
                rests
                    .entry(product.as_span().start())
                    .or_default()
                    .extend([pair].into_iter().chain(argument.into_inner()));
            } else {
                kept.push(pair);
            }
        }
        (kept, rests)
    }

    /// The pairs, with each `at p = 3` that is a comparison taken apart into its operators.
    fn with_claims_opened(&self, pairs: impl Iterator<Item = Pair<'a>>) -> Result<Vec<Pair<'a>>> {
        let (mut opened, mut side): (Vec<Pair>, _) = (Vec::new(), 0);
        for pair in pairs {
            if matches!(pair.as_rule(), Rule::at | Rule::settings)
                && let [before, at, ..] = &self.tokens[self.position(&pair) - 1..]
                && !at.spaced
                && !before.closes()
            {
                return Err(Error::new("this `at` can be read two ways").hint(foreign::AT_IS_RESERVED).at(at.span));
            }
            if pair.as_rule() == Rule::settings && self.is_compared(&opened[side], &pair) {
                let mut parts = pair.into_inner();
                opened.extend(parts.next());
                side = opened.len() + 2;
                opened.extend(parts.flat_map(Pair::into_inner));
                continue;
            }
            if parts_sides(&pair) {
                side = opened.len() + 1;
            }
            opened.push(pair);
        }
        Ok(opened)
    }

    /// Tells `check f at p = 3`, which compares the value at the point `p` with 3, from `x^2 at x = 3`.
    fn is_compared(&self, first: &Pair, settings: &Pair) -> bool {
        let (context, at) = (self.context, self.position(settings));
        let (body, name) = (&self.tokens[self.position(first)..=at], &self.tokens[at + 1].text);
        let is_point = || {
            context.meaning(name) == Meaning::Constant
                && !context.is_brought(name)
                && !body.iter().any(|used| used.is(name))
        };
        let is_bare_function = |pair: &[Token]| {
            pair[0].is_name() && context.meaning(&pair[0].text) == Meaning::Function && !pair[1].is("(")
        };
        settings.clone().into_inner().len() == 2
            && (name == "here" || context.usage.is_claim && is_point() && body.windows(2).any(is_bare_function))
    }
}

/// Whether it is an operator that is looser than `at`.
fn parts_sides(pair: &Pair) -> bool {
    matches!(pair.as_rule(), Rule::and | Rule::or | Rule::within) || relation(pair.as_rule()).is_some()
}

/// `f at (1, 2)`, or `f at (x = 1, y = 2)`.
fn at(body: Ast, point: Ast) -> Node {
    let named = |item: &Ast| item.as_binding().map(|(name, value)| (name.to_string(), value.clone()));
    match point.items().iter().map(named).collect::<Option<Vec<_>>>() {
        Some(values) if !values.is_empty() => Node::AtNames(body.into(), values),
        _ => Node::At(body.into(), point.into()),
    }
}
