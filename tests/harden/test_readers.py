"""A short run of each fuzzer, in a process that may crash without ending the tests."""

import pytest


@pytest.mark.parametrize(("kind", "count"), [("model-file", 700), ("lightgbm-text", 400)])
def test_an_edited_file_is_refused_or_usable(kind, count, run_python):
    code = """
        import sys
        from tests.harden.campaign import run

        sys.exit(not run(sys.argv[1], 0, int(sys.argv[2])))
    """
    outcomes = dict(line.split()[::-1] for line in run_python(code, kind, count).splitlines())
    assert min(int(outcomes["refused"]), int(outcomes["sound"])) > count / 5
