"""list.pop with an index taken from a static size compiles and matches eager."""

import torch


def drop_one_branch(batch):
    branches = [batch + 1, batch - 1, batch * 0.5, -batch]
    dropped = branches.pop(batch.size(0) - 3)
    return branches[-1] * dropped


batch = torch.arange(10.0).view(5, 2)
print("no compile:", drop_one_branch(batch).tolist())

for name in ("eager", "aot_eager", "inductor"):
    compiled = torch.compile(drop_one_branch, backend=name, dynamic=False, fullgraph=True)
    try:
        print(f"{name}:", compiled(batch).tolist())
    except RuntimeError as error:
        print(f"{name} raised {type(error).__name__}: {str(error).splitlines()[0]}")
