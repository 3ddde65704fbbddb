import pytest
from support import Aitch


@pytest.fixture
def aitch(tmp_path):
    """Runs the program in the test's own folder, `aitch.folder`."""
    return Aitch(tmp_path)
