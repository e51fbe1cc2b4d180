"""What `random_state` may be, wherever a function takes one."""

from typing import TypeAlias

import numpy as np

from fadm.support.errors import check_whole

RandomState: TypeAlias = int | np.random.RandomState | None
LARGEST_SEED = 2**31 - 1


def as_seed(random_state: RandomState, most: int | None = LARGEST_SEED) -> int:
    """The number itself, or one drawn from the generator, which for None is NumPy's own.

    >>> as_seed(7), as_seed(np.random.RandomState(1)) == as_seed(np.random.RandomState(1))
    (7, True)
    """
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(LARGEST_SEED))
    check_whole("random_state (the seed)", random_state, 0, most)
    return int(random_state)
