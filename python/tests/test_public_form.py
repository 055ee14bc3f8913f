import re
import subprocess
import sys
import textwrap

import pytest

from tensift.channel import RefusalError, call_function
from tensift.reduce.public import public_form

# Every word of the user's holds one of these.
PRIVATE = re.compile("acme|zorblat|quux|4111|Grüße|机密", re.IGNORECASE)

MODEL = '''
"""The ranker of Acme."""
import torch
from torch import nn

ACME_WIDTH = 3  # tuned for Zorblat

class AcmeRanker(nn.Module):
    """Ranks for Zorblat."""
    acme_scale = 2

    def __init__(self, acme_width, *, zorblat_bias=True):
        super().__init__()
        self.acme_proj = nn.Linear(acme_width, acme_width, bias=zorblat_bias)
        self.register_buffer("zorblat_mean", torch.ones(acme_width))
        self.acme0, self.acme1 = nn.Tanh(), nn.GELU(approximate="tanh")
        self.__quux = nn.ModuleDict({"acme_head": nn.ReLU()})

    def acme_mix(self, acme_input):
        for quux_index in range(2):
            acme_input = getattr(self, f"acme{quux_index}")(acme_input)
        return self.__quux["acme_head"](acme_input)

    def forward(self, acme_input):
        assert acme_input.dim() == 2, "Acme needs a batch of Zorblat's customers"
        return self.acme_mix(self.acme_proj(acme_input) - self.zorblat_mean) * self.acme_scale + self.acme_proj.bias

torch.manual_seed(0)
acme_model = AcmeRanker(acme_width=ACME_WIDTH, **{"zorblat_bias": True})
print("Loading the data of Acme", acme_model(torch.ones(2, 3)).tolist())
print(acme_model.state_dict()["acme_proj.weight"].sum().item())
'''
SCRIPTS = {
    "a module": MODEL,
    "an operator": """
        import torch
        acme_library = torch.library.Library("acme", "DEF")
        acme_library.define("zorblat(Tensor acme_in, float quux=2.) -> Tensor")
        acme_library.impl("zorblat", lambda acme_in, quux=2.0: acme_in * quux, "CPU")
        @torch.library.custom_op("acme::quux_fill", mutates_args=("acme_out",))
        def quux_fill(acme_out: torch.Tensor) -> None:
            acme_out.fill_(7)
        acme = torch.ops.acme.zorblat(torch.ones(2, 2), quux=3.0)
        torch.ops.acme.quux_fill(acme_out=acme[0])
        print(torch.einsum("abcd,cd->ab", acme[None, None], acme).tolist())
    """,
    "records": """
        import argparse, collections, dataclasses, enum, types
        import math as acme_math
        @dataclasses.dataclass
        class Acme:
            zorblat: int = 1
        class Quux(enum.Enum):
            ACME_ON = 5
        Zorblat = collections.namedtuple("Zorblat", "acme_left acme_right")
        match dataclasses.replace(Acme(), zorblat=4), Zorblat(1, acme_right=2):
            case Acme(zorblat=quux), [*acme_rest] as acme_pair:
                print(quux, acme_rest, acme_pair.acme_left, Quux["ACME_ON"].value)
        print(types.SimpleNamespace(quux_only=6).quux_only, acme_math.floor(2.5))
        acme_parser = argparse.ArgumentParser(description="Trains for Acme")
        acme_parser.add_argument("--acme-size", type=int, default=8)
        print(acme_parser.parse_args([]).acme_size)
    """,
    "scopes": """
        acme_total = 0
        def acme_count(sum):
            global acme_total
            quux = 1
            def zorblat():
                nonlocal quux
                quux += sum
            zorblat()
            try:
                raise ValueError("no Acme here")
            except ValueError as acme_error:
                acme_total += quux + ("Acme here" in str(acme_error))
        acme_count(3)
        print(acme_total, sum([(机密 := 2), 机密]), [acme for acme in range(2)])
    """,
    "strings": """
        acme = {"Grüße an Acme": 1, "bob@acme.example": 2, "4111-1111-1111-1111": 3, b"acme key": 4}
        print(acme["Grüße an Acme"], len(acme), float("1e-3"), f"{1 / 3:.3f} of Zorblat's", "%.1f acme" % 2)
        print("{quux} of acme".format(quux=5), "https://acme.example/zorblat", eval("len(acme) + 1"))
    """,
    "files": """
        import os, sys
        sys.path.insert(0, "/srv/acme/code")
        os.makedirs("runs/acme/zorblat")
        for quux in range(2):
            with open(f"runs/acme/zorblat/acme_{quux}.txt", "w") as acme_file:
                acme_file.write(str(quux + 7))
        print(open(os.path.join("runs/acme/zorblat", "acme_1.txt")).read(), len(open("/dev/null").read()))
    """,
}


