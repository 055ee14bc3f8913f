from tensift.reduce.uses import uses_of

SCRIPT = """
import torch
def {name}(x, {items}):
    {items}.{method}(0, x)
    return x + len({items})
torch.compile({name})(torch.{maker}({size}), [])
"""


def test_names_sizes_and_inputs_do_not_count_and_a_method_does():
    one = uses_of(SCRIPT.format(name="f", items="a", method="insert", maker="ones", size=2))
    assert one == ["List", "insert", "len"]
    assert one == uses_of(SCRIPT.format(name="step", items="log", method="insert", maker="randn", size=7))
    assert one != uses_of(SCRIPT.format(name="f", items="a", method="index", maker="ones", size=2))


def test_too_plain_a_script_has_none():
    assert uses_of("import torch\ntorch.compile(lambda x: x + 1)(torch.ones(2))") == []
