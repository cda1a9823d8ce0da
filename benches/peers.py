"""The race's jobs as one would do them without gradus. `peers.py NAME` prints two timings and the answer.

Each entry does its imports, which are not timed, and returns the work, which is.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

Work = Callable[[], float]


def double_precision_jax() -> ModuleType:
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.numpy.ones(1).block_until_ready()
    return jax


def adam_scan(loss: Callable, rate: float) -> Callable:
    """Adam from a point, one step for each entry of `batches`, or `length` steps without any."""
    import jax
    import optax

    adam = optax.adam(rate)

    def advance(carry: tuple, batch: object) -> tuple:
        change, state = adam.update(jax.grad(loss)(carry[0], batch), carry[1])
        return (optax.apply_updates(carry[0], change), state), None

    def descend(point: object, batches: object = None, length: int | None = None, epochs: int = 1) -> object:
        def epoch(_: int, carry: tuple) -> tuple:
            return jax.lax.scan(advance, carry, batches, length)[0]

        return jax.lax.fori_loop(0, epochs, epoch, (point, adam.init(point)))[0]

    return descend


def first_answer() -> Work:
    import casadi

    def work() -> float:
        x, y = casadi.SX.sym("x"), casadi.SX.sym("y")
        problem = {"x": casadi.vertcat(x, y), "f": (1 - x) ** 2 + 100 * (y - x**2) ** 2}
        silent = {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes"}}
        return float(casadi.nlpsol("valley", "ipopt", problem, silent)(x0=[-1.2, 1])["x"][0])

    return work


def hessian() -> Work:
    import numpy as np

    jax = double_precision_jax()
    first, second = np.triu_indices(60, 1)
    atoms = np.array(json.loads(Path("atoms.json").read_text()))

    def energy(flat: object) -> object:
        r = ((flat.reshape(60, 3)[first] - flat.reshape(60, 3)[second]) ** 2).sum(axis=1)
        return (4 / r**6 - 4 / r**3).sum()

    second_derivatives = jax.jit(jax.hessian(energy))
    return lambda: float(np.asarray(second_derivatives(atoms))[0, 0])


def steps() -> Work:
    jax = double_precision_jax()
    descend = adam_scan(lambda p, _: (1 - p[0]) ** 2 + 100 * (p[1] - p[0] ** 2) ** 2, 5e-8)
    compiled = jax.jit(lambda start: descend(start, length=20_000_000)[0])
    return lambda: float(compiled(jax.numpy.array([-1.2, 1.0])))


def sweep() -> Work:
    import numpy as np

    jax = double_precision_jax()

    def himmelblau(p: object) -> object:
        return (p[0] ** 2 + p[1] - 11) ** 2 + (p[0] + p[1] ** 2 - 7) ** 2

    descend = adam_scan(lambda p, _: himmelblau(p).sum(), 1e-5)
    compiled = jax.jit(lambda starts: himmelblau(descend(starts, length=2000)).min())
    return lambda: float(compiled(np.mgrid[-5:5:200j, -5:5:200j].reshape(2, -1)))


def fit() -> Work:
    import numpy as np
    import pandas
    from scipy.optimize import curve_fit

    def model(x: object, a: float, b: float, c: float, w: float) -> object:
        return a * np.exp(-b * x) + c * np.sin(w * x)

    return lambda: curve_fit(model, *pandas.read_csv("signal.csv").to_numpy().T.copy(), [1, 1, 1, 2.9])[0][0]


def minibatch() -> Work:
    import pandas

    jax = double_precision_jax()

    def loss(w: object, rows: object) -> object:
        score = rows[:, :20] @ w
        return (jax.numpy.log(1 + jax.numpy.exp(score)) - rows[:, 20] * score).mean()

    descend = adam_scan(loss, 0.001)
    compiled = jax.jit(lambda batches: descend(jax.numpy.zeros(20), batches, epochs=100)[0])
    return lambda: float(compiled(pandas.read_csv("labels.csv").to_numpy(float).reshape(-1, 32, 21)))


def chain() -> Work:
    import numpy as np
    from scipy.optimize import minimize

    jax = double_precision_jax()
    n = 200_000

    def energy(x: object) -> object:
        pull = jax.numpy.sin(40 * jax.numpy.arange(1, n) / n)
        return (50 * jax.numpy.diff(x) ** 2 + (x[:-1] - pull) ** 2 + x[:-1] ** 4).sum()

    with_gradient = jax.jit(jax.value_and_grad(energy))
    return lambda: float(minimize(with_gradient, np.zeros(n), jac=True, method="L-BFGS-B").fun)


def control() -> Work:
    import casadi

    n = 10_000

    def work() -> float:
        problem = casadi.Opti()
        x, u = problem.variable(n), problem.variable(n)
        problem.minimize(casadi.sumsqr(x - 1) + casadi.sumsqr(u) / 10)
        problem.subject_to([x[0] == 0, x[1:] == x[:-1] + 6 / n * (u[:-1] - casadi.sin(x[:-1]))])
        problem.subject_to(problem.bounded(-1, u, 1))
        problem.solver("ipopt", {"print_time": False, "detect_simple_bounds": True}, {"print_level": 0, "sb": "yes"})
        return float(problem.solve().value(problem.f))

    return work


def lasso() -> Work:
    import pandas
    from sklearn.linear_model import Lasso

    def work() -> float:
        features = pandas.read_csv("wide.csv")
        y = features.pop("y")
        model = Lasso(alpha=0.05, fit_intercept=False, tol=1e-10).fit(features, y)
        return float(((model.predict(features) - y) ** 2).mean() / 2 + 0.05 * abs(model.coef_).sum())

    return work


def network() -> Work:
    import pandas

    jax = double_precision_jax()
    jnp = jax.numpy

    def loss(weights: tuple, rows: object) -> object:
        return ((jnp.tanh(rows[:, :20] @ weights[0].T) @ weights[1] - rows[:, 20]) ** 2).mean()

    descend = adam_scan(loss, 0.001)
    start = jnp.sin(jnp.arange(1, 961)).reshape(48, 20) / 5, jnp.cos(jnp.arange(1, 49)) / 7
    compiled = jax.jit(lambda rows: loss(descend(start, rows.reshape(-1, 128, 21), epochs=8), rows))
    return lambda: float(compiled(pandas.read_csv("labels.csv").to_numpy(float)))


def softmax() -> Work:
    import pandas
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss

    def work() -> float:
        rows = pandas.read_csv("classes.csv").to_numpy(float)
        features, labels = rows[:, :-1], rows[:, -1]
        model = LogisticRegression(C=1 / (0.002 * len(rows)), fit_intercept=False, tol=1e-8, max_iter=1000)
        model.fit(features, labels)
        return log_loss(labels, model.predict_proba(features)) + 0.001 * float((model.coef_**2).sum())

    return work


def rank_one() -> Work:
    import numpy as np
    from scipy.optimize import minimize

    def work() -> float:
        n = 1000
        target = np.sin(np.arange(1.0, n * n + 1) ** 2).reshape(n, n) / 10
        target += np.outer(np.cos(np.arange(1, n + 1)), np.linspace(1, 2, n))

        def with_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
            u, v = np.split(point, 2)
            misfit = np.outer(u, v) - target
            return np.vdot(misfit, misfit), 2 * np.concatenate([misfit @ v, u @ misfit])

        return float(minimize(with_gradient, np.ones(2 * n), jac=True, method="L-BFGS-B").fun)

    return work


def proof() -> Work:
    import maingopy
    from maingopy import cos, sin

    class Waves(maingopy.MAiNGOmodel):
        def get_variables(self) -> list:
            return [maingopy.OptimizationVariable(maingopy.Bounds(-6, 6), maingopy.VT_CONTINUOUS) for _ in "xyz"]

        def evaluate(self, point: list) -> object:
            x, y, z = point
            values = maingopy.EvaluationContainer()
            values.objective = sin(3 * x) * cos(2 * y) + sin(y * z) + (x**2 + y**2 + z**2 - x * z) / 20
            return values

    def work() -> float:
        model = Waves()
        solver = maingopy.MAiNGO(model)
        for option, value in [
            ("epsilonA", 1e-6),
            ("epsilonR", 1e-6),
            ("loggingDestination", 0),
            ("writeResultFile", 0),
        ]:
            solver.set_option(option, value)
        solver.solve()
        return solver.get_objective_value()

    return work


if __name__ == "__main__":
    work, seconds = globals()[sys.argv[1]](), []
    for _ in range(1 if sys.argv[1] == "first_answer" else 2):
        began = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - began)
    print(json.dumps({"seconds": seconds, "answer": answer}))
