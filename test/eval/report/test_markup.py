"""Users' names stay text in tables and figures."""

import shutil
import subprocess
import warnings

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from ballplate_eval import run_benchmark
from ballplate_eval.report.fonts import font_for
from ballplate_eval.report.markup import to_latex, to_markdown

NAMES = [r"\input{x} 50% & #1", "[a] *b* `c` $d$", "<i>|~^", "_a_ b_c--d", "é ü"]


def table(names, domains=("d",)):
    rows = [[domain, name, "-1.0 [-2.0, +0.5]", "–"] for domain in domains for name in names]
    return pd.DataFrame(rows, columns=["Domain", "Controller", "Drops, %", "n"])


def test_markdown_shows_the_names_as_they_are():
    tokens = MarkdownIt().enable("table").parse(to_markdown(table(NAMES), "a note"))
    cells = [each.children for each in tokens if each.type == "inline"]
    assert {part.type for cell in cells for part in cell} == {"text"}
    assert ["".join(part.content for part in cell) for cell in cells[5:-1:4]] == NAMES


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_keeps_the_names_and_fits_its_pages(tmp_path):
    (tmp_path / "table.tex").write_text(
        to_latex(table(NAMES, map(str, range(20))), "a note"), "utf-8"
    )
    document = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "paper.pdf", "-"], text=True)
    assert text.count(NAMES[0]) == text.count("[a] *b*") == text.count("c--d") == 20


def test_names_in_any_script_give_figures_without_boxes_or_warnings(tmp_path):
    names = ["実験室", "Лаборатория", "\U0010fffd", "_x"]
    with warnings.catch_warnings():
        warnings.filterwarnings("error", category=UserWarning)
        run = run_benchmark(
            dict.fromkeys(names, "pid"),
            {name: {} for name in names},
            1,
            config={"episode": {"ticks": 5}},
            out=tmp_path / "a",
        )
        run.replay(tmp_path / "a.png")
    text = subprocess.check_output(["pdftotext", run.path / "figures/rmse_m.pdf", "-"], text=True)
    assert text.count("<U+10FFFD>") == text.count("_x") == 2
    assert font_for(names[1])[0] == names[1]
