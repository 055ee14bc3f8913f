"""A bfloat16 score clear of the threshold is selected alike in eager and compiled code."""

import torch


def confident(scores, cutoff):
    return (scores > cutoff).nonzero()


if __name__ == "__main__":
    scores = torch.tensor([[0.7, 0.05, 0.25, 0.5]], dtype=torch.bfloat16)
    print("eager keeps", confident(scores, 0.2).tolist())
    print("compiled keeps", torch.compile(confident)(scores, 0.2).tolist())
