"""Each way of installing gives a package that trains outside the checkout."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import boostcore as bc
from tests.tables import fit, numeric

TRAIN = """
import numpy as np
import boostcore as bc

data = np.load("data.npz")
model = bc.Booster(n_estimators=8, learning_rate=0.3).fit(data["features"], data["target"])
print(bc.__file__, bc.__version__, model.predict(data["features"]).tobytes().hex(), sep="\\n")
"""


def run(*command, cwd, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    # Optimising takes most of a build's time, and must change no prediction.
    environment = inherited | {"CFLAGS": "-O0"} | environment
    finished = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def repository(checkout, tmp_path_factory):
    """A new repository with the working tree committed, and nothing that was built in it."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    folder = tmp_path_factory.mktemp("repository")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init", cwd=folder)
    run(*git, f"--work-tree={checkout}", "add", "--all", cwd=folder)
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Everything", cwd=folder)
    run(*git, "checkout", ".", cwd=folder)
    return folder


@pytest.fixture(params=["wheel", "sdist", "git"])
def requirement(request, repository, tmp_path):
    if request.param == "git":
        return f"git+{repository.as_uri()}"
    options = [f"--{request.param}", "--no-isolation", f"--outdir={tmp_path / 'dist'}"]
    run(sys.executable, "-m", "build", *options, cwd=repository)
    (built,) = (tmp_path / "dist").iterdir()
    return built


def test_it_installs_alone_and_trains_the_same_model(requirement, tmp_path):
    site = tmp_path / "site"
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    run(sys.executable, "-m", "pip", "install", *offline, "-t", site, requirement, cwd=tmp_path)
    installed = {path.name for path in site.iterdir()} - {"bin"}
    assert installed == {"boostcore", f"boostcore-{bc.__version__}.dist-info"}
    assert (site / "boostcore/py.typed").exists()
    assert (site / "boostcore/_core/_native.pyi").exists()

    features, target = numeric("binary")
    np.savez(tmp_path / "data.npz", features=features, target=target)
    printed = run(sys.executable, "-c", TRAIN, cwd=tmp_path, PYTHONPATH=str(site))
    assert printed.splitlines() == [
        str(site / "boostcore/__init__.py"),
        bc.__version__,
        fit(features, target).predict(features).tobytes().hex(),
    ]