def numbers_printed_by(source, folder):
    folder.mkdir()
    output = subprocess.run([sys.executable, "-c", source], cwd=folder, capture_output=True, text=True)
    assert output.returncode == 0, f"{source}\n{output.stderr}"
    return re.findall(r"\d+\.?\d*", output.stdout)


@pytest.mark.parametrize("name", SCRIPTS)
def test_nothing_of_the_users_is_left_and_it_computes_the_same(name, tmp_path):
    source = textwrap.dedent(SCRIPTS[name])
    public = public_form(source)
    assert not PRIVATE.search(public["source"]), public["source"]
    assert (public["kept"], public["imports"]) == ([], [])
    assert numbers_printed_by(public["source"], tmp_path / "public") == numbers_printed_by(source, tmp_path / "own")


def test_what_a_library_reads_stays():
    source = """import os
import torch

os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX512_CORE_FP16"
torch._inductor.config.option_of_next_year = True
torch.distributed.init_process_group("gloo", init_method="tcp://127.0.0.1:29500")
f = torch.compile(torch.sin, mode="max-autotune-no-cudagraphs", options={"triton.cudagraphs": False})
f.register_autograd(setup_context=lambda ctx, inputs, output: inputs)
try:
    f(torch.ones(2, device="cuda:0"))
except RuntimeError as e:
    assert "must match the size" in str(e)
"""
    assert public_form(source)["source"] == source


def test_a_variable_loses_even_a_name_that_pytorch_has_too():
    public = public_form("class Encoder: ...\ndef attention(): ...\nmargin = Encoder(), attention")["source"]
    assert " ".join(public.split()) == "class ClassA: pass def func_a(): pass var_a = ClassA(), func_a"


def test_a_neutral_name_is_none_that_the_script_has():
    assert public_form("from m import var_a\nacme = var_a")["source"].endswith("var_b = var_a\n")


def test_folders_and_secrets_go():
    source = """import os, sys, torch
os.chdir(os.path.expanduser("~/acme"))
__file__ = "/home/zorblat/train.py"
os.environ["TORCH_HOME"] = "/srv/acme/cache"
os.environ["TORCH_HUB_TOKEN"] = "zorblat-123456"
x = torch.load("/srv/acme/zorblat.pt"), r"C:\\Users\\acme\\quux.pt", sys.argv[1] + "/acme/quux.pt"
"""
    public = public_form(source)["source"]
    assert not re.search("acme|zorblat|quux|srv|home|Users|chdir|1234", public), public
    assert re.search(r'torch.load\("path_.\.pt"\)', public)


def test_the_words_of_a_library_come_from_the_interpreter_that_runs_the_script(tmp_path, monkeypatch):
    source = "import lib\nclass Net(lib.Base):\n    def zorblat_step(self): self.acme = 1\n"
    (tmp_path / "lib.py").write_text("class Base:\n    def fit(self):\n        self.zorblat_step()\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    public = public_form(source, python=sys.executable)
    assert PRIVATE.findall(public["source"]) == ["zorblat"]
    assert public["imports"] == ["lib"]


def test_it_tells_what_it_had_to_keep():
    source = "from acme_lib import load\nx = load('zorblat', quux=1, token='acme-1')\ny = 'enco' in 'encoder_of_acme'"
    public = public_form(source)
    assert public["kept"] == ["acme_lib", "enco", "encoder_of_acme", "quux", "zorblat"]
    assert public["imports"] == ["acme_lib"]


def test_as_a_tool_it_changes_messages_alike_and_keeps_the_words_that_it_is_given():
    message = "L['self'].acme_proj.weight of AcmeRanker: Acme needs a batch of Zorblat's customers"
    arguments = {"source": MODEL, "keep": "def acme_mix(x):", "texts": [message]}
    public = call_function({"function": "reduce.public.public_form", "arguments": arguments})["result"]
    assert set(re.findall(r"acme\w*", public["source"])) == {"acme_mix"}
    attribute, prose = re.fullmatch(r"L\['self'\]\.(\w+)\.weight of ClassA: (\w+)", public["texts"][0]).groups()
    assert f"self.{attribute} = nn.Linear" in public["source"]
    assert f'== 2, "{prose}"' in public["source"]


def test_bad_input_is_refused():
    with pytest.raises(RefusalError, match="not valid Python"):
        public_form("def (")
    with pytest.raises(RefusalError, match="does not run as a Python"):
        public_form("x = 1", python="false")
