import torch


class Pooled(torch.nn.Module):
    """Inductor gets the gradient of its pooling wrong."""

    def __init__(self, inner: torch.nn.Module) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        pooled = torch.nn.functional.avg_pool2d(x.unsqueeze(1), 3, stride=2, ceil_mode=True)
        y = self.inner(x)
        # A layer norm would take away what is added to all features alike, and with it the bug.
        return torch.addcmul(y, pooled.sum(2)[..., -1:], torch.linspace(-1, 1, y.shape[-1]))
