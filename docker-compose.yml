# The whole of Brinell on one host. docs/operate.md has the steps.

x-cloud: &cloud
  build: { context: ., dockerfile: deploy/Dockerfile, target: cloud }
  environment:
    # Not an entrypoint's job: `docker compose exec` skips that.
    BRINELL_ENV_FILE: /secrets/cloud/env
    BRINELL_STATE_DIR: /data
    BRINELL_PUBLIC_URL: https://${SERVER_NAME:-localhost}:8443
    BRINELL_NOTIFY_URLS: ${BRINELL_NOTIFY_URLS:-}
    BRINELL_REPORT_URLS: ${BRINELL_REPORT_URLS:-}
    BRINELL_WEBHOOK_URLS: ${BRINELL_WEBHOOK_URLS:-}
    BRINELL_WEBHOOK_TOKEN: ${BRINELL_WEBHOOK_TOKEN:-}
    BRINELL_BEARINGS: ${BRINELL_BEARINGS:-}
    # The API is not published, and shares its networks with the proxy and the stores alone.
    BRINELL_TRUSTED_PROXIES: "*"
  volumes: [./deploy:/deploy:ro, cloud-secrets:/secrets/cloud:ro, cloud-data:/data]
  networks: [cloud]
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-edge: &edge
  build: { context: ., dockerfile: deploy/Dockerfile, target: edge }
  networks: [plant]
  restart: unless-stopped

x-after-secrets: &after-secrets
  restart: unless-stopped
  depends_on:
    secrets: { condition: service_completed_successfully }

services:
  secrets:
    build: { context: ., dockerfile: deploy/Dockerfile, target: edge }
    command: [sh, /deploy/make-secrets.sh]
    environment:
      SERVER_NAME: ${SERVER_NAME:-localhost}
    network_mode: none
    volumes:
      - ./deploy:/deploy:ro
      - cloud-secrets:/secrets/cloud
      - gateway-secrets:/secrets/gateway
      - mosquitto-secrets:/secrets/mosquitto
      - postgres-secrets:/secrets/postgres
      - proxy-secrets:/secrets/proxy
      - redis-secrets:/secrets/redis

  postgres:
    <<: *after-secrets
    image: postgres:17-alpine
    user: postgres
    environment:
      POSTGRES_USER: brinell
      POSTGRES_PASSWORD_FILE: /secrets/postgres/password
    volumes: [postgres-secrets:/secrets/postgres:ro, postgres-data:/var/lib/postgresql/data]
    networks: [cloud]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, brinell], interval: 5s, retries: 12 }

  redis:
    <<: *after-secrets
    image: redis:7-alpine
    user: redis
    command: [redis-server, /deploy/redis/redis.conf]
    volumes: [./deploy:/deploy:ro, redis-secrets:/secrets/redis:ro]
    networks: [cloud]
    healthcheck: { test: [CMD-SHELL, "redis-cli ping | grep -q NOAUTH"], interval: 5s }

  api:
    <<: *cloud
    command: [brinell, cloud, serve, --host, 0.0.0.0, --port, "8000"]
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/readyz').raise_for_status()"]
      interval: 10s
      start_period: 120s

  worker:
    <<: *cloud
    command: [brinell, cloud, worker]

  enrol:
    <<: *cloud
    command: [sh, /deploy/enrol-gateway.sh]
    restart: "no"
    volumes: [./deploy:/deploy:ro, cloud-secrets:/secrets/cloud:ro, cloud-data:/data, gateway-secrets:/secrets/gateway]

  proxy:
    image: nginxinc/nginx-unprivileged:1.27-alpine
    command: [nginx, -e, stderr, -c, /deploy/proxy/nginx.conf]
    ports: ["${LISTEN:-127.0.0.1}:8443:8443"]
    volumes: [./deploy:/deploy:ro, proxy-secrets:/secrets/proxy:ro]
    networks: [cloud, plant]
    restart: unless-stopped
    depends_on:
      api: { condition: service_healthy }
    healthcheck: { test: [CMD, curl, -fsS, --cacert, /secrets/proxy/cert.pem, "https://127.0.0.1:8443/healthz"] }

  mosquitto:
    <<: *after-secrets
    image: eclipse-mosquitto:2.0
    user: mosquitto
    entrypoint: [sh, /deploy/mosquitto/start.sh]
    ports: ["${LISTEN:-127.0.0.1}:8883:8883"]
    volumes: [./deploy:/deploy:ro, mosquitto-secrets:/secrets/mosquitto:ro, mosquitto-data:/mosquitto/data]
    networks: [plant]
    healthcheck: { test: [CMD, nc, -z, 127.0.0.1, "8883"], interval: 10s }

  agent:
    <<: *edge
    environment:
      BRINELL_ENV_FILE: /secrets/gateway/env
    command: [brinell, edge, run, --config, /deploy/edge/edge.toml]
    volumes: [./deploy:/deploy:ro, gateway-secrets:/secrets/gateway:ro, agent-data:/data]
    stop_grace_period: 30s
    depends_on:
      enrol: { condition: service_completed_successfully }
      mosquitto: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:9464/healthz').raise_for_status()"]
      interval: 10s
      start_period: 120s

  simulator:
    <<: *edge
    profiles: [simulator]
    environment:
      BRINELL_ENV_FILE: /secrets/gateway/sensor-env
    command: [brinell, simulate, --config, /deploy/edge/sensor.toml, --fault, outer_race]
    volumes: [./deploy:/deploy:ro, gateway-secrets:/secrets/gateway:ro]
    depends_on:
      agent: { condition: service_healthy }

networks: { cloud: {}, plant: {} }

volumes:
  agent-data: {}
  cloud-data: {}
  mosquitto-data: {}
  postgres-data: {}
  cloud-secrets: {}
  gateway-secrets: {}
  mosquitto-secrets: {}
  postgres-secrets: {}
  proxy-secrets: {}
  redis-secrets: {}
