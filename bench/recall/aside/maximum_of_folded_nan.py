"""A constant that folds to NaN reaches a symbolic maximum in index propagation."""

import torch


def weights():
    outside_domain = torch.full((3, 2), 0.5).acosh()
    return outside_domain.softmax(1)


torch.testing.assert_close(torch.compile(weights)(), weights(), equal_nan=True)
