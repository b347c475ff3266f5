"""Seeded random pages, made of the markup and styles that the probe's tree has rules for and some that it has not."""

import random

STYLES = """<style>
.none{display:none} .ghost{visibility:hidden} .block{display:block} .inline{display:inline} .box{display:inline-block}
.flex{display:flex} .float{float:left} .out{position:absolute} .loud{text-transform:uppercase} .title{text-transform:capitalize}
.pre{white-space:pre-wrap} .lines{white-space:pre-line} .hand{cursor:pointer} .note::before{content:"Note: "}
.icon::after{content:"";display:inline-block} .clear::after{content:"";display:block} .count::before{content:counter(n)}
.cross{cursor:pointer;width:18px;height:18px} .cross::before{content:" ";position:absolute;width:2px;height:18px}
</style>"""
CLASSES = [
    "none",
    "ghost",
    "block",
    "inline",
    "box",
    "flex",
    "float",
    "out",
    "loud",
    "title",
    "pre",
    "lines",
    "hand",
    "note",
    "icon",
    "clear",
    "count",
]
ATTRIBUTES = [
    *(f"class={name}" for name in CLASSES),
    "id=ID",
    "title=Tip",
    "lang=fr",
    "hidden",
    "onclick=void(0)",
    "tabindex=0",
    "aria-hidden=true",
    'aria-label="A label"',
    "aria-current=page",
    "role=group",
    "role=status",
]
WORDS = [
    "alpha",
    "two words",
    " padded ",
    "ends ",
    " starts",
    "line\n  break",
    "naïve ß",
    "a&nbsp;b",
    "日本語",
    "x",
]
INLINE = [
    "span",
    "span",
    "span",
    "b",
    "i",
    "em",
    "strong",
    "code",
    "small",
    "mark",
    "time",
    "sub",
    "abbr",
    "del",
]
BLOCKS = [
    "div",
    "div",
    "div",
    "div",
    "section",
    "article",
    "aside",
    "header",
    "footer",
    "nav",
    "blockquote",
    "figure",
    "form",
    "main",
]
LEAVES = [
    "<br>",
    "long<wbr>word",
    " ",
    "<!---->",
    "<!----> ",
    " <!---->",
    "<img alt=Photo width=9 height=9>",
    '<img alt="" width=9 height=9>',
    '<svg width=9 height=9><path d="M0 0L9 9"/></svg>',
    "<svg width=9 height=9 aria-hidden=true></svg>",
    '<span class="cross box"></span>',
    '<span class="hand box" style="width:18px;height:18px"><i class=block></i></span>',
]
FIELDS = [
    "<label>Name <input value=Ada></label>",
    "<label for=ID>Mail</label> <input id=ID type=email required value=a@b.c>",
    "<input placeholder=Search type=search>",
    "<input disabled title=Off>",
    "<input type=checkbox checked>",
    "<label><input type=checkbox> Agree</label>",
    "<input type=password value=hunter22>",
    "<input type=submit>",
    "<select><option>One<option selected>Two</select>",
    "<textarea>Some text</textarea>",
]


class Markup:
    def __init__(self, seed):
        self.dice, self.ids = random.Random(seed), 0

    def unique(self, text):
        self.ids += 1
        return text.replace("ID", f"e{self.ids}")

    def tag(self, name, content, fixed=""):
        extra = self.dice.choice(ATTRIBUTES) if self.dice.random() < 0.25 else ""
        return f"<{name} {fixed} {self.unique(extra)}>{content}</{name}>"

    def several(self, make, most=3):
        return "".join(make() for _ in range(self.dice.randint(1, most)))

    def phrase(self, depth, in_control=False):
        def one():
            roll = self.dice.random()
            if roll < 0.5 or not depth:
                return self.dice.choice(WORDS)
            if roll < 0.62:
                return self.dice.choice(LEAVES)
            if roll < 0.85 or in_control:
                return self.tag(self.dice.choice(INLINE), self.phrase(depth - 1, in_control))
            if roll < 0.92:
                return self.tag("a", self.phrase(depth - 1, True), "href=/to")
            if roll < 0.98:
                state = self.dice.choice(["", "", "disabled", "aria-expanded=true", "aria-pressed=true"])
                return self.tag("button", self.phrase(depth - 1, True), state)
            return self.unique(self.dice.choice(FIELDS))

        return self.several(one)

    def block(self, depth):
        roll = self.dice.random()
        if roll < 0.4 or not depth:
            return self.tag(self.dice.choice(["p", "p", "div", "div", "h2", "pre"]), self.phrase(2))
        if roll < 0.48:
            return self.tag("ul", self.several(lambda: self.tag("li", self.phrase(2))))
        if roll < 0.51:
            rows = self.several(lambda: f"<tr><td>{self.phrase(1)}<td>{self.phrase(2)}")
            return f"<table>{self.dice.choice(['', '<thead><tr><th>A<th>B'])}<tbody>{rows}</table>"
        if roll < 0.53:
            state = self.dice.choice(["", "open"])
            return f"<details {state}><summary>More</summary>{self.block(depth - 1)}</details>"
        if roll < 0.56:
            return self.dice.choice(
                ["<hr>", "<div></div>", "\n  ", '<div class="cross out"></div>', "<div class=cross></div>"]
            )
        content = self.several(lambda: self.block(depth - 1) if self.dice.random() < 0.8 else self.phrase(1))
        return self.tag(self.dice.choice(BLOCKS), content)


def random_page(seed, blocks=60):
    markup = Markup(seed)
    # The notes keep one block's faults from the next, and the last one makes the page a large one.
    notes = "".join(f"<div role=note id=block{n}>{markup.block(2)}</div>" for n in range(blocks))
    return f"<title>Seed {seed}</title>{STYLES}{notes}<div role=note>{'<p>filler</p>' * 400}</div>"
