"""HTML and SVG as trees, so that whatever a name holds is written as text."""

from xml.etree.ElementTree import Element

from chaoszoo.evaluate.reports.text import printable


def tag(name: str, /, *children: Element | str, **attributes: str | float) -> Element:
    """`class_` stands for `class`, and `text_anchor` for `text-anchor`."""
    element = Element(name)
    for key, value in attributes.items():
        element.set(key.strip("_").replace("_", "-"), value if isinstance(value, str) else f"{round(value, 1):g}")
    for child in children:
        if not isinstance(child, str):
            element.append(child)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        else:
            element.text = (element.text or "") + printable(child)
    return element
