import pytest


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SKLEARN_NOISYML_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def embedded(text_model, monkeypatch):
    """The texts that have passed through a model."""
    from sklearn_noisyml.embedding._encoders import TextEncoder

    seen, encode = [], TextEncoder.encode
    monkeypatch.setattr(
        TextEncoder, "encode", lambda self, texts, size: seen.extend(texts) or encode(self, texts, size)
    )
    return seen
