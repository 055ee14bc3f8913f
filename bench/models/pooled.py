import torch


class Pooled(torch.nn.Module):
    """Inductor gets the gradient of its pooling wrong."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        pooled = torch.nn.functional.avg_pool2d(x.unsqueeze(1), 3, stride=2, ceil_mode=True)
        return torch.add(self.inner(x), pooled.sum(2)[..., -1:])
