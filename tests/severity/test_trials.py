import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fadm import InputError
from fadm.severity.grades import GRADE_SCALES, read_grades
from fadm.severity.trials import Trial, summarise
from fadm.severity.visits import read_visits


@pytest.mark.parametrize(
    ("scale", "grades"),
    [
        ("irri-bacterial-blight", [0, 1, 1, 1, 1, 3, 3, 7, 9, 9]),
        ("irri-brown-spot", [0, 1, 2, 2, 3, 4, 5, 7, 9, 9]),
        ("irri-scald", [0, 1, 3, 3, 3, 5, 5, 7, 9, 9]),
        ("horsfall-barratt", [0, 1, 1, 1, 2, 2, 3, 5, 10, 11]),
    ],
)
def test_grades_at_and_beside_their_ends(scale, grades):
    percents = np.array([0, 0.9, 1, 3, 5, 5.1, 12, 50, 99.9, 100])
    assert read_grades(scale).of(percents / 100).tolist() == grades


@given(st.sampled_from(list(GRADE_SCALES)), st.lists(st.floats(0, 1), min_size=1))
def test_a_larger_share_never_gets_a_lower_grade(scale, shares):
    assert (np.diff(read_grades(scale).of(np.sort(shares)).astype(int)) >= 0).all()


def test_a_users_own_scale_is_read_or_refused(tmp_path):
    (path := tmp_path / "scale.csv").write_text("Grade;Upper\n2;100%\n1;under 2,5\n")
    assert read_grades(path).of(np.array([0, 0.024, 0.025])).tolist() == [0, 1, 2]
    path.write_text("grade,upper\n1,0.1\n2,1\n")
    with pytest.raises(InputError, match="end at 100"):
        read_grades(path)
    path.write_text("grade,upper\n1,10\n#DIV/0!,100\n")
    with pytest.raises(InputError, match="line 3: the grade is #DIV/0!"):
        read_grades(path)


def summarised(percents, by=(), plot=(), time=None, **columns):
    shares, grades = np.array(percents) / 100, read_grades("irri-bacterial-blight")
    leaves = pd.DataFrame(
        {"diseased_share": shares, "grade": grades.of(shares), "doubt": ""} | columns
    )
    visits = read_visits(leaves[time], time) if time else {}
    return summarise(
        leaves, Trial(grades, by, time, plot, visits), [c for c in columns if c != "doubt"]
    )


def student(values):
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    return pytest.approx((max(low, 0), high))


def test_a_summary_equals_a_hand_calculation_without_the_doubtful_leaf():
    plots, summary = summarised([0, 10, 20, 30, 90], doubt=[""] * 4 + ["faint"])
    (row,) = summary.itertuples()
    assert (row.n_leaves, row.n_doubtful, row.incidence) == (4, 1, 0.75)
    assert (row.unit_of_analysis, row.n_units, len(plots)) == ("leaf", 4, 0)
    assert row.diseased_share == pytest.approx(0.15)
    assert row.percent_disease_index == pytest.approx(100 * (0 + 3 + 5 + 7) / (4 * 9))
    assert (row.diseased_share_low, row.diseased_share_high) == student([0, 0.1, 0.2, 0.3])


def test_plots_weigh_the_same_and_keep_their_block():
    plots, summary = summarised(
        [0, 60, 60, 44, 48], plot=("p",), p=list("aaabc"), block=list("11122"), note=list("vwxyz")
    )
    assert plots.iloc[:, :3].to_numpy().tolist() == [["a", "1", 3], ["b", "2", 1], ["c", "2", 1]]
    (row,) = summary.itertuples()
    assert (row.unit_of_analysis, row.n_units) == ("plot", 3)
    assert (row.diseased_share, row.incidence) == pytest.approx((0.44, (2 / 3 + 2) / 3))
    assert (row.diseased_share_low, row.diseased_share_high) == student([0.4, 0.44, 0.48])


def test_one_plot_gives_no_interval_and_a_number_can_recur_in_another_variety():
    plots, summary = summarised([10, 20, 30], ("v",), ("p",), v=list("AAB"), p="1")
    assert (len(plots), summary["diseased_share_low"].isna().all()) == (2, True)


def curves(table, **options):
    """From each plot's percentages on days 0, 10 and 20, with None for a missed visit."""
    rows = [
        (percent, plot[0], plot, str(day))
        for plot, percents in table.items()
        for day, percent in zip((0, 10, 20), percents, strict=True)
        if percent is not None
    ]
    percents, variety, plot, days = zip(*rows[::-1], strict=True)
    options = {"by": ("variety",), "plot": ("p",), "time": "days"} | options
    return summarised(percents, **options, variety=variety, p=plot, days=days)


