name: Fuzz

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the programs that the tests use
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends openssh-server tmux
          sudo mkdir -p /run/sshd
      - run: python3 -m venv .venv && .venv/bin/pip install nox
      # Only root can mount the small disks that the tests fill, and without them those tests would skip.
      - run: sudo .venv/bin/nox -s fuzz
