# From the repository's root: docker build -f deploy/Dockerfile -t firn .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=""
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags "-s -w -X main.version=${VERSION}" -o /firn ./cmd/firn
RUN mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /firn /firn
# A named volume mounted here takes this owner, so a SQLite store can be written.
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
# FIRN_STORE has no default: containers on private files would repeat each other's IDs.
ENV FIRN_HTTP=0.0.0.0:6707 FIRN_GRPC=0.0.0.0:7442 FIRN_LOG_FORMAT=json
EXPOSE 6707 7442
ENTRYPOINT ["/firn"]
CMD ["serve"]
