from urllib.parse import urlsplit

from scrapy.http import HtmlResponse
from scrapy_redis.spiders import RedisSpider


class PagesSpider(RedisSpider):
    """Every page of the sites that are pushed to `pages:start_urls`, as items in `pages:items`."""

    name = "pages"

    def parse(self, response, found_on=None):
        if not isinstance(response, HtmlResponse):
            return
        yield {"url": response.url, "title": response.css("title::text").get(), "found_on": found_on}
        site = urlsplit(response.url).netloc
        for href in response.css("a::attr(href)").getall():
            if urlsplit(response.urljoin(href)).netloc == site:
                yield response.follow(href, self.parse, cb_kwargs={"found_on": response.url})
