"""One flow with many kinds of verdict, which every front must judge alike."""

FORM = """<title>Form</title><input id=kept aria-label=Kept><input id=lost aria-label=Lost oninput="value = ''">
<button id=works onclick="textContent = 'Done'">Works</button><button id=dead>Dead</button>
<button id=fails onclick="fetch('/save?status=500')">Fails</button><a href=/next?body=Next>Next</a>"""
FLOW = [
    ("fill", {"selector": "#kept", "value": "Ada"}),
    ("fill", {"selector": "#lost", "value": "Ada"}),
    ("click", {"selector": "#works"}),
    ("click", {"selector": "#dead"}),
    ("click", {"selector": "#fails"}),
    ("click", {"selector": "a"}),
]
