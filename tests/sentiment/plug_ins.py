from ml.text.rules import LexiconScorer


class Touchy(LexiconScorer):
    def predict(self, passages):
        if any("kaboom" in passage.text for passage in passages):
            raise RuntimeError("Cannot read: " + passages[0].text)
        return super().predict(passages)


class Broken(LexiconScorer):
    def predict(self, passages):
        raise RuntimeError("No weights")
