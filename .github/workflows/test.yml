name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      slow:
        description: Run the slow tier instead of the default one
        type: boolean

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ inputs.slow && 120 || 30 }}
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    env:
      # The runner has Google Chrome too, but that ignores --load-extension, which the tests of live mode use.
      CHROME_AGENT_CHROME: chromium
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # Ubuntu's AppArmor denies Chromium the user namespaces that its sandbox needs.
      - name: Let Chromium use its sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test ${{ inputs.slow && '--slow' || '' }}

  # The suite's helpers need a Unix shell and Xvfb, so each system runs the types, `doctor` and the demo instead.
  systems:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: python -m pip install -e ".[dev,mcp,cluster,analyze]"
      - run: mypy
      - run: chrome-agent doctor
      - run: python -m scripts.shop.tour
      - run: chrome-agent install
      - run: chrome-agent --ephemeral goto about:blank
      - run: chrome-agent close

  docker:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: docker build -t chrome-agent .
      - run: docker run --rm --init --shm-size=1g chrome-agent doctor --chrome-arg --no-sandbox
