import ast
from random import Random

import pytest
import torch

from tensift.generate import campaign, screening, state, training, transforms, twins
from tensift.generate.grammar import HOLE, definitions, name_of, needed

GRAMMARS = [state.GRAMMAR, training.GRAMMAR, transforms.GRAMMAR, twins.GRAMMAR]


@pytest.mark.parametrize("grammar", GRAMMARS)
def test_every_template_is_python_and_has_a_name_of_its_own(grammar):
    for kind, templates in grammar.rules.items():
        if kind[0].isupper():
            assert len(set(map(name_of, templates))) == len({HOLE.sub("_", x) for x in templates}), kind
        if kind in ("Statement", "Layer", "Step", "Change", "Tensor", "Int", "List", "Iterator", "Bool"):
            for template in templates:
                ast.parse(grammar.simplest(kind, template).text())


@pytest.mark.parametrize("generator", ["state", "training", "transforms"])
def test_a_sample_runs_and_repeats(generator):
    for seed in range(3):
        source = campaign.sample(generator, seed)
        assert screening.runs_in_eager(source)
        assert source == campaign.sample(generator, seed)


def test_training_on_a_device_chooses_it_before_any_tensor_is_made_and_goes_through_the_whole_compiler():
    grammar = campaign.choose_grammar("training", 0, tests_own_backend=False, device="cuda:1")
    for seed in range(20):
        source = grammar.source(grammar.sample("Script", Random(seed), grammar.depth))
        assert source.index("torch.set_default_device('cuda:1')") < source.index("model = Net()")
        assert "backend=" not in source


def test_a_script_gets_only_the_definitions_that_it_needs():
    table = definitions("a = 1\nclass B:\n    c = a\n@deco\ndef d():\n    pass\n#+\nd.e = 2")
    assert needed(table, "B().d") == {"a": "a = 1", "B": "class B:\n    c = a"}
    assert needed(table, "d()") == {"d": "@deco\ndef d():\n    pass\nd.e = 2"}


def test_simpler_forms_lead_to_the_one_construct_that_matters_and_it_can_be_avoided():
    choices = [{"generator": "state", "seed": seed, "tests_own_backend": True} for seed in range(200)]
    choice = next(choice for choice in choices if ".insert(" in campaign.write(choice, [])["source"])
    form, place = campaign.write(choice, []), 0
    while (forms := campaign.simpler_forms(choice, form["tree"], place, only_lists=False)) is not None:
        kept = (x for x in forms if ".insert(" in x["source"] and screening.runs_in_eager(x["source"]))
        simpler = next(kept, None)
        form, place = (simpler, 0) if simpler else (form, place + 1)
    assert form["constructs"] == ["_.insert(_, _)"]
    assert not any(".insert(" in campaign.write(choice, [form["constructs"]])["source"] for choice in choices[:60])


@pytest.mark.parametrize(("dtype", "error"), [("float32", "1e-3"), ("int64", "1")])
def test_screening_forgives_no_difference(dtype, error):
    source = (
        f"import torch  # autocast\ndef wrong(module, inputs):\n    return lambda x: [x + {error}]\n"
        f"result = torch.compile(lambda x: x * 1, backend=wrong)(torch.full([2], 1000, dtype=torch.{dtype}))\n"
    )
    assert screening.screen(source, "eager")["pairs"]


def off_by_one(module, inputs):
    return lambda *args: [x + 1 for x in module(*args)]


def test_screening_tells_a_wrong_backend_from_a_right_one_and_undoes_what_a_script_switches():
    source = "import torch\ntorch.set_grad_enabled(False)\nresult = torch.compile(lambda x: x * 2)(torch.ones(2))\n"
    assert screening.screen(source, "eager") == {"ending": "compiled", "pairs": []}
    assert screening.screen(source, f"{__name__}:off_by_one")["pairs"]
    assert screening.screen(source + "result = 1 / 0\n", "eager") == {"ending": "invalid"}
    assert torch.is_grad_enabled()
