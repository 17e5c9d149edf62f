"""Technical terms in plain words: a name to stand above each, and a sentence to explain it."""

from typing import NamedTuple

from workbench.domain.i18n import tr, tr_as
from workbench.reports import columns


class Meaning(NamedTuple):
    name: str
    sentence: str


_SCORE = Meaning(
    tr("Score"),
    tr("From 0 to 100: how well the model finds the objects, without finding what is not there."),
)
_STRICT_SCORE = Meaning(tr("Strict score"), tr("The score if boxes must also fit tightly."))

MEANINGS = {
    columns.MAP50.id: _SCORE,
    columns.MEAN_MAP50.id: _SCORE,
    columns.VALIDATION_MAP50.id: Meaning(
        tr("Score while learning"), " ".join([_SCORE.sentence, tr("It picks the best weights.")])
    ),
    columns.TEST_MAP50.id: Meaning(
        tr("Score on unseen photos"),
        " ".join([_SCORE.sentence, tr("These photos had no part in the training.")]),
    ),
    columns.INTERVAL.id: Meaning(
        tr("Could be"), tr("Where the figure might lie with other photos like these.")
    ),
    columns.MAP.id: _STRICT_SCORE,
    columns.MEAN_MAP.id: _STRICT_SCORE,
    columns.PRECISION.id: Meaning(
        tr_as("precision", "Right"), tr("Of 100 finds, how many are right.")
    ),
    columns.RECALL.id: Meaning(
        tr_as("recall", "Found"), tr("Of 100 that are there, how many are found.")
    ),
    columns.F1.id: Meaning(
        tr_as("f1", "Both"), tr("Precision and recall in one figure, which is low if either is.")
    ),
    columns.PARAMETERS.id: Meaning(tr("Size"), tr("Millions of numbers in the model.")),
    columns.GFLOPS.id: Meaning(tr_as("gflops", "Work"), tr("Billions of sums for one photo.")),
    columns.FPS.id: Meaning(tr("Speed"), tr("Photos a second on this computer.")),
    columns.SEEDS.id: Meaning(
        tr("Repeats"), tr("How often it was trained, each time with other luck.")
    ),
    columns.CONCORDANCE.id: Meaning(
        tr("Agreement"), tr("1 if both always give the same figure, and 0 if they are unrelated.")
    ),
    columns.BIAS.id: Meaning(
        tr("Too high by"), tr("In points of severity, on average. Below 0, it reads too low.")
    ),
    columns.MEAN_ERROR.id: Meaning(
        tr("Off by"), tr("In points of severity, on average, whether too high or too low.")
    ),
    columns.WELCH_P.id: Meaning(
        tr("By luck?"), tr("How often luck alone would give so large a difference.")
    ),
}
"""By column id."""
