"""The look of every figure, and how one is shown. Importing this applies the look to Matplotlib."""

import base64
import io

import matplotlib.pyplot as plt
from cycler import cycler
from IPython import get_ipython
from IPython.display import display

from tfrecord_course.display import BLUE, GREEN, GREY, ORANGE, RED

PINK, SKY, YELLOW = "#CC79A7", "#56B4E9", "#F0E442"
# Okabe and Ito's palette, which stays distinct under the common kinds of colour-blindness.
COLOURS = (BLUE, ORANGE, GREEN, RED, PINK, SKY, YELLOW, GREY)

plt.style.use(
    {
        "figure.figsize": (8, 3.2),
        "figure.dpi": 90,
        "figure.facecolor": "white",  # keeps black type readable in a dark theme
        "figure.constrained_layout.use": True,
        "figure.titlesize": 13,
        "figure.titleweight": "bold",
        "font.size": 12,
        "axes.titlesize": 12,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=COLOURS),
        "legend.frameon": False,
    }
)


def show(alt: str, *, title: str = "", photographs: bool = False) -> None:
    """Show the current figure. `alt` describes it to a reader who cannot see it.

    A figure of colour `photographs` is sent as a JPEG: as a PNG it would outweigh its notebook.
    """
    figure = plt.gcf()
    if title:
        figure.suptitle(title)
    if not get_ipython():
        plt.show()
        return
    kind, options = ("jpeg", {"quality": 85}) if photographs else ("png", {})
    file = io.BytesIO()
    figure.savefig(file, format=kind, bbox_inches="tight", pil_kwargs=options)
    plt.close(figure)
    display(
        {f"image/{kind}": base64.b64encode(file.getvalue()).decode(), "text/plain": repr(figure)},
        metadata={f"image/{kind}": {"alt": alt or title}},
        raw=True,
    )
