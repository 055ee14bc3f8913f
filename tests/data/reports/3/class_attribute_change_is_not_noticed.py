"""A compiled function keeps the first value of a class attribute after the attribute is reassigned."""

import torch


class Settings:
    temperature = 2.0


settings = Settings


def check_new_temperature_is_used():
    def soften(logits):
        return logits / settings.temperature

    fast = torch.compile(soften)
    logits = torch.tensor([8.0, 16.0])
    settings.temperature = 2.0
    fast(logits)

    settings.temperature = 8.0
    want, got = soften(logits), fast(logits)
    assert torch.allclose(want, got), f"wanted {want}, got {got}"


try:
    check_new_temperature_is_used()
except AssertionError as error:
    print("FAIL", error)
else:
    print("OK")
