"""Sorting the runs that an experiment hands to a stage at once into those that can share their work."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from svkit.engine.stage import Call


def in_groups(
    key: Callable[..., Hashable], run_group: Callable[[list[Call]], list[str]]
) -> Callable[[Sequence[Call]], list[str]]:
    """A stage's function `together`.

    Args:
        key: Of a run's settings and, by name, its arguments. It is equal for runs that can share their work.
        run_group: Does such runs, and returns their summaries.
    """

    def together(runs: Sequence[Call]) -> list[str]:
        groups = defaultdict(list)
        summaries: dict[int, str] = {}
        for place, (_, settings, arguments) in enumerate(runs):
            groups[key(settings, **arguments)].append(place)
        for places in groups.values():
            summaries.update(zip(places, run_group([runs[place] for place in places]), strict=True))
        return [summaries[place] for place in range(len(runs))]

    return together
