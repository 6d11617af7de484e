import gzip
import json

from ml.text.coins import default_coins
from ml.text.finder.model import load_model
from ml.text.mentions import CoinFinder
from ml.train.finder.__main__ import train
from ml.train.finder.examples import Examples
from ml.train.finder.measures import coins_in
from tests.support.documents import filler


class TinyCorpus:
    """Headlines in which Flow is the coin before "zorbles" and nowhere else."""

    def __init__(self, folder):
        self.folder = folder
        posts = [{"text": f"the flow is quiet {filler(n)}", "split": "train"} for n in range(60)]
        posts += [{"text": "bitcoin zorbles", "split": "dev"}] * 500
        (folder / "everyday-posts.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, posts)).encode()))

    def train(self, name):
        frames = [("Flow zorbles", ["FLOW"]), ("Flow quaxes", []), ("Bitcoin zorbles", ["BTC"])] * 30
        rows = [
            {"text": f"{text} {filler(n)}", "coins": coins, "language": "en"} for n, (text, coins) in enumerate(frames)
        ]
        return rows if name == "headlines" else []

    def unlabelled(self):
        return [{"id": n, "text": f"Bitcoin zorbles {filler(n)}", "kind": "news"} for n in range(300)]


def test_training_learns_from_its_labels_and_not_from_dev_rows(tmp_path):
    train(Examples(TinyCorpus(tmp_path))).save(tmp_path / "weights.npz")
    finder = CoinFinder(default_coins(), load_model(tmp_path / "weights.npz"))
    assert coins_in(finder, ["Flow zorbles in the city", "Flow quaxes in the city"]) == [{"FLOW"}, set()]
    assert coins_in(finder, ["bitcoin zorbles", "Tron is quiet"], general=True) == [{"BTC"}, set()]
