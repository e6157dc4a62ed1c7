name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.os }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, ubuntu-latest]
        # 3.x is the newest stable release.
        python: ["3.11", "3.x"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          check-latest: true
      # Without these programs, the tests of ssh, of terminals and of shell completion would skip.
      - name: Install the programs that the tests use, on Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends fish openssh-server tmux zsh
          sudo mkdir -p /run/sshd
      - name: Install the programs that the tests use, on macOS
        if: runner.os == 'macOS'
        run: brew install fish tmux
      - run: python -m pip install nox
      - run: nox
