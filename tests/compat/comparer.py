"""Finds what, in today's answer, would break a program that was written for the release's.

An object may gain fields. All else must be equal, but for the places named here. A place is the
keys that lead to a value, without list positions, in an answer as Versions.answer() gives it.
"""

# Words for people, and values that differ from run to run. Only the type is promised.
ANY_VALUE = {
    "events.message",
    "events.pid",
    "events.root",
    "json.checks.message",
    "json.faults.message",
    "json.credentials.what",
    "json.files.conflict",
    "json.profile",
    "json.ruleset",
    "json.sessions.bytes",
    "json.sessions.message",
    "json.skipped.reason",
    "json.subjects.origin",
    "json.subjects.rule",
}
# Lists in a plan. Which items there are may change, but not what an item looks like.
ANY_ITEMS = {
    "json.bwrap",
    "json.farm",
    "json.mounts",
    "json.parameters",
    "json.rules",
    "json.warnings",
}
# Lists that may gain items, and must keep those of the release.
MORE_ITEMS = {"json.checks", "json.faults", "json.variablesRemoved", "json.variablesSet"}
# Fields that say something by being there at all, so they may not appear where they did not.
ONLY_SOMETIMES = {
    "json.files.conflict",
    "json.files.merged",
    "json.files.mode",
    "json.files.oldMode",
    "json.files.pathHex",
    "json.sessions.code",
    "json.sessions.pid",
}


def breaks(old, new, place=""):
    """A sentence for each break. The list is empty if the promise is kept."""
    if type(old) is not type(new):
        return [f"{place}: {old!r} became {new!r}, which has another type"]
    if place in ANY_VALUE:
        return []
    if isinstance(old, dict):
        return field_breaks(old, new, place)
    if isinstance(old, list):
        return item_breaks(old, new, place)
    return [] if old == new else [f"{place}: {old!r} became {new!r}"]


def item_breaks(old, new, place):
    if place in ANY_ITEMS:
        return shape_breaks(old, new, place)
    if place in MORE_ITEMS:
        lost = [item for item in old if all(breaks(item, other, place) for other in new)]
        return [f"{place}: {item!r} is not among {new!r}" for item in lost]
    if len(old) != len(new):
        return [f"{place}: {old!r} became {new!r}"]
    return [found for pair in zip(old, new) for found in breaks(*pair, place)]


def field_breaks(old, new, place):
    added = [f"{place}.{key}" for key in new if key not in old]
    found = [f"{inner} has appeared" for inner in added if inner in ONLY_SOMETIMES]
    for key, value in old.items():
        inner = f"{place}.{key}" if place else key
        found += breaks(value, new[key], inner) if key in new else [f"{inner} is gone"]
    return found


def shape_breaks(old, new, place):
    """Each new item needs the type of an old one, and so does each of its fields."""
    if not old:
        return []
    if not new and place != "json.warnings":
        return [f"{place} has become empty"]
    odd = [item for item in new if not any(has_shape(item, model) for model in old)]
    return [f"{place}: {item!r} looks like none of the release's items" for item in odd]


def has_shape(item, model, key=None):
    if isinstance(item, dict) and isinstance(model, dict):
        return all(name in item and has_shape(item[name], model[name], name) for name in model)
    if key == "source":  # It is null in most rules, and a path in a few.
        return item is None or isinstance(item, str)
    return type(item) is type(model)
