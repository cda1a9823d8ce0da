#!/usr/bin/env python3
"""Repeats the scores in the README. docs/scores.md says what the folder of problems must hold."""

import argparse
import json
import math
import os
import re
import subprocess
import tempfile
from pathlib import Path

import measure

CERTIFIED_DIGITS = 11


def results(gradus: Path, lines: list[str], kind: str) -> list[dict]:
    """The results of one kind that a script prints. A failed check is a result, but an error ends the scoring."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.grad").write_text("\n".join(lines) + "\n")
        run = measure.once([str(gradus), "--json", "job.grad"], Path(folder))
    if run.status not in (0, 1):
        raise SystemExit(f"gradus failed on {lines[-1][:200]}\n{run.output[-500:]}")
    return [result for result in map(json.loads, run.output.splitlines()) if result["kind"] == kind]


def log_relative_error(found: list, certified: list[float]) -> float:
    """NIST's count of correct digits, for the worst of the numbers."""
    worst = max(abs(float(value) / exact - 1) for value, exact in zip(found, certified, strict=True))
    if not all(math.isfinite(float(value)) for value in found) or worst >= 1:
        return 0
    return min(CERTIFIED_DIGITS, -math.log10(worst)) if worst else CERTIFIED_DIGITS


def fits(gradus: Path, folder: Path) -> str:
    problems = json.loads((folder / "nist" / "index.json").read_text())
    digits, passed, unaided = [], 0, 0
    for problem in problems:
        name, parameters = problem["name"], problem["params"]
        statement = f"fit {problem['response']} = {problem['model']} on d"
        starts = [", ".join(map("{} = {}".format, parameters, problem[key])) for key in ("start1", "start2")]
        table = (folder / "nist" / f"{name}.csv").as_posix()
        script = [f'data d = "{table}"', *(f"{statement} from {start}" for start in starts), statement]
        *started, searched = results(gradus, script, "fit")
        # Lanczos1 is generated without noise, so its residuals and standard errors are rounding error.
        is_exact = name == "Lanczos1"
        for fit in started:
            estimates = [fit["params"][parameter] for parameter in parameters]
            in_values = log_relative_error([estimate["value"] for estimate in estimates], problem["certified"])
            in_errors = log_relative_error([estimate["stderr"] for estimate in estimates], problem["certified_sd"])
            digits.append(in_values)
            if in_values >= 6 and (in_errors >= 6 or is_exact):
                passed += 1
            else:
                print(f"  {name}: {in_values:.1f} digits in the values, {in_errors:.1f} in the errors")
        unaided += math.isclose(float(searched["rss"]), problem["rss"], rel_tol=1e-6, abs_tol=1e-20)
    return (
        f"{passed} of {len(digits)} to six digits, {sum(digits) / len(digits):.1f} digits on average; "
        f"with no start, {unaided} of {len(problems)} reach the certified sum of squares"
    )


class Precise:
    """A test function in 60 digits, to judge a result without trusting gradus."""

    def __init__(self, problem: dict):
        import mpmath

        mpmath.mp.dps = 60
        self.mp, self.names = mpmath, problem["vars"]
        self.code = compile(problem["objective"].replace("^", "**"), problem["name"], "eval")

    def __call__(self, *x):
        return eval(self.code, {**vars(self.mp), **dict(zip(self.names, map(self.mp.mpf, x), strict=True))})

    def has_minimum_at(self, x: list[float]) -> bool:
        """Whether the Hessian has a Cholesky factor, and the Newton decrement is under 1e-6 of the value."""
        mp, axes = self.mp, range(len(x))
        point = [mp.mpf(coordinate) for coordinate in x]
        gradient = mp.matrix([mp.diff(self, point, [int(k == i) for k in axes]) for i in axes])
        hessian = mp.matrix([[mp.diff(self, point, [(k == i) + (k == j) for k in axes]) for j in axes] for i in axes])
        try:
            step = mp.cholesky_solve(hessian, gradient)
        except (ValueError, ZeroDivisionError):
            return False
        return mp.fdot(gradient, step) < 1e-6 * abs(self(*point))


def minima(gradus: Path, folder: Path) -> str:
    count = reached = false_claims = 0
    for problem in json.loads((folder / "mgh.json").read_text()):
        f = Precise(problem)
        definition = f"f({', '.join(problem['vars'])}) = {problem['objective']}"
        for start in problem["starts"]:
            (run,) = results(gradus, [definition, f"minimize f from {start}"], "run")
            count += 1
            value = float(f(*run["x"]))
            if any(abs(value - least) <= max(1e-6 * abs(least), 1e-10) for least in problem["minima"]):
                reached += 1
                continue
            is_false = run["status"] == "minimum" and not f.has_minimum_at(run["x"])
            false_claims += is_false
            print(f"  {problem['name']}: f = {value:.6g}, {run['status']}{' (false)' if is_false else ''}")
    return f"{reached} of {count} runs reach a published minimum, with {false_claims} false claims of one"


