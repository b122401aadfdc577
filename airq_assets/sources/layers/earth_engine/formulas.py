"""Quality screens and derived quantities, as Earth Engine expressions on one image."""

from airq_assets.sources.layers.earth_engine.dataset import Image, Variable, one_of
from airq_assets.sources.layers.variables import FREEZING_KELVIN, MAGNUS_KELVIN, MAGNUS_SLOPE

COLUMN_UNITS = "1e15 molecules/cm2"
COLUMN_PER_MOL_M2 = 6.02214e4
MICROGRAMS_PER_KG = 1e9
NO2_GRAMS_PER_MOL, GAS_CONSTANT = 46.0055, 8.314462


def tropomi_no2(image: Image) -> Image:
    """Small negative columns are noise that belongs in a mean. The catalogue calls those under -0.001 outliers."""
    column = image.select("tropospheric_NO2_column_number_density")
    return column.updateMask(column.gte(-0.001)).multiply(COLUMN_PER_MOL_M2)


def maiac_aod(is_strict: bool) -> Variable:
    """Thick smoke is often flagged as possibly cloudy or as research quality, so only the strict screen drops those."""

    def screened(image: Image) -> Image:
        flags = image.select("AOD_QA")
        cloud, quality, model = (flags.rightShift(low).bitwiseAnd(mask) for low, mask in ((0, 7), (8, 15), (13, 3)))
        if is_strict:
            keep = cloud.eq(1).And(quality.eq(0))
        else:
            # Qualities 5, 7 and 10 are not retrievals, whatever the aerosol model.
            is_smoke = model.eq(1).And(one_of(quality, (5, 7, 10)).eq(0))
            keep = one_of(cloud, (1, 2)).And(one_of(quality, (0, 3, 11)).Or(is_smoke))
        return image.select("Optical_Depth_055").updateMask(keep).multiply(0.001)

    return Variable(screened, "1")


def merra2_pm25(image: Image) -> Image:
    """GMAO's sum, which takes sulfate as ammonium sulfate and has no nitrate."""
    total = image.select("SO4SMASS").multiply(132.14 / 96.06)
    for name in ("DUSMASS25", "OCSMASS", "BCSMASS", "SSSMASS25"):
        total = total.add(image.select(name))
    return total.multiply(MICROGRAMS_PER_KG)


def geos_cf_no2(image: Image) -> Image:
    """From a mole fraction to µg/m³, at the hour's own pressure and temperature."""
    moles = image.select("NO2").multiply(image.select("PS")).divide(image.select("T").multiply(GAS_CONSTANT))
    return moles.multiply(NO2_GRAMS_PER_MOL * 1e6)


def wind_speed(eastward: str, northward: str) -> Variable:
    return Variable(lambda image: image.select(eastward).hypot(image.select(northward)), "m s-1")


def relative_humidity(image: Image) -> Image:
    air, dew = (image.select(name).subtract(FREEZING_KELVIN) for name in ("temperature_2m", "dewpoint_temperature_2m"))
    deficit = dew.divide(dew.add(MAGNUS_KELVIN)).subtract(air.divide(air.add(MAGNUS_KELVIN)))
    return deficit.multiply(MAGNUS_SLOPE).exp().multiply(100).min(100)


def vegetation(index: str) -> Variable:
    """Without the pixels that are snow or cloud."""
    return Variable(lambda image: image.select(index).updateMask(image.select("SummaryQA").lte(1)).multiply(1e-4), "1")


def night_lights(image: Image) -> Image:
    """A pixel without a cloud-free night holds 0, which is not darkness."""
    return image.select("avg_rad").updateMask(image.select("cf_cvg").gt(0))


def population_density(image: Image) -> Image:
    """The source counts people in cells of one hectare."""
    return image.select("population_count").max(0).multiply(100)


def fire(image: Image) -> Image:
    return image.select("T21").gt(0)
