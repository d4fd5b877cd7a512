import os
import time
from unittest import mock

import pytest

from tests.sandbox import Sandbox


@pytest.fixture(autouse=True)
def box(tmp_path):
    """Every test runs in a sandbox: the commands it starts, and the code it calls in this process."""
    sandbox = Sandbox(tmp_path)
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        time.tzset()
        yield sandbox
        sandbox.close()
