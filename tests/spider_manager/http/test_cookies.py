from spider_manager.http.cookies import MOST_FOR_A_DOMAIN, Jar, changes, key_of


def cookie(name, value="1", domain="a.org"):
    return f"{domain}\tFALSE\t/\tFALSE\t0\t{name}\t{value}"


def jar_of(*lines):
    jar = Jar()
    for line in lines:
        jar.set(key_of(line), line)
    return jar


def test_a_cookie_replaces_its_namesake_whatever_its_flags():
    newer = cookie("id", "", "#HttpOnly_.A.org")
    assert jar_of(cookie("id"), newer).around("a.org") == [newer]


def test_changes_bring_another_workers_jar_up_to_date():
    before, after = [cookie("kept"), cookie("gone"), cookie("id")], [cookie("kept"), cookie("id", "2"), cookie("new")]
    jar, changed = jar_of(*before), changes(before, after)
    for key, line in changed.items():
        jar.set(key, line)
    assert len(changed) == 3
    assert sorted(jar.around("a.org")) == sorted(after)


def test_a_host_is_offered_no_cookie_of_a_sibling_or_lookalike():
    jar = jar_of(*(cookie("id", domain=domain) for domain in (".a.org", "b.a.org", "wa.org")))
    assert jar.around("www.a.org") == [cookie("id", domain=".a.org")]


def test_a_flood_of_cookies_drops_the_oldest_of_that_domain_only():
    flood = [cookie(f"c{number}") for number in range(MOST_FOR_A_DOMAIN + 5)]
    jar = jar_of(cookie("id", domain="b.org"), *flood)
    assert jar.around("a.org") == flood[5:]
    assert len(jar.around("b.org")) == 1
