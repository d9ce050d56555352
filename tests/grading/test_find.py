import pytest

from nbexact.causes import Blocked
from nbexact.grading.find import files_in, find_program, unpack
from nbexact.grading.record import Submission

SIGNS = {".py": "argv", ".java": "main"}


def unpacked(tmp_path, files):
    for name, text in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text)
    notes = unpack(Submission("a", (tmp_path / "in",)), tmp_path / "out", SIGNS)
    return tmp_path / "out", notes


@pytest.mark.parametrize(
    "name", ["a-1.py", "a (2).py", "a(1).py", "a-1-2.py", "a.PY", "a.py.txt", "a.py-1.txt"]
)
def test_a_name_changed_by_uploading_is_restored(tmp_path, name):
    folder, notes = unpacked(tmp_path, {name: ""})
    assert files_in(folder) == [folder / "a.py"]
    assert notes == [f"Renamed '{name}' to 'a.py'."]


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "", "a-1.py": ""},
        {"a-1.py": "", "a-2.py": ""},
        {"a.py": "import_module('b-1')", "b-1.py": ""},
        {"train-1.data": ""},
    ],
)
def test_a_name_that_may_be_meant_is_kept(tmp_path, files):
    folder, notes = unpacked(tmp_path, files)
    assert ({path.name for path in files_in(folder)}, notes) == (set(files), [])


@pytest.mark.parametrize(
    ("files", "program"),
    [
        ({"Bayes.py": "argv", "split.py": "argv 2"}, "Bayes.py"),
        ({"Bayes.py": "argv", "Bayes_old.py": "argv 2"}, "Bayes.py"),
        ({"Bayes.py": "argv", "copy/Bayes.py": "argv\n"}, "Bayes.py"),
        ({"a/b/bayes.py": "argv", "__MACOSX/a/b/._bayes.py": "argv 2"}, "a/b/bayes.py"),
        ({"smith_123_Bayes.py": "argv", "split.py": "argv 2"}, "smith_123_Bayes.py"),
        ({"Bayes.java": "", "Main.java": "main"}, "Main.java"),
        ({"Bayes.py": "", "test_bayes.py": "argv"}, "Bayes.py"),
        ({"homework.py": "argv", "helper.py": "", "venv/x.py": "argv 2"}, "homework.py"),
        ({"Bayes.py": "argv", "Old/Bayes.py": "argv 2"}, "Bayes.py"),
        ({"only.py": ""}, "only.py"),
    ],
)
def test_the_program_is_found(tmp_path, files, program):
    folder, _ = unpacked(tmp_path, files)
    found, notes = find_program(folder, "Bayes", SIGNS)
    assert found == folder / program
    assert notes == ([] if program == "Bayes.py" else [f"Found the program at '{program}'."])


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({"Bayes.py": "argv", "Bayes.java": "main"}, "any of 'Bayes.java', 'Bayes.py'"),
        ({"Bayes.py": "argv", "Bayes-1.py": "argv 2"}, "any of 'Bayes-1.py', 'Bayes.py'"),
        ({"a/Bayes.py": "argv", "b/Bayes.py": "argv 2"}, "any of 'a/Bayes.py', 'b/Bayes.py'"),
        ({"Bayes.hs": "main"}, "among 'Bayes.hs'. Run it by hand"),
        ({".DS_Store": ""}, "No files were"),
    ],
)
def test_doubt_goes_to_a_person(tmp_path, files, note):
    folder, _ = unpacked(tmp_path, files)
    with pytest.raises(Blocked, match=note):
        find_program(folder, "Bayes", SIGNS)
