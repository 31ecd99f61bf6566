import os
from unittest import mock

import utils

# Kernels that the tests start must be this environment's, whatever the user has installed.
os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
# The stored outputs come from a CPU.
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"


def pytest_sessionstart(session):
    if not getattr(session.config.option, "numprocesses", None):  # xdist's controller runs no test
        with mock.patch.dict(os.environ):  # a notebook under test must make its own settings
            utils.setup()
