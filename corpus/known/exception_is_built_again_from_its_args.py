# title: str of an exception with a symbolic argument calls its constructor with the wrong arguments
# symptom: crash TypeError during dynamo: Failure.__init__() takes * positional arguments but * were given
# affected: 2.16.0
# uses: AugAssign ClassDef LookupError __init__ len str super
# construct: len(_)
# construct: n += 1
# construct: str(Failure(_))
import torch


class Failure(LookupError):
    def __init__(self, code):
        super().__init__(code, 1)


def program(x, n):
    i = 1
    i = len(str(Failure(n)))
    return x + 1, i


x = torch.arange(3.0)
n = 1
compiled = torch.compile(program)
compiled(x, n)
n += 1
compiled(x, n)
