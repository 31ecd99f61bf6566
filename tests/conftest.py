import os

import utils

# Kernels that the tests start must be this environment's, whatever the user has installed.
os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
os.environ.setdefault("MPLBACKEND", "agg")


def pytest_sessionstart(session):
    if getattr(session.config.option, "numprocesses", None) is None:  # not xdist's controller
        before = os.environ.copy()
        utils.setup(gpu=False)
        # A notebook under test starts from the environment that a learner's would.
        os.environ.clear()
        os.environ.update(before)
