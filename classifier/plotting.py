from typing import TYPE_CHECKING

from classifier.errors import ClassifierError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def new_figure(width: float, height: float) -> "Figure":
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise ClassifierError("Plots need Matplotlib: pip install matplotlib") from error
    return Figure((width, height), dpi=120, layout="constrained")
