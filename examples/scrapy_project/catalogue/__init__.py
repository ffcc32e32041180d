"""A stock scrapy-redis project. docs/scrapy.md swaps its scheduler."""
