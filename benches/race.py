#!/usr/bin/env python3
"""Races gradus against the fastest peer on each job. Install requirements.txt first.

gradus is timed from launch to exit. A peer's imports are free, except in the first job.
"""

import argparse
import json
import math
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import measure

VALLEY = "f(x, y) = (1 - x)^2 + 100(y - x^2)^2\n"
ATOMS = [1.1 * place + 0.1 * math.sin(7 * k + place) for k in range(60) for place in (k % 4, k // 4 % 4, k // 16)]

# The peer, the script, and where its last result has the number that both must agree on.
JOBS: dict[str, tuple[str, str, Callable[[dict], float]]] = {
    "first_answer": ("CasADi, IPOPT", VALLEY + "minimize f from (-1.2, 1)", lambda last: last["x"][0]),
    "hessian": (
        "JAX",
        (
            "pair(r) = 4/r^6 - 4/r^3\n"
            "f(x[180]) = sum(i = 2..60, sum(j = 1..i - 1, pair(sum(k = 0..2, (x[3i - k] - x[3j - k])^2))))\n"
            f"hess f at {ATOMS}"
        ),
        lambda last: last["value"][0][0],
    ),
    "fit": (
        "pandas, SciPy",
        'data d = "signal.csv"\nfit y = a*exp(-b*x) + c*sin(w*x) on d from a = 1, b = 1, c = 1, w = 2.9',
        lambda last: last["params"]["a"]["value"],
    ),
    "sweep": (
        "JAX",
        "sweep adam(lr = 1e-5) on himmelblau from grid(-5..5, -5..5, 200) steps 2000",
        lambda last: last["best"]["f"],
    ),
    "chain": (
        "JAX, L-BFGS-B",
        (
            "n = 200000\nf(x[n]) = sum(i = 1..n - 1, 50(x[i + 1] - x[i])^2 + (x[i] - sin(40i/n))^2 + x[i]^4)\n"
            "minimize f from zeros(n)"
        ),
        lambda last: last["f"],
    ),
    "minibatch": (
        "pandas, JAX",
        (
            'data d = "labels.csv"\n'
            "loss(w[20]) = mean(d, ln(1 + exp(dot(w, [x1..x20]))) - y*dot(w, [x1..x20]))\n"
            "use adam(batch = 32, shuffle = false)\nstart loss at zeros(20)\nstep 100 epochs"
        ),
        lambda last: last["x"][0],
    ),
    "steps": ("JAX", VALLEY + "use adam(lr = 5e-8)\nstart f at (-1.2, 1)\nstep 20000000", lambda last: last["x"][0]),
    "control": (
        "CasADi, IPOPT",
        (
            "n = 10000; h = 6/n\nf(x[n], u[n]) = sum(i = 1..n, (x[i] - 1)^2 + u[i]^2/10)\n"
            "minimize f from zeros(2n) where x[1] = 0, |u| <= 1, x[i + 1] = x[i] + h*(u[i] - sin(x[i])) for i = 1..n - 1"
        ),
        lambda last: last["f"],
    ),
    "lasso": (
        "pandas, scikit-learn",
        (
            'data d = "wide.csv"\nf(w[800]) = mean(d, (dot(w, [x1..x800]) - y)^2)/2 + 0.05*norm(w, 1)\n'
            "minimize f from zeros(800)"
        ),
        lambda last: last["f"],
    ),
    "network": (
        "pandas, JAX",
        (
            'data d = "labels.csv"\n'
            "loss(W[48, 20], v[48]) = mean(d, (dot(v, tanh(W*[x1..x20])) - y)^2)\n"
            "use adam(batch = 128, shuffle = false)\n"
            "start loss at W = reshape(sin(1..960), 48, 20)/5, v = cos(1..48)/7\nstep 8 epochs"
        ),
        lambda last: last["f"],
    ),
    "softmax": (
        "pandas, scikit-learn",
        (
            'data d = "classes.csv"\n'
            "loss(W[12, 60]) = mean(d, -ln(softmax(W*[x1..x60])[y])) + 0.002*norm(W)^2/2\n"
            "minimize loss from zeros(720)"
        ),
        lambda last: last["f"],
    ),
    "rank_one": (
        "L-BFGS-B",
        (
            "n = 1000\nA = reshape(sin((1..n^2).^2)/10, n, n) + outer(cos(1..n), linspace(1, 2, n))\n"
            "f(u[n], v[n]) = sum(i = 1..n, sum(j = 1..n, (A[i, j] - u[i]*v[j])^2))\nminimize f from ones(2n)"
        ),
        lambda last: last["f"],
    ),
    "proof": (
        "MAiNGO",
        (
            "minimize sin(3x)*cos(2y) + sin(y*z) + (x^2 + y^2 + z^2 - x*z)/20 globally "
            "where |x| <= 6, |y| <= 6, |z| <= 6"
        ),
        lambda last: last["f"] if last["global"] else math.nan,
    ),
}


def write_inputs(folder: Path) -> None:
    noise = random.Random(7)
    (folder / "atoms.json").write_text(json.dumps(ATOMS))
    with (folder / "signal.csv").open("w") as file:
        file.write("x,y\n")
        for x in (k / 100_000 for k in range(1, 1_000_001)):
            file.write(f"{x:.9g},{2.5 * math.exp(-0.7 * x) + 0.4 * math.sin(3 * x) + noise.gauss(0, 0.05):.9g}\n")
    with (folder / "labels.csv").open("w") as file:
        file.write(",".join(f"x{k}" for k in range(1, 21)) + ",y\n")
        for _ in range(96_000):
            features = [noise.gauss(0, 1) for _ in range(20)]
            score = sum(math.cos(k) * feature for k, feature in enumerate(features))
            file.write(",".join(f"{x:.6g}" for x in features) + f",{int(score + noise.gauss(0, 2) > 0)}\n")
    with (folder / "classes.csv").open("w") as file:
        file.write(",".join(f"x{k}" for k in range(1, 61)) + ",y\n")
        for _ in range(30_000):
            features = [noise.gauss(0, 1) for _ in range(60)]
            label = max(range(12), key=lambda k: sum(features[k::12]) + noise.gauss(0, 2))
            file.write(",".join(f"{x:.5g}" for x in features) + f",{label + 1}\n")
    with (folder / "wide.csv").open("w") as file:
        file.write(",".join(f"x{k}" for k in range(1, 801)) + ",y\n")
        for _ in range(2500):
            features = [noise.gauss(0, 1) for _ in range(800)]
            file.write(",".join(f"{x:.5g}" for x in [*features, sum(features[::50]) + noise.gauss(0, 1)]) + "\n")


def peer(job: str, folder: Path) -> tuple[float, float, float]:
    """The best first call of three processes, the best second call, and the answer."""
    runs = [
        measure.once([sys.executable, str(Path(__file__).resolve().with_name("peers.py")), job], folder)
        for _ in range(3)
    ]
    if runs[0].status:
        sys.exit(runs[0].output)
    calls = [[run.seconds] if job == "first_answer" else run.last()["seconds"] for run in runs]
    return min(seconds[0] for seconds in calls), min(seconds[-1] for seconds in calls), runs[0].last()["answer"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of {', '.join(JOBS)}")
    parser.add_argument("--gradus", type=lambda path: Path(path).resolve(), default=measure.GRADUS)
    options = parser.parse_args()
    print("| Job | gradus | Peak | Peer | Its first call | Ratio | Its second call | Ratio |")
    print("|---|--:|--:|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name))
        for job in options.jobs or JOBS:
            rival, text, pick = JOBS[job]
            ours = measure.script(options.gradus, text, Path(name))
            first, second, answer = peer(job, Path(name))
            if ours.status or not math.isclose(pick(ours.last()), answer, rel_tol=1e-6, abs_tol=1e-6):
                sys.exit(f"{job}: {rival} has {answer}, but gradus printed {ours.output[-300:]}")
            theirs = " | ".join(f"{call * 1000:.1f} ms | {call / ours.seconds:.1f}x" for call in (first, second))
            print(
                f"| {job} | {ours.seconds * 1000:.1f} ms | {ours.megabytes:.0f} MB | {rival} | {theirs} |", flush=True
            )


if __name__ == "__main__":
    main()
