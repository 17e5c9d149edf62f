"""Technical terms in plain words: a name to stand above each, and a sentence to explain it."""

from typing import NamedTuple


class Meaning(NamedTuple):
    name: str
    sentence: str


_SCORE = "From 0 to 100: how well the model finds the objects, without finding what is not there."
MEANINGS = {
    "mAP50": Meaning("Score", _SCORE),
    "Mean mAP50": Meaning("Score", _SCORE),
    "Validation mAP50": Meaning("Score while learning", f"{_SCORE} It picks the best weights."),
    "Test mAP50": Meaning(
        "Score on unseen photos", f"{_SCORE} These photos had no part in the training."
    ),
    "95% interval": Meaning("Could be", "Where the figure might lie with other photos like these."),
    "mAP50:95": Meaning("Strict score", "The score if boxes must also fit tightly."),
    "Mean mAP50:95": Meaning("Strict score", "The score if boxes must also fit tightly."),
    "Precision": Meaning("Right", "Of 100 finds, how many are right."),
    "Recall": Meaning("Found", "Of 100 that are there, how many are found."),
    "F1": Meaning("Both", "Precision and recall in one figure, which is low if either is."),
    "Params (M)": Meaning("Size", "Millions of numbers in the model."),
    "GFLOPs": Meaning("Work", "Billions of sums for one photo."),
    "FPS": Meaning("Speed", "Photos a second on this computer."),
    "Seeds": Meaning("Repeats", "How often it was trained, each time with other luck."),
    "Welch's p": Meaning("By luck?", "How often luck alone would give so large a difference."),
}
