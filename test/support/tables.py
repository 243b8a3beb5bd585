"""CSV files as another program would read and write them."""

import csv
import io

from ballplate_eval.benchmark.csv_files import TEXT_COLUMNS


def from_csv(path):
    def value(column, cell):
        if column in TEXT_COLUMNS:
            return cell.removeprefix("'")
        return int(cell) if cell.isdigit() else float(cell or "nan")

    with path.open(encoding="utf-8", newline="") as file:
        return [{key: value(key, row[key]) for key in row} for row in csv.DictReader(file)]


def to_csv(rows):
    cells = [[cell if cell == cell else "" for cell in row.values()] for row in rows]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([rows[0], *cells])
    return text.getvalue().encode()
