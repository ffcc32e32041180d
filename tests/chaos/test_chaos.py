import pytest

from tests.chaos.findings import table
from tests.chaos.pages import Pages
from tests.chaos.plan import MOMENTS, kinds, plan
from tests.chaos.timing import REFETCH, busiest, covered
from tests.chaos.trial import Trial


@pytest.mark.timeout(600)
def test_each_kind_of_fault_loses_and_doubles_nothing(tmp_path):
    findings = Trial(seed=1, pages=3000, faults=len(kinds("kafka")), bus="kafka", rate=100).run(tmp_path)
    breaches = [finding for finding in findings if finding.holds is False and finding.name != REFETCH]
    assert not breaches, table(findings)


@pytest.mark.parametrize("bus", ["kafka", "streams"])
@pytest.mark.parametrize("seed", range(5))
def test_a_plan_has_every_kind_and_every_moment(seed, bus):
    for count in (len(kinds(bus)), 50):
        faults = plan(seed, count, bus)
        assert faults == plan(seed, count, bus)
        assert len(faults) == count
        assert {(fault.action, fault.target) for fault in faults} == set(kinds(bus))
        assert {fault.moment for fault in faults} == set(MOMENTS)


@pytest.mark.parametrize("count", [1, 7, 3000, 3001])
def test_each_page_has_one_way_in(count):
    pages = Pages(1, count)
    reached = list(range(pages.starts))
    for number in reached:
        reached.extend(() if pages.file_size(number) else pages.children(number))
    assert sorted(reached) == list(range(count))


def test_a_burst_across_a_whole_second_is_seen():
    assert busiest([0.1, 0.9, 0.95, 1.05, 1.2, 2.5], 1) == 4


def test_outages_that_overlap_count_once():
    assert covered([(0, 3), (2, 5), (2, 4), (8, 20)], 1, 10) == 6
