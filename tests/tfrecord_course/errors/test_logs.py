"""Dropping the warnings that depend on pace, and unwanted information."""

import pytest

from tfrecord_course.errors.logs import _without_pace_notices

PREFIX = "W0000 00:00:1.5    54 some_op.cc:476] "
NOTICE = PREFIX + "SEVERE STARVATION: Element UID 1 sat unconsumed for 12 seconds!\n"
REAL = PREFIX + "The calling iterator did not fully read the dataset being cached.\n"


@pytest.mark.parametrize("piece", [1, 7, 1000])
def test_a_notice_is_dropped_wherever_the_log_is_cut(piece):
    written = []
    write = _without_pace_notices(written.append)
    log = NOTICE * 20 + REAL + NOTICE + "Working: 50%"
    for start in range(0, len(log), piece):
        write(log[start : start + piece])
    assert "".join(written) == REAL + "Working: 50%"


@pytest.mark.parametrize("level", ["0", "1"])
def test_information_is_shown_only_at_level_0(level, monkeypatch):
    monkeypatch.setenv("TF_CPP_MIN_LOG_LEVEL", level)
    banner = "WARNING: All log messages before absl::InitializeLog() is called go to STDERR\n"
    information = banner + "I0000 00:00:1.5    54 some_pass.cc:437] MLIR V1 is not enabled\n"
    written = []
    _without_pace_notices(written.append)(information + REAL)
    assert written == [information + REAL if level == "0" else REAL]
