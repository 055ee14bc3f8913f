# title: heappush on a subclass of list calls its append, which Python does not
# symptom: mismatch (value)
# affected: 2.16.0
# uses: ClassDef List heappush list super
# construct: heapq.heappush(_, _)
import heapq
import torch


class Stack(list):
    def append(self, k):
        super().append(k + 1)


def program(x, stack):
    heapq.heappush(stack, 1)
    return x + 1


x = torch.arange(3.0)
stack = Stack([1])
compiled = torch.compile(program)
compiled(x, stack)
