"""The columns that several tables have, or that the window's glossary explains."""

from dataclasses import dataclass

from workbench.domain.i18n import tr


@dataclass(frozen=True)
class Column:
    id: str
    title: str
    """Its English is the heading in CSV files and the key in JSON, so scripts rely on it."""


RUN = Column("run", tr("Run"))
CLASS = Column("class", tr("Class"))
INTERVAL = Column("interval", tr("95% interval"))
AP50 = Column("ap50", tr("AP50"))
MAP50 = Column("map50", tr("mAP50"))
MAP = Column("map", tr("mAP50:95"))
MEAN_MAP50 = Column("mean_map50", tr("Mean mAP50"))
MEAN_MAP = Column("mean_map", tr("Mean mAP50:95"))
VALIDATION_MAP50 = Column("validation_map50", tr("Validation mAP50"))
TEST_MAP50 = Column("test_map50", tr("Test mAP50"))
PRECISION = Column("precision", tr("Precision"))
RECALL = Column("recall", tr("Recall"))
F1 = Column("f1", tr("F1"))
PARAMETERS = Column("parameters", tr("Params (M)"))
GFLOPS = Column("gflops", tr("GFLOPs"))
FPS = Column("fps", tr("FPS"))
SEEDS = Column("seeds", tr("Seeds"))
CONCORDANCE = Column("concordance", tr("Concordance"))
BIAS = Column("bias", tr("Bias"))
MEAN_ERROR = Column("mean_error", tr("Mean error"))
WELCH_P = Column("welch_p", tr("Welch's p"))
