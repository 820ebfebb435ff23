"""CommunityFact's temporal split of one language and domain."""

from collections.abc import Mapping
from datetime import datetime


def target_test_size(claims: int) -> int:
    if claims >= 1000:
        return 500
    if claims >= 250:
        return max(100, round(0.4 * claims))
    return max(1, round(0.3 * claims))


def newest_clusters(sizes: Mapping[str, int], dates: Mapping[str, datetime]) -> set[str]:
    """The clusters for the test set: whole ones, newest first, and never the oldest."""
    room = target_test_size(sum(sizes.values()))
    chosen = set()
    for cluster in sorted(sizes, key=lambda cluster: (dates[cluster], cluster), reverse=True)[:-1]:
        if room > 0:
            chosen.add(cluster)
            room -= sizes[cluster]
    return chosen
