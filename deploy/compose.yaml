# A whole cluster on one machine. See docs/deploy.md.
name: longline

x-redis: &redis
  LONGLINE_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/make-env.sh}@valkey:6379/0

x-s3: &s3
  AWS_ENDPOINT_URL: http://minio:9000
  AWS_ALLOW_HTTP: "true"
  AWS_REGION: us-east-1
  AWS_ACCESS_KEY_ID: longline
  AWS_SECRET_ACCESS_KEY: ${MINIO_PASSWORD:?run deploy/make-env.sh}

x-service: &service
  restart: unless-stopped
  logging: {driver: local}

x-checks: &checks
  interval: 15s
  timeout: 10s
  retries: 4
  start_period: 60s

x-longline: &longline
  image: longline:local
  pull_policy: never
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Unnamed, so that each replica spools to a disk of its own.
  volumes: [/var/lib/longline, /tmp]

x-role: &role
  <<: [*service, *longline]
  stop_grace_period: 30s
  # Roles wait for what they need; this only keeps the first start quiet.
  depends_on:
    valkey: {condition: service_healthy}
    kafka: {condition: service_healthy}
    minio: {condition: service_healthy}
  healthcheck:
    <<: *checks
    test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:9400/metrics', timeout=8)"]

services:
  manager:
    <<: *role
    # Built here alone: several services that build one tag race for it.
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [manager, --metrics, "0.0.0.0:9400"]
    environment:
      <<: [*redis, *s3]
      LONGLINE_KAFKA: kafka:9092
      LONGLINE_STORE: s3://longline/store

  generator:
    <<: *role
    command: [generator, --metrics, "0.0.0.0:9400"]
    environment: *redis

  writer:
    <<: *role
    command: [writer, --metrics, "0.0.0.0:9400"]
    environment:
      <<: [*redis, *s3]

  spiders:
    <<: *role
    command: [spiders, --metrics, "0.0.0.0:9400"]
    environment:
      <<: [*redis, *s3]
      LONGLINE_ALLOW_NETWORKS: ${LONGLINE_ALLOW_NETWORKS:-}

  cli:
    <<: *longline
    profiles: [cli]
    command: [workers]
    environment:
      <<: [*redis, *s3]

  valkey:
    <<: *service
    image: valkey/valkey:8.1.4-alpine
    command:
      - valkey-server
      - /etc/valkey/redis.conf
      - --requirepass
      - ${REDIS_PASSWORD:?run deploy/make-env.sh}
      - --maxmemory
      - ${REDIS_MAXMEMORY:-2gb}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/make-env.sh}
    volumes:
      - ./redis.conf:/etc/valkey/redis.conf:ro
      - valkey:/data
    healthcheck:
      <<: *checks
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]

  kafka:
    <<: *service
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 60s
    healthcheck:
      <<: *checks
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:9092"]
      interval: 30s
      timeout: 25s

  minio:
    <<: *service
    # MinIO has withdrawn its own images; this is a community build.
    image: ${MINIO_IMAGE:-pgsty/minio:RELEASE.2026-08-04T00-00-00Z}
    # On a single drive, a folder is a bucket.
    entrypoint: [sh, -c, mkdir -p /data/longline && exec minio server /data]
    environment:
      MINIO_ROOT_USER: longline
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:?run deploy/make-env.sh}
      MINIO_UPDATE: "off"
      MINIO_BROWSER: "off"
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["minio:/data"]
    healthcheck:
      <<: *checks
      test: [CMD, mc, ready, local]

  # Nothing uses it yet. It is for the web UI.
  postgres:
    <<: *service
    image: postgres:17.6-alpine
    environment:
      POSTGRES_USER: longline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-env.sh}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, longline]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    image: grafana/grafana:12.2.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/make-env.sh}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/longline.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  valkey:
  kafka:
  minio:
  postgres:
  prometheus:
  grafana:
