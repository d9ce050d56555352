"""A checker for students: the public cases and their answers, with nothing that computes one."""
