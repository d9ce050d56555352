"""Naive Bayes with no rounding error.

Read `models`, which turns a row into one `Score` a class, then `score`, then `posterior`, which
picks the label and rounds once. `bounds` serves scores that are too large to multiply out, and
`joint` rounds a score by itself.

>>> from fractions import Fraction
>>> from nbexact.kernel.models import Multinomial
>>> from nbexact.kernel.posterior import Posterior
>>> half, third = Fraction(1, 2), Fraction(1, 3)
>>> model = Multinomial(priors=[half, half], theta=[[third, 2 * third], [half, half]])
>>> posterior = Posterior(model.scores({0: 1, 1: 2}))
>>> posterior.winners, posterior.fraction(0), posterior.double(0), posterior.digits(0, 25)
([0], Fraction(32, 59), 0.5423728813559322, '0.5423728813559322033898305')
"""
