"""Programs are found as Windows finds them."""

import os

from gcf_proxy.transports.windows import find_program


def test_path_is_searched_folder_by_folder(tmp_path, monkeypatch):
    for name in ("a/python", "a/python.bat", "b/python.exe", "b/node.cmd", "b/node.exe"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a/node.exe").mkdir()
    monkeypatch.setenv("PATH", f'"{tmp_path / "a"}"{os.pathsep}{tmp_path / "b"}')

    assert find_program("python") == str(tmp_path / "a/python.bat")
    assert find_program("python.exe") == str(tmp_path / "b/python.exe")
    assert find_program("node") == str(tmp_path / "b/node.exe")
    assert find_program(str(tmp_path / "b/python")) == str(tmp_path / "b/python.exe")
