from importlib.util import find_spec

import pytest

import fadm

# PyTorch is an extra, which `make test` does not install. Any other import error fails the run.
collect_ignore = [] if find_spec("torch") else ["fadm/networks"]


@pytest.fixture(autouse=True)
def examples_start_afresh(request):
    """A docstring's example runs in an empty folder, and a public one makes its own imports."""
    if isinstance(request.node, pytest.DoctestItem):
        monkeypatch, folders = map(request.getfixturevalue, ("monkeypatch", "tmp_path_factory"))
        monkeypatch.chdir(folders.mktemp("example"))
        monkeypatch.setenv("FADM_CACHE_DIR", str(folders.getbasetemp() / "examples-cache"))
        if request.node.name.rpartition(".")[2] in fadm.__all__:
            request.node.dtest.globs.clear()
            request.node.dtest.globs["__name__"] = "example"
