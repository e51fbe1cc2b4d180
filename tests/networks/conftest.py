import pytest


@pytest.fixture(scope="session", autouse=True)
def one_torch_thread():
    """Beside another test's process, PyTorch's threads spin while they wait for each other."""
    pytest.importorskip("torch").set_num_threads(1)
