name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: golang:1.26-bookworm # scripts/install-tools is written for Debian 12
      options: --init # reaps the servers that tests kill
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the released commit is built from history
          persist-credentials: false

      - name: Let git read a checkout that another user owns
        run: git config --system --add safe.directory "$GITHUB_WORKSPACE"

      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none

      - run: .ci/run
