"""Draws counts over time as SVG."""

Series = dict[str, list[tuple[float, int]]]

WIDTH, HEIGHT, MARGIN = 420, 260, 50
COLOURS = ["#1f6fb2", "#c8551b"]


def panel(title: str, series: Series, left: int) -> str:
    last = max(minute for points in series.values() for minute, _ in points) or 1
    most = max(count for points in series.values() for _, count in points) or 1
    right, bottom = WIDTH - 20, HEIGHT - MARGIN
    parts = [
        f'<text x="{MARGIN}" y="20" font-weight="bold">{title}</text>',
        f'<path d="M{MARGIN} {MARGIN} V{bottom} H{right}" fill="none" stroke="#888"/>',
        f'<text x="{MARGIN - 4}" y="{MARGIN + 4}" text-anchor="end">{most}</text>',
        f'<text x="{MARGIN - 4}" y="{bottom + 4}" text-anchor="end">0</text>',
        f'<text x="{right}" y="{bottom + 18}" text-anchor="end">{last:.0f} CPU minutes</text>',
    ]
    for index, ((name, points), colour) in enumerate(zip(series.items(), COLOURS, strict=False)):
        line = " ".join(
            f"{MARGIN + minute / last * (right - MARGIN):.0f},{bottom - count / most * (bottom - MARGIN):.0f}"
            for minute, count in points
        )
        parts.append(f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(f'<text x="{MARGIN + 110 * index}" y="38" fill="{colour}">{name}: {points[-1][1]}</text>')
    return f'<g transform="translate({left})">{"".join(parts)}</g>'


def side_by_side(panels: dict[str, Series]) -> str:
    body = "\n".join(panel(title, series, WIDTH * index) for index, (title, series) in enumerate(panels.items()))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH * len(panels)}" height="{HEIGHT}" '
        f'font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="white"/>\n{body}\n</svg>\n'
    )
