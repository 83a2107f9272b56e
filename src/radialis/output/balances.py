"""The flows of a solution, as text and for JSON."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from radialis.output.text import aligned, for_terminal, plain, right_digits
from radialis.results.balances import Amount, Balance


def balances_text(balances: Mapping[str, Balance], has_storage: bool) -> str:
    lines = []
    for field, own in balances.items():
        amounts = [(f"out through {name}", amount) for name, amount in own.outflows.items()]
        amounts += [*[("storage", own.storage)] * has_storage, ("source", own.source)]
        rows = [[f"balance of {field}", "value", "absolute error"]]
        rows += [
            [name, _joined(map(_digits, *map(np.ravel, amount))), _rough(amount.error)] for name, amount in amounts
        ]
        lines += ["", *aligned([*rows, ["imbalance", _rough(own.imbalance.value), _rough(own.imbalance.error)]])]
    return for_terminal(lines)


def _digits(value: Any, error: float) -> str:
    if not math.isfinite(error):
        return "has no limit"
    return right_digits(value.item(), error / abs(value)) if abs(value) > 20 * error else f"{value:.2g}"


def _rough(values: Any) -> str:
    return _joined(f"{own:.1e}" for own in np.ravel(values))


def _joined(texts: Any) -> str:
    texts = list(texts)
    return str(texts[0]) if len(texts) == 1 else f"({', '.join(texts)})"


def balances_json(balances: Mapping[str, Balance]) -> dict[str, Any]:
    def entry(amount: Amount) -> Any:
        return plain({key: np.asarray(own).tolist() for key, own in amount._asdict().items()})

    return {
        field: {"outflows": {name: entry(amount) for name, amount in own.outflows.items()}}
        | {key: entry(getattr(own, key)) for key in ("source", "storage", "imbalance")}
        for field, own in balances.items()
    }
