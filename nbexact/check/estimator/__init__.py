"""Check any class that has `fit`, `predict` and `predict_proba`."""
