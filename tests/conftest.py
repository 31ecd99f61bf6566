import os
import signal
from unittest import mock

import pytest

import utils

# Kernels that the tests start must be this environment's, whatever the user has installed.
os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
# The stored outputs come from a CPU.
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
# A shell's background job ignores interrupts, as would its children, and some tests send one.
signal.signal(signal.SIGINT, signal.default_int_handler)

# What `-m quick` runs: the tests whose names, counted from this folder, begin like one of these.
QUICK = (
    "notebooks/test_links.py",
    "notebooks/test_notebook_files.py",
    "packaging/test_layering.py",
    "packaging/test_stored_outputs.py",
    "tfrecord_course/lessons/checker/",
    "tfrecord_course/cli/test_convert.py",
    "tfrecord_course/cli/test_inspect.py",
    "tfrecord_course/errors/test_catalogue.py",
    "tfrecord_course/errors/test_explain.py",
    "tfrecord_course/lessons/drawings/",
    "tfrecord_course/lessons/exercises/test_exercises.py::test_solution_passes",
    "tfrecord_course/classroom/grading/test_learners.py",
    "tfrecord_course/classroom/grading/test_lessons.py",
    "tfrecord_course/classroom/grading/test_progress.py",
    "tfrecord_course/photos/",
    "tfrecord_course/records/test_describe.py",
    "tfrecord_course/records/test_load.py",
    "tfrecord_course/records/test_verify.py",
    "tfrecord_course/records/test_write.py",
    "tfrecord_course/tables/test_formats.py",
    "tfrecord_course/tables/test_misreads.py",
    "tfrecord_course/tables/test_read.py",
    "tfrecord_course/tables/test_store.py",
    "tfrecord_course/errors/test_logs.py",
    "utils/",
)


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(QUICK):
            item.add_marker("quick")


def pytest_sessionstart(session):
    if not getattr(session.config.option, "numprocesses", None):  # xdist's controller runs no test
        with mock.patch.dict(os.environ):  # a notebook under test must make its own settings
            utils.setup()
