FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY crates crates
RUN cargo install --locked --path crates/scholion --root /usr/local

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git git-lfs openssh-client \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/scholion /usr/local/bin/av /usr/local/bin/
# ssh refuses a user who has no name.
ARG AV_UID=1000
RUN useradd --non-unique --uid "$AV_UID" --create-home scholion
USER scholion
EXPOSE 7420
ENTRYPOINT ["av"]
CMD ["serve", "--container", "--listen", "0.0.0.0:7420"]
