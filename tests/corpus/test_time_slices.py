import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datot.corpus.time_axis import TimeAxis
from datot.corpus.time_slices import MOST_SLICES, TimeSummary, choose_axis


def seconds(*dates):
    return np.array(dates, "datetime64[s]").astype(np.float64)


def spread(first, last, count=5000):
    return np.linspace(*seconds(first, last), count).round()


def axis_of(times, kind="calendar"):
    return choose_axis(TimeSummary() + TimeSummary.of(np.asarray(times, np.float64)), kind)


@pytest.mark.parametrize(
    ("times", "kind", "unit", "first", "last"),
    [
        (spread("2020-01-01", "2020-01-10T23:59"), "calendar", "hour", "2020-01-01 00:00", "2020-01-10 23:00"),
        (spread("2020-01-01", "2020-06-30"), "calendar", "day", "2020-01-01", "2020-06-30"),
        (spread("2016-01-01", "2020-12-31"), "calendar", "week", "2015-12-28", "2020-12-28"),
        (spread("2001-01-15", "2020-03-01"), "calendar", "month", "2001-01", "2020-03"),
        (spread("1971-01-01", "2020-12-01"), "calendar", "quarter", "1971-Q1", "2020-Q4"),
        (seconds("2018-01-01", "2019-01-01", "2020-01-01"), "calendar", "year", "2018", "2020"),
        (seconds(*map(str, range(1500, 2021))), "year", "2 years", "1500–1501", "2020–2021"),
        (seconds("1970", "1971"), "year", "year", "1970", "1971"),
        (seconds("2020-05-05"), "calendar", "day", "2020-05-05", "2020-05-05"),
        ([1, 2, 3, 4], "number", "1", "1", "4"),
        ([0.1, 0.2, 0.3], "number", "0.1", "0.1", "0.3"),
    ],
)
def test_periods(times, kind, unit, first, last):
    axis, strays = axis_of(times, kind)
    assert (axis.unit, axis.labels[0], axis.labels[-1], strays) == (unit, first, last, 0)


@pytest.mark.parametrize("dates", [300, 20_000])
def test_bare_years_among_dates_make_no_peaks_of_januaries(dates):
    years = np.tile(seconds(*map(str, range(1987, 2000))), dates // 60)
    assert axis_of(np.append(spread("1987-01-05", "1999-12-20", dates), years))[0].unit == "year"


@pytest.mark.parametrize(("step", "unit"), [(1, "month"), (3, "quarter")])
def test_months_and_quarters_are_not_taken_for_bare_years(step, unit):
    assert axis_of(np.tile(seconds(*np.arange("1987", "2000", step, "datetime64[M]")), 5))[0].unit == unit


@pytest.mark.parametrize("strays", [["1970-01-01"], ["9999-12-31"], ["1920-03-04", "2202-01-01"], ["1970-01-01"] * 900])
def test_strays_do_not_squeeze_the_rest(strays):
    real = spread("2020-01-01", "2020-06-30")
    axis, found = axis_of(np.append(real, seconds(*strays)))
    assert (axis.labels, found) == (axis_of(real)[0].labels, len(strays))


def test_a_thin_tail_and_a_second_period_are_not_strays():
    burst = spread("2019-04-01", "2019-05-31")
    assert axis_of(np.append(burst, spread("2016-07-01", "2019-03-31", 60)))[1] == 0
    assert axis_of(np.append(burst, spread("2009-04-01", "2009-05-31", 500)))[1] == 0


def test_a_summary_does_not_depend_on_its_parts():
    times = np.random.default_rng(0).uniform(-1e9, 2e9, 30_000)
    whole = TimeSummary() + TimeSummary.of(times)
    parts = sum(map(TimeSummary.of, np.array_split(np.sort(times)[::-1], 17)), TimeSummary())
    np.testing.assert_equal(vars(parts), vars(whole))


@given(
    st.tuples(st.lists(st.floats(-6e10, 2.5e11), min_size=1), st.sampled_from(["calendar", "year"]))
    | st.tuples(st.lists(st.floats(-1e18, 1e18), min_size=1), st.just("number"))
)
def test_any_times_give_a_usable_axis(case):
    axis, strays = axis_of(*case)
    assert 1 <= len(TimeAxis.from_json(axis.to_json())) <= MOST_SLICES
    assert axis.edges[0] <= axis.first <= axis.last <= axis.edges[-1]
    assert strays == sum(not axis.first <= time <= axis.last for time in case[0])
    assert ((axis.positions > 0) & (axis.positions < 1) & (axis.widths > 0)).all()
