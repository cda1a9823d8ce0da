#!/usr/bin/env python3
"""Times every kind of statement at a usual size, and at ten and a hundred times that. Needs only Python."""

import argparse
import math
import random
import tempfile
from collections.abc import Callable
from pathlib import Path

import measure

VALLEY = "f(x, y) = (1 - x)^2 + 100(y - x^2)^2\n"
RIVALS = VALLEY + "compare gd(lr = 0.001), momentum(lr = 0.001), adam(lr = 0.1) on f from (-1.2, 1) steps {}\n"
LOSS = 'data d = "{}"\nloss(a, b) = mean(d, (a*exp(-b*x) - y)^2)\n'
METHODS = ["steepest", "newton_damped", "trust", "cg", "bfgs", "lbfgs", "gauss_newton", "lm", "nelder_mead"]
METHODS += ["coordinate"]


def terms(n: int) -> str:
    return " + ".join(f"x^{k % 5 + 1}*sin({k}x)/(x^2 + {k})" for k in range(1, n + 1))


def chain(n: int) -> str:
    return f"f(x[{n}]) = sum(i = 1..{n - 1}, 100(x[i + 1] - x[i]^2)^2 + (1 - x[i])^2)\n"


def springs(n: int) -> str:
    return f"f(x[{n}]) = sum(i = 1..{n - 1}, 5(x[i + 1] - x[i])^2 + (x[i]^3 + x[i] - sin(i))^2)\n"


def adam(n: int) -> str:
    return VALLEY + f"use adam(lr = 1e-7)\nstart f at (-1.2, 1)\nstep {n}\n"


def rows(n: int, folder: Path) -> str:
    noise = random.Random(1)
    with (folder / f"{n}.csv").open("w") as file:
        file.write("x,y\n")
        for x in (10 * k / n for k in range(n)):
            file.write(f"{x:.9g},{3 * math.exp(-0.7 * x) + noise.gauss(0, 0.05):.9g}\n")
    return f"{n}.csv"


def ordered(n: int) -> str:
    return (
        f"f(x[{n}]) = sum(i = 1..{n}, (x[i] - i/{n} - sin(7i)/9)^2)\n"
        f"minimize f where x[i] <= x[i + 1] for i = 1..{n - 1}"
    )


def hanging(n: int) -> str:
    """A chain of n links, as low as it can hang."""
    return (
        f"n = {n}\nf(x[n + 1], y[n + 1]) = sum(y)/n\n"
        "minimize f from x = linspace(0, 1, n + 1), y = [-sin(pi*i/n)/3 for i = 0..n] "
        "where x[1] = 0, y[1] = 0, x[n + 1] = 1, y[n + 1] = 0, "
        "n^2*((x[i + 1] - x[i])^2 + (y[i + 1] - y[i])^2) <= 2 for i = 1..n"
    )


def linear_program(n: int) -> str:
    return f"A = abs(randn({n}, {n}, 1))\nf(x[{n}]) = sum(x)\nmaximize f where A*x <= 1, x >= 0"


def regression(n: int) -> str:
    return f"A = randn({2 * n}, {n}, 1)\nb = [sin(i^2) for i = 1..{2 * n}]\n"


def rank_one(n: int) -> str:
    return (
        f"n = {n}\nA = randn(n, n, 1)/10 + outer(randn(n), linspace(1, 2, n))\n"
        "f(u[n], v[n]) = sum(i = 1..n, sum(j = 1..n, (A[i, j] - u[i]*v[j])^2))\nminimize f from ones(2n)"
    )


def network(hidden: int) -> str:
    return (
        "data d = {k: 1..512, x1: sin(k), x2: cos(3k), x3: sin(k^2), x4: cos(k^3), y: x1*x2}\n"
        f"L(W[{hidden}, 4], v[{hidden}]) = mean(d, (dot(v, tanh(W*[x1..x4])) - y)^2)\n"
        f"use adam(batch = 64)\nstart L at W = randn({hidden}, 4, 1), v = zeros({hidden})\nstep 10 epochs"
    )


def layers(n: int) -> str:
    body = "x"
    for _ in range(n):
        body = f"tanh(A*{body})"
    return f"matrix A[n, n]; vector x[n]\ngrad(norm({body})^2, x)"


def bowl(n: int) -> str:
    return f"f(x[{n}]) = sum(i = 1..{n}, i*x[i]^2) + sum(i = 2..{n}, x[i]*x[i - 1])\n"


def sample(n: int, columns: str) -> str:
    return f"data d = {{k: 1..{n}, z: randn({n}, 1), {columns}}}\n"


def groups(n: int) -> str:
    columns = f"lot: mod(k, {n}), t: 5k/{8 * n}, y: (2 + sin(lot))*exp(-0.4t) + z/50"
    return sample(8 * n, columns) + "fit y = A[lot]*exp(-r*t) on d"


