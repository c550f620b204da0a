"""A report, read by an HTML parser that knows nothing of how it was written."""

import re
from html.parser import HTMLParser

VOID = {"meta", "wbr"}
TAGS = VOID | {
    *("html", "head", "title", "body", "article", "style", "header", "footer", "section", "div"),
    *("h1", "h2", "p", "b", "span", "small", "pre", "ul", "li", "dl", "dt", "dd", "details"),
    *("summary", "figure", "figcaption", "table", "thead", "tr", "th", "td"),
    *("svg", "desc", "g", "rect", "line", "circle", "path", "text"),
}
LENGTHS = {"x", "y", "x1", "x2", "y1", "y2", "cx", "cy", "width", "height"}


class Element:
    def __init__(self, tag, attributes):
        self.tag, self.attributes, self.parts = tag, attributes, []

    @property
    def text(self):
        """Without the marks that hold right-to-left words in place."""
        joined = "".join(part if isinstance(part, str) else part.text for part in self.parts)
        return "" if self.tag == "style" else joined.replace("\u200e", "")

    def all(self, tag=None):
        for part in self.parts:
            if isinstance(part, Element):
                yield from [part] * (tag in (None, part.tag))
                yield from part.all(tag)

    def first(self, tag):
        return next(self.all(tag))

    def percent(self, attribute):
        return float(self.attributes[attribute].removesuffix("%"))

    def panel(self, heading):
        return next(one for one in self.all("section") if one.first("h2").text == heading)

    @property
    def rows(self):
        return [cells for row in self.all("tr") if (cells := list(row.all("td")))]


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element(None, {})]

    def handle_starttag(self, tag, attrs):
        self.open[-1].parts.append(element := Element(tag, dict(attrs)))
        self.open += [element] * (tag not in VOID)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].parts.append(data)


def read(html):
    """The page, once it is seen to be well formed, inert, self-contained and within its charts."""
    reader = _Reader()
    reader.feed(html)
    (page,) = reader.open
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]", html)
    for element in page.all():
        assert element.tag in TAGS
        for name, value in element.attributes.items():
            assert not re.match("on|src|href|xlink", name)
            if name in LENGTHS:
                size = float(value.removesuffix("%"))
                assert 0 <= size <= 100 if value.endswith("%") else abs(size) < 1e7
    (style,) = page.all("style")
    assert not re.search(r"url\(|@import|@font-face", style.parts[0])
    return page
