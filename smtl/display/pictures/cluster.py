"""The score of each k, the distances between traces in the order of the clusters, and the tree."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import leaves_list

from smtl.analysis.clustering.details import ClusterDetails
from smtl.display.pictures.style import BLUE, GREY, RED, color, label, new_figure
from smtl.display.result import Result
from smtl.traces.columns import Indices

MOST_NAMED = 12


def caption(result: Result[ClusterDetails]) -> str:
    if len(result.details.sizes) == 1:
        return "How far apart pairs of traces are. None were shown to follow another policy."
    return (
        "Left: the score of each number of groups, and the number that is used. Middle: how far "
        "apart pairs of traces are; real groups show as dark squares on the diagonal. Right: "
        "which traces are most alike, joined from the bottom up."
    )


def figure(result: Result[ClusterDetails]) -> Figure:
    details = result.details
    if len(details.sizes) == 1:
        whole = new_figure(4.8, 3.8)
        _draw_distances(
            whole.subplots(),
            details,
            np.argsort(details.distances[details.distances.sum(axis=0).argmax()]),
        )
        return whole
    whole = new_figure(11, 3.8)
    scores, distances, tree = whole.subplots(1, 3, width_ratios=[3, 4.2, 4])
    leaves = leaves_list(details.merges)
    _draw_scores(scores, details)
    _draw_distances(distances, details, leaves[np.argsort(details.clusters[leaves], kind="stable")])
    _draw_tree(tree, details, leaves)
    return whole


def _draw_scores(axes: Axes, details: ClusterDetails) -> None:
    k, scores = len(details.sizes), details.scores
    axes.plot(list(scores), list(scores.values()), "o-", color=BLUE, markersize=4)
    axes.axvline(k, color=RED, linestyle=":", linewidth=1.2)
    axes.set(title=f"Score against k; k = {k} is used", xlabel="k, the number of groups")
    axes.set_ylabel(label(details.score_name, 40))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if not scores:
        axes.set_yticks([])
        axes.text(0.5, 0.5, "no k was scored", ha="center", transform=axes.transAxes, color=GREY)


def _draw_distances(axes: Axes, details: ClusterDetails, order: Indices) -> None:
    matrix = details.distances[np.ix_(order, order)]
    # One outlier would otherwise take the whole scale.
    most = float(np.quantile(matrix, 0.97)) or matrix.max() or 1
    image = axes.imshow(matrix, "bone", vmin=0, vmax=most, interpolation="none")
    beyond = "max" if matrix.max() > most else "neither"
    axes.figure.colorbar(image, label=f"{details.metric} distance", shrink=0.9, extend=beyond)
    counts = np.bincount(details.clusters)
    starts = counts.cumsum() - counts - 0.5
    for cluster, (start, count) in enumerate(zip(starts, counts, strict=True)):
        outline = Rectangle((start, start), count, count, fill=False, color=color(cluster), lw=2)
        axes.add_patch(outline).set_clip_on(False)
    named = np.flatnonzero(counts >= len(order) / 30)[:MOST_NAMED]
    middles = (starts + counts / 2)[named]
    axes.set_xticks(middles, map(str, named))
    axes.set_yticks(middles, (f"{each} ({details.sizes[each]:,})" for each in named))
    shown, total = len(order), sum(details.sizes)
    which = f"{shown:,} of {total:,} traces" if shown < total else "all traces"
    axes.set(title=f"Distances between {which}", xlabel="group", ylabel="group (traces)")
    axes.spines[:].set_visible(False)


def _draw_tree(axes: Axes, details: ClusterDetails, leaves: Indices) -> None:
    # For each leaf and then each merge: its place, its height, and its cluster or else -1.
    places, clusters = list(np.argsort(leaves).astype(float)), list(details.clusters)
    heights, forks = [0.0] * len(leaves), []
    for first, second, height, _ in details.merges:
        a, b = int(first), int(second)
        left, right = places[a], places[b]
        forks.append([(left, heights[a]), (left, height), (right, height), (right, heights[b])])
        places.append((left + right) / 2)
        heights.append(height)
        clusters.append(clusters[a] if clusters[a] == clusters[b] else -1)
    colors = [GREY if cluster < 0 else color(cluster) for cluster in clusters[len(leaves) :]]
    axes.add_collection(LineCollection(forks, colors=colors, linewidths=0.9))
    top = 1.04 * (max(heights) or 1)
    feet = [color(cluster) for cluster in details.clusters]
    axes.scatter(places[: len(leaves)], [-0.02 * top] * len(leaves), s=30, c=feet, marker="|")
    axes.set(title="Dendrogram", xlim=(-1, len(leaves)), ylim=(-0.04 * top, top), xticks=[])
    axes.set(xlabel="traces, coloured by group", ylabel="distance at which they join")
    axes.spines["bottom"].set_visible(False)
