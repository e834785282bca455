import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering
from sklearn.preprocessing import minmax_scale, normalize

import smtl
from smtl.analysis.clustering import agglomerative, partition
from smtl.analysis.clustering.agglomerative import agglomerate
from smtl.analysis.clustering.embeddings import Counts, DecayedPairs, embed
from smtl.analysis.clustering.geometry import Geometry
from tests.analysis.clustering.planted import FAMILIES
from tests.support import traces_of

ACTIONS = tuple(smtl.parse(f"action = {i}") for i in range(6))
PAPER = [DecayedPairs(ACTIONS, per_pair=True), Counts((smtl.parse("c0"), smtl.parse("c1 | !c1")))]


def scaled(embeddings, traces):
    vectors = embed(embeddings, traces)
    return minmax_scale(vectors[:, np.ptp(vectors, axis=0) > 0])


@pytest.mark.parametrize("in_pieces", [False, True])
@pytest.mark.parametrize(
    ("metric", "linkage"),
    [("cosine", "complete"), ("cosine", "average"), ("euclidean", "single"), ("euclidean", "ward")],
)
def test_it_agrees_with_scikit_learn(metric, linkage, in_pieces, monkeypatch):
    if in_pieces:
        small = {"SLAB_CELLS": 3000, "KEPT_BYTES": 0, "MOST_IN_DOUBLE": 0, "BLOCK_CELLS": 900}
        for name, value in (small | {"_BAND": 64}).items():
            monkeypatch.setattr(agglomerative, name, value)
    traces, _ = FAMILIES["which condition"].draw(1, 150)
    vectors, found = (
        scaled(PAPER, traces),
        agglomerate(traces, PAPER, metric=metric, linkage=linkage),
    )
    partitions = {
        k: AgglomerativeClustering(k, metric=metric, linkage=linkage).fit_predict(vectors)
        for k in range(2, 11)
    }
    scores = {k: metrics.calinski_harabasz_score(vectors, each) for k, each in partitions.items()}
    members, details = found.clustering.members, found.details
    assert details.scores == pytest.approx(scores, rel=1e-3)
    assert metrics.adjusted_rand_score(partitions[max(scores, key=scores.get)], members) == 1
    silhouette = metrics.silhouette_score(vectors, members, metric=metric)
    assert details.silhouette == pytest.approx(silhouette, abs=1e-4)
    distances = metrics.pairwise_distances(vectors[list(details.ids)], metric=metric)
    np.testing.assert_allclose(details.distances, distances, atol=1e-4)
    points = normalize(vectors) if metric == "cosine" else vectors
    centroids = [points[members == c].mean(axis=0) for c in range(members.max() + 1)]
    nearest = metrics.pairwise_distances_argmin(points, centroids, metric=metric)
    assert np.array_equal(found.clustering.assign(traces), nearest)


def test_a_zero_vector_is_at_distance_1_from_all_but_its_equal():
    vectors = np.array([[0, 0], [0, 0], [1, 0], [2, 0.0]])
    assert Geometry(vectors @ vectors.T, "cosine").condensed().tolist() == [0, 1, 1, 1, 1, 0]


def test_zero_vectors_stay_together():
    traces = traces_of(*["a=00", "a=11", "a=00"] * 3)
    found = agglomerate(traces, [Counts((smtl.parse("a"),))]).clustering
    assert found.members.tolist() == found.assign(traces).tolist() == [0, 1, 0] * 3


def test_above_the_limit_a_sample_is_clustered_and_the_rest_assigned(monkeypatch):
    monkeypatch.setattr(agglomerative, "MOST_CLUSTERED", 60)
    traces, modes = FAMILIES["which action"].draw(2)
    found = agglomerate(traces, [DecayedPairs(ACTIONS)])
    assert (found.fitted, sum(found.details.sizes)) == (60, 300)
    assert metrics.adjusted_rand_score(modes, found.clustering.members) == 1


def test_the_dendrogram_of_a_sample_keeps_the_heights_of_the_whole_tree(monkeypatch):
    monkeypatch.setattr(partition, "MOST_SHOWN", 30)
    traces, _ = FAMILIES["which action"].draw(3, 100)
    details = agglomerate(traces, PAPER).details
    whole = squareform(
        hierarchy.cophenet(hierarchy.linkage(scaled(PAPER, traces), "complete", "cosine"))
    )
    assert 20 < len(details.ids) <= 30
    shown = squareform(hierarchy.cophenet(details.merges))
    np.testing.assert_allclose(shown, whole[np.ix_(details.ids, details.ids)], atol=1e-9)
