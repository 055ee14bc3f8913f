"""With dynamic shapes, a sum of transposed products comes back as garbage once repeated and flipped."""

import torch


def mirrored_scores(rows, first, second):
    scores = ((rows @ first).t() + (rows @ second).t()).t()
    return scores.flatten().repeat_interleave(2).flip(0)


torch.manual_seed(0)
args = [torch.randint(-3, 5, size).float() for size in [(8, 6), (6, 8), (6, 8)]]
want = mirrored_scores(*args)
compiled = torch.compile(mirrored_scores, dynamic=True)
for attempt in range(4):
    got = compiled(*args)
    print(attempt, "pass" if torch.equal(got, want) else "FAIL", got[:4].tolist())
