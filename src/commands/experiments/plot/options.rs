//! The `over`, `with` and `to` clauses of `plot`.

use crate::charts::{Over, View};
use crate::commands::{Context, Destination};
use crate::diagnostic::{Error, Result};
use crate::output::figure::{Figure, Scale};
use crate::syntax::{Arguments, Ast};
use crate::workspace::Workspace;

const OPTIONS: [&str; 10] =
    ["title", "xlabel", "ylabel", "zlabel", "size", "xscale", "yscale", "zscale", "parabolas", "gradients"];
/// The least and the most pixels along a side.
const SIDES: [f64; 2] = [100.0, 4000.0];

#[derive(Default)]
pub struct Options {
    pub view: View,
    pub destination: Option<Destination>,
    title: Option<String>,
    labels: [Option<String>; 3],
    size: Option<[u32; 2]>,
}

impl Options {
    /// Reads the clauses, in any order, to the end of the statement.
    pub fn read(context: &Context, arguments: &mut Arguments) -> Result<Self> {
        let mut options = Self::default();
        loop {
            if arguments.word("over") {
                arguments.separated(|arguments| options.view.restrict(read_range(&context.workspace, arguments)?))?;
            } else if arguments.word("with") {
                arguments.separated(|arguments| options.read_option(context, arguments))?;
            } else if options.destination.is_none() && arguments.sees("to") {
                options.destination = context.destination(arguments, &["svg", "png", "gif"])?;
            } else {
                return arguments.finish().map(|()| options);
            }
        }
    }

    fn read_option(&mut self, context: &Context, arguments: &mut Arguments) -> Result<()> {
        let (span, name) = (arguments.span(), arguments.name()?);
        if !OPTIONS.contains(&name.as_str()) {
            let error = Error::new(format!("`plot` has no option `{name}`")).at(span);
            return Err(error.hint(format!("it has {}", OPTIONS.join(", "))).suggest(&name, OPTIONS));
        } else if name == "parabolas" || name == "gradients" {
            *if name == "parabolas" { &mut self.view.parabolas } else { &mut self.view.gradients } = true;
            return Ok(());
        }
        arguments.expect("=")?;
        let axis = "xyz".find(&name[..1]).unwrap_or(0);
        match name.as_str() {
            "title" => self.title = Some(context.string(arguments)?),
            "size" => self.size = Some(read_size(&context.workspace, arguments)?),
            "xlabel" | "ylabel" | "zlabel" => self.labels[axis] = Some(context.string(arguments)?),
            _ if arguments.word("log") => self.view.scales[axis] = Some(Scale::Log),
            _ if arguments.word("linear") => self.view.scales[axis] = Some(Scale::Linear),
            _ => return Err(arguments.expected("`linear` or `log`")),
        }
        Ok(())
    }

    /// Gives a finished figure its size and its texts.
    pub fn apply(&self, figure: &mut Figure) {
        let [x, y, z] = &self.labels;
        let set = |label: &mut String, text: &Option<String>| text.iter().for_each(|text| label.clone_from(text));
        figure.size = self.size;
        set(&mut figure.title, &self.title);
        figure.panels.iter_mut().for_each(|panel| set(&mut panel.x.label, x));
        let top = &mut figure.panels[0];
        set(&mut top.y.label, y);
        top.backdrop.iter_mut().for_each(|(_, field)| set(&mut field.label, z));
    }
}

/// `x = -2..2`, `w[3] = 0..1`, or a bare range.
fn read_range(workspace: &Workspace, arguments: &mut Arguments) -> Result<Over> {
    let first = arguments.span();
    let (name, value): (Option<String>, Ast) = if arguments.sees_setting() {
        arguments.setting(workspace).map(|setting| (Some(setting.name), setting.value))?
    } else {
        let ast = arguments.expression(workspace)?;
        ast.as_equation().map_or((None, ast.clone()), |(name, value)| (Some(name.to_string()), value.clone()))
    };
    let refuse = |message: &str| Error::new(message).at(value.span);
    let (low, high) = value.as_range().ok_or_else(|| refuse("expected a range such as `-2..2`"))?;
    let range @ [low, high] = [workspace.number(low)?, workspace.number(high)?];
    if low >= high {
        return Err(refuse("a range must run from a lower number to a higher one"));
    } else if !(1e-12 * high.abs().max(1e-280)..1e300).contains(&(high - low)) {
        return Err(refuse("this range is too narrow or too wide to draw"));
    }
    Ok(Over { name, range, span: first.to(value.span) })
}

fn read_size(workspace: &Workspace, arguments: &mut Arguments) -> Result<[u32; 2]> {
    let (ast, [least, most]) = (arguments.expression(workspace)?, SIDES);
    match workspace.numbers(&ast)?[..] {
        [width, height] if [width, height].iter().all(|side| (least..=most).contains(side)) => {
            Ok([width as u32, height as u32])
        }
        _ => Err(Error::new(format!("a size is a width and a height, each limited to {least} to {most} pixels"))
            .at(ast.span)),
    }
}
