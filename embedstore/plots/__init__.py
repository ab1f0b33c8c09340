"""Pictures of vectors and counts. Each function returns a matplotlib `Figure`; `save` writes it."""

from embedstore.errors import require

require("matplotlib", packages="matplotlib", purpose="plot")

from embedstore.plots.canvas import save  # noqa: E402
from embedstore.plots.charts import heatmap, learning_curves, spectrum  # noqa: E402
from embedstore.plots.lines import axis, movement, rate  # noqa: E402
from embedstore.plots.maps import neighbors, pairs, trajectory  # noqa: E402

__all__ = [
    "axis",
    "heatmap",
    "learning_curves",
    "movement",
    "neighbors",
    "pairs",
    "rate",
    "save",
    "spectrum",
    "trajectory",
]
