"""Readings made from closed forms, and independent fits of those closed forms."""

import numpy as np
from scipy.optimize import least_squares

import radialis


def write(folder, **columns):
    """A CSV table; NaN becomes an empty cell."""
    rows = [
        ",".join("" if np.isnan(cell) else repr(float(cell)) for cell in row)
        for row in zip(*columns.values(), strict=True)
    ]
    (path := folder / "readings.csv").write_text("\n".join([",".join(columns), *rows]))
    return str(path)


def fitted(folder, columns, noise=None, **keys):
    data = {"file": write(folder, **columns)} | ({} if noise is None else {"noise": noise})
    return radialis.solve(radialis.Problem(data=data, **keys))


def noisy(values, noise, seed=0):
    return values + noise * np.random.default_rng(seed).standard_normal(np.shape(values))


def assert_least_squares(solution, model, readings, truth, noise):
    """The constants, their standard errors and their correlations are those of the closed form `model`."""
    names, start = list(truth), np.array(list(truth.values()), dtype=float)
    fit = least_squares(
        lambda p: (model(*p * start) - readings) / noise,
        np.ones(len(start)),
        "3-point",
        xtol=1e-15,
        ftol=1e-15,
        gtol=1e-15,
    )
    covariance = np.linalg.inv(fit.jac.T @ fit.jac) * np.outer(start, start)
    deviations = np.sqrt(covariance.diagonal())
    for k, name in enumerate(names):
        error = abs(solution.unknowns[name] - fit.x[k] * start[k])
        assert error <= max(solution.tol * abs(start[k]), 0.01 * deviations[k]), name
        assert error <= 3 * solution.errors[name] * abs(start[k]) + 1e-6 * deviations[k], name  # SciPy's own error
        np.testing.assert_allclose(solution.standard_errors[name], deviations[k], rtol=5e-3)
        found = [solution.correlations[name][other] for other in names]
        np.testing.assert_allclose(found, covariance[k] / deviations[k] / deviations, atol=5e-3)
    assert solution.error <= solution.tol
