# title: the keys of an OrderedDict keep the order of the first call after move_to_end
# symptom: mismatch (value)
# affected: 2.16.0
# uses: OrderedDict a= b= join keys move_to_end
# construct: ordered.move_to_end('a')
# construct: view = _.keys(); _; s = ''.join(view)
import collections
import torch


def program(x, ordered):
    s = "b"
    view = ordered.keys()
    s = "".join(view)
    return x + 1, s


x = torch.arange(3.0)
ordered = collections.OrderedDict(a=1, b=1)
compiled = torch.compile(program)
compiled(x, ordered)
ordered.move_to_end("a")
compiled(x, ordered)
