"""Whatever is done between bakes, in whatever order, Clear leaves the user's keys and poses as they left them.

`KOMA_USER_SEEDS=500` tries more orders.
"""

import os

import pytest
from user import User


@pytest.mark.parametrize("seed", range(int(os.environ.get("KOMA_USER_SEEDS", "12"))))
def test_the_users_keys_and_poses_outlast_anything(seed, tmp_path):
    user = User(seed, tmp_path)
    try:
        user.work(steps=60)
    finally:
        print(*user.done, sep="\n")
