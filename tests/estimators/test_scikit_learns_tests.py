"""scikit-learn's own `test_naive_bayes.py`, from its installed package, run on these classes."""

import subprocess
import sys
from xml.etree import ElementTree

import sklearn

PROGRAM = """
import sys
import pytest
from sklearn import naive_bayes
from nbexact import estimators
for name in estimators.__all__:
    setattr(naive_bayes, name, getattr(estimators, name))
pytest.main(["--pyargs", "sklearn.tests.test_naive_bayes", "-p", "no:cacheprovider", *sys.argv[1:]])
"""

EXPECTED_FAILURES = {
    # Its last lines fit with norm=True.
    "test_cnb": "norm=True is not supported",
    # Its last lines expect a refused `fit` to have replaced `classes_`.
    "test_discretenb_provide_prior": "DID NOT RAISE",
}
if sklearn.__version__.startswith("1.6."):
    # It wants the digits that its own subtraction of floats loses. Later releases allow for that.
    EXPECTED_FAILURES["test_predict_joint_proba"] = "Not equal to tolerance"


def test_only_the_justified_tests_fail(tmp_path):
    command = [sys.executable, "-c", PROGRAM, "--junitxml=report.xml"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    passed, failed = 0, set()
    for case in ElementTree.parse(tmp_path / "report.xml").iter("testcase"):
        name = case.get("name").partition("[")[0]
        problems = [*case.iter("failure"), *case.iter("error")]
        for problem in problems:
            assert name in EXPECTED_FAILURES, problem.text
            assert EXPECTED_FAILURES[name] in problem.get("message")
            failed.add(name)
        passed += not problems and case.find("skipped") is None
    assert failed == EXPECTED_FAILURES.keys()
    assert passed > 70
