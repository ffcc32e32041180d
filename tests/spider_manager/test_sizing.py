import pytest

from longline_core.frontier.leases import MOST_UNWRITTEN
from spider_manager.pace import pace_for
from spider_manager.sizing import change


@pytest.mark.parametrize(
    ("loads", "idle_cores", "wanted"),
    [
        ([0.9], 2, 1),
        ([0.9], 0.1, 0),
        ([0.9] * 4, 2, 0),
        ([0.9, 0.3], 2, 0),
        ([0.2, 0.2], 2, -1),
        ([0.0], 2, 0),
    ],
)
def test_spiders_come_and_go_with_the_work_and_the_cores(loads, idle_cores, wanted):
    assert change(loads, 4, idle_cores) == wanted


def test_dropping_a_spider_never_calls_for_a_new_one():
    totals = [(count, tenths / 10) for count in range(2, 9) for tenths in range(10 * count)]
    shrunk = [(count - 1, total) for count, total in totals if change([total / count] * count, 8, 8) < 0]
    assert {change([total / count] * count, 8, 8) for count, total in shrunk} == {-1, 0}


def test_spiders_slow_down_near_maxmemory_and_never_stop():
    unlimited, roomy, full = pace_for(10**10, 0), pace_for(10**8, 10**9), pace_for(2 * 10**9, 10**9)
    assert MOST_UNWRITTEN == unlimited.most_unwritten > roomy.most_unwritten > full.most_unwritten > 0
    assert (unlimited.rest, roomy.rest, full.rest > 0, full.batch > 0) == (0, 0, True, True)
