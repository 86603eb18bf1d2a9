from benchmarks import readme
from benchmarks.pages import formatted, published


def test_the_readme_has_the_figures_of_the_docs():
    assert published("headlines") == formatted(readme.HEADING, readme.rows()), "run: make docs"
