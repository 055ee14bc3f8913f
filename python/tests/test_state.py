import enum

from tensift.capture.reach import Place
from tensift.capture.state import State


def test_what_an_enumeration_caches_is_no_state_and_its_users_attributes_are():
    class Access(enum.Flag):
        READ = 1
        WRITE = 2

    roots = [(Place("Access", "Access"), Access)]
    before = State(roots)
    assert (Access.READ | Access.WRITE).value == 3
    assert State(roots).changes_since(before) == {}
    Access.asked = 1
    assert State(roots).changes_since(before) == {"Access.asked": "1"}
