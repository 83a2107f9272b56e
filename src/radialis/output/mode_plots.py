"""Pictures of modes."""

from collections.abc import Callable, Mapping

from matplotlib.figure import Figure

from radialis.approximation.patchwork import Approximation
from radialis.language.tensors import Value
from radialis.output.grids import grid_figure
from radialis.output.summary import Neighbourhoods, Series, right_digits
from radialis.problem.evolution import Eigen

_MOST_MODES = 12
_CAPTION_ERROR = 2e-5  # so that four or five digits are shown


def mode_figure(
    mode: Callable[[int], Approximation],
    eigen: Eigen,
    series: Series,
    fields: Mapping[str, Value],
    title: str,
    left_out: Neighbourhoods = (),
) -> Figure:
    """The first modes, each under its number and its eigenvalue."""
    shown = list(zip(series.eigenvalues, series.eigenvalue_errors, strict=True))[:_MOST_MODES]
    captions = [
        f"{k}: {eigen.value.value.name} = {right_digits(value, max(error, _CAPTION_ERROR))}"
        for k, (value, error) in enumerate(shown, 1)
    ]
    return grid_figure([mode(k + 1) for k in range(len(shown))], captions, fields, title, left_out, is_signed=True)
