"""MAT files of version 7.3, which are HDF5."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from brinell.files.contents import check_unpacked


def read_variables(path: Path) -> dict[str, Any]:
    """Nested as `scipy.io.loadmat` would give them."""
    with h5py.File(path, "r") as file:
        unpacked = 0

        def value(node: Any) -> Any:
            nonlocal unpacked
            if isinstance(node, h5py.Group):  # A link could lead to another file, so only what is stored here counts.
                own = (name for name in node if isinstance(node.get(name, getlink=True), h5py.HardLink))
                return {name: value(node[name]) for name in own if not name.startswith("#")}
            check_unpacked(unpacked := unpacked + node.nbytes + 1024)
            if node.external or node.is_virtual or node.attrs.get("MATLAB_empty"):
                return np.zeros(0)
            if h5py.check_ref_dtype(node.dtype):
                return [value(file[reference]) for reference in node[()].ravel()]
            if node.attrs.get("MATLAB_class") == b"char":
                return "".join(map(chr, node[()].ravel()))
            return node[()]

        return value(file)
