"""Trains the mover network and replaces its weights: python scripts/movers/train.py FOLDER [STEPS]

FOLDER holds the examples from collect.py. Needs PyTorch, which gazeslam itself does not.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gazeslam.slam.movers import network
from gazeslam.slam.movers.network import BOX_UNIT_PX, CELL_PX, SCALE_UNIT_PX_PER_M, Layer

BATCH = 24


class Network(nn.Module):
    """`network.read_cells` before its last step, with a batch norm that `export` folds into each layer."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = stack(5, network.FINE)
        self.coarse = stack(network.FINE[-1].channels, network.COARSE)
        self.head = stack(network.FINE[-1].channels, network.HEAD[:1])
        self.last = nn.Conv2d(network.HEAD[0].channels, network.HEAD[1].channels, 1)
        with torch.no_grad():
            self.last.bias.copy_(torch.tensor([-2.0, -3, 2, 0, 0.7, 2, 0.7, 2]))

    def forward(self, evidence: Tensor) -> Tensor:
        fine = self.fine(evidence)
        coarse = functional.interpolate(self.coarse(fine), scale_factor=2)
        return self.last(self.head(fine + coarse[..., : fine.shape[2], : fine.shape[3]]))

    def export(self, path: Path) -> None:
        layers = [*self.eval().fine, *self.coarse, *self.head]
        folded = [*(nn.utils.fuse_conv_bn_eval(layer[0], layer[1]) for layer in layers), self.last]
        arrays = {}
        for number, conv in enumerate(folded):
            arrays[f"kernel{number}"] = conv.weight.detach().permute(2, 3, 1, 0).flatten(0, 2).half().numpy()
            arrays[f"bias{number}"] = conv.bias.detach().numpy()
        np.savez_compressed(path, **arrays)


def stack(channels: int, layers: tuple[Layer, ...]) -> nn.Sequential:
    blocks = nn.Sequential()
    for layer in layers:
        size, padding = (layer.rows, layer.columns), (layer.rows // 2, layer.columns // 2)
        conv = nn.Conv2d(channels, layer.channels, size, layer.stride, padding, bias=False)
        blocks.append(nn.Sequential(conv, nn.BatchNorm2d(layer.channels), nn.ReLU(inplace=True)))
        channels = layer.channels
    return blocks


def label_cells(ids: np.ndarray, movers: np.ndarray) -> np.ndarray:
    """For each cell: its cover, its main mover's share of it, its weight, and that mover's row."""
    size = (ids.shape[1] // CELL_PX, ids.shape[0] // CELL_PX)
    shares = np.zeros((len(movers), *size[::-1]), np.float32)
    for mover in np.flatnonzero(movers[:, 5]):
        shares[mover] = cv2.resize((ids == mover).astype(np.float32), size, interpolation=cv2.INTER_AREA)
    owners, share = shares.argmax(axis=0), shares.max(axis=0)
    weights = share / (shares.sum(axis=(1, 2))[owners] + 3) ** 0.7  # so that small movers count too
    return np.dstack([shares.sum(axis=0), share, weights, movers[owners]])


def vary(evidence: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Mirror and recolour an example, so that the network cannot lean on the simulator's palette."""
    mixing = np.eye(3)[rng.permutation(3)] if rng.random() < 0.3 else np.eye(3)
    mixing += (1 / 3 - mixing) * (1.0 if rng.random() < 0.05 else rng.uniform(-0.3, 0.4))
    mixing *= rng.uniform(0.6, 1.3) * rng.uniform(0.9, 1.1, (3, 1))
    image_rgb = cv2.transform(cv2.merge(cv2.split(evidence)[:3]), mixing)
    evidence = cv2.merge([image_rgb, *cv2.split(evidence)[3:]])
    if rng.random() < 0.5:
        evidence, labels = cv2.flip(evidence, 1), labels[:, ::-1].copy()
        labels[..., [3, 5]] = evidence.shape[1] - labels[..., [5, 3]]
    return evidence, labels


def loss_of(outputs: Tensor, labels: Tensor) -> Tensor:
    outputs = outputs.float().permute(0, 2, 3, 1)
    cover, share, weights = labels[..., 0], labels[..., 1], labels[..., 2]
    on = share > 0.1
    found, truth, weights = outputs[on], labels[on][:, 3:], weights[on] / weights[on].sum()
    centres = (on.nonzero()[:, [2, 1]] + 0.5) * CELL_PX
    lows, highs = centres - BOX_UNIT_PX * found[:, 4:6], centres + BOX_UNIT_PX * found[:, 6:]
    true_lows, true_highs = truth[:, :2], truth[:, 2:4]
    common = (torch.minimum(highs, true_highs) - torch.maximum(lows, true_lows)).clamp(min=0).prod(1)
    ious = common / ((highs - lows).clamp(min=0).prod(1) + (true_highs - true_lows).prod(1) - common)
    misses = (abs(lows - true_lows) + abs(highs - true_highs)) / (true_highs - true_lows + 8)
    quality = torch.zeros_like(share)
    quality[on] = ious.detach() * (2.5 * share[on]).clamp(max=1)
    surprise = functional.binary_cross_entropy_with_logits
    per_cell = (
        1 - ious
        + 0.5 * misses.sum(1)
        + 0.3 * surprise(found[:, 2], truth[:, 4], reduction="none")
        + abs(found[:, 3] - torch.log(truth[:, 5] / SCALE_UNIT_PX_PER_M))
    )  # fmt: skip
    return (weights * per_cell).sum() + 8 * (
        surprise(outputs[..., 0], cover) + 2 * surprise(outputs[..., 1], quality)
    )


def main(folder: Path, steps: int = 16_000) -> None:
    examples = []
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as world:
            examples += zip(world["evidence"], map(label_cells, world["ids"], world["movers"]), strict=True)
    torch.manual_seed(0)
    rng, model = np.random.default_rng(0), Network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=steps, pct_start=0.1)
    losses = []
    for step in range(1, steps + 1):
        batch = [vary(*examples[row], rng) for row in rng.integers(len(examples), size=BATCH)]
        evidence, labels = (torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True))
        with torch.autocast("cpu", torch.bfloat16):
            outputs = model(evidence.bfloat16().div_(128).sub_(1).permute(0, 3, 1, 2))
        loss = loss_of(outputs, labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % max(steps // 20, 1) == 0:
            print(f"step {step}: loss {np.mean(losses[-(steps // 20) :]):.3f}", flush=True)
    model.export(network.WEIGHTS_PATH)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
