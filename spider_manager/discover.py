"""The requests that a response leads to, added to its report."""

from contextlib import suppress

from longline_core import urls
from longline_core.content import links, sitemaps
from longline_core.content.document import Document
from longline_core.frontier.scripts import offer
from longline_core.records import Purpose, Request
from longline_core.scope import MAX_SITEMAP_NESTING
from spider_manager.served_run import HOST_FACT
from spider_manager.visit import Conclusion, Visit


def from_page(visit: Visit, document: Document, conclusion: Conclusion) -> None:
    """Raises TooManyLinks."""
    follow, depth = visit.run.collector.follow, visit.request.depth + 1
    found = links.find(document, follow)
    _offer(visit, found.assets, Purpose.ASSET, depth, conclusion)
    _offer(visit, found.followed, Purpose.LINK, depth, conclusion)
    _offer(visit, found.outside, Purpose.FILE, depth, conclusion)


def from_start(visit: Visit, saved: bool, conclusion: Conclusion) -> None:
    """A start URL's host is followed wherever the URL ends up, and so are that host's sitemaps."""
    run, url, report = visit.run, visit.request.url, conclusion.report
    if saved and urls.host(url) not in run.scope.hosts:
        run.learn(HOST_FACT + urls.host(url), "")
    if saved and visit.request.chain:
        report.facts = {**(report.facts or {}), HOST_FACT + urls.host(url): ""}
    if not (run.collector.follow and run.collector.follow.sitemaps and urls.host(url) in run.scope.hosts):
        return
    if visit.robots is None:
        if not run.collector.polite.robots:
            report.alert = f"The sitemaps of {urls.host(url)} were not read, because its robots.txt could not be."
        return
    _offer_sitemaps(visit, visit.robots.sitemaps, 0, conclusion)


def from_robots(visit: Visit, conclusion: Conclusion) -> None:
    """A followed host that a link leads to has sitemaps too."""
    url, memo = visit.request.url, visit.run.memos[Purpose.SITEMAP]
    if visit.robots and urls.host(url) in visit.run.scope.hosts and (origins := memo.unknown([urls.origin(url)], 0)):
        _offer_sitemaps(visit, visit.robots.sitemaps, 0, conclusion)
        conclusion.offered.append((memo, origins, 0))


def from_sitemap(visit: Visit, body: bytes, conclusion: Conclusion) -> None:
    """Raises NotASitemap. A sitemap's `depth` is how far it is nested; its pages are one link from the start."""
    sitemap, request = sitemaps.read(body), visit.request
    if not sitemap.is_index:
        found = dict.fromkeys(urls.fetchable(location, request.url) for location in sitemap.locations)
        _offer(visit, list(filter(None, found)), Purpose.LINK, 1, conclusion)
    elif request.depth >= MAX_SITEMAP_NESTING:
        raise sitemaps.NotASitemap(f"indexes are nested more than {MAX_SITEMAP_NESTING} deep")
    else:
        _offer_sitemaps(visit, sitemap.locations, request.depth + 1, conclusion)


def from_start_file(visit: Visit, body: bytes, conclusion: Conclusion) -> None:
    """A start URL may itself be a sitemap."""
    with suppress(sitemaps.NotASitemap):
        from_sitemap(visit, body, conclusion)


def _offer_sitemaps(visit: Visit, locations: list[str], depth: int, conclusion: Conclusion) -> None:
    found = (urls.fetchable(location, visit.request.url) for location in locations)
    wanted = [
        Request(url, "", depth, Purpose.SITEMAP, visit.request.params) for url in found if url and not urls.trap(url)
    ]
    conclusion.report.links = (conclusion.report.links or []) + [offer(request) for request in wanted]


def _offer(visit: Visit, found: list[str], purpose: Purpose, depth: int, conclusion: Conclusion) -> None:
    run, report = visit.run, conclusion.report
    memo, least = run.memos[purpose], depth if run.scope.has_depth_limit else 0
    if not found or not (unknown := memo.unknown(found, least)):
        return
    offers, offered, left = report.links or [], [], []
    others = report.other_hosts or {}
    for url in unknown:
        if request := run.scope.link(url, visit.request.url, depth, purpose):
            request.params = visit.request.params
            offers.append(offer(request))
            offered.append(url)
        else:
            left.append(url)
            if purpose is not Purpose.FILE and (host := urls.host(url)) not in run.scope.hosts:
                others[host] = others.get(host, 0) + 1
    memo.add(left, least)
    conclusion.offered.append((memo, offered, least))
    report.links, report.other_hosts = offers or None, others or None
