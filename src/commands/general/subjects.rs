//! From the words of a course to the statements that they call for.

/// The words, apart by commas, and where they lead.
#[rustfmt::skip]
const SUBJECTS: &[(&str, &[&str])] = &[
    ("lagrange, lagrangian, multiplier, kkt, karush, kuhn, constrained, constraint, subject to, feasible, shadow price, \
      linear programming, linear program, quadratic programming, lp, qp, simplex, bound, slackness, active set", &["constraints"]),
    ("duality", &["dual"]),
    ("derivative, differentiate, differentiation, calculus, partial, implicit, chain rule, product rule, quotient rule, \
      slope, tangent, nabla, backpropagation", &["derivatives"]),
    ("gradient", &["grad", "derivatives"]),
    ("hessian", &["hess", "derivatives"]),
    ("laplace", &["laplacian"]),
    ("convexity, concave, concavity, jensen", &["convex"]),
    ("matrices, linear algebra, matrix calculus", &["matrix", "vectors"]),
    ("positive definite, semidefinite, definiteness, psd, minor, sylvester, quadratic form", &["definite"]),
    ("eigenvalue, eigen, spectrum", &["eigenvalues", "eigenvectors"]),
    ("determinant", &["det"]),
    ("inverse", &["inv"]),
    ("svd", &["singular_values"]),
    ("condition number, conditioning, kappa", &["cond", "analyze"]),
    ("critical, critical point, extremum, extrema, second derivative test, saddle, saddle point", &["stationary", "classify"]),
    ("minimum, minima, minimise, optimize, optimise, optimization, global, argmin", &["minimize"]),
    ("maximum, maxima, maximise, argmax", &["maximize"]),
    ("solving, equation, root, zero, inequality, inequalities, root finding", &["solve", "algebra"]),
    ("series, geometric, summation, sigma, closed form, polynomial", &["algebra", "taylor"]),
    ("mle, likelihood, maximum likelihood, estimator, estimate", &["algebra", "fit"]),
    ("regression, least squares, fitting, residual, logistic, confidence", &["fit"]),
    ("homework, exercise, answer, answer key, mark, marking, grade, grading, verify, prove, proof, mistake, slip", &["homework"]),
    ("induction, recurrence, bias correction", &["unroll", "check"]),
    ("gradient descent, descent", &["gd", "optimizers"]),
    ("stochastic, stochastic gradient descent", &["sgd"]),
    ("learning rate, step size, stepsize, schedule, annealing", &["use", "sweep"]),
    ("heavy ball, polyak", &["momentum"]),
    ("convergence, stability, rate", &["analyze", "compare", "verdicts"]),
    ("line search, wolfe, armijo, backtracking", &["steepest"]),
    ("quasi newton", &["bfgs", "lbfgs"]),
    ("conjugate gradient, conjugate", &["cg"]),
    ("lasso, proximal, regularization", &["ista", "fista"]),
    ("levenberg, marquardt", &["lm"]),
    ("plotting, graph, chart, contour, draw, figure, picture", &["plot"]),
    ("csv, excel, spreadsheet, dataset, import, file", &["data"]),
    ("markdown, comment, html, pdf, handout", &["report"]),
    ("online, online learning, streaming, validation, training set, test set, cross validation", &["data"]),
    ("loop", &["for"]),
    ("undo", &["back"]),
    ("tutorial, intro, getting started", &["", "examples"]),
    ("syntax, variable, formula", &["expressions"]),
];

/// The topics for a phrase in lower case, by the longest entry that is in it. A plural does as well.
pub fn topics_for(phrase: &str) -> &'static [&'static str] {
    let padded = format!(" {phrase} ");
    let entries = SUBJECTS.iter().flat_map(|(words, topics)| words.split(", ").map(move |word| (word, *topics)));
    let found = entries.filter(|(word, _)| ["", "s"].iter().any(|end| padded.contains(&format!(" {word}{end} "))));
    found.max_by_key(|(word, _)| word.len()).map_or(&[], |(_, topics)| topics)
}
