# yaml-language-server: $schema=../docs/collector.schema.json
# The minutes of every meeting on the practice site. Serve it with: python -m examples.practice_site
start:
  - http://127.0.0.1:8710/meetings/
follow:
  within: main
  allow: ['/meetings/\d+']
files:
  types: [pdf]
polite:
  rate: 5
