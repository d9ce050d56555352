"""What other programs compute for a table: for each name, a summary and some [model] keys."""

from nbexact.assignment.settings import built_in_text, parse

CONVENTIONS = parse(built_in_text("conventions"), "conventions")
