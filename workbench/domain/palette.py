"""Colours that stay apart for colour-blind eyes, from Okabe and Ito's set and Paul Tol's."""

# Those that stand out against foliage come first.
CLASS_COLOURS = (
    *("#E69F00", "#56B4E9", "#F0E442", "#CC79A7", "#D55E00", "#0072B2", "#DDDDDD", "#AA3377"),
    *("#44BB99", "#FFAABB", "#332288", "#99DDFF", "#882255", "#EEDD88", "#EE8866", "#999933"),
)
_RUN_COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999933", "#AA4499"),
    *("#44AA99", "#888888", "#CC6677", "#6644CC"),
)


def class_colour(position: int) -> str:
    return CLASS_COLOURS[position % len(CLASS_COLOURS)]


def run_colour(run: int) -> str:
    return _RUN_COLOURS[(run - 1) % len(_RUN_COLOURS)]
