//! A `fit` statement as it was typed.

use crate::diagnostic::{Error, Locate, Result};
use crate::optimize::fit::{Loss, Robust};
use crate::output::Math;
use crate::syntax::{Arguments, Ast, Meaning, Names, Node, Setting};
use crate::workspace::Workspace;

pub(super) struct Request<'a> {
    /// `None` for a likelihood.
    pub left: Option<Ast>,
    /// The right side, or the density.
    pub model: Ast,
    pub data: Ast,
    /// Each with its column, unless there is only one.
    pub sigmas: Vec<(Option<Ast>, Ast)>,
    pub start: Vec<Setting>,
    /// At `where`.
    pub clause: Option<Arguments<'a>>,
    pub robust: Option<Robust>,
}

impl<'a> Request<'a> {
    pub fn read(workspace: &Workspace, arguments: &mut Arguments<'a>) -> Result<Self> {
        let is_column = arguments.tokens().get(1).is_some_and(|next| next.is_any(&["=", "~"]));
        let left =
            if !is_column && arguments.word("likelihood") { None } else { Some(left_side(workspace, arguments)?) };
        let model = arguments.expression(workspace)?;
        arguments.expect("on")?;
        let data = arguments.expression_until(workspace, &["sigma"])?;
        let mut request = Self { left, model, data, sigmas: Vec::new(), start: Vec::new(), clause: None, robust: None };
        loop {
            if request.left.is_none() && (arguments.sees("sigma") || arguments.sees("with")) {
                let error = Error::new("a density describes its own noise, so it takes no `sigma` and no loss");
                return Err(error.hint("write them into the density").at(arguments.span()));
            } else if request.sigmas.is_empty() && arguments.word("sigma") {
                request.sigmas = sigmas(workspace, arguments)?;
            } else if request.start.is_empty() && arguments.word("from") {
                request.start = arguments.settings(workspace)?;
            } else if request.clause.is_none() && arguments.sees("where") {
                // Its names have a meaning only once the parameters are known.
                request.clause = Some(*arguments);
                *arguments = arguments.before(&["from", "with"]);
            } else if request.robust.is_none() && arguments.word("with") {
                request.robust = Some(robust(workspace, arguments)?);
            } else {
                return arguments.finish().map(|()| request);
            }
        }
    }

    pub fn starts(&self, name: &str) -> bool {
        self.start.iter().any(|setting| setting.name == name)
    }

    /// The model as it was understood, with the names of its constants.
    pub fn echo(&self) -> (String, Math) {
        let (text, latex) = match &self.left {
            Some(left) => (format!("{left} = {}", self.model), format!("{} = {}", left.latex(), self.model.latex())),
            None => (format!("likelihood {}", self.model), format!("\\text{{likelihood }} {}", self.model.latex())),
        };
        (text.clone(), Math::new(text, latex))
    }
}

/// With the sign after it.
fn left_side(workspace: &Workspace, arguments: &mut Arguments) -> Result<Ast> {
    // `y(x) = ...` is a habit from mathematics, and no product.
    let is_head = arguments.is_definition()
        && arguments.peek_word().is_some_and(|name| workspace.meaning(name) == Meaning::Unknown);
    let left = if is_head {
        arguments.head(workspace).map(|head| Ast::new(Node::Name(head.name), head.span))?
    } else {
        arguments.expression_until(workspace, &["=", "~"])?
    };
    if let Some(derivative) = left.walk().find(|ast| matches!(ast.as_call(), Some(("diff", _)))) {
        let hint = "for a differential equation, fit the formula of its solution";
        return Err(Error::new("`fit` cannot differentiate the data").hint(hint).at(derivative.span));
    }
    if !arguments.word("~") {
        arguments
            .expect("=")
            .map_err(|error| error.hint("write `fit y = MODEL on d`, or `fit likelihood DENSITY on d`"))?;
    }
    Ok(left)
}

/// `dy`, or `y: dy, x: dx`.
fn sigmas(workspace: &Workspace, arguments: &mut Arguments) -> Result<Vec<(Option<Ast>, Ast)>> {
    arguments.word("=");
    if !arguments.tokens().get(1).is_some_and(|next| next.is(":")) {
        return Ok(vec![(None, arguments.expression(workspace)?)]);
    }
    arguments.separated(|arguments| {
        let column = arguments.expression(workspace)?;
        arguments.expect(":")?;
        Ok((Some(column), arguments.expression(workspace)?))
    })
}

/// `loss = huber, scale = 0.1`, or just `huber`.
fn robust(workspace: &Workspace, arguments: &mut Arguments) -> Result<Robust> {
    if arguments.word("loss") {
        arguments.expect("=")?;
    }
    let name = if arguments.sees_string() { arguments.string()? } else { arguments.name()? };
    if ["sigma", "weights", "weight", "errors"].contains(&name.as_str()) {
        let error = Error::new(format!("`with` takes a loss, not `{name}`")).at(arguments.last_span());
        return Err(error.hint("give the error of each observation as in `on d sigma dy`"));
    }
    let loss = Loss::named(&name).at(arguments.last_span())?;
    if !arguments.comma() {
        return Ok(Robust { loss, scale: None });
    }
    arguments.expect("scale")?;
    arguments.expect("=")?;
    let ast = arguments.expression(workspace)?;
    match workspace.number(&ast)? {
        scale if scale > 0.0 => Ok(Robust { loss, scale: Some(scale) }),
        scale => Err(Error::new(format!("`scale` must be above 0, not {scale}")).at(ast.span)),
    }
}
