# Hosted mode on one machine. Settings go in .env; see docs/hosting.md.
name: cryptosent

x-logging: &logging
  driver: local # rotates

x-app: &app
  image: cryptosent
  pull_policy: never
  init: true
  restart: unless-stopped
  logging: *logging
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    CRYPTOSENT_HOME: /data
    DATABASE_URL: postgres://cryptosent:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/cryptosent
    REDIS_URL: redis://redis/0
  volumes:
    - data:/data # caches models; holds the key pepper of a database made by 0.1.0
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-alive: &alive
  test: [CMD-SHELL, "find /tmp/alive -mmin -2 | grep -q ."]
  interval: 30s
  start_period: 1m

services:
  migrate:
    <<: *app
    build: . # for all that share the image
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *app
    command: [web, --host, 0.0.0.0, --port, "8000", --workers, "2"]
    ports: ["127.0.0.1:${CRYPTOSENT_PORT:-8000}:8000"] # for a TLS proxy on this machine
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz', timeout=8)"]
      interval: 30s
      start_period: 1m

  worker:
    <<: *app
    command: [worker, --queue, default, --alive-file, /tmp/alive]
    healthcheck: *alive

  collector:
    <<: *app
    command: [worker, --queue, collect, --alive-file, /tmp/alive]
    healthcheck: *alive

  trainer:
    <<: *app
    command: [worker, --queue, train, --alive-file, /tmp/alive]
    healthcheck: *alive

  beat:
    <<: *app
    command: [beat, --alive-file, /tmp/alive]
    healthcheck: *alive

  postgres:
    image: postgres:15
    command: [postgres, -c, max_connections=200, -c, shared_buffers=512MB, -c, max_wal_size=2GB]
    restart: unless-stopped
    logging: *logging
    shm_size: 512mb
    environment:
      POSTGRES_USER: cryptosent
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: the temporary server of the first start listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cryptosent]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    # It holds only reminders and rate counters, so nothing is saved and anything may be evicted.
    command: [redis-server, --save, "", --maxmemory, 128mb, --maxmemory-policy, allkeys-lru]
    restart: unless-stopped
    logging: *logging
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  data:
  postgres:
