import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from turbohtml import parse

from labkit import render
from tests.jupyterlab import browser_page

PIXEL = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="
ACTIVE = [
    "<script>document.title = 'ran'</script>",
    "<img src=x onerror=\"document.title = 'ran'\">",
    '<img src="figure.png">',
    '<a href="javascript:document.title = 1">link</a>',
    '<div style="position: fixed; inset: 0" id="total" class="answer">cover</div>',
    "<style>body { display: none }</style>",
    "<iframe srcdoc='x'></iframe><form><input></form>",
    "</div></main>",
    r"$\text{<script>document.title = 'ran'</script>}$",
    r"$\href{javascript:1}{x} \style{position: fixed}{y} \hspace{-90em}$",
]


def shown(data):
    return render.output({"output_type": "display_data", "data": data})


def assert_inert(html):
    page = parse(f"<main>{html}</main>")
    assert not page.select("script, style, iframe, form, [style], [id], [onerror], .answer")
    assert not page.select("[src]:not([src^='data:image/']), [href^=javascript], [width^='-']")


@pytest.mark.parametrize(
    "text",
    [
        "| a |\n|---|\n| $P(x|y)$ |",
        "So\n$$\na\n- b\n$$\nand on",
        r"\begin{aligned} a &= b \\ &= c \end{aligned}",
        r"$$\begin{aligned} a &= b \\ &= c \end{aligned}$$",
        r"\\(a_1 * b_2 * c\\)",
        "`d$x` and `d$y` cost \\$5, but $ a < b $",
        "<details><summary>Hint</summary>$x^2$</details>",
    ],
)
def test_finds_maths_where_jupyterlab_does(text):
    page = parse(render.markdown(text))
    [formula] = page.select("math")
    assert not set(formula.text) & set("&$\\")
    assert not page.select("li, em")


@pytest.mark.parametrize("text", ["```\n$a$\n\n$b$\n```", "    $a$", r"$\frac{$", "$5\n\nor $6"])
def test_code_prices_and_bad_tex_stay_text(text):
    html = render.markdown(text)
    assert "<math" not in html
    assert html.count("$") == text.count("$")


def test_attachments_are_embedded():
    html = render.markdown("![a](<attachment:é 1.png>)", {"é 1.png": {"image/gif": PIXEL}})
    assert f'src="data:image/gif;base64,{PIXEL}"' in html


def test_outputs():
    error = {"output_type": "error", "traceback": ["\x1b[31mValueError\x1b[0m: <b>"]}
    assert "ValueError: &lt;b&gt;" in render.output(error)
    assert "\n100%</pre>" in render.output({"output_type": "stream", "text": ["1%\r", "100%\n"]})
    assert PIXEL in shown({"image/gif": PIXEL, "text/plain": "<Figure>"})
    assert "data:image/svg+xml;base64," in shown({"image/svg+xml": ["<svg>", "</svg>"]})
    assert "<math" in shown({"text/latex": "$x$"})
    assert "only in JupyterLab" in shown({render.WIDGET: {}, "text/plain": "VBox()"})
    assert shown({"application/javascript": "alert(1)", "text/plain": "<Javascript>"}) == ""
    assert "check check-right" in shown({"text/html": '<div class="check check-right">Yes</div>'})


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*ACTIVE, *'$`\\"<>\n\ud800\ue000\ue001', "3c", "![", "](x)"])))
def test_any_text_is_inert(pieces):
    text = "".join(pieces)
    assert_inert(render.markdown(text) + render.code(text))
    for kind in ("text/html", "text/plain", "image/png", "image/svg+xml"):
        assert_inert(shown({kind: text}))


def test_a_page_fits_a_phone_and_fetches_nothing(tmp_path):
    wide = ["x" * 400, "$$" + "a + " * 100 + "b$$", "|a" * 60 + "|\n" + "|-" * 60 + "|"]
    cells = [
        {"cell_type": kind, "source": s} for s in ACTIVE + wide for kind in ("markdown", "code")
    ]
    path = tmp_path / "page.html"
    path.write_text(render.page("</title>", "".join(map(render.cell, cells))), encoding="utf-8")
    with browser_page(width=360) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.title() == "</title>"
        assert page.locator("main > .cell").count() == len(cells)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert requests == [path.as_uri()]


@pytest.mark.parametrize(
    "answer", ["since p0<p1 and B>1", "if a<b and c>d", "<script>alert(1)</script>", "<my answer>"]
)
def test_what_only_looks_like_a_tag_stays_text(answer):
    assert html.escape(answer) in render.markdown(answer)
