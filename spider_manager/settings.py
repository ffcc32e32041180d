"""The Scrapy project. The frontier does the work of Scrapy's own middlewares for all workers at once, so none is on."""

from typing import Any

BOT_NAME = "longline"
SPIDER_MODULES = ["spider_manager.spider"]
TWISTED_REACTOR_ENABLED = False

SCHEDULER = "spider_manager.scheduler.FrontierScheduler"
DUPEFILTER_CLASS = "scrapy_redis.dupefilter.RFPDupeFilter"
DOWNLOADER = "spider_manager.downloader.LeaseDownloader"

DOWNLOAD_HANDLERS_BASE: dict[str, Any] = {}
DOWNLOADER_MIDDLEWARES_BASE: dict[str, Any] = {}
SPIDER_MIDDLEWARES_BASE: dict[str, Any] = {}
EXTENSIONS_BASE: dict[str, Any] = {}
REMOTE_CONTROL_ENABLED = False
TELNETCONSOLE_ENABLED = False
WARN_ON_GENERATOR_RETURN_VALUE = False
STATS_CLASS = "scrapy.statscollectors.DummyStatsCollector"
LOG_LEVEL = "WARNING"
