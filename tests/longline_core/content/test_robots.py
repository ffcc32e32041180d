import base64
import json

import pytest

from longline_core.content.robots import MAX_SIZE, Robots, as_text


def test_121_of_the_124_standard_cases(conformance):
    def allows(case):
        body = case["robots_txt"].encode() if "robots_txt" in case else base64.b64decode(case["robots_txt_base64"])
        return Robots(as_text(body)).allows(case["url"], case["user_agent"])

    cases = [case for case in json.loads((conformance / "robots/cases.json").read_bytes()) if case["standard"]]
    assert len(cases) == 124
    # The suite compares percent-encoding literally; Protego normalises it first.
    missed = [case["id"] for case in cases if allows(case) != case["allowed"]]
    assert missed == ["non-ascii-paths-2-2", "non-ascii-paths-3-2", "non-ascii-paths-4-1"]


@pytest.mark.parametrize("ending", [b"\n", b"\r"])
def test_a_huge_file_keeps_its_first_rules_and_no_half_rule(ending):
    start = b"User-agent: *\nDisallow: /private\n".ljust(MAX_SIZE - len(b"\nDisallow: /"), b"#")
    robots = Robots(as_text((start + b"\nDisallow: /late\n").replace(b"\n", ending)))
    assert not robots.allows("https://a.org/private", "longline")
    assert robots.allows("https://a.org/page", "longline")


@pytest.mark.parametrize(("value", "seconds"), [("1.5", 1.5), ("-1", 0), ("nan", 0), ("soon", 0), ("1e30", 1e6)])
def test_any_crawl_delay_is_a_usable_number(value, seconds):
    assert Robots(f"User-agent: *\nCrawl-delay: {value}").delay("longline") == seconds


def test_sitemaps_need_no_group():
    assert Robots("Sitemap: https://a.org/map.xml").sitemaps == ["https://a.org/map.xml"]
