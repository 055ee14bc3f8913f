# title: vars(x).pop with a default leaves an attribute that was added since the first call
# symptom: mismatch (value)
# affected: 2.16.0
# uses: ClassDef pop vars
# construct: _.extra = 4
# construct: vars(_).pop('extra', 0)
import torch


class Checked:
    pass


def program(x, checked):
    vars(checked).pop("extra", 0)
    return x + 1


x = torch.arange(3.0)
checked = Checked()
compiled = torch.compile(program)
compiled(x, checked)
checked.extra = 1
compiled(x, checked)
