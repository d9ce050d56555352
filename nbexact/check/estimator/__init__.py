"""Check any class that has `fit` and `predict`, and perhaps `predict_proba`."""
