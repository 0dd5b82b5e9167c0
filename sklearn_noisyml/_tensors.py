"""torch's tensors as NumPy or SciPy arrays. torch is never imported here: who has a tensor has loaded it."""

import sys
from typing import Any

from scipy import sparse


def from_tensor(values: Any) -> Any:
    """A tensor, or a list of them, as arrays in main memory. Anything else is returned as it is.

    The tensor may be on any device, sparse, part of a graph, or of a type that NumPy lacks.
    """
    if (torch := sys.modules.get("torch")) is None:
        return values
    if isinstance(values, list | tuple) and values and isinstance(values[0], torch.Tensor):
        return [from_tensor(row) for row in values]
    if not isinstance(values, torch.Tensor):
        return values
    values = values.detach().cpu()
    if values.is_floating_point() and values.element_size() < 4:
        values = values.float()
    if values.layout != torch.strided and values.ndim == values.sparse_dim() == 2:
        values = values.to_sparse_coo().coalesce()
        return sparse.csr_array(
            (values.values().numpy(), values.indices().int().numpy()), tuple(values.shape)
        )
    return values.to_dense().numpy(force=True)
