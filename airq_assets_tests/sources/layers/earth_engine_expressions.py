"""Evaluates the Earth Engine expressions that airq sends, on synthetic images that are functions of place.

It follows the documented behaviour that a connector can get wrong: masks, band names, the end of a date range,
composites of nothing, and nearest-neighbour sampling unless a reduction is asked for.
"""

import operator
from dataclasses import dataclass, field, replace

import numpy as np

BINARY = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "eq": operator.eq,
    "gt": operator.gt,
    "gte": operator.ge,
    "lte": operator.le,
    "and": np.ma.logical_and,
    "or": np.ma.logical_or,
    "min": np.ma.minimum,
    "max": np.ma.maximum,
    "hypot": np.ma.hypot,
    "bitwiseAnd": lambda values, mask: values.astype(int) & mask.astype(int),
    "rightShift": lambda values, bits: values // 2**bits,
}
REDUCERS = {"mean": np.ma.mean, "sum": np.ma.sum, "min": np.ma.min, "max": np.ma.max}


class ExpressionError(Exception):
    pass


@dataclass(frozen=True)
class Cells:
    longitude: np.ndarray
    latitude: np.ndarray
    width: float
    height: float


@dataclass(frozen=True)
class Image:
    bands: dict
    """Name to a function of `Cells` that gives a masked array."""
    properties: dict = field(default_factory=dict)
    cell: float = 1.0

    def each(self, change):
        return replace(self, bands={name: _then(band, change) for name, band in self.bands.items()})


def _then(band, change):
    return lambda cells: change(band(cells), cells)


def band_of(values):
    """From a number, or a function of longitude and latitude. NaN is masked."""

    def band(cells):
        found = values(cells.longitude, cells.latitude) if callable(values) else values
        return np.ma.masked_invalid(np.broadcast_to(found, cells.longitude.shape).astype(float))

    return band


def evaluate(expression, assets):
    def value(node, names):
        ((kind, content),) = node.items()
        if kind == "constantValue":
            return content
        if kind == "valueReference":
            return value(expression["values"][content], names)
        if kind == "argumentReference":
            return names[content]
        if kind == "arrayValue":
            return [value(item, names) for item in content["values"]]
        if kind == "functionDefinitionValue":
            body, (name,) = expression["values"][content["body"]], content["argumentNames"]
            return lambda argument: value(body, names | {name: argument})
        arguments = {name: value(argument, names) for name, argument in content.get("arguments", {}).items()}
        return _call(content["functionName"], arguments, assets)

    return value(expression["values"][expression["result"]], {})


def _call(function, given, assets):
    group, _, name = function.partition(".")
    if name == "load":
        if given["id"] not in assets:
            raise ExpressionError(f"{function}: {group} asset '{given['id']}' not found.")
        return assets[given["id"]] if group == "ImageCollection" else assets[given["id"]][0]
    if group == "Image":
        return _image_call(name, given)
    if group == "Filter":
        return _filter(name, given)
    if group == "reduce" or name == "mosaic":
        return _composite(name, given["collection"])
    return {
        "Collection.filter": lambda: list(filter(given["filter"], given["collection"])),
        "Collection.map": lambda: list(map(given["baseAlgorithm"], given["collection"])),
        "Collection.limit": lambda: given["collection"][: given["limit"]],
        "Collection.size": lambda: len(given["collection"]),
        "AggregateFeatureCollection.array": lambda: [
            image.properties[given["property"]]
            for image in given["collection"]
            if given["property"] in image.properties
        ],
        "List.distinct": lambda: list(dict.fromkeys(given["list"])),
        "DateRange": lambda: (given["start"], given["end"]),
        "Projection": lambda: given,
        "Feature": lambda: given,
        "GeometryConstructors.Rectangle": lambda: given,
        "Reducer.mean": lambda: "mean",
    }[function]()


def _filter(name, given):
    if name == "intersects":
        return lambda image: image.properties.get("touches_region", True)
    if name == "dateRangeContains":
        start, end = given["leftValue"]
        return lambda image: start <= image.properties.get(given["rightField"], -np.inf) < end
    test, key = {"equals": operator.eq, "lessThan": operator.lt}[name], given["leftField"]
    return lambda image: key in image.properties and test(image.properties[key], given["rightValue"])


def _composite(name, images):
    def combined(band):
        def at(cells):
            stack = np.ma.stack([image.bands[band](cells) for image in images])
            if name != "mosaic":
                return REDUCERS[name](stack, axis=0)
            top = stack[0]
            for layer in stack[1:]:
                top = np.ma.where(np.ma.getmaskarray(layer), top, layer)
            return top

        return at

    return Image({band: combined(band) for band in (images[0].bands if images else ())})


def _image_call(name, given):
    if name == "constant":
        return Image({"constant": band_of(given["value"])})
    if name == "addBands":
        return replace(given["dstImg"], bands=given["dstImg"].bands | given["srcImg"].bands)
    image = next(given[key] for key in ("input", "image", "image1", "value") if key in given)
    if not image.bands:
        raise ExpressionError(f"Image.{name}: If one image has no bands, the other must also have no bands.")
    if name in BINARY:
        return image.each(lambda values, cells: BINARY[name](values, _only(given["image2"])(cells)).astype(float))
    if name == "select":
        for band in set(given["bandSelectors"]) - image.bands.keys():
            raise ExpressionError(f"Image.select: Band pattern '{band}' did not match any bands.")
        return replace(image, bands={band: image.bands[band] for band in given["bandSelectors"]})
    if name == "rename":
        return replace(image, bands=dict(zip(given["names"], image.bands.values(), strict=True)))
    if name == "setDefaultProjection":
        return replace(image, cell=given["crsTransform"][0])
    if name == "reduceResolution":
        limit = given.get("maxPixels", 64)
        return replace(image, bands={band: _reduced(at, image.cell, limit) for band, at in image.bands.items()})
    changes = {
        "toFloat": lambda values, _: values,
        "exp": lambda values, _: np.ma.exp(values),
        "updateMask": lambda values, cells: np.ma.masked_where(_only(given["mask"])(cells).filled(0) == 0, values),
        "unmask": lambda values, cells: np.ma.array(np.where(values.mask, _only(given["value"])(cells), values.data)),
        "remap": lambda values, _: np.ma.array(
            np.select([values.data == code for code in given["from"]], given["to"], given["defaultValue"]),
            mask=values.mask,
        ),
    }
    return image.each(changes[name])


def _only(image):
    (band,) = image.bands.values()
    return band


def _reduced(band, cell, most_pixels):
    def at(cells):
        count = max(round(cells.width / cell), 1)
        if count**2 > most_pixels:
            raise ExpressionError("Image.reduceResolution: Too many input pixels per output pixel.")
        offsets = (np.arange(count) + 0.5) / count - 0.5
        across, up = (np.reshape(axis, (-1, 1, 1)) for axis in np.meshgrid(offsets, offsets))
        fine = Cells(cells.longitude + across * cells.width, cells.latitude + up * cells.height, cell, cell)
        return band(fine).mean(axis=0)

    return at