def arrivals(n: int) -> str:
    return (
        "data d = {x: [1, 2], y: [2, 4]}\nL(w) = mean(d, (w*x - y)^2)\nuse sgd(lr = 0.01)\nstart L at 0\n"
        f"for k in 1..{n}\ndata d += {{x: sin(k), y: 2sin(k)}}\nstep\nend"
    )


def wrong_answer(n: int) -> str:
    """A derivative of n terms, in which the first lacks its inner derivative."""
    line = " + ".join(f"sin({k + 1}x^2)" for k in range(1, n + 1))
    answer = "cos(2x^2)" + "".join(f" + {2 * k + 2}x*cos({k + 1}x^2)" for k in range(2, n + 1))
    return f"check diff({line}, x) = {answer}"


def cases(folder: Path) -> dict[str, tuple[int, Callable[[int], str]]]:
    """For each name, the usual size and the script at a size."""
    listed: dict[str, tuple[int, Callable[[int], str]]] = {
        "newton, runs": (1, lambda n: VALLEY + "use newton\n" + "start f at (-1.2, 1)\nrun\n" * n),
        "definitions": (10, lambda n: "\n".join(f"c{k} = {k}^2 + 1" for k in range(n))),
        "for, passes": (100, lambda n: f"s = 0\nfor k in 1..{n}\ns = s + k\nend"),
        "diff, terms": (5, lambda n: f"diff({terms(n)}, x)"),
        "diff, order": (2, lambda n: f"diff(exp(-x^2)*sin(x), x, {n})"),
        "hess, variables": (2, lambda n: "hess(" + " + ".join(f"exp(x{k}*x{k + 1})" for k in range(n)) + ")"),
        "explain, terms": (2, lambda n: f"explain diff({terms(n)}, x)"),
        "simplify, terms": (5, lambda n: f"simplify({terms(n)})"),
        "expand, power": (3, lambda n: f"expand((x + y + 1)^{n})"),
        "factor, degree": (4, lambda n: f"factor(x^{n} - 1)"),
        "taylor, order": (3, lambda n: f"taylor(exp(x)*sin(x), x, 0, {n})"),
        "solve, degree": (3, lambda n: f"solve(x^{n} - 3x + 1 = 0, x)"),
        "check, terms": (3, lambda n: f"g(x) = {terms(n)}\ncheck diff(x*g(x), x) = g(x) + x*g'(x)"),
        "stationary, range": (3, lambda n: f"stationary sin(x) + x/5 over x = -{n}..{n}"),
        "unroll, steps": (1, lambda n: f"use momentum\nunroll v {n}"),
        "gradient, variables": (10_000, lambda n: chain(n) + f"norm(grad(f) at zeros({n}))"),
        "adam, steps": (1_000_000, adam),
        "100 adam steps, variables": (10_000, lambda n: chain(n) + f"use adam\nstart f at zeros({n})\nstep 100"),
        "run until, steps": (10_000, lambda n: adam(0) + f"run until t >= {n}"),
        "back, steps": (1_000_000, lambda n: adam(n) + "back 5\nexplain step"),
        "table, steps": (100_000, lambda n: adam(n) + f"table every {n // 100}"),
        "table export, rows": (1000, lambda n: adam(n) + 'table to "t.csv"'),
        "minimize, variables": (2000, lambda n: springs(n) + f"minimize f from zeros({n})"),
        "data, rows": (30_000, lambda n: f'data d = "{rows(n, folder)}"'),
        "fit, rows": (10_000, lambda n: LOSS.format(rows(n, folder)) + "fit y = a*exp(-b*x) on d"),
        "minibatch epoch, rows": (
            10_000,
            lambda n: LOSS.format(rows(n, folder)) + "use minibatch\nstart loss at (1, 1)\nstep 1 epochs",
        ),
        "compare, steps": (1000, RIVALS.format),
        "sweep, runs": (100, lambda n: VALLEY + f"sweep adam(lr = logspace(1e-4, 1, {n})) on f from (0, 0) steps 1000"),
        "plot path svg, steps": (1000, lambda n: RIVALS.format(n) + 'plot path to "p.svg"'),
        "plot path png, steps": (1000, lambda n: RIVALS.format(n) + 'plot path to "p.png"'),
        "plot path gif, steps": (100, lambda n: RIVALS.format(n) + 'plot path to "p.gif"'),
        "plot convergence, steps": (1000, lambda n: RIVALS.format(n) + "plot convergence"),
        "report, results": (5, lambda n: VALLEY + "hess f\n" * n + 'report to "r.html"'),
        "export, terms": (5, lambda n: f'f(x) = {terms(n)}\nexport f to "f.py"'),
        "isotonic, variables": (1000, ordered),
        "hanging chain, links": (100, hanging),
        "linear program, variables": (5, linear_program),
        "lasso, weights": (
            10,
            lambda n: regression(n) + f"f(w[{n}]) = norm(A*w - b)^2 + 5norm(w, 1)\nminimize f from zeros({n})",
        ),
        "minimax, variables": (
            3,
            lambda n: regression(n) + f"f(w[{n}]) = max(abs(A*w - b))\nminimize f from zeros({n})",
        ),
        "coupled sum, variables": (
            39,
            lambda n: f"f(x[{n}]) = sum(i = 1..{n}, (x[i] - sin(i))^2) + 100(sum(x) - 1)^2\nminimize f where x >= 0",
        ),
        "rank one, rows": (10, rank_one),
        "KKT points, variables": (2, lambda n: f"f(x[{n}]) = dot(x, x)\nstationary f where sum(x) = 1, x[1] >= 1"),
        "dual, variables": (2, lambda n: f"f(x[{n}]) = dot(x, x)\ndual f where sum(x) >= 1"),
        "matrix gradient, layers": (1, layers),
        "network, hidden units": (8, network),
        "singular values, rows": (10, lambda n: f"singular_values(randn({n}, {n}, 1))"),
        "global minimum, range": (
            3,
            lambda n: f"minimize sin(5x)*cos(3y) + (x^2 + y^2 - x*y)/50 globally where |x| <= {n}, |y| <= {n}",
        ),
        "every root, range": (10, lambda n: f"solve(sin(x) = x/{n}, x)"),
        "convex, terms": (3, lambda n: "convex " + " + ".join(f"exp({k}x - y)/{k}" for k in range(1, n + 1))),
        "definite, rows": (3, lambda n: f"definite [[1/(1 + (i - j)^2) for j = 1..{n}] for i = 1..{n}]"),
        "analyze, variables": (2, lambda n: bowl(n) + "analyze nesterov(lr = 1e-3) on f"),
        "plot analysis, variables": (2, lambda n: bowl(n) + 'analyze momentum on f\nplot analysis to "a.png"'),
        "closed sum, degree": (2, lambda n: f"simplify(sum(k = 1..n, k^{n} + 2^k))"),
        "implicit derivative, terms": (2, lambda n: f"diff(y, x) given y^3 + x*y = {terms(n)}"),
        "marking, terms": (2, wrong_answer),
        "run to a root, degree": (3, lambda n: f"solve x^{n} - 2x - 5 = 0 from (1, 3) with bisection"),
        "arriving rows, times": (10, arrivals),
        "boundary plot, rows": (
            100,
            lambda n: sample(n, "u: sin(k), v: z, y: u + v > 0") + 'g(u, v) = u + v\nplot g = 0 on d by y to "b.png"',
        ),
        "likelihood, rows": (
            1000,
            lambda n: sample(n, "x: exp(z/2)") + "fit likelihood x^(a - 1)*exp(-x/s)/(gamma(a)*s^a) on d",
        ),
        "fit by group, groups": (3, groups),
        "fit with errors in x, rows": (
            1000,
            lambda n: (
                sample(n, f"x: 4k/{n} + sin(k^2)/30, y: exp(2k/{n}) + z/20")
                + "fit y = a*exp(b*x) on d sigma y: 0.05, x: 0.02"
            ),
        ),
        "implicit fit, rows": (
            1000,
            lambda n: (
                sample(n, "x: 1 + (3 + z/20)*cos(k), y: (3 + z/20)*sin(k)") + "fit (x - a)^2 + (y - b)^2 = r^2 on d"
            ),
        ),
    }
    for method in METHODS:
        listed[f"{method}, variables"] = (2, lambda n, m=method: springs(n) + f"minimize f from zeros({n}) with {m}")
    return listed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run the cases whose names contain any of these")
    parser.add_argument("--gradus", type=lambda path: Path(path).resolve(), default=measure.GRADUS)
    parser.add_argument("--text", action="store_true", help="time the output for people instead of --json")
    options = parser.parse_args()
    print("| Statement, size | Usual size | 1x | 10x | 100x | Peak at 100x |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for case, (size, text) in cases(folder).items():
            if not options.only or any(word in case for word in options.only):
                flags = () if options.text else ("--json",)
                runs = [
                    measure.script(options.gradus, text(size * times), folder, flags, read=False)
                    for times in (1, 10, 100)
                ]
                times = " | ".join(f"{run.seconds * 1000:,.1f} ms{' (refused)' * (run.status == 2)}" for run in runs)
                print(f"| {case} | {size:,} | {times} | {runs[-1].megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
