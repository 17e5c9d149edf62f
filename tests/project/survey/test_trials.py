from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support.factories import orchard, write
from support.seasons import UNTESTED, rows, survey, write_block

from workbench.agronomy.anova import anova, letters
from workbench.agronomy.trial import Transformation, analyse
from workbench.domain.errors import UserError
from workbench.project.exchange.trial_tables import read_plot_sheet, read_scores
from workbench.reports import trial_items

CLEAN = """treatment,replicate,date,value
None,1,2026-06-03,40.5
None,2,2026-06-03,1200
Cu,1,2026-06-03,10
Cu,2,2026-06-03,0
None,1,2026-06-17,60
None,2,2026-06-17,70
Cu,1,2026-06-17,20
"""


def read(tmp_path, text, plots=None):
    return read_scores(write(tmp_path / "scores.csv", text), plots)


def test_the_published_trials_give_their_values(real_photos, tmp_path):
    result = orchard(
        "trial", real_photos / "trials/borers.csv", "--control", "none", "--out", tmp_path
    )
    means = rows(tmp_path / "means.csv")[:4]
    assert [(r["treatment"], r["letters"]) for r in means] == [
        *(("None", "ab"), ("Early", "a"), ("Late", "c"), ("Both", "bc"))
    ]
    assert [float(r["mean"]) for r in means] == pytest.approx(
        [61.133, 62.933, 40.933, 47.867], abs=1e-3
    )
    assert [float(r["efficacy"]) for r in means[1:]] == pytest.approx(
        [-2.94, 33.04, 21.70], abs=0.01
    )
    assert float(rows(tmp_path / "anova.csv")[1]["f"]) == pytest.approx(7.129, abs=1e-3)
    assert result["dates"][0]["tukey_hsd"] == pytest.approx(15.01, abs=0.01)
    (rice,) = analyse(read_scores(real_photos / "trials/seed-rates.csv"), "25").assessments
    treatment, error = map(rice.anova.source, ("treatment", "error"))
    assert (round(treatment.ss), round(error.ss), error.df) == (1_198_331, 1_658_376, 15)
    assert (treatment.f, rice.anova.cv) == pytest.approx((2.168, 6.70), abs=0.005)


def test_a_random_layout_agrees_with_scipy():
    rng = np.random.default_rng(0)
    groups = [rng.normal(mean, 1, count) for mean, count in ((9, 4), (10, 6), (12, 3))]
    found = anova(np.concatenate(groups), np.repeat([0, 1, 2], [4, 6, 3]), None)
    treatment, tukey = found.source("treatment"), stats.tukey_hsd(*groups).confidence_interval()
    assert (treatment.f, treatment.p) == pytest.approx(tuple(stats.f_oneway(*groups)))
    assert found.least_differences[0, 1:] == pytest.approx((tukey.high - tukey.low)[0, 1:] / 2)


def test_a_missing_plot_gives_yates_estimate():
    table = np.random.default_rng(0).normal(20, 3, (3, 4))
    treatments, replicates = (each.ravel()[1:] for each in np.indices(table.shape))
    found = anova(table.ravel()[1:], treatments, replicates)
    table[0, 0] = 0
    table[0, 0] = (3 * table[0].sum() + 4 * table[:, 0].sum() - table.sum()) / 6
    assert (found.source("error").df, found.means) == (5, pytest.approx(table.mean(axis=1)))


