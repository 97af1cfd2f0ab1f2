"""Draws ratios as bars on a logarithmic axis."""

import math

WIDTH, LEFT, TOP, BAR = 760, 120, 50, 10
COLOURS = ["#c8501e", "#7a8fa6"]


def draw(title: str, series: dict[str, dict[str, float]]) -> str:
    """An SVG picture with a group of bars for each label. The bars start at 1."""
    labels = list(next(iter(series.values())))
    powers = [math.log2(ratio) for ratios in series.values() for ratio in ratios.values()]
    least, most = math.floor(min([*powers, 0]) - 0.3), math.ceil(max([*powers, 0]) + 0.3)
    step = BAR * len(series) + 8
    bottom = TOP + step * len(labels)

    def x(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - 20) * (math.log2(ratio) - least) / (most - least)

    def text(left: float, baseline: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
        return f'<text x="{left:.1f}" y="{baseline}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    shapes = [f'<rect width="{WIDTH}" height="{bottom + 24}" fill="#fff"/>', text(LEFT, 18, title)]
    for tick in (2.0**power for power in range(least, most + 1)):
        shapes.append(
            f'<path d="M{x(tick):.1f} {TOP - 6}V{bottom}" stroke="{"#222" if tick == 1 else "#ddd"}"/>'
        )
        shapes.append(text(x(tick), bottom + 14, f"{tick:g}", "middle"))
    shapes += [text(LEFT - 8, TOP + step * row + step // 2, label, "end") for row, label in enumerate(labels)]
    for number, (name, ratios) in enumerate(series.items()):
        colour = COLOURS[number]
        shapes.append(text(LEFT + 80 * number, 36, f"■ {name}", colour=colour))
        for row, ratio in enumerate(ratios.values()):
            left, right = sorted([x(1), x(ratio)])
            top = TOP + step * row + BAR * number
            shapes.append(f'<path d="M{left:.1f} {top}H{right:.1f}v{BAR - 1}H{left:.1f}z" fill="{colour}"/>')
            shapes.append(text(right + 4, top + BAR - 1, f"{ratio:.3g}", colour=colour))
    frame = f'viewBox="0 0 {WIDTH} {bottom + 24}" font-family="sans-serif" font-size="11"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *shapes, "</svg>\n"])
