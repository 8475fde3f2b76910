"""Results as a Markdown table."""


def print_table(rows):
    """`rows` maps each title to its cells, by column."""
    columns = list(next(iter(rows.values())))
    print(f"| | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for title, cells in rows.items():
        print(f"| {title} | {' | '.join(str(cells[column]) for column in columns)} |")


def ratio(part, whole):
    return f"{part / whole:.3f}" if whole else "-"
