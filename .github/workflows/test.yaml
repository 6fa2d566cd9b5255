name: Test

on:
  push:
    # Not tags: the release calls this workflow itself.
    branches: ["**"]
  pull_request:
  workflow_call:

permissions:
  contents: read

# Only a pull request's runs replace one another.
concurrency:
  group: test-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      # scripts/install-tools needs root and Debian's packages. Ubuntu's browsers are snaps.
      image: rust:1.95-bookworm
      # The cluster test makes namespaces and mounts, which Docker's defaults forbid.
      options: --privileged --init --shm-size 2g
    steps:
      - uses: actions/checkout@v6
        with:
          # The tests build each earlier release from the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - name: Install what scripts/install-tools cannot
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends python3-venv
          rustup component add clippy rustfmt
          curl --fail --silent --show-error --location --retry 3 --output /usr/local/bin/micromamba \
            https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-linux-64
          chmod +x /usr/local/bin/micromamba
      - name: Let git read a checkout that the runner's user owns
        run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - name: Allow unprivileged user namespaces, which Ubuntu restricts
        run: echo 0 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns
      - uses: actions/cache@v5
        with:
          path: |
            /usr/local/cargo/registry
            .tools/releases
            target
          # The Dockerfile names the compiler.
          key: test-${{ hashFiles('Cargo.lock', 'Cargo.toml', 'Dockerfile', 'tests/release/releases.txt') }}
      - run: .ci/run
