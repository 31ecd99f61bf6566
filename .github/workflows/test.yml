name: test

on:
  push:
  pull_request:
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Allow the private network that lesson 12 runs in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Once a week, take the newest dependencies instead of the pinned ones
        if: github.event_name == 'schedule'
        run: truncate -s 0 constraints.txt
      - run: python3 start.py test
      - run: .venv/bin/ruff check . && .venv/bin/ruff format --check . && .venv/bin/mypy
