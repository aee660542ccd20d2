"""Feature names for formats that cannot hold all of them."""

from collections.abc import Collection, Sequence


def distinct_names(
    names: Sequence[str], wanted: Sequence[str], reserved: Collection[str] = ()
) -> list[str]:
    """`wanted` has each name as the format allows it. One that needed no change keeps its claim."""
    kept = {name for name, own in zip(names, wanted, strict=True) if name == own}
    kept -= {"", *reserved}
    taken, chosen = {"", *reserved, *kept}, []
    for name, stem in zip(names, wanted, strict=True):
        own, number = stem, 1
        while name not in kept and own in taken:
            number += 1
            own = f"{stem}_{number}"
        taken.add(own)
        chosen.append(own)
    return chosen
