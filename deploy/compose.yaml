# Two servers with the same settings, and PostgreSQL. See docs/deployment.md.
name: firn

x-store: &store
  FIRN_STORE: postgres://firn@postgres:5432/firn?sslmode=disable
  # Outside the URL, the password needs no escaping.
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the database}

x-firn: &firn
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  command: [serve]
  environment:
    <<: *store
    # The name that the service init prints. A server refuses to start while it is empty.
    FIRN_SPACE: ${FIRN_SPACE:-}
    FIRN_ADMIN_TOKEN: ${FIRN_ADMIN_TOKEN:?set it to a secret for the dashboard}
  depends_on:
    postgres:
      condition: service_healthy
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 20s

services:
  # Run once, by hand. At every start it would take an empty database for a new one.
  init:
    <<: *firn
    command: [store, init]
    environment: *store
    profiles: [init]
    restart: "no"

  firn-1:
    <<: *firn
    ports: ["127.0.0.1:6707:6707", "127.0.0.1:7442:7442"]

  firn-2:
    <<: *firn
    ports: ["127.0.0.1:6708:6707", "127.0.0.1:7443:7442"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: firn
      POSTGRES_DB: firn
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a password for the database}
    healthcheck:
      # Over TCP, which the image's first-run set-up does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=firn]
      interval: 2s
      retries: 30
    restart: unless-stopped
    volumes:
      - marks:/var/lib/postgresql/data

volumes:
  marks:
