import numpy as np
import pytest

import fadm


def drawn(**options):
    return fadm.draw_leaf("healthy", backdrop="white", **options).image.tobytes()


def test_a_seed_gives_the_same_draw_again():
    assert drawn(random_state=3) == drawn(random_state=3) != drawn()


def test_a_generator_is_drawn_from_and_none_draws_afresh():
    random = np.random.RandomState(0)
    assert drawn(random_state=random) == drawn(random_state=np.random.RandomState(0))
    assert drawn(random_state=random) != drawn(random_state=random)
    assert drawn(random_state=None) != drawn(random_state=None)


@pytest.mark.parametrize("seed", [-1, 0.5, "1"])
def test_what_is_no_seed_is_refused(seed):
    with pytest.raises(fadm.InputError, match="random_state"):
        drawn(random_state=seed)
