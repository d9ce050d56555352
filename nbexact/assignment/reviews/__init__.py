"""The movie reviews assignment. A document maps a word's position in the vocabulary to a count."""
