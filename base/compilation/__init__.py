"""How `gazeslam.base.jit` makes numba compile less, in parallel, and once for all environments."""
