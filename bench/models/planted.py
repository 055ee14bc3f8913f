"""Five Hugging Face architectures from tiny configs. `planted.py NAME [bug]` compiles one, for a step of training."""

import sys
from typing import Any

import torch
from pooled import Pooled

COMMON = {"vocab_size": 64, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
# With the layer that gets the bug, and what else the config needs.
ARCHITECTURES: dict[str, tuple[str, dict[str, int]]] = {
    "llama": ("layers.1.mlp", {"intermediate_size": 64}),
    "gpt2": ("h.0.mlp", {}),
    "bert": ("encoder.layer.1.intermediate", {"intermediate_size": 48}),
    "qwen2": ("layers.0.input_layernorm", {"intermediate_size": 64, "num_key_value_heads": 2}),
    "gpt_neox": ("layers.1.mlp", {"intermediate_size": 64}),
}

if __name__ == "__main__":
    transformers: Any = __import__("transformers")
    layer, more = ARCHITECTURES[sys.argv[1]]
    config = transformers.AutoConfig.for_model(sys.argv[1], use_cache=False, **COMMON, **more)
    model = transformers.AutoModel.from_config(config).eval()
    if "bug" in sys.argv:
        model.set_submodule(layer, Pooled(model.get_submodule(layer)))
    compiled: Any = torch.compile(model)
    compiled(torch.randint(1, 64, (2, 8))).last_hidden_state[..., 0].square().sum().backward()
