# title: popping a key and putting it back loses it, once the argument is a dictionary that is a global too
# symptom: mismatch (value)
# affected: 2.16.0
# uses: Dict Subscript pop
# construct: _['a'] = _.pop('a')
# construct: table = CONFIG
import torch

CONFIG = {"a": 1, "b": 1}


def program(x, table):
    CONFIG["a"] = table.pop("a")
    return x + 1


x = torch.arange(3.0)
compiled = torch.compile(program)
compiled(x, {"a": 1, "b": 1})
compiled(x, CONFIG)
