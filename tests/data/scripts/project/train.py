"""A small transformer that trains on the tokens beside it."""

import argparse
import json
from pathlib import Path

import torch
from model import Tagger


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--bad-spot", default="none")
    parser.add_argument("--epochs", type=int, default=2)
    options = parser.parse_args()
    tokens = torch.tensor(json.loads(Path(__file__).with_name("tokens.json").read_text()))
    batches = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(tokens, tokens % 5), 2, num_workers=1)
    model = Tagger(options.bad_spot)
    model.compile()
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(options.epochs):
        for words, tags in batches:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(words.cuda()).flatten(0, 1), tags.flatten()).backward()
            optimizer.step()
        torch.save(model.state_dict(), "checkpoint.pt")


if __name__ == "__main__":
    main()
