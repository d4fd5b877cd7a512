import os
import signal
import time
from unittest import mock

import pytest

from tests.sandbox import Sandbox

# A shell's background job and nohup ignore these, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def box(tmp_path):
    """Every test runs in a sandbox: the commands it starts, and the code it calls in this process."""
    sandbox = Sandbox(tmp_path)
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        time.tzset()
        yield sandbox
        sandbox.close()
