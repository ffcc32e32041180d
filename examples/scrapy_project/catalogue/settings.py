BOT_NAME = "catalogue"
SPIDER_MODULES = ["catalogue.spiders"]

SCHEDULER = "scrapy_redis.scheduler.Scheduler"
# SCHEDULER = "spider_manager.drop_in.Scheduler"
DUPEFILTER_CLASS = "scrapy_redis.dupefilter.RFPDupeFilter"
SCHEDULER_PERSIST = True
ITEM_PIPELINES = {"scrapy_redis.pipelines.RedisPipeline": 300}
REDIS_URL = "redis://localhost:6379"
MAX_IDLE_TIME_BEFORE_CLOSE = 10

CONCURRENT_REQUESTS_PER_DOMAIN = 8
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
