# The AppImage runs wherever glibc is at least as new as here.
FROM ubuntu:22.04

# The scripts install what else they need.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates curl jq golang-1.22-go

# Ubuntu's Go fetches this toolchain, and checks it against Go's checksum database.
ENV PATH=/usr/lib/go-1.22/bin:$PATH GOTOOLCHAIN=go1.26.8

WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .

ARG TAG=
RUN [ -z "$TAG" ] || scripts/publish.sh --check "$TAG"
RUN scripts/package.sh && scripts/smoke.sh
