# Two images: --target edge for a gateway, --target cloud for the service and its workers.
FROM python:3.14-slim AS base
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt PYTHONUNBUFFERED=1 NUMBA_CACHE_DIR=/data/kernels
RUN useradd --uid 10001 --create-home brinell \
    && install -d -o brinell /data /secrets/cloud /secrets/gateway /secrets/mosquitto /secrets/postgres \
        /secrets/proxy /secrets/redis
COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY shared /src/shared
COPY edge /src/edge
COPY cloud /src/cloud
WORKDIR /data

FROM base AS edge
# With --build-arg EXTRAS=opcua it can follow OPC UA servers.
ARG EXTRAS=
RUN pip install "/src${EXTRAS:+[$EXTRAS]}"
USER 10001
CMD ["brinell", "edge", "run", "--config", "/deploy/edge/edge.toml"]

FROM base AS cloud
RUN pip install '/src[cloud]'
ENV BRINELL_STATE_DIR=/data
USER 10001
CMD ["brinell", "cloud", "serve", "--host", "0.0.0.0"]
