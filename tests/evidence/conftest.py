import pytest

from judgetrial.cli.main import main


@pytest.fixture
def cli(project, capsys):
    """Runs a command in this process, and returns what it printed."""

    def run(*arguments, ok=True):
        status = main([*arguments, "-d", str(project.root)])
        printed = "".join(capsys.readouterr())
        assert (status == 0) == ok, printed
        return printed

    return run


@pytest.fixture
def report(project):
    """Draws a built study's pages, and returns its Markdown report."""

    def draw(name="s"):
        project.step("draw", name)
        return (project.layout(name).results / "report.md").read_text("utf-8")

    return draw
