"""Groups traces by behaviour.

`agglomerative` is the paper's method, on the vectors of `embeddings`. `modes` is the default, which
splits on `habits` only where the evidence holds. Both give a `partition.Partition`.
"""
