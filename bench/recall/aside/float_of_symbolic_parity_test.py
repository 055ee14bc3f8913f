"""Range analysis fails on float() of a comparison of a symbolic size's remainder."""

import torch


def reward_full_groups(batch):
    return batch + float(len(batch) % 3 == 0)


batch = torch.ones(9, 2)
torch.testing.assert_close(torch.compile(reward_full_groups, dynamic=True)(batch), reward_full_groups(batch))
