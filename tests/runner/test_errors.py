from nbexact.runner.inside.errors import describe


def test_nltks_advice_to_whoever_runs_it_is_left_out():
    stars = "*" * 70
    words = f"\n{stars}\n  Resource brown not found.\n  Please use the NLTK Downloader to obtain it"
    facts = describe(LookupError(f"{words}\n  Searched in:\n    - '/home'\n{stars}\n"), None, "/x")
    assert facts["text"] == "LookupError: Resource brown not found."
