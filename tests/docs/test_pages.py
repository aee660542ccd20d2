"""The pages' examples run, their links resolve, and the reference is up to date."""

import re
from pathlib import Path

import pytest

from docs import make_parameters

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "datasets/README.md"]
BLOCK = re.compile(
    r"(?P<excuse>^<!-- not run: .+ -->\n+)?^```(?P<language>\w*)\n(?P<code>(?s:.*?))^```$", re.M
)


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return BLOCK.sub("", text_of(page))


def examples_of(page):
    """Each is padded, so that a traceback gives the page's own line numbers."""
    text = text_of(page)
    return [
        "\n" * text.count("\n", 0, block.start("code")) + block["code"]
        for block in BLOCK.finditer(text)
        if block["language"] == "python" and not block["excuse"]
    ]


def links_of(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    return [target for target in targets if not re.match(r"\w+:", target)]


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", list(filter(examples_of, PAGES)), ids=name_of)
def test_the_examples_run(page, tmp_path, monkeypatch):
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    namespace, examples = {"__name__": "__main__"}, examples_of(page)
    for code in examples:
        exec(compile(code, str(page), "exec"), namespace)
    excused = len(re.findall(r"^<!-- not run: ", text_of(page), re.M))
    assert len(examples) + excused == text_of(page).count("```py"), "A block was passed over."


@pytest.mark.parametrize("page", list(filter(links_of, PAGES)), ids=name_of)
def test_relative_links_resolve(page):
    assert [link for link in links_of(page) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    assert set(map(name_of, ROOT.glob("docs/*.md"))) <= set(links_of(ROOT / "README.md"))


def test_the_parameters_page_follows_the_declarations():
    assert text_of(make_parameters.PAGE) == make_parameters.page(), (
        "Run python -m docs.make_parameters"
    )
