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
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Allow the private network that lesson 12 runs in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Once a week, take the newest dependencies instead of the pinned ones
        if: github.event_name == 'schedule'
        run: truncate -s 0 constraints.txt
      - run: python3 start.py lint
      - run: python3 start.py test

  # The stored outputs come from the newest versions on Linux, so the jobs below do not compare them.
  hosted:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Allow the private network that lesson 12 runs in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install what Colab preinstalls
        run: pip install -r constraints-hosted.txt
      - name: Install the course, and fail if that replaces any of it but TFDS's metadata
        run: |
          pip freeze --all | grep -v '^tensorflow-metadata==' | sort > "$RUNNER_TEMP/before"
          pip install --editable .
          pip freeze --all | sort | comm -23 "$RUNNER_TEMP/before" - | diff /dev/null -
      - run: pip install hypothesis pytest-rerunfailures pytest-xdist ruff
      - run: pytest -n auto tests/notebooks/test_notebooks.py -k with_the_solutions
      - run: pytest -n auto tests/tfrecord_course/{lessons/exercises,pipelines,tables}

  laptops:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        system: [macos-15, windows-2025]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python start.py test -m quick
      - if: ${{ !cancelled() }}
        run: python start.py test tests/notebooks/test_notebooks.py -k with_the_solutions
      - if: ${{ !cancelled() }}
        run: python start.py test tests/utils tests/tfrecord_course/lessons/processes tests/packaging/test_start.py

  # PyTorch is no dependency, so everywhere else its test is skipped.
  pytorch:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install torch
      - run: pip install --constraint constraints.txt --editable ".[test]"
      - run: pytest tests/notebooks -k pytorch --fail-on-skip
