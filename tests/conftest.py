import ast
import functools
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

# `-m quick` is every test that names none of these, in itself or in its file's helpers.
SLOW = {
    *("subprocess", "papermill", "nbclient", "NotebookClient", "sync_playwright", "LocalCluster"),
    *("fit", "grade", "write_handouts", "real_resnet"),
    *("known", "paste"),  # the fixtures that provoke a message, and that run a notebook's code
}


@functools.cache
def names_by_function(path):
    """Each function of a test file, with every name that it uses."""
    return {
        function.name: {
            getattr(node, field, None)
            for node in ast.walk(function)
            for field in ("id", "attr", "arg")
        }
        for function in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(function, ast.FunctionDef)
    }


def is_quick(item):
    functions, used = names_by_function(item.path), {item.originalname, *item.fixturenames}
    while more := set().union(*(functions.get(name, ()) for name in used)) - used:
        used |= more
    # Of the many answers to the exercises, the solutions stand for the rest.
    if item.path.parent.name == "exercises":
        return item.originalname == "test_solution_passes"
    return not used & SLOW


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    for item in filter(is_quick, items):
        item.add_marker("quick")


@pytest.fixture(scope="session")
def real_resnet():
    """The name of the smallest real model that serves, once its 47 MB are on this machine."""
    from huggingface_hub import hf_hub_download

    name = "timm/resnet18.a1_in1k"
    try:
        for file in ("config.json", "model.safetensors"):
            hf_hub_download(name, file)
    except OSError as error:
        pytest.skip(
            f"{name} could not be fetched from the Hugging Face hub: {type(error).__name__}"
        )
    return name


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skip as a failure")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("fail_on_skip") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_sessionstart(session):
    if not getattr(session.config.option, "numprocesses", None):  # xdist's controller runs no test
        with mock.patch.dict(os.environ):  # a notebook under test must make its own settings
            utils.setup()
