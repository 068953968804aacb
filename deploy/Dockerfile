# From the repository's root: docker build -f deploy/Dockerfile -t npcgrid:0.2.0 .

FROM rust:1-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked -p npcgrid -p npcgrid-worker --bins

FROM debian:bookworm-slim
RUN install -d -o 10001 -g 10001 -m 0700 /var/lib/npcgrid
COPY --from=build /source/target/release/npcgrid-server /source/target/release/npcgrid-worker /usr/local/bin/
USER 10001:10001
EXPOSE 4433/udp 8080/tcp
CMD ["npcgrid-server", "run", "--config=/etc/npcgrid/npcgrid.toml", "--listen=0.0.0.0:4433", "--http=0.0.0.0:8080", "--token-file=/run/secrets/npcgrid/token", "--state-dir=/var/lib/npcgrid/state"]