def definition_and_limits(problem: dict) -> tuple[str, str]:
    limits = list(problem.get("constraints", []))
    for name, (low, high) in zip(problem["vars"], problem["bounds"], strict=True):
        limits += [f"{name} >= {low}"] * (low is not None) + [f"{name} <= {high}"] * (high is not None)
    clause = f" where {', '.join(limits)}" if limits else ""
    return f"f({', '.join(problem['vars'])}) = {problem['objective']}", clause


def is_near(value: float, wanted: float) -> bool:
    return math.isclose(float(value), wanted, rel_tol=2e-6, abs_tol=2e-6)


def constrained(gradus: Path, folder: Path) -> str:
    problems, best, local = json.loads((folder / "hs.json").read_text()), 0, 0
    for problem in problems:
        definition, clause = definition_and_limits(problem)
        (run,) = results(gradus, [definition, f"minimize f from {problem['starts'][0]}{clause}"], "run")
        matches = [run["status"] in ("minimum", "degenerate") and is_near(run["f"], f) for f in problem["minima"]]
        best, local = best + matches[0], local + any(matches[1:]) * (not matches[0])
        if not any(matches):
            print(f"  {problem['name']}: f = {run['f']}, {run['status']}")
    return f"of {len(problems)} runs, {best} reach the published minimum and {local} another known local one"


def global_minima(gradus: Path, folder: Path) -> str:
    problems, proved, false_claims = json.loads((folder / "global.json").read_text()), 0, 0
    for problem in problems:
        definition, clause = definition_and_limits(problem)
        (run,) = results(gradus, [definition, f"minimize f globally{clause}"], "run")
        is_right = is_near(run["f"], problem["minimum"])
        proved, false_claims = proved + (run["global"] and is_right), false_claims + (run["global"] and not is_right)
        if not (run["global"] and is_right):
            print(f"  {problem['name']}: f = {run['f']}, global = {run['global']}")
    return f"{proved} of {len(problems)} proved, with {false_claims} false claims"


def proofs(gradus: Path, folder: Path) -> str:
    exercises = json.loads((folder / "stewart.json").read_text())

    def tally(answer: str, wanted: str) -> str:
        claims = [f"check diff({e['function']}, {e['var']}) = {e[answer]}" for e in exercises if e[answer]]
        verdicts = [check["steps"][0]["verdict"] for check in results(gradus, claims, "check")]
        for claim, verdict in zip(claims, verdicts, strict=True):
            if verdict != wanted:
                print(f"  {verdict}: {claim}")
        return f"{verdicts.count(wanted)} of {len(claims)}"

    return f"{tally('derivative', 'proved')} right answers proved, {tally('wrong', 'differs')} wrong ones caught"


def verdicts(count: int) -> str:
    """These problems are generated by a test, which builds the binary that it runs."""
    command = ["cargo", "test", "--release", "--test", "suite", "constructed", "--", "--nocapture"]
    settings = {**os.environ, "GRADUS_PROBLEMS": str(count), "GRADUS_SEED": "55"}
    test = subprocess.run(command, cwd=Path(__file__).parent, env=settings, capture_output=True, text=True, check=False)
    summary = re.search(r"(\d+) false, (\d+) undecided: (.*)", test.stdout)
    if not summary:
        raise SystemExit(test.stdout + test.stderr)
    proved = sum(map(int, re.findall(r'"proved"\): (\d+)', summary[3])))
    return f"{summary[1]} false of {count}, {proved / count:.0%} proved, {int(summary[2]) / count:.1%} undecided"


def main() -> None:
    published = {"fits": fits, "minima": minima, "constrained": constrained, "global": global_minima, "proofs": proofs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("score", choices=[*published, "verdicts"])
    parser.add_argument("folder", type=Path, nargs="?", help="the problems; `verdicts` needs none")
    parser.add_argument("--gradus", type=Path, default=measure.GRADUS)
    parser.add_argument("--count", type=int, default=20_000, help="how many problems `verdicts` generates")
    options = parser.parse_args()
    if options.score == "verdicts":
        print(verdicts(options.count))
    elif options.folder:
        print(published[options.score](options.gradus.resolve(), options.folder.resolve()))
    else:
        parser.error(f"`{options.score}` needs the folder of problems")


if __name__ == "__main__":
    main()
