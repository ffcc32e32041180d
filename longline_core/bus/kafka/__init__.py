"""The bus on Kafka: a topic of parcels, whose partitions the writers share as a group, and a topic of log lines.

Nothing connects before it is used, and a client that has failed is replaced rather than trusted to recover.
"""
