import pytest

from sklearn_noisyml.embedding import _loading
from sklearn_noisyml.embedding._encoders import TextEncoder


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SKLEARN_NOISYML_CACHE", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    """Most tests compare vectors digit by digit, which must not depend on the machine's instructions."""
    monkeypatch.setattr(_loading, "is_bfloat16_fast", lambda: False)
    _loading._load.cache_clear()


@pytest.fixture
def embedded(text_model, monkeypatch):
    """The caller's texts that have passed through a model."""
    seen = []
    encode = TextEncoder.encode

    def record(self, texts, size):
        seen.extend(text for text in texts if text != self.example())
        return encode(self, texts, size)

    monkeypatch.setattr(TextEncoder, "encode", record)
    return seen
