"""A while_loop that carries its counter as a tensor works on all three backends."""

import torch


class Drift(torch.nn.Module):
    def forward(self, push, pull):
        def unfinished(step, left, right):
            return step < 4

        def advance(step, left, right):
            return step + 1, left + push, right + pull

        start = (torch.tensor(0), torch.zeros_like(push), torch.zeros_like(pull))
        return torch.while_loop(unfinished, advance, start)


push, pull = torch.ones(2, 3), torch.full((2, 3), -2.0)
for backend in ("eager", "aot_eager", "inductor"):
    try:
        result = torch.compile(Drift(), backend=backend)(push, pull)
    except Exception as error:
        print(backend, "raised", error)
    else:
        print(backend, "returned", result)
