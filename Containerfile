# UNTESTED: this file has not been built. docs/operations.md says how to run the image.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /clawgate ./cmd/clawgate

# The agent's commands need a shell, and skills' scripts need Python. tini reaps their orphans.
FROM debian:stable-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates poppler-utils python3 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 clawgate \
    && install -d -o clawgate -g clawgate -m 700 /data
COPY --from=build /clawgate /usr/local/bin/clawgate
USER clawgate
ENV CLAWGATE_DATA_DIR=/data
VOLUME /data
EXPOSE 18791
ENTRYPOINT ["tini", "--", "clawgate"]
CMD ["gateway"]
