"""The pretrained networks. Importing this file loads torch, so it waits until an item is not in the cache."""

import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.datasets import load_sample_image

MAX_TOKENS = 512  # time and memory grow with the square of the length
_MAX_ASPECT = 8  # a processor that enlarges the short side of a thin strip would fill the memory
# A CPU is fastest on batches that fit its cache. A GPU gets as many items as the user allows.
_CPU_TOKENS = 1024
_CPU_PICTURES = 8
_SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
_WEIGHTS: dict[str, Any] = {"use_safetensors": True, "dtype": torch.float32}

lock = threading.RLock()  # a tokenizer serves one thread at a time


class Encoder:
    """A network on a device, which turns items into vectors of length 1."""

    def __init__(self, device: torch.device):
        self.device = device
        self.uses_bfloat16 = False

    def example(self) -> Any:
        """An ordinary item, on which the network can be tried."""
        raise NotImplementedError

    def prepare(self, item: Any) -> Any:
        """What `encode` needs of an item."""
        return item

    def encode(self, inputs: Sequence[Any], batch_size: int) -> np.ndarray:
        """The vectors of prepared items, in float32."""
        # The weights stay in float32, and so do the steps that torch knows to need it.
        precision = torch.autocast("cpu", torch.bfloat16, enabled=self.uses_bfloat16)
        rows: list[int] = []
        outputs = []
        with lock, torch.inference_mode(), precision:
            for batch in self._batches(inputs, batch_size):
                rows.extend(batch)
                outputs.append(self._run([inputs[row] for row in batch]).float().cpu())
        vectors = torch.nn.functional.normalize(torch.cat(outputs)).numpy()
        return vectors[np.argsort(rows)]

    def _batches(self, inputs: Sequence[Any], batch_size: int) -> Iterator[Sequence[int]]:
        """The positions of the inputs that pass through the network together."""
        raise NotImplementedError

    def _run(self, batch: list[Any]) -> torch.Tensor:
        raise NotImplementedError


class TextEncoder(Encoder):
    def __init__(self, folder: str, device: torch.device, prompt: str | None):
        from sentence_transformers import SentenceTransformer

        super().__init__(device)
        self._model = SentenceTransformer(folder, device="cpu", model_kwargs={**_WEIGHTS}, **_SAFELY)
        self._model.to(device)
        self._prompt = prompt
        if (self._model.max_seq_length or 0) > MAX_TOKENS and hasattr(self._model[0], "auto_model"):
            self._model.max_seq_length = MAX_TOKENS

    def example(self) -> str:
        return "I ordered 2 lamps on Monday, but only one has arrived. Could you send the other?"

    def _batches(self, inputs: Sequence[str], batch_size: int) -> Iterator[Sequence[int]]:
        # Each text in a batch costs as much as the longest, so texts of one length go together.
        lengths = self._count_tokens(inputs)
        waiting = np.argsort(-lengths, kind="stable").tolist()
        while waiting:
            size = batch_size
            if self.device.type == "cpu":
                size = int(np.clip(_CPU_TOKENS // lengths[waiting[0]], 1, batch_size))
            yield waiting[:size]
            waiting = waiting[size:]

    def _count_tokens(self, texts: Sequence[str]) -> np.ndarray:
        mask = self._model.preprocess(list(texts)).get("attention_mask")
        if mask is None:  # a model that only looks its words up pads nothing
            return np.ones(len(texts), dtype=int)
        return mask.sum(dim=1).clamp(min=1).numpy()

    def _run(self, batch: list[str]) -> torch.Tensor:
        return self._model.encode(
            batch, prompt=self._prompt, batch_size=len(batch), convert_to_tensor=True, show_progress_bar=False
        )


class ImageEncoder(Encoder):
    def __init__(self, folder: str, device: torch.device):
        # The name at the top of transformers asks for torchvision, even for the processors that use Pillow.
        from transformers import AutoModel
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        super().__init__(device)
        self._processor = AutoImageProcessor.from_pretrained(folder, backend="pil", **_SAFELY)
        model, loaded = AutoModel.from_pretrained(folder, output_loading_info=True, **_WEIGHTS, **_SAFELY)
        # A classifier such as ViT is published without the pooling layer, which then has random weights.
        self._has_pooler = not loaded["missing_keys"]
        lacking = [name for name in loaded["missing_keys"] if "pooler" not in name]
        if lacking:
            raise ValueError(f"it lacks weights, such as {lacking[0]}")
        self._model = model.to(device).eval()

    def example(self) -> Any:
        from PIL import Image

        return Image.fromarray(load_sample_image("flower.jpg"))

    def prepare(self, item: Any) -> np.ndarray:
        """The small array that the network sees, so that only one whole picture is in memory at a time."""
        width = min(item.width, _MAX_ASPECT * item.height)
        height = min(item.height, _MAX_ASPECT * item.width)
        if (width, height) != item.size:
            left = (item.width - width) // 2
            top = (item.height - height) // 2
            item = item.crop((left, top, left + width, top + height))
        return np.asarray(self._processor(images=item, input_data_format="channels_last")["pixel_values"][0])

    def _batches(self, inputs: Sequence[np.ndarray], batch_size: int) -> Iterator[Sequence[int]]:
        size = min(batch_size, _CPU_PICTURES) if self.device.type == "cpu" else batch_size
        # Some processors keep a picture's proportions, and only arrays of one shape can be stacked.
        for shape in dict.fromkeys(pixels.shape for pixels in inputs):
            rows = [row for row, pixels in enumerate(inputs) if pixels.shape == shape]
            for start in range(0, len(rows), size):
                yield rows[start : start + size]

    def _run(self, batch: list[np.ndarray]) -> torch.Tensor:
        network = getattr(self._model, "get_image_features", self._model)  # models like CLIP also read text
        output = network(pixel_values=torch.from_numpy(np.stack(batch)).to(self.device, torch.float32))
        pooled = getattr(output, "pooler_output", None) if self._has_pooler else None
        if pooled is not None:
            return pooled.flatten(1)
        if output.last_hidden_state.ndim == 4:  # a map of features, by channel, row and column
            return output.last_hidden_state.mean(dim=(2, 3))
        return output.last_hidden_state[:, 0]
