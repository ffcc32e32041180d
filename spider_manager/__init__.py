"""Supervises spider processes, and is the Scrapy project that they run."""
