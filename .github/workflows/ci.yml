name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: sudo apt-get update && sudo apt-get install -y opencl-c-headers
      - run: make check

  # The tests expect Debian 12's drivers and programs, and some need mount namespaces.
  test:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged --init
    timeout-minutes: 240
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates gcc git libc6-dev make zstd
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      # The checkout belongs to the runner's user, and the container runs as root.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - if: github.event_name == 'push' || github.event_name == 'pull_request'
        run: make test
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: make test-all
