"""The Protect workspace's files, which one is on show, and the format of their copies."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from inkshield.documents.encoding import Output
from inkshield.protection.source import Analyses
from inkshield_desktop.protect.items import Item


@dataclass
class ProtectState:
    items: list[Item] = field(default_factory=list)
    current: Item | None = None
    output: Output = field(default_factory=Output)
    analyses: Analyses = field(default_factory=Analyses)

    def add(self, sources: Sequence[Path], our_folders: Collection[Path]) -> list[Item]:
        """Each source's item, which is new unless it was listed. No copy is saved in `our_folders`."""
        known = {item.source: item for item in self.items}
        for source in sources:
            if source not in known:
                known[source] = Item(source, has_folder=set(source.parents).isdisjoint(our_folders))
                self.items.append(known[source])
        return [known[source] for source in sources]

    def remove(self, item: Item) -> None:
        """If it was on show, the next one is."""
        place = self.items.index(item)
        del self.items[place]
        if item is self.current:
            self.current = self.items[min(place, len(self.items) - 1)] if self.items else None
        if not self.items:
            self.analyses = Analyses()
