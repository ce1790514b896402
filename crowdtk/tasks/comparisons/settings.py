"""The settings of a leaderboard."""

from dataclasses import dataclass

from crowdtk.settings import setting


@dataclass(frozen=True)
class RankSettings:
    """How comparisons become a leaderboard."""

    control: tuple[str, ...] = setting(
        (), "Columns of numbers, such as lengths, whose effect on the winner is taken out."
    )

    @property
    def columns(self) -> list[str]:
        """Commas may part them, as on the command line."""
        return [name for each in self.control for name in map(str.strip, each.split(",")) if name]
