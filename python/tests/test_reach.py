from tensift.capture.reach import is_library_file


def test_a_package_that_pip_has_put_beside_the_users_files_is_a_library(tmp_path, monkeypatch):
    (tmp_path / "lock-1.0.dist-info").mkdir()
    (tmp_path / "lock-1.0.dist-info" / "RECORD").write_text("lock/__init__.py,,\nsix.py,,\n../../bin/lock,,\n")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("lock/core/fork.py", "six.py"):
        assert is_library_file(str(tmp_path / name))
    for name in ("train.py", "locks/mine.py", "sixty.py"):
        assert not is_library_file(str(tmp_path / name))
