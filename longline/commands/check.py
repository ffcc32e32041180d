"""`check` and `schema`: the commands that need no service."""

import json
from argparse import Namespace

from link_generator.starts import Starts
from longline_core.spec.load import load
from longline_core.spec.model import json_schema

_FIRST = 20


def check(options: Namespace) -> int:
    collector = load(options.target)
    count, first = collector.start_count(), Starts(collector).take(0, _FIRST)
    if options.json:
        print(json.dumps({"count": count, "first": [request.url for request in first]}, indent=2))
        return 0
    print(f"{collector.name} is valid. It makes {count:,} start request{'s' * (count != 1)}:")
    for request in first:
        print(f"  {request.method} {request.url}")
    if count > len(first):
        print(f"  and {count - len(first):,} more")
    return 0


def schema(_options: Namespace) -> int:
    print(json.dumps(json_schema(), indent=2))
    return 0
