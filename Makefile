# scripts/install-tools puts golangci-lint here.
FIRNTEST_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/firn-tools

.PHONY: build test lint tools cross bench ci

build:
	CGO_ENABLED=0 go build -trimpath ./cmd/firn

test:
	go test ./...

lint:
	PATH="$$PATH:$(FIRNTEST_TOOLS)/bin" golangci-lint run ./...

tools:
	scripts/install-tools

cross:
	@set -e; for os in linux darwin windows; do for arch in amd64 arm64; do \
		echo "$$os/$$arch"; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build ./...; \
	done; done
	CGO_ENABLED=0 go build -tags purego ./...

bench:
	cd bench && go run .

ci:
	.ci/run
