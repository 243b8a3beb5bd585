"""A readable table as LaTeX and as Markdown. Users' names stay text in both."""

import re

import pandas as pd

from ballplate_eval.report.tables import EMPTY, MINUS

#: A longer table is cut into several, each of which fits a page.
LINES_A_PAGE = 40
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "-": "{-}"}
    | {"[": "{[}", "*": "{*}", "`": r"\textasciigrave{}", '"': r"\texttt{\char34}"}
)


def to_latex(table: pd.DataFrame, note: str) -> str:
    """For ``\\input``, within the line's width. Each domain heads its rows."""
    pages, width = [list[str]()], len(table.columns) - 1
    for domain, rows in table.groupby("Domain", sort=False):
        lines = [rf"\midrule \multicolumn{{{width}}}{{l}}{{\textbf{{{_text(str(domain))}}}}} \\"]
        for name, *cells in rows.iloc[:, 1:].itertuples(index=False):
            label = r"\quad " * name.startswith(MINUS) + _text(name.lstrip())
            lines.append(" & ".join([label, *map(_figure, cells)]) + r" \\")
        if pages[-1] and len(pages[-1]) + len(lines) > LINES_A_PAGE:
            pages.append([])
        pages[-1] += lines
    head = [
        r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (width - 1)}}}",
        r"\toprule",
        " & ".join(map(_text, table.columns[1:])) + r" \\",
    ]
    foot = [r"\bottomrule", r"\end{tabular}}", ""]
    lines = [line for page in pages for line in (*head, *page, *foot)]
    return "\n".join([r"% Needs \usepackage{booktabs,graphicx}", f"% {note}", *lines])


def to_markdown(table: pd.DataFrame, note: str) -> str:
    """As GitHub and pandoc read it, with the note below."""
    rule = [":--", ":--", *["--:"] * (len(table.columns) - 2)]
    rows = [
        [_escaped(domain), _escaped(name.lstrip()), *cells]
        for domain, name, *cells in table.itertuples(index=False)
    ]
    lines = [f"| {' | '.join(row)} |" for row in (map(_escaped, table.columns), rule, *rows)]
    return "\n".join([*lines, "", _escaped(note), ""])


def _text(text: str) -> str:
    return text.translate(_LATEX)


def _figure(cell: str) -> str:
    return "--" if cell == EMPTY else re.sub(r"[-+]", r"$\g<0>$", cell)


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
