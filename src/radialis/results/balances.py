"""What flows out through each boundary part, against what is produced and stored inside."""

from typing import Any, NamedTuple


class Amount(NamedTuple):
    """A number, or an array for a vector equation. The estimated `error` is absolute, since many flows are zero."""

    value: Any
    error: Any


class Balance(NamedTuple):
    """Of an equation storage + div(flux) = source. The `imbalance` is the total outflow plus storage less source."""

    outflows: dict[str, Amount]
    source: Amount
    storage: Amount
    imbalance: Amount
