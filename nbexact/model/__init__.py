"""One model for every assignment: counts and rules become one Score a class.

Read `rules`, then `counts`, `features` and `classifier`. The rest writes the answers out.
"""
