"""Right behaviour: compiles, or leaves the sparse part to eager in the open; never an internal assertion."""

import torch


class SparseProduct(torch.nn.Module):
    def forward(self, features):
        compressed = features.to_sparse()
        projection = torch.randn(64, 128)
        return torch.sparse.mm(compressed, projection).to_dense()


features = torch.randn(32, 64)
net = SparseProduct()
print("eager", net(features).shape)
print("compiled", torch.compile(net)(features).shape)
