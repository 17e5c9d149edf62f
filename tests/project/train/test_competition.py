import pytest

from workbench.domain.boxes import Boxes
from workbench.domain.classes import ClassKind
from workbench.project.train.competition import competing_pairs

LEAF, BESIDE, SPOT = (0, 0, 100, 100), (120, 0, 220, 100), (10, 10, 20, 20)
APART, TOGETHER = Boxes.of([LEAF, BESIDE], [0, 1]), Boxes.of([LEAF, LEAF], [0, 1])
NESTED = Boxes.of([LEAF, SPOT], [0, 1])
UNSAID = [ClassKind.OBJECT] * 2


@pytest.mark.parametrize(
    ("labels", "kinds", "compete"),
    [
        ([APART] * 40, UNSAID, True),
        ([APART] * 40 + [TOGETHER] * 3, UNSAID, True),
        ([APART] * 40 + [TOGETHER] * 6, UNSAID, False),
        ([TOGETHER] * 2, UNSAID, False),
        ([APART] * 40 + [NESTED] * 5, UNSAID, True),
        ([APART] * 5 + [NESTED] * 40, UNSAID, False),
        ([APART] * 40, [ClassKind.DISEASED, ClassKind.HEALTHY], True),
        ([APART] * 40, [ClassKind.LESION, ClassKind.LESION], True),
        ([APART] * 40, [ClassKind.HEALTHY, ClassKind.LESION], False),
    ],
)
def test_classes_compete_unless_labels_or_kinds_say_that_they_go_together(labels, kinds, compete):
    assert competing_pairs(labels, kinds, 0.55) == (((0, 1),) if compete else ())
