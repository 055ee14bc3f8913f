from tensift import sources


def test_mentions_are_whole_words_of_a_function_name_or_its_reached_lines(tmp_path, monkeypatch):
    (tmp_path / "a.py").write_text('def call(name):\n    if name == "pop":\n        return extend(popleft)\n')
    monkeypatch.setattr(sources, "folder_with_torch", lambda _: tmp_path)
    words = ["Deque", "extend", "left", "pop"]
    assert sources.mentions("", {"a.py:Deque.call": [2], "a.py:call": [3]}, words) == {
        "a.py:Deque.call": ["Deque", "pop"],
        "a.py:call": ["extend"],
    }
