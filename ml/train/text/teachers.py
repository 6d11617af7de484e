"""Models that label more text than we have labels for. The network learns from their answers as from labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit, softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from ml.text import neural
from ml.text.scorers import EVENTS, classes_of
from ml.train.text.corpus import Row
from ml.train.text.examples import COLUMNS, EVENT, PEOPLE, shown, soft_targets

ENGLISH_CNN = Path(__file__).with_name("english")
_PEOPLE_SHARE = 0.6  # Of the correction toward people's labels, what the English networks' levels already hold
_EVENT_SHARPNESS = 5.0  # Turns an SVM's margins into chances.


def english_networks() -> list[neural.NeuralScorer]:
    """The two networks of release 0.1.0. They were distilled from a fine-tuned RoBERTa, which takes hours to make."""
    return [neural.NeuralScorer(ENGLISH_CNN), neural.LstmScorer()]


def sentiment_answers(texts: Sequence[str]) -> np.ndarray:
    """Targets from the English networks' mean logits, which are better than either's."""
    from ml.train.text.saving import load_network, network_outputs

    networks = english_networks()
    passages = [views.whole for views in shown(texts, networks[0])]
    outputs = np.zeros((len(texts), 9), np.float32)
    for scorer in networks:
        own = network_outputs(load_network(scorer.folder, scorer.manifest), scorer.vocabulary, scorer.table, passages)
        own[:, neural.LEVELS] *= scorer.manifest["temperature"]
        outputs += own / len(networks)
    corrections = outputs[:, -3:]
    levels = softmax(outputs[:, neural.LEVELS] - _PEOPLE_SHARE * corrections @ classes_of(np.eye(5)).T, axis=1)
    targets = soft_targets(levels, expit(outputs[:, neural.SPAM]))
    targets[:, PEOPLE] = 0.5 * softmax(np.log(classes_of(levels)) + corrections, axis=1)
    return targets


def event_answers(labelled: Sequence[Row], texts: Sequence[str]) -> np.ndarray:
    """Targets from an SVM on letter and word n-grams, which learns a rare event from fewer rows than a network does."""
    features = make_union(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), min_df=3, sublinear_tf=True, dtype=np.float32),
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, dtype=np.float32),
    )
    model = make_pipeline(features, LinearSVC(C=0.3, class_weight="balanced", random_state=0))
    model.fit([row["text"] for row in labelled], [EVENTS.index(row["event"]) for row in labelled])
    targets = np.zeros((len(texts), COLUMNS), np.float32)
    targets[:, EVENT.start + model.classes_] = softmax(_EVENT_SHARPNESS * model.decision_function(texts), axis=1)
    return targets
