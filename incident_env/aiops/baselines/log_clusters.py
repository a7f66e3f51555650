"""A classifier that reads only the logs."""

import math
from collections import Counter

import numpy as np

from incident_env.aiops.baselines.changes import unusual_lines
from incident_env.aiops.baselines.classifiers import labelled
from incident_env.aiops.baselines.detector import Matrix
from incident_env.aiops.baselines.templates import Templates
from incident_env.aiops.contract import NEW, Case, Dataset
from incident_env.errors import InputError

WIDEST = 0.5  # cosine distance within a cluster
FURTHEST = 0.7  # and from the nearest cluster's centre, beyond which a case is new
QUIET = "(any case)"  # so that cases with nothing unusual are alike


class LogClusters:
    """Clusters past cases by their unusual log templates, and gives the nearest cluster's commonest type."""

    name = "log-clusters"
    task = "classification"

    def train(self, dataset: Dataset) -> None:
        from sklearn.cluster import AgglomerativeClustering

        cases = labelled(dataset)
        if all(case.logs.is_empty() for case, _ in cases):
            raise InputError("the training data have no logs")
        self._templates = Templates()
        counts = [self._counts(case, learn=True) for case, _ in cases]
        self._cases_with = Counter(template for each in counts for template in each)
        vectors = np.array([self._vector(each) for each in counts])
        clustering = AgglomerativeClustering(
            None, metric="cosine", linkage="average", distance_threshold=WIDEST
        )
        clusters = clustering.fit_predict(vectors)
        members = [np.flatnonzero(clusters == cluster) for cluster in np.unique(clusters)]
        centres = np.array([vectors[each].mean(axis=0) for each in members])
        self._centres = centres / np.linalg.norm(centres, axis=1, keepdims=True)
        self._types = [Counter(cases[index][1] for index in each).most_common(1)[0][0] for each in members]

    def detect(self, case: Case) -> str:
        distances = 1.0 - self._centres @ self._vector(self._counts(case, learn=False))
        return NEW if distances.min() > FURTHEST else self._types[int(distances.argmin())]

    def _counts(self, case: Case, learn: bool) -> dict[str, int]:
        templates = unusual_lines(case, self._templates.label(case, learn=learn))["template"]
        return {QUIET: 20} | dict(templates.value_counts().sort("template").iter_rows())

    def _vector(self, counts: dict[str, int]) -> Matrix:
        """TF-IDF of length 1. Templates that no past case had have no column, but count in the length."""
        cases = self._cases_with[QUIET]
        weights = {
            template: math.log1p(count) * (1.0 + math.log((1 + cases) / (1 + self._cases_with[template])))
            for template, count in counts.items()
        }
        length = math.hypot(*weights.values())
        return np.array([weights.get(template, 0.0) / length for template in self._cases_with])
