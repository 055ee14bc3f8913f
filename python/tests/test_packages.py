import pytest

from tensift.packages import matching_triton


@pytest.mark.parametrize(
    ("version", "requirement", "triton"),
    [
        ("2.14.1", "", "triton==3.8.*"),
        ("2.15.0+cpu", "", "triton==3.9.*"),
        ("2.15.0", 'Requires-Dist: triton~=3.9.0; platform_system == "Linux"', "triton~=3.9.0"),
        ("2.99.0", "", "triton"),
    ],
)
def test_a_build_gets_the_triton_of_its_series(tmp_path, monkeypatch, version, requirement, triton):
    folder = tmp_path / f"torch-{version}.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Name: torch\nVersion: {version}\n{requirement}\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert matching_triton() == triton
