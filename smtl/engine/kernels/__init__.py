"""The compiled code. It is a fixed set, each compiled when it is first needed.

Kernels take the addresses of rows of bits. A row is a run of 512-bit vectors, and is zero wherever
no step exists. Only future operators have kernels; the past is the future of a reversed row.
"""
