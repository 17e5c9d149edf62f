"""When and where a photo was taken. Cameras are careless with both, so nonsense is unknown."""

from datetime import datetime

from PIL import ExifTags, Image
from PIL.ExifTags import GPS, IFD


def taken_at(image: Image.Image) -> datetime | None:
    """The camera's local time."""
    written = image.getexif().get_ifd(IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    try:
        time = datetime.strptime(str(written)[:19].replace("-", ":"), "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return None
    return time if 1900 < time.year < 2200 else None


def position(image: Image.Image) -> tuple[float, float] | None:
    """Latitude and longitude in degrees."""
    tags = image.getexif().get_ifd(IFD.GPSInfo)

    def degrees(value: GPS, hemisphere: GPS) -> float:
        whole, minutes, seconds = map(float, tags[value])
        sign = -1 if str(tags[hemisphere]).upper().startswith(("S", "W")) else 1
        return sign * (whole + minutes / 60 + seconds / 3600)

    try:
        latitude = degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef)
        longitude = degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef)
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    has_fix = (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180
    return (latitude, longitude) if has_fix else None
