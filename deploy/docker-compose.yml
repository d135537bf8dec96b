# The server, PostgreSQL and an embedding server, for one Linux machine. docs/team-server.md says how to start it.
name: scholion

x-service: &service
  user: "${AV_UID:-1000}:${AV_GID:-1000}"
  restart: unless-stopped

x-health: &health
  interval: 5s
  timeout: 3s
  retries: 12

services:
  server:
    <<: *service
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        AV_UID: ${AV_UID:-1000}
    init: true
    environment:
      AV_HOME: &home ${AV_HOME:-${HOME}/.local/share/scholion}
      AV_WS_ROOT: &workspaces ${AV_WS_ROOT:-${HOME}/ws}
      AV_DATABASE_URL: postgres://scholion@postgres/scholion
      PGPASSWORD: ${POSTGRES_PASSWORD:-}
      AV_EMBED_URL: http://embeddings:8080
      AV_REMOTE: ${AV_REMOTE:-none}
    # At their host paths, and with the home's locks, so that the server and the host's CLI are one machine.
    volumes:
      - { type: bind, source: &repos "${AV_REPOS:-${HOME}/src}", target: *repos, bind: { create_host_path: false } }
      - { type: bind, source: *workspaces, target: *workspaces, bind: { create_host_path: false } }
      - { type: bind, source: *home, target: *home, bind: { create_host_path: false } }
    ports: ["127.0.0.1:7420:7420"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://localhost:7420/healthz"]

  postgres:
    <<: *service
    image: postgres:17-bookworm
    environment:
      POSTGRES_USER: scholion
      # It refuses to start without one.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes:
      - type: bind
        source: ${AV_DATA:-${HOME}/.local/share/scholion-services}/postgres
        target: /var/lib/postgresql/data
        bind: { create_host_path: false }
    ports: ["127.0.0.1:5432:5432"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, -h, localhost, -U, scholion]

  embeddings:
    <<: *service
    # This one is for x86-64. On Arm, name a `cpu-arm64-` image.
    image: ${AV_EMBED_IMAGE:-ghcr.io/huggingface/text-embeddings-inference:cpu-1.8}
    command: [--model-id, sentence-transformers/all-MiniLM-L6-v2, --port, "8080", --auto-truncate]
    volumes:
      - type: bind
        source: ${AV_DATA:-${HOME}/.local/share/scholion-services}/models
        target: /data
        bind: { create_host_path: false }
    ports: ["127.0.0.1:8080:8080"]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://localhost:8080/health"]
      start_period: 5m
