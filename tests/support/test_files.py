import errno

import pytest

from fadm import InputError
from fadm.support.files import atomic, check_outputs


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "disk full")])
def test_an_interrupted_write_leaves_the_old_file(failure, tmp_path):
    (target := tmp_path / "results.csv").write_text("old")
    with pytest.raises(type(failure)), atomic(target) as draft:
        draft.write_text("half")
        raise failure
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_known_under_any_name(tmp_path):
    (source := tmp_path / "leaves.csv").touch()
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(InputError, match="is an input"):
        check_outputs([tmp_path / "link/leaves.csv"], [source])


def test_an_unwritable_place_is_refused_and_nothing_is_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        check_outputs([tmp_path / "new/a.csv", tmp_path / "file/out/b.csv"])
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
