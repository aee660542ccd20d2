import pytest

import boostcore as bc


@pytest.fixture
def import_text(tmp_path):
    def run(text, **options):
        path = tmp_path / "model.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return bc.from_lightgbm(path, **options)

    return run
