import torch
from torch import nn

from tensift.worker import samples


class Gate(nn.Module):
    def forward(self, x, *, scale):
        return x.sigmoid() * x + scale


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.gates = nn.ModuleList([Gate(), Gate()])

    def forward(self, x):
        for gate in self.gates:
            x = gate(x, scale=x.sum())
        return x


def test_each_class_of_module_gives_one_block_and_a_model_that_cannot_be_built_none(monkeypatch):
    makers = [(lambda _: (Model(), torch.ones(2, 3)), "sound"), (lambda _: 1 / 0, "broken")]
    monkeypatch.setattr(samples, "architectures", lambda: makers)
    monkeypatch.setenv("HF_HUB_OFFLINE", "")
    blocks = sorted(samples.of_architectures(1), key=lambda block: len(block["nodes"]))
    assert [len(block["nodes"]) for block in blocks] == [3, 8]
    assert [node["op"] for node in blocks[0]["nodes"]] == ["sigmoid", "mul", "add"]
    assert [one["tensor"]["shape"] for one in blocks[0]["inputs"]] == [[2, 3], []]
