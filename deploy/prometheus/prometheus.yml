global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: longline
    # Docker's DNS answers a service's name with the address of every replica.
    dns_sd_configs:
      - names: [manager, generator, writer, spiders]
        type: A
        port: 9400
        refresh_interval: 10s
