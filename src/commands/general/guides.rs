//! The topics of `help` that belong to no one statement.

use crate::output::{Output, Table, Text};

pub struct Guide {
    pub name: &'static str,
    title: &'static str,
    prose: &'static str,
    columns: [&'static str; 2],
    pub rows: &'static [[&'static str; 2]],
    examples: &'static [&'static str],
}

impl Guide {
    pub fn page(&self) -> Output {
        let rows = self.rows.iter().map(|[typed, meaning]| [Text::new().code(*typed), Text::prose(meaning)]);
        let table = Table::new(self.columns).whole().with_rows(rows);
        let page = Output::new("text").heading(self.title).prose(self.prose).gap().table(table);
        self.examples.iter().fold(page, |page, example| page.example(example))
    }
}

#[rustfmt::skip]
pub const GUIDES: &[Guide] = &[
    Guide {
        name: "expressions",
        title: "Expressions",
        prose: "Type a formula as a textbook prints it. Everything is real, numbers are exact, and a name with no value \
                is a free symbol. Each definition is echoed as it was understood. A constant is computed when it is \
                defined, while a function follows the current values of the names in it.",
        columns: ["type", "meaning"],
        rows: &[
            ["a = 2", "a constant; `y = x^2` is a symbolic one"],
            ["f(x, y) = xy^2", "a function; `xy` is a product because `x` and `y` are its variables"],
            ["2x, 3(x + 1), 1/2 x^2", "products; `1/2x` and `e^2x` are ambiguous, and refused"],
            ["sin 2x, sin^2(x), |x|", "`sin(2*x)`, `sin(x)^2`, `abs(x)`"],
            ["f'(x), diff(f, x, y)", "derivatives"],
            ["grad f, hess f", "the gradient and the Hessian"],
            ["grad f at (1, 2)", "at a point; also `at x = 1, y = 2`"],
            ["θ, x², √x, ∇f", "pasted symbols mean what they look like"],
            ["here, run.t, run.f, run.v", "the run's point, step, value and state"],
        ],
        examples: &["f(x, y) = x^2 sin y\ngrad f\nhess f at (1, pi/2)"],
    },
    Guide {
        name: "vectors",
        title: "Vectors and sums",
        prose: "Indexes start at 1. Functions and operators work element by element, but `*` is the matrix product when \
                a matrix or a transposed vector takes part. A sum stays a sum, so its derivative costs the same for \
                ten terms as for ten million.",
        columns: ["type", "meaning"],
        rows: &[
            ["[1, 2], [[3, 1], [1, 2]]", "a vector and a matrix"],
            ["x[i], x', dot(x, y)", "an entry, the transpose, the inner product"],
            ["[i^2 for i = 1..n]", "a vector from a formula"],
            ["f(w[2], c) = ...", "a vector variable; a point for this `f` is three numbers"],
            ["f(W[3, 2]) = ..., A[:, 1]", "a matrix variable; a column"],
            ["matrix A[m, n]; vector x[n]", "of any size, to derive in matrix notation; see `help matrix`"],
            ["sum(i = 1..n, x[i]^2)", "a sum over an index; also `prod`"],
            ["mean(d, (w*x - y)^2)", "a mean over the rows of data `d`, whose columns are names; also `sum`"],
        ],
        examples: &["A = [[3, 1], [1, 2]]\nq(x[2]) = 1/2 x'*A*x\ngrad q", "r(x[1000]) = sum(i = 1..1000, (x[i] - i)^2)\ngrad r"],
    },
    Guide {
        name: "derivatives",
        title: "Derivatives",
        prose: "Derivatives are exact formulas. `explain` before `diff`, `grad` or `hess` shows the working, one rule a \
                step, and `check` finds the slip in your own.",
        columns: ["type", "meaning"],
        rows: &[
            ["f'(x), diff(EXPR, x)", "a derivative, or a partial one"],
            ["diff(f, x, 2), diff(f, x, y)", "a second and a mixed derivative"],
            ["grad f, hess f, jacobian([g, h])", "the gradient, the Hessian and the Jacobian; `at (1, 2)` gives a point"],
            ["directional(f, (2, 5))", "the slope along a direction, which is scaled to length 1"],
            ["laplacian f", "the trace of the Hessian"],
            ["diff(y, x) given x^2 + y^2 = 25", "an implicit derivative; also `diff(y, x, 2)`, and `at (3, 4)` last"],
            ["diff(x^2 + y^2 = 25, x)", "both sides differentiated, with `y` a function of `x`"],
            ["taylor(EXPR, x, x0, 3)", "the Taylor polynomial"],
        ],
        examples: &["explain diff(x^2 sin(3x), x)", "diff(y, x, 2) given x^2 + y^2 = 25"],
    },
    Guide {
        name: "algebra",
        title: "Algebra",
        prose: "Results are exact and real. A note says what one assumes, such as `r != 1`. An undefined name with an \
                index, as in `x[i]`, is a sequence of any length.",
        columns: ["type", "meaning"],
        rows: &[
            ["simplify(EXPR), expand(EXPR), factor(EXPR)", "other forms"],
            ["simplify(sum(i = 1..n, i*r^i))", "a sum of polynomials and geometric terms, in closed form"],
            ["solve(x^2 = 2, x), solve([EQ1, EQ2], [x, y])", "every real solution"],
            ["solve(cos(x) = x, x) over x = -3..3", "every root in a range"],
            ["solve(abs(1 - 20a) < 1, a)", "an inequality in one unknown"],
            ["solve(diff(sum(i = 1..n, ...), p) = 0, p)", "an estimate, with the unknown moved out of the sum"],
        ],
        examples: &[
            "simplify(sum(i = 1..n, 2i - 1))",
            "l(p) = sum(i = 1..n, x[i]*ln(p) + (1 - x[i])*ln(1 - p))\nsolve(l'(p) = 0, p)",
        ],
    },
    Guide {
        name: "constraints",
        title: "Constraints and Lagrange multipliers",
        prose: "Equations and inequalities go after `where`, with commas between them. Each result lists the constraints, \
                whether they are active, and their multipliers. An equation's multiplier is the optimum's change for \
                each unit added to its right side, and an inequality's is 0 or more.",
        columns: ["type", "meaning"],
        rows: &[
            ["minimize f where x + y = 1, x >= 0", "a minimum; also `maximize`, `start` and `fit`"],
            ["stationary f where x^2 + y^2 = 1", "every Lagrange or KKT point, classified"],
            ["explain stationary f where ...", "the working: the Lagrangian, the system and its cases"],
            ["classify f at (1, 0) where ...", "the KKT conditions at one point"],
            ["dual f where ...", "the Lagrangian, the dual function and the dual problem"],
            ["minimize f with barrier where ...", "a method to step through; also `interior`, `sqp`, `penalty`, `augmented_lagrangian`"],
        ],
        examples: &["explain stationary x*y where x + y = 10", "maximize 3x + 2y where x + y <= 4, 0 <= x <= 3, y >= 0"],
    },
    Guide {
        name: "homework",
        title: "Setting and marking homework",
        prose: "Write each question as a comment, and the statements that answer it below. `report` then writes the key. \
                `examples show homework/key` prints such a script.",
        columns: ["type", "meaning"],
        rows: &[
            ["## Title, # Text with $x^2$", "a heading, and a question in Markdown"],
            ["explain diff(...), explain stationary f", "worked solutions"],
            ["explain step exact", "an optimizer's last step, in fractions"],
            ["check LINE = LINE = ...", "a verdict for each line of an answer, and the slip in a wrong one"],
            ["check EQUATION => EQUATION => ...", "the same for equations and inequalities"],
            ["report \"Title\" to \"key.html\"", "everything so far as a document"],
        ],
        examples: &["## Question 1\n# Differentiate $x^2 e^{3x}$.\nexplain diff(x^2 exp(3x), x)\nreport \"Key\" to \"key.html\""],
    },
    Guide {
        name: "verdicts",
        title: "Verdicts",
        prose: "`run`, `minimize` and `fit` end with a status, and say whether it is proved, holds numerically, or rests \
                on trying nearby points. A run that fails to converge is a result, not an error.",
        columns: ["status", "meaning"],
        rows: &[
            ["running, limit, interrupted", "no verdict yet; the run can go on"],
            ["minimum", "nothing is lower nearby; there may be a lower minimum elsewhere"],
            ["degenerate", "nothing is lower nearby, but the Hessian is singular"],
            ["saddle, maximum", "stationary, but not a minimum; `maximum` is the success of `maximize`"],
            ["unbounded", "the formula's limit along a line or curve shows that there is no minimum that way"],
            ["diverged, cycle", "the iterates blow up, or repeat"],
            ["undefined", "the step left the domain, or cannot be computed"],
            ["stalled", "no progress is possible, or a rule is at its own fixed point"],
        ],
        examples: &["f(x, y) = x^2 - y^2\nuse newton\nstart f at (1, 1)\nrun"],
    },
    Guide {
        name: "scripts",
        title: "Scripts",
        prose: "A script has one statement a line. `;` also parts statements, `#` starts a comment, and a line goes on \
                while a bracket is open or after an operator or comma. Files are read from beside the script and \
                written to the current folder.\n\n\
                The exit status is 0 for success, 1 if a `check` or `assert` failed, and 2 for an error, at which the \
                script stops.",
        columns: ["call", "meaning"],
        rows: &[
            ["gradus", "the REPL; with piped input, run that as a script"],
            ["gradus FILE.grad", "run a script"],
            ["gradus -e 'STATEMENT'", "run statements; `-e` may be repeated"],
            ["-i", "stay in the REPL afterwards"],
            ["--set NAME=VALUE", "override a constant that the script defines"],
            ["--echo", "show each statement and comment before its results"],
            ["--json", "print one JSON object a line"],
        ],
        examples: &[],
    },
    Guide {
        name: "keys",
        title: "Keys at the prompt",
        prose: "The history is kept in the folder `gradus` under your data folder, or in the file that `GRADUS_HISTORY` \
                names; set that to nothing to keep none. `NO_COLOR=1` turns colours and hints off.",
        columns: ["key", "effect"],
        rows: &[
            ["Tab", "completes a statement, name, option or file; `\\theta` becomes `θ`"],
            ["Up, Down, Ctrl-R", "go through the history, or search it"],
            ["Ctrl-C", "pauses a run, stops any other work, or drops the line; nothing is lost"],
            ["Ctrl-D", "leaves"],
        ],
        examples: &[],
    },
];
