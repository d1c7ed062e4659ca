"""Casts for compiled loops. To the type checker their results are plain numbers."""

from typing import Any

import numpy as np

f32: Any = np.float32
i32: Any = np.int32
u32: Any = np.uint32
u64: Any = np.uint64
