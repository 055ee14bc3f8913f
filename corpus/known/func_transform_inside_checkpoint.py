# title: a transform of torch.func inside a checkpoint raises, where eager runs it
# symptom: crash RuntimeError in torch/fx/interpreter.py:call_function: torch.func.{} don't yet support saved tensor hooks. Please open an issue with your use case.
# affected: 2.16.0
# uses: ClassDef Lambda Module __init__ func jacrev linspace super
# construct: (_ @ torch.func.jacrev(lambd...n()).softmax(0))(self.gain))
# construct: checkpoint(lambda x: _, _, use_reentrant=True)
# construct: with torch.no_grad(): result = compiled(batch)
# construct: x = x * 1; with torch.no_grad(): x.clamp_(-0.5, 0.5)
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.linspace(0.5, 1.5, 1)

    def forward(self, x):
        x = checkpoint(lambda x: torch.func.jacrev(lambda w: w)(self.gain), x)


torch.manual_seed(0)
model = Net()
batch = torch.randn(1, 1, 1, 1)
compiled = torch.compile(model)
compiled(batch)
