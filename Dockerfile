# The names are in full, since Buildah and Podman may have no default registry.
FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
# Caches for each architecture, or two builds at once could take each other's binaries.
ARG TARGETARCH
RUN --mount=type=cache,id=barricade-registry-$TARGETARCH,target=/usr/local/cargo/registry \
    --mount=type=cache,id=barricade-target-$TARGETARCH,target=/source/target \
    cargo build --release --locked --workspace --bin barricade --bin barricade-load \
    && install -D -t /out/bin target/release/barricade target/release/barricade-load \
    && mkdir /out/data

FROM docker.io/library/debian:bookworm-slim
# For a Redis, a PostgreSQL or a sign-in provider behind TLS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/bin/ /usr/local/bin/
# The embedded store's folder: mount a volume here, or name a Redis.
COPY --from=build --chown=65532:65532 /out/data /data
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV BARRICADE_SERVER__LISTEN=0.0.0.0:8080 \
    BARRICADE_OPS__LISTEN=0.0.0.0:9464 \
    BARRICADE_STORE__DATA_DIR=/data
EXPOSE 8080 9464
ENTRYPOINT ["barricade"]
CMD ["serve"]
