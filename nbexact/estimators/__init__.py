"""scikit-learn's naive Bayes classifiers, with exact labels and correctly rounded probabilities.

>>> model = MultinomialNB().fit([[2, 0], [0, 1]], ["a", "b"])
>>> model.predict_exact([[1, 1]]).tolist(), model.predict_proba([[1, 1]]).tolist()
([[Fraction(27, 59), Fraction(32, 59)]], [[0.4576271186440678, 0.5423728813559322]])
"""

from nbexact.estimators.discrete import BernoulliNB, CategoricalNB, ComplementNB, MultinomialNB
from nbexact.estimators.gaussian import GaussianNB

__all__ = ["BernoulliNB", "CategoricalNB", "ComplementNB", "GaussianNB", "MultinomialNB"]
