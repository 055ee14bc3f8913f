"""A loop over a list does not visit what its body appends."""

import torch


def doublings(seed):
    queue, total = [seed], 0
    for item in queue:
        total = total + item
        if len(queue) < 4:
            queue.append(item * 2)
    return total


seed = torch.tensor([1.0, 3.0])
torch.testing.assert_close(torch.compile(doublings)(seed), doublings(seed))
