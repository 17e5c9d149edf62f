import io
import subprocess
import sys

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageOps
from support.factories import details, orchard, picture, write

from workbench.imaging import decode as decoding
from workbench.imaging.decode import UnreadablePhoto, decode, open_photo, upright_size
from workbench.imaging.orientation import to_upright
from workbench.imaging.problems import FileProblem, Reason

pillow_heif.register_heif_opener()


def differs(first, second):
    assert np.shape(first) == np.shape(second)
    return np.abs(np.asarray(first, float) - np.asarray(second)).mean()


def tagged(image, orientation):
    image.getexif()[ExifTags.Base.Orientation] = orientation
    return image


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "heic"])
def test_every_orientation_in_every_format_gives_the_upright_picture(tmp_path, suffix, orientation):
    stored = tagged(picture(size=(256, 128)), orientation)
    path = tmp_path / f"a.{suffix}"
    picture(size=(256, 128)).save(
        path, exif=stored.getexif().tobytes(), quality=95
    ) if suffix != "tiff" else stored.save(path, exif=stored.getexif())
    expected = ImageOps.exif_transpose(stored)
    with open_photo(path) as image:
        assert upright_size(image) == expected.size
    assert differs(decode(path), expected) < 6
    assert differs(decode(path, 64), expected.reduce(4)) < 8


@pytest.mark.parametrize("orientation", range(1, 9))
def test_boxes_turn_as_the_pixels_do(orientation):
    stored = Image.new("L", (100, 50))
    stored.paste(255, (10, 5, 40, 15))
    turned = ImageOps.exif_transpose(tagged(stored, orientation))
    box = to_upright(np.array([[0.1, 0.1, 0.4, 0.3]]), orientation)[0] * (turned.size * 2)
    assert box == pytest.approx(turned.getbbox())


@pytest.mark.parametrize(
    ("mode", "format"),
    [("P", "PNG"), ("L", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "PNG"), ("RGB", "JPEG")],
)
def test_odd_pictures_open_by_content_with_the_right_tones(tmp_path, mode, format):
    image = picture().convert(mode)
    image.save(tmp_path / "A.PNG", format, quality=95)
    assert differs(decode(tmp_path / "A.PNG"), image.convert("RGB")) < 4


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_sixteen_bit_grey_keeps_its_tones(tmp_path, suffix):
    grey = picture().convert("L")
    Image.fromarray(np.asarray(grey, np.uint16) * 257).save(tmp_path / f"a.{suffix}")
    assert differs(decode(tmp_path / f"a.{suffix}"), grey.convert("RGB")) == 0


def test_a_200_megapixel_photo_opens_and_a_larger_one_is_refused(tmp_path):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "phone.jpg")
    assert decode(tmp_path / "phone.jpg", 320).shape == (240, 320, 3)
    header = io.BytesIO()
    Image.new("L", (8, 8)).save(header, "JPEG")
    huge = header.getvalue().replace(b"\x08\x00\x08\x00\x08", b"\x08\x80\x00\x80\x00")
    with pytest.raises(UnreadablePhoto, match=f"over {decoding.MAX_PIXELS // 10**6} megapixels"):
        decode(write(tmp_path / "huge.jpg", huge))


def test_real_phone_photos_all_import_but_the_one_cut_short(real_photos, tmp_path):
    report = orchard("import", tmp_path / "p", real_photos / "as-saved" / "phone-photos")
    assert report["photos"] == 24
    (problem,) = report["problems"]
    assert problem.startswith("cut-short.jpeg")
    found = details(tmp_path / "p")
    reference = decode(found["orientation/Landscape_1.jpg"].path, 60)
    for number in range(9):
        assert differs(decode(found[f"orientation/Landscape_{number}.jpg"].path, 60), reference) < 4
    located = found["DSCN0010.jpg"]
    assert (located.latitude, located.longitude) == pytest.approx((43.4674, 11.8851), abs=1e-4)
    assert f"{located.taken_at:%Y-%m-%d}" == "2008-10-22"
    assert found["iphone_13_pro_max.HEIC"].height > found["iphone_13_pro_max.HEIC"].width


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "CMYK", "I;16"])
def test_strips_leave_no_seams(tmp_path, monkeypatch, mode):
    image = picture(size=(403, 301))
    if mode == "I;16":  # Darker towards the top, so that no strip may have a scale of its own.
        levels = np.asarray(image.convert("L")) * np.linspace(1, 15, 301)[:, None]
        image = Image.fromarray(levels.astype(np.uint16))
        expected = Image.fromarray(np.rint(np.asarray(image) / 4095 * 255).astype(np.uint8))
    else:
        image.putalpha(picture(1, image.size).convert("L"))
        image = image.convert(mode)
        white = Image.new("RGBA", image.size, "white")
        expected = Image.alpha_composite(white, image.convert("RGBA"))
    path = tmp_path / ("a.tif" if mode == "CMYK" else "a.png")
    image.save(path)
    monkeypatch.setattr(decoding, "_STRIP_PIXELS", 403 * 16)
    small = expected.convert("RGB").resize((60, 45), Image.Resampling.BILINEAR, reducing_gap=2)
    assert differs(decode(path), expected.convert("RGB")) < 0.01
    assert differs(decode(path, 60), small) < 0.01


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_giant_needs_one_copy_of_its_pixels_and_is_named_where_even_that_is_too_much(tmp_path):
    Image.new("RGBA", (7000, 7000), (200, 0, 0, 128)).save(tmp_path / "a.png", compress_level=1)
    script = """
import pathlib, resource, sys
from workbench.imaging.decode import UnreadablePhoto, decode
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for copies in (1.7, 0.5):
    resource.setrlimit(resource.RLIMIT_AS, (used + int(copies * 4 * 7000**2),) * 2)
    try:
        print(decode(pathlib.Path(sys.argv[1]), 320)[0, 0].tolist())
    except UnreadablePhoto as error:
        print(error)
"""
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.png"], text=True)
    assert said.splitlines() == ["[227, 127, 127]", str(FileProblem("a.png", Reason.NO_MEMORY))]
