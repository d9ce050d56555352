"""The kernel's answers at the speed of floats.

`tally` counts exactly. `discrete` and `gaussian` turn counts into models, which give a row's log
scores as floats with a proven error bound, mostly through `linear`. `rounding` keeps the labels and
probabilities that the bound decides. `answers` tries ever tighter bounds, then asks the kernel.

The proofs assume IEEE 754 doubles, rounded to nearest, and a matrix product that adds up its terms
in some order. They write u for 2^-53. Overflow gives NaN, and NaN decides nothing.
"""