def test_the_area_is_the_mean_of_the_plots_own_over_one_span():
    plots, summary = curves(
        {"A1": (1, 2, 3), "A2": (10, None, 30), "A3": (2, 4, 10), "A4": (50, 60, None)}
    )
    own = plots.drop_duplicates("p").set_index("p").sort_index()
    assert own[["audpc", "audpc_days"]].to_numpy() == pytest.approx(
        np.array([[40, 20], [400, 20], [100, 20], [550, 10]])
    )
    assert list(summary["days"]) == [0, 10, 20]
    row = summary.iloc[0]
    assert (row.audpc, row.audpc_days, row.audpc_n_plots) == pytest.approx((180, 20, 3))
    assert (row.audpc_low, row.audpc_high) == student([40, 400, 100])


def test_a_group_takes_the_trials_span_if_it_can_and_never_mixes_early_with_late():
    table = {f"A{n}": (1, 1, 1) for n in range(3)}
    table |= {"B1": (2, 2, 2), "B2": (9, 9, None), "B3": (9, 9, None)}
    table |= {"C1": (3, 3, None), "C2": (None, 7, 7)}
    areas = curves(table)[1].drop_duplicates("variety").set_index("variety").sort_index()
    assert areas[["audpc", "audpc_days", "audpc_n_plots"]].to_numpy() == pytest.approx(
        np.array([[20, 20, 3], [40, 20, 1], [70, 10, 1]])
    )


def test_blocks_that_are_scored_a_day_apart_are_compared():
    days = ["0", "10", "1", "11"]
    summary = summarised([2, 2, 4, 4], plot=("p",), time="day", p=list("aabb"), day=days)[1]
    assert (summary["audpc"][0], summary["audpc_n_plots"][0]) == (pytest.approx(30), 2)


@pytest.mark.parametrize("plot", [(), ("p",)])
def test_with_no_plot_to_follow_the_area_is_under_the_means(plot):
    table = {"A1": (2, None, None), "A2": (None, 8, None), "A3": (None, 12, None)}
    row = curves(table, plot=plot)[1].iloc[0]
    assert (row.audpc, np.isnan(row.audpc_low)) == (pytest.approx(60), True)


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(1, 4)), min_size=2, max_size=4))
def test_more_leaves_of_the_same_severity_change_no_figure(plots):
    percents, counts = np.array(plots).T
    names = np.arange(len(plots)).astype(str)
    once = summarised(percents, plot=("p",), p=names)[1]
    often = summarised(percents.repeat(counts), plot=("p",), p=names.repeat(counts))[1]
    pd.testing.assert_frame_equal(once.drop(columns="n_leaves"), often.drop(columns="n_leaves"))


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "9"],
        ["3.5", "12,5", "0"],
        ["20260227", "20260308"],
        ["20260227_235900", "20260308T0001"],
        ["2026-02-27T23:59:00+06:00", "2026-03-08 00:01"],
        ["2026:02:27 10:00:00", "2026:03:08 09:00:00"],
        ["27/02/2026 16:05", "08/03/2026 09:00"],
        ["2/27/26 4:05 PM", "3/8/26"],
        ["01.02.2026", "10.02.2026"],
        ["26-02-27", "26-03-08"],
        ["27 Feb 2026", "8 Mar 2026"],
        ["Feb 27, 2026", "Mar 8, 2026"],
        ["46080.9", "46089.1"],
    ],
)
def test_times_as_people_write_them(cells):
    first, second, *_ = read_visits(cells, "when").values()
    assert second.days - first.days == 9


def test_a_spreadsheets_day_number_is_a_date():
    assert read_visits(["46198.4"], "when") == {"46198.4": ("2026-06-25", 0)}


def test_a_day_is_one_visit():
    visits = read_visits(["2026-06-25 09:00", "2026-06-25 17:30", "2026-6-25"], "when")
    assert set(visits.values()) == {("2026-06-25", 0)}


@pytest.mark.parametrize(
    "cells",
    [
        ["01/02/2026", "08/02/2026"],
        ["26-06-25", "26-06-28"],
        ["260625", "260705"],
        ["250626", "50726"],
        ["25.06", "5.07"],
        ["6.25", "7.5"],
        ["0625", "0705"],
        ["2025", "2026"],
        ["1782378000", "1783242000"],
        ["25 June", "5 July"],
        ["inf", "3"],
    ],
)
def test_what_could_be_misread_is_refused_by_name(cells):
    with pytest.raises(InputError, match=f"'when', '{cells[0]}'"):
        read_visits(cells, "when")
