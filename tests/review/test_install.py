import subprocess
import sys

import pytest


def python(code):
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("first", ["import fadm.review", "import fadm; fadm.review"])
def test_the_package_never_hides_the_function(first):
    python(f"{first}; from fadm.review.server import review; assert fadm.review is review")


def test_help_loads_no_server():
    python("import sys, fadm.cli.main; assert not {'flask', 'numpy'} & sys.modules.keys()")
