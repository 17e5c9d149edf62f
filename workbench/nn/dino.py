"""DINOv2-S, as a frozen source of features."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from workbench.nn.int8 import Int8Linear
from workbench.nn.resnet import imagenet_normalise

WIDTH = 384
_HEADS = 6
_PATCH = 14


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, eps=1e-6), nn.LayerNorm(WIDTH, eps=1e-6)
        self.qkv, self.out = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.fc1, self.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def quantise(self) -> None:
        """For inference on the CPU. The features keep a cosine of about 0.99 to the exact ones."""
        for name, layer in list(self.named_children()):
            if isinstance(layer, nn.Linear):
                setattr(self, name, Int8Linear(layer.weight, layer.bias))

    def forward(self, x: Tensor) -> Tensor:
        heads = self.qkv(self.norm1(x)).reshape(x.shape[0], -1, 3, _HEADS, WIDTH // _HEADS)
        attended = functional.scaled_dot_product_attention(*heads.transpose(1, 3).unbind(2))
        x = x + self.out(attended.transpose(1, 2).flatten(2))
        y: Tensor = x + self.fc2(functional.gelu(self.fc1(self.norm2(x))))
        return y


class Dino(nn.Module):
    """The image is resized so that each 14-pixel patch stands for `patch` pixels."""

    def __init__(self, layers: Sequence[int], patch: int) -> None:
        super().__init__()
        self.layers, self.stride = layers, patch
        self.patch = nn.Conv2d(3, WIDTH, _PATCH, _PATCH)
        self.summary = nn.Parameter(torch.zeros(1, 1, WIDTH))
        """The class token, with its position embedding added."""
        self.places = nn.Parameter(torch.zeros(1, WIDTH, 37, 37))
        """The patches' position embeddings."""
        self.blocks = nn.ModuleList(Block() for _ in range(max(layers)))
        self.requires_grad_(False)

    def load(self, tensors: Mapping[str, Tensor]) -> None:
        """From Meta's file. Each layer scale is folded into the layer before it."""
        places = tensors["embeddings.position_embeddings"]
        own = {
            "summary": tensors["embeddings.cls_token"] + places[:, :1],
            "places": places[:, 1:].transpose(1, 2).reshape(self.places.shape),
        }
        for suffix, shape in (("weight", (-1, 1)), ("bias", (-1,))):
            own[f"patch.{suffix}"] = tensors[f"embeddings.patch_embeddings.projection.{suffix}"]
            for index in range(len(self.blocks)):
                at = f"encoder.layer.{index}"
                first, second = (
                    tensors[f"{at}.layer_scale{n}.lambda1"].view(shape) for n in (1, 2)
                )
                parts = [
                    tensors[f"{at}.attention.attention.{n}.{suffix}"]
                    for n in ("query", "key", "value")
                ]
                block = {name: tensors[f"{at}.{name}.{suffix}"] for name in ("norm1", "norm2")} | {
                    "qkv": torch.cat(parts),
                    "out": tensors[f"{at}.attention.output.dense.{suffix}"] * first,
                    "fc1": tensors[f"{at}.mlp.fc1.{suffix}"],
                    "fc2": tensors[f"{at}.mlp.fc2.{suffix}"] * second,
                }
                own |= {f"blocks.{index}.{name}.{suffix}": one for name, one in block.items()}
        self.load_state_dict(own)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The chosen layers side by side as a map, and the last one's class token."""
        rows, columns = images.shape[2] // self.stride, images.shape[3] // self.stride
        size = rows * _PATCH, columns * _PATCH
        x = self.patch(functional.interpolate(imagenet_normalise(images), size, mode="bilinear"))
        places = self._position_embeddings(rows, columns)
        x = (x + places.to(x.dtype)).flatten(2).transpose(1, 2)
        x = torch.cat([self.summary.expand(x.shape[0], -1, -1), x], 1).to(x.dtype)
        outputs = []
        for depth, block in enumerate(self.blocks, 1):
            x = block(x)
            if depth in self.layers:
                outputs.append(functional.layer_norm(x, (WIDTH,)))
        tokens = torch.cat(outputs, 2)[:, 1:].reshape(
            x.shape[0], rows, columns, WIDTH * len(outputs)
        )
        return tokens.permute(0, 3, 1, 2), outputs[-1][:, 0]

    def _position_embeddings(self, rows: int, columns: int) -> Tensor:
        """A bicubic resize as two matrix products, which onnxruntime does far sooner."""
        length = self.places.shape[-1]
        identity = torch.eye(length, device=self.places.device)[None, None]
        down = functional.interpolate(identity, (rows, length), mode="bicubic")
        across = functional.interpolate(identity, (length, columns), mode="bicubic")
        embeddings: Tensor = down @ (self.places.float() @ across)
        return embeddings
