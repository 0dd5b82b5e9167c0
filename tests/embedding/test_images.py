import io
import os
import shutil

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from sklearn_noisyml import Embedder
from sklearn_noisyml.embedding._images import open_image
from sklearn_noisyml.embedding._inputs import picture

PIXELS = np.random.default_rng(0).integers(256, size=(20, 30, 3), dtype=np.uint8)
GREY = PIXELS[..., 0]
GREY_AS_RGB = np.dstack([GREY] * 3)


def saved(image, path, **settings):
    image.save(path, **settings)
    return path


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("ünï 猫.PNG", Image.fromarray(PIXELS), PIXELS),
        ("grey.png", Image.fromarray(GREY), GREY_AS_RGB),
        ("16 bits.png", Image.fromarray(GREY.astype(np.uint16) * 257), GREY_AS_RGB),
        ("12 bits.tif", Image.fromarray(np.rint(GREY * (4095 / 255)).astype(">u2")), GREY_AS_RGB),
        ("floats.tif", Image.fromarray(GREY.astype(np.float32) / 255), GREY_AS_RGB),
        ("cmyk.tif", Image.fromarray(PIXELS).convert("CMYK"), PIXELS),
        ("clear.png", Image.new("RGBA", (2, 1), (0, 0, 0, 0)), np.full((1, 2, 3), 255)),
        ("half clear.png", Image.new("LA", (2, 1), (0, 51)), np.full((1, 2, 3), 204)),
        ("one bit.bmp", Image.fromarray(GREY > 99), (GREY_AS_RGB > 99) * 255),
    ],
)
def test_every_mode_becomes_the_rgb_that_a_person_sees(tmp_path, name, image, expected):
    assert_array_equal(open_image(saved(image, tmp_path / name)), expected)
    assert_array_equal(open_image(image), expected)


@pytest.mark.parametrize(
    ("white", "dtype", "odd"),
    [(1, "f4", one) for one in (1.01, -0.01, 1e9, -9999, np.nan, np.inf)]
    + [(4095, "u2", 4096), (4095, "u2", 65535), (255, "f4", 256)],
)
def test_one_odd_pixel_changes_no_other(white, dtype, odd):
    pixels = (GREY / 255 * white).astype(dtype)
    pixels[0, 0] = odd
    for source in (pixels, Image.fromarray(pixels)):
        assert_allclose(np.asarray(picture(source), dtype=int)[1:], GREY_AS_RGB[1:], atol=1)


def test_a_slightly_brighter_picture_looks_alike_at_every_scale():
    means = [np.mean(picture(GREY / 255 * white)) for white in np.geomspace(0.5, 100_000, 600)]
    assert np.abs(np.diff(means)).max() < 10


def test_a_jpeg_beyond_the_limit_is_decoded_at_a_fraction_of_its_size(tmp_path, monkeypatch):
    monkeypatch.setattr("sklearn_noisyml.embedding._images.MAX_PIXELS", 10_000)
    image = open_image(saved(Image.new("L", (400, 320), 99), tmp_path / "a.jpg"), least_side=40)
    assert image.size == (50, 40)
    assert image.getpixel((0, 0)) == (99, 99, 99)


def test_a_palettes_transparent_colour_is_white(tmp_path):
    path = saved(Image.new("P", (1, 1)), tmp_path / "a.png", transparency=0)
    assert open_image(path).getpixel((0, 0)) == (255, 255, 255)


def test_a_rotated_photo_stands_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert_array_equal(
        open_image(saved(Image.fromarray(np.rot90(PIXELS)), tmp_path / "a.png", exif=exif)), PIXELS
    )


def as_bytes(image, kind):
    return saved(image, io.BytesIO(), format=kind).getvalue()


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "is missing"),
        (b"", "broken"),
        (b"<html>Not found</html>", "broken"),
        (as_bytes(Image.fromarray(PIXELS), "EPS"), "not in a known image format"),
        (as_bytes(Image.fromarray(PIXELS), "JPEG")[:-100], "truncated"),
        (as_bytes(Image.fromarray(PIXELS), "PNG")[:-100], "truncated"),
        (b"P5 10000 10000 255 ", "89 million pixels"),
        (b"P5 90000 90000 255 ", "89 million pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_and_spoils_no_other(image_model, tmp_path, content, reason):
    path = tmp_path / "bad.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ValueError, match=reason):
        open_image(path)
    with pytest.warns(UserWarning, match=f"2 of 3 images .*bad.jpg: .*{reason}.*row 2: the cell is empty"):
        vectors = Embedder("image", model=image_model).fit_transform([path, PIXELS, None])
    assert np.isnan(vectors).mean(axis=1).tolist() == [1, 0, 1]


def test_paths_images_and_arrays_give_the_vector_of_transformers(image_model, tmp_path):
    from transformers import Dinov2Model
    from transformers.models.bit.image_processing_pil_bit import BitImageProcessorPil

    image = Image.fromarray(PIXELS)
    inputs = BitImageProcessorPil.from_pretrained(image_model)(image, return_tensors="pt")
    expected = torch.nn.functional.normalize(Dinov2Model.from_pretrained(image_model)(**inputs).pooler_output)
    path, embedder = saved(image, tmp_path / "a.png"), Embedder("image", model=image_model)
    found = embedder.fit_transform([path, str(path), image, PIXELS, PIXELS / 255, PIXELS.astype(int)])
    assert_allclose(found, expected.detach().expand(6, -1), atol=1e-5)
    assert_array_equal(embedder.transform(GREY[None]), embedder.transform(GREY_AS_RGB[None]))
    assert np.isfinite(embedder.transform([np.zeros((1, 100_000)), np.zeros((3, 5, 3))])).all()


def test_the_cache_goes_by_content_and_not_by_name_or_date(image_model, tmp_path):
    embedder, path = Embedder("image", model=image_model), saved(Image.fromarray(PIXELS), tmp_path / "a.bmp")
    first, before, copy = embedder.fit_transform([path]), path.stat(), shutil.copy(path, tmp_path / "b.bmp")
    os.utime(saved(Image.fromarray(255 - PIXELS), path), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert np.abs(embedder.transform([path]) - first).max() > 0.01
    assert_array_equal(embedder.set_params(device="would fail").transform([copy]), first)


def test_a_classifiers_missing_pooling_layer_is_not_used(image_model, tmp_path):
    from transformers import ViTConfig, ViTForImageClassification

    folder = shutil.copytree(image_model, tmp_path / "vit")
    config = ViTConfig(image_size=16, patch_size=8, hidden_size=8, num_hidden_layers=1, num_attention_heads=1)
    with torch.random.fork_rng(devices=[]):
        model = ViTForImageClassification(config).eval()
    model.save_pretrained(folder)
    found = Embedder("image", model=folder).fit_transform([np.zeros((16, 16))])
    black = -torch.tensor([0.48145466, 0.4578275, 0.40821073]) / torch.tensor(
        [0.26862954, 0.26130258, 0.27577711]
    )
    first_token = model.vit(black[None, :, None, None].expand(1, 3, 16, 16)).last_hidden_state[:, 0]
    assert_allclose(found, torch.nn.functional.normalize(first_token).detach(), atol=1e-5)
