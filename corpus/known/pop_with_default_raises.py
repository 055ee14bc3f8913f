# title: pop with a default raises KeyError on the second call, when the key is gone
# symptom: crash KeyError during dynamo: *
# affected: 2.16.0
# uses: Dict List Subscript pop
# construct: _.append(_)
# construct: _.pop()
# construct: _.pop(_, _)
# construct: _[_] = _
import torch


def program(x, table):
    xs = [1, 1]
    xs[1] = table.pop("a", 1)
    return x + 1, xs


x = torch.arange(3.0)
table = {"a": 1, "b": 1}
compiled = torch.compile(program)
compiled(x, table)
compiled(x, table)
