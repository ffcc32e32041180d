"""The frontier for Scrapy projects that use scrapy-redis: `SCHEDULER = "spider_manager.drop_in.Scheduler"`."""

from spider_manager.drop_in.errors import GivenUp
from spider_manager.drop_in.scheduler import Scheduler

__all__ = ["GivenUp", "Scheduler"]
