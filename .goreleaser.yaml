version: 2
project_name: firn

builds:
  - main: ./cmd/firn
    binary: firn
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Tag }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CONTRIBUTING.md, SECURITY.md, docs/*, deploy/*]

checksum:
  name_template: checksums.txt
