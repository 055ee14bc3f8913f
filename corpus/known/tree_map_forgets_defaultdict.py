# title: tree_map of a defaultdict returns a plain dict
# symptom: mismatch (value)
# affected: 2.16.0
# uses: abs defaultdict int tree_map
# construct: before = _; _; d = before
# construct: pytree.tree_map(abs, _)
import collections
import torch
from torch.utils import _pytree as pytree


def program(x, groups):
    before = pytree.tree_map(abs, groups)
    return x + 1, before


x = torch.arange(3.0)
groups = collections.defaultdict(int)
compiled = torch.compile(program)
compiled(x, groups)