@given(st.integers(0, 10**6), st.integers(2, 9))
def test_two_means_share_a_letter_just_if_they_do_not_differ(seed, count):
    rng = np.random.default_rng(seed)
    means, limits = rng.random(count), rng.random((count, count)) / 4
    limits += limits.T
    marks = letters(means, limits)
    shared = np.array([[bool({*a} & {*b}) for a in marks] for b in marks])
    assert (shared == (np.abs(means - means[:, None]) <= limits)).all()
    assert "a" in marks[means.argmax()]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffsep=;\r\nTrial 7\r\n\r\nRep;Treatment ;Date;Severity (%);Notes;\r\n"
        "1;None;03.06.2026;40,5;wet;\r\n"
        "2;none;03.06.2026;1.200\r\n1;Cu;03.06.2026;10 %\r\n2;Cu;03.06.2026;0\r\n;;;\r\n"
        "1;None;17.06.2026;60\r\n2;None;17.06.2026;70\r\n1;Cu;17.06.2026;20\r\n2;Cu;17.06.2026;NA",
        'Treatment,Block,6/3/26,6/17/26\nNone,1,40.5,60\nNone,2,"1,200",70\nCu,1,10,20\nCu,02,0,-\nCu,Mean,5,20',
        CLEAN.replace("2026-06-03", "46176").replace("2026-06-17", "17-Jun-26").replace(",", "\t"),
        CLEAN.replace("Cu,1,2026-06-17,20", "Cu,1,2026-06-17 00:00:00,15\nCu,1,2026-06-17,25"),
    ],
)
def test_a_table_as_people_save_it_reads_as_a_clean_one(tmp_path, text):
    trial = read(tmp_path, text)
    assert [plot[:2] for plot in trial.plots] == [
        ("None", "1"),
        ("None", "2"),
        ("Cu", "1"),
        ("Cu", "2"),
    ]
    assert trial.dates == [date(2026, 6, 3), date(2026, 6, 17)]
    np.testing.assert_equal(trial.values, [[40.5, 60], [1200, 70], [10, 20], [0, np.nan]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            CLEAN.replace("2026-06-03", "3/6/2026").replace("2026-06-17", "4/7/2026"),
            "day or the month",
        ),
        (CLEAN.replace("40.5", '"40,500"'), "decimals or thousands"),
        (CLEAN.replace("Cu,2", ",2"), "line 5: The cell below “treatment” is empty"),
        (CLEAN.replace("1200", "lost"), "line 3: “lost” is not a number"),
        (CLEAN.replace("2026-06-17,70", ",70"), "line 7: The score has no date"),
        (CLEAN.replace("2026-06-17", "21"), "mixed"),
        (CLEAN.replace("Cu", "None"), "two treatments"),
        ("treatment,replicate,scab,rust\nA,1,2,3", "which column"),
        ("treatment,rep,disease,value\nA,1,scab,2\nA,1,rust,3", "differ in “disease”"),
        ("treatment,rep,2026-06-01,2026-06-29 (last)\nA,1,2,3", "is not a date"),
        ("a,b\n1,2", "lacks its headings"),
    ],
)
def test_a_table_that_is_unclear_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, text)


def test_replicates_side_by_side_are_no_days_and_a_standard_is_a_treatment(tmp_path):
    trial = read(tmp_path, "Treatment,1,2,Mean\nNone,8,6,7\nStd,2,4,3\nTotal,10,10,10")
    assert [plot[:2] for plot in trial.plots][1:3] == [("None", "2"), ("Std", "1")]
    assert trial.values.tolist() == [[8], [6], [2], [4]]


def test_audpc_a_clean_control_and_a_transformation_are_named(tmp_path):
    plots = read_plot_sheet(
        write(tmp_path / "p.csv", "Plot;Trt;Block\n01;A;I\n02;B;I\n03;A;II\n04;B;II")
    )
    trial = read(tmp_path, "plot,14,21,28\n1,40,80,90\n2,0,0,0\n3,30,50,\n4,0,0,0", plots)
    analysis = analyse(trial, "B", transformation=Transformation.ARCSINE)
    first, *_, area = analysis.assessments
    assert (area.date, area.means[0].mean, area.means[0].efficacy) == ("AUDPC", 1015, None)
    assert first.means[0].mean == 35
    assert first.anova.means[0] == pytest.approx((39.23 + 33.21) / 2, abs=0.01)
    assert "transformed scores (Arcsine" in " ".join(trial_items.remarks(analysis, first))
    remarks = " ".join(trial_items.remarks(analysis, area))
    assert "1 plot is missing: A II" in remarks and "control has no disease" in remarks


@pytest.mark.parametrize("folder", ["{t}/R{r}", "Rep {r}/{t}", "{t}_r{r}", "plot {n}"])
def test_a_seasons_blocks_are_the_plots(tmp_path, folder, monkeypatch):
    monkeypatch.setattr("workbench.reports.trial_report.write_document", lambda *_: None)
    plots = [("None", 1, 4), ("None", 2, 3), ("=Cu", 1, 1), ("=Cu", 2, 1)]
    for n, (treatment, replicate, red) in enumerate(plots):
        write_block(tmp_path / "in" / folder.format(t=treatment, r=replicate, n=n), red, 5, tone=n)
    survey(tmp_path, tmp_path / "in", card=UNTESTED)
    sheet = "\n".join(
        ["plot,treatment,rep", *(f"{n},{t},{r}" for n, (t, r, _) in enumerate(plots))]
    )
    options = ("--plots", write(tmp_path / "plots.csv", sheet)) if "plot" in folder else ()
    result = orchard(
        "trial", tmp_path / "p", "--control", "None", "--out", tmp_path / "o", *options
    )
    means = {r["treatment"]: (r["mean"], r["efficacy"][:4]) for r in rows(tmp_path / "o/means.csv")}
    assert means == {"None": ("70.0", ""), "'=Cu": ("20.0", "71.4")}
    assert "raw counts" in result["notes"][0]
    assert read_scores(tmp_path / "o" / "plots.csv").values.sum() == 180
