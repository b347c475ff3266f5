"""An action is answered when its own work has ended, and is credited with nothing else."""

import threading

import pytest
from websockets.sync.server import serve

from tests.support.agent import verdict

CHANGED = ("changed", "tree_delta", "proceed")
NO_EFFECT = ("no_effect", "delivered_no_change", "confirm")
NOISE = {
    "clock": "setInterval(() => noise.textContent = 'noise ' + ++beats, 15)",
    "frames": "(function draw() { noise.textContent = 'noise ' + ++beats; requestAnimationFrame(draw) })()",
    "poller": "(async () => { for (;;) { await fetch('/poll?ms=20'); noise.textContent = 'noise ' + ++beats } })()",
    "feed": "setInterval(() => { noise.insertAdjacentHTML('beforeend', `<p><b>noise</b> ${++beats}</p>`); if (beats > 4) noise.firstChild.remove() }, 20)",
    "title": "setInterval(() => document.title = 'noise ' + ++beats, 15)",
}


def page(handler, setup=""):
    return (
        "<button id=go>Go</button><p id=out>Before</p><div id=noise></div><script>beats = 0;"
        "const done = () => out.textContent = 'After', soon = () => setTimeout(done, 120), wait = ms => new Promise(ok => setTimeout(ok, ms));"
        f"{setup}; go.onclick = async () => {{ {handler} }}</script>"
    )


@pytest.mark.parametrize(
    ("handler", "setup"),
    [
        ("setTimeout(done, 700)", ""),
        ("await wait(150); await wait(150); done()", ""),
        ("let n = 0; const id = setInterval(() => ++n == 4 && (clearInterval(id), done()), 50)", ""),
        ("requestAnimationFrame(() => requestAnimationFrame(soon))", ""),
        ("requestIdleCallback(soon)", ""),
        ("scheduler.postTask(done, {delay: 200})", ""),
        ("await scheduler.yield(); soon()", ""),
        ("port2.postMessage(1)", "const {port1, port2} = new MessageChannel; port1.onmessage = soon"),
        ("postMessage(1)", "onmessage = soon"),
        ("await (await fetch('/x?ms=1200&body=1')).json(); soon()", ""),
        ("const x = new XMLHttpRequest; x.open('GET', '/x?ms=200'); x.onload = soon; x.send()", ""),
        ("await out.animate({opacity: 0.5}, 250).finished; done()", ""),
        (
            "out.style.translate = '9px'",
            "out.style.cssText = 'translate:0;transition:translate .25s'; out.ontransitionend = done",
        ),
        ("const r = new FileReader; r.onload = soon; r.readAsText(new Blob(['x']))", ""),
        ("indexedDB.open('d' + Math.random()).onsuccess = soon", ""),
        ("await crypto.subtle.digest('SHA-1', new Uint8Array(9)); soon()", ""),
        (
            "worker.postMessage(1)",
            "const worker = new Worker(URL.createObjectURL(new Blob(['onmessage = () => setTimeout(() => postMessage(1), 200)']))); worker.onmessage = done",
        ),
        (
            "new Worker('/w?header=Content-Type:text/javascript&body=setTimeout(postMessage,200,1)').onmessage = done",
            "",
        ),
        ("await import('/chunk?ms=250&body=1&header=Content-Type:text/javascript'); done()", ""),
        (
            "const s = document.createElement('script'); s.src = '/s?ms=250'; s.onload = done; document.head.append(s)",
            "",
        ),
        ("const i = new Image; i.onerror = done; i.src = '/i?ms=250'", ""),
        ("out.textContent = 'Busy'; const i = new Image; i.src = '/i?ms=250'; i.onerror = soon", ""),
        ("setTimeout('out.textContent = `After`', 200)", ""),
        ("out.animate({color: 'red'}, 250).onfinish = soon", ""),
        ("await document.startViewTransition(() => noise.append('x')).finished; soon()", ""),
        ("scrollTo({top: 2000, behavior: 'smooth'})", "noise.style.height = '4000px'; onscrollend = soon"),
        ("await new FontFace('a', 'url(/font?ms=250)').load().catch(soon)", ""),
        ("await new Blob(['x']).stream().pipeTo(new WritableStream({close: () => wait(150)})); soon()", ""),
        (
            "const {port1, port2} = new MessageChannel; port1.onmessage = done; worker.postMessage(1, [port2])",
            "const worker = new Worker(URL.createObjectURL(new Blob(['onmessage = e => setTimeout(() => e.ports[0].postMessage(1), 200)'])))",
        ),
        ("location.hash = 'next'", "onhashchange = soon"),
        ("document.startViewTransition(done)", ""),
        (
            "out.style.width = '50px'",
            "new ResizeObserver(([e]) => e.contentRect.width == 50 && soon()).observe(out)",
        ),
    ],
)
def test_work_carried_into_later_tasks(agent, handler, setup):
    agent.open(page(handler, setup))
    reply = agent.click(selector="#go")
    assert verdict(reply) == CHANGED and '"After"' in reply["delta"]


def test_a_broadcast_is_waited_for_only_when_nothing_else_happened(agent):
    worker = "c = new BroadcastChannel(`b`); c.onmessage = () => setTimeout(() => c.postMessage(1), 200); postMessage(1)"
    setup = (
        f"new Worker(URL.createObjectURL(new Blob(['{worker}']))).onmessage = () => beats++;"
        "const line = new BroadcastChannel('b'), unheard = new BroadcastChannel('c'); line.onmessage = done"
    )
    agent.open(
        page(
            "if (window.told) { noise.append('Told'); unheard.postMessage(1) } else line.postMessage(1)",
            setup,
        )
    )
    agent.wait(js="beats")
    reply = agent.click(selector="#go")
    assert verdict(reply) == CHANGED and '"After"' in reply["delta"]
    agent.js("told = true")
    reply = agent.click(selector="#go")
    assert verdict(reply) == CHANGED and "pending" not in reply


def test_a_rejection_in_anothers_task_is_not_the_actions(agent):
    # The action lets the page's own request go, and lasts until that has rejected.
    handler = "done(); new Image().src = '/i?ms=150&release=theirs'; await fetch('/x?hold=ours')"
    setup = "fetch('/x?hold=theirs').then(() => { fetch('/x?ms=150&release=ours'); throw Error(++beats) })"
    agent.open(page(handler, setup))
    reply = agent.click(selector="#go")
    assert verdict(reply) == CHANGED and "errors" not in reply and agent.js("beats") == 1


def test_a_page_that_has_replaced_the_methods_of_arrays(agent):
    setup = "Array.from = items => [...items]; Array.prototype.entries = Array.prototype.slice"
    agent.open(page("scheduler.postTask(soon)", setup))
    assert verdict(agent.click(selector="#go")) == CHANGED
    assert agent.js("[out]")[0]["text"] == "After"


def test_a_service_workers_answer(agent, site):
    worker = site.file(b"onmessage = e => setTimeout(() => e.source.postMessage(1), 200)", "text/javascript")
    setup = f"navigator.serviceWorker.register('{worker}', {{scope: '/page/nowhere'}}).then(r => window.helper = r)"
    agent.open(page("navigator.serviceWorker.onmessage = done; helper.active.postMessage(1)", setup))
    agent.wait(js="window.helper?.active")
    assert '"After"' in agent.click(selector="#go")["delta"]
    agent.js("helper.unregister()")


@pytest.mark.parametrize("origin", ["$HERE", "$OTHER"])
def test_work_handed_to_a_hidden_frame(agent, site, origin):
    inner = site.page(
        "<script>onmessage = async e => e.source.postMessage((await fetch('/pay?ms=200&status=402', {method: 'POST'})).status, '*')</script>"
    )
    handler = "out.textContent = 'Busy'; frames[0].postMessage(1, '*')"
    agent.open(page(handler, "onmessage = done") + f"<iframe hidden src={origin}{inner}></iframe>")
    reply = agent.click(selector="#go")
    assert reply["verdict_reason"] == "request_failed" and '"After"' in reply["delta"]


def test_a_hidden_frames_heartbeat_is_not_the_actions(agent, site):
    inner = site.page(
        "<script>onmessage = async e => e.source.postMessage((await fetch('/seen?ms=30')).ok, '*')</script>"
    )
    setup = "setInterval(() => frames[0].postMessage(1, '*'), 60); onmessage = () => beats++"
    agent.open(page("await wait(200)", setup) + f"<iframe hidden src=$OTHER{inner}></iframe>")
    agent.wait(js="beats > 8")
    reply = agent.click(selector="#go")
    assert verdict(reply) == NO_EFFECT and "requests" not in reply


@pytest.mark.parametrize(
    ("handler", "setup"),
    [
        ("await fetched; done()", "go.onpointerover = () => fetched = fetch('/next?ms=300'); beats = 9"),
        (
            "queue.push(done)",
            "queue = []; setInterval(() => { beats++; queue.splice(0).forEach(job => job()) }, 200)",
        ),
    ],
)
def test_work_that_another_carries_on_is_not_called_no_effect(agent, handler, setup):
    agent.open(page(handler, setup))
    agent.hover(selector="#out")
    agent.wait(js="beats > 1")
    reply = agent.click(selector="#go")
    assert verdict(reply) == ("unknown", "unattributed_change", "inspect") and '"After"' in reply["delta"]


@pytest.mark.parametrize("noise", NOISE)
def test_background_is_neither_credited_nor_waited_for(agent, noise):
    agent.open(page("if (window.armed) soon()", NOISE[noise]))
    agent.wait(js="beats > 8")
    idle = agent.click(selector="#go")
    assert verdict(idle) == NO_EFFECT and "pending" not in idle and "requests" not in idle
    agent.js("armed = true")
    reply = agent.click(selector="#go")
    assert verdict(reply) == CHANGED and "After" in reply["delta"] and "noise" not in reply["delta"]
    assert reply["background"] > 0


@pytest.mark.parametrize(
    "arriving",
    [
        "<script async src='/s?hold=GATE&header=Content-Type:text/javascript&body=done()'></script>",
        "<script>import('/m?hold=GATE&header=Content-Type:text/javascript').then(done)</script>",
        "<img src='/i?hold=GATE' alt='' onerror='done()'>",
        "<script>a = noise.animate({opacity: 1}, 1e6); a.onfinish = done; fetch('/x?hold=GATE').then(() => a.finish())</script>",
    ],
)
def test_what_was_on_its_way_already_is_not_credited(agent, site, arriving):
    gate = f"arriving{len(arriving)}"
    later = arriving.replace("GATE", gate).replace("</", "<\\/")
    agent.open(page(f"await fetch('/open?release={gate}'); await wait(300)"))
    agent.js(f'void document.body.append(document.createRange().createContextualFragment("{later}"))')
    reply = agent.click(selector="#go")
    assert reply["next"] == "confirm" and '"After"' in reply["delta"]


def test_a_change_that_is_anothers(agent, site):
    agent.open(
        page(
            "await wait(400)",
            "(async () => { while (!window.pressed) await wait(10); await wait(30); done() })(); onpointerdown = () => pressed = true",
        )
    )
    reply = agent.click(selector="#go")
    assert verdict(reply) == ("unknown", "unattributed_change", "inspect") and "After" in reply["delta"]


@pytest.mark.parametrize(
    ("handler", "reason", "key", "shown"),
    [
        ("done(); fetch('/save?status=503&key=k3y', {method: 'PUT'})", "request_failed", "requests", "503"),
        ("done(); fetch('/list?status=404')", "request_failed", "requests", "404"),
        ("done(); fetch('$OTHER/ad?status=404', {mode: 'no-cors'})", "tree_delta", "requests", "/ad"),
        (
            "done(); const c = new AbortController; fetch('/x?ms=500', c).catch(() => {}); c.abort()",
            "tree_delta",
            "requests",
            "aborted",
        ),
        (
            "done(); await fetch('$OTHER/pay?status=500', {method: 'POST'}).catch(() => wait(50))",
            "request_failed",
            "requests",
            "500",
        ),
        ("fetch('/save', {method: 'POST'})", "request_sent", "requests", "POST"),
        ("done(); await wait(50); null.x", "page_threw", "errors", "TypeError"),
        ("done(); await import('/chunk?ms=100&status=404')", "page_threw", "errors", "imported module"),
        ("noise.role = 'alert'; noise.textContent = 'Refused'", "page_alerted", "alerts", "Refused"),
        (
            "noise.role = 'alert'; noise.textContent = 'Refused'; await wait(150); noise.textContent = ''",
            "page_alerted",
            "transient",
            "Refused",
        ),
        (
            "noise.innerHTML = '<p role=status>Copied</p>'; await wait(150); noise.textContent = ''",
            "transient_change",
            "transient",
            "Copied",
        ),
        ("done(); setTimeout(done, 2000)", "still_working", "pending", "timer"),
        ("done(); setTimeout(done, 9000)", "tree_delta", "pending", "timer"),
    ],
)
def test_what_the_work_came_to(agent, handler, reason, key, shown):
    agent.open(page(handler))
    reply = agent.click(selector="#go")
    assert reply["verdict_reason"] == reason and shown in str(reply[key]) and "k3y" not in str(reply)


def test_a_field_marked_invalid(agent):
    agent.open(
        "<input aria-label=Age aria-describedby=why oninput='setTimeout(() => { this.ariaInvalid = true; why.textContent = `Too young` }, 100)'><p id=why></p>"
    )
    reply = agent.fill(selector="input", value="3")
    assert (
        verdict(reply) == ("changed", "page_alerted", "confirm")
        and reply["invalid"][0]["message"] == "Too young"
    )


def test_a_complaint_of_the_pages_own(agent):
    agent.open("<input aria-label=Name oninput='setCustomValidity(`Taken`); reportValidity()'>")
    reply = agent.fill(selector="input", value="ada")
    assert (reply["verdict_reason"], reply["alerts"]) == ("page_alerted", ["Name: Taken"])


@pytest.mark.parametrize(
    ("veil", "lift", "reason"),
    [
        ("noise.style.opacity = 0", "noise.style.opacity = 1", "page_alerted"),
        ("noise.ariaHidden = true", "noise.ariaHidden = false", "page_alerted"),
        ("document.body.ariaHidden = true", "document.body.ariaHidden = false", "tree_delta"),
    ],
)
def test_an_alert_that_was_kept_ready(agent, veil, lift, reason):
    agent.open(page(f"done(); {lift}", f"noise.role = 'alert'; noise.textContent = 'Refused'; {veil}"))
    assert agent.click(selector="#go")["verdict_reason"] == reason


def test_a_handler_that_only_throws(agent):
    agent.open(page("null.x"))
    reply = agent.click(selector="#go")
    assert verdict(reply) == NO_EFFECT and "see errors" in reply["verdict_hint"] and reply["errors"]


def test_nothing_yet_but_a_timer(agent):
    agent.open(page("setTimeout(done, 20000)"))
    assert verdict(agent.click(selector="#go")) == ("unknown", "still_working", "inspect")


@pytest.mark.parametrize(("status", "reason"), [(200, "tree_delta"), (500, "request_failed")])
def test_a_late_answer(agent, site, status, reason):
    agent.open(page(f"await fetch('/save?hold=late{status}&status={status}'); done()"))
    assert verdict(agent.click(selector="#go", settle_ms=100, id="first")) == (
        "unknown",
        "still_working",
        "inspect",
    )
    assert "late" not in agent.text()
    site.release(f"late{status}")
    (late,) = agent.wait(text="After")["late"]
    assert (late["cmd"], late["id"], late["verdict_reason"]) == (
        "click",
        "first",
        reason,
    ) and "After" in late["delta"]
    assert "late" not in agent.text()


def test_a_value_dropped_while_another_is_filled(agent, site):
    agent.open("<input id=a oninput=\"fetch('/check?hold=drop').then(() => value = '')\"><input id=b>")
    assert agent.fill(selector="#a", value="one", settle_ms=100)["next"] == "confirm"
    assert verdict(agent.fill(selector="#b", value="two")) == CHANGED
    site.release("drop")
    assert [each["verdict"] for each in agent.wait(js="!a.value")["late"]] == ["not_kept"]


def test_a_redirect_after_a_save(agent, site):
    agent.open(
        page(
            f"await fetch('/save?ms=100', {{method: 'POST'}}); await wait(300); location = '{site.page('<h1>Thanks</h1>')}'"
        )
    )
    reply = agent.click(selector="#go")
    assert (
        reply["verdict"] == "navigated"
        and "Thanks" in reply["delta"]
        and reply["requests"][0]["status"] == 200
    )


def test_a_socket_reply(agent):
    def echo(socket):
        for message in socket:
            threading.Timer(0.2, socket.send, [message]).start()

    with serve(echo, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        agent.open(
            page(
                "link.send('x')",
                f"link = new WebSocket('ws://127.0.0.1:{server.socket.getsockname()[1]}'); link.onmessage = done",
            )
        )
        agent.wait(js="link.readyState == 1")
        assert "After" in agent.click(selector="#go")["delta"]
        agent.open("")


def test_a_change_that_leaves_no_record_is_still_found(agent):
    agent.open(
        page(
            "inner.ariaLabel = 'After'",
            "customElements.define('x-y', class extends HTMLElement { constructor() { super(); window.inner = this.attachInternals(); inner.role = 'img'; inner.ariaLabel = 'Old' } }); noise.innerHTML = '<x-y>.</x-y>'",
        )
    )
    assert "After" in agent.click(selector="#go")["delta"]


def test_without_the_tracker(untracked):
    agent = untracked
    agent.open(page("if (window.armed) { await fetch('/save?ms=700&status=500'); soon() }", NOISE["clock"]))
    idle = agent.click(selector="#go")
    assert (verdict(idle), idle["watch"]) == (NO_EFFECT, "window")
    agent.js("armed = true")
    reply = agent.click(selector="#go")
    assert (
        reply["verdict_reason"] == "request_failed"
        and "After" in reply["delta"]
        and "noise" not in reply["delta"]
    )


def test_the_tracker_leaves_no_trace(agent):
    agent.open("")
    assert agent.js(
        "[setTimeout.name, setTimeout.length, fetch.name, XMLHttpRequest.prototype.constructor === XMLHttpRequest]"
    ) == ["setTimeout", 1, "fetch", True]
    assert agent.js("new Promise(ok => setTimeout(function (a) { ok([this === window, a]) }, 0, 7))") == [
        True,
        7,
    ]
    assert agent.js("typeof probe + typeof delivered") == "undefinedundefined"


def test_a_busy_action_has_a_short_reply(agent):
    agent.open(
        page(
            "noise.remove(); for (let n = 0; n < 20; n++) await fetch('/read'); await fetch('/write?status=409', {method: 'PUT'})",
            "noise.role = 'menu'; noise.innerHTML = '<p>Item</p>'.repeat(30)",
        )
    )
    reply = agent.click(selector="#go", settle_ms=20_000)
    assert (len(reply["requests"]), reply["more_requests"], reply["requests"][-1]["status"]) == (8, 13, 409)
    assert (
        reply["changed"]["removed"] == 31
        and reply["delta"].count("\n") == 2
        and "30 lines inside" in reply["delta"]
    )


@pytest.mark.parametrize(
    ("holder", "tick"),
    [
        ("<div id=feed></div>", "feed.insertAdjacentHTML('beforeend', `<p><b>news</b> ${++beats}</p>`)"),
        ("<div id=feed></div>", "feed.textContent = 'news ' + ++beats"),
        ("<ul id=feed></ul>", "feed.insertAdjacentHTML('afterbegin', `<li>news ${++beats}`)"),
        ("<table><tbody id=feed></table>", "feed.insertRow().insertCell().append('news ' + ++beats)"),
        ("<section><div id=feed aria-live=polite></div></section>", "feed.append('news ' + ++beats)"),
        (
            "<div id=feed></div>",
            "feed.innerHTML += `<p>news ${++beats}</p>`; if (beats > 2) feed.firstChild.remove()",
        ),
    ],
)
def test_a_feed_whose_first_ticks_fall_inside_a_click(agent, holder, tick):
    setup = f"setInterval(() => {{ if (window.begun) {{ {tick} }} }}, 10)"
    agent.open(holder + page("begun = true", setup))
    assert verdict(agent.click(selector="#go")) == ("unknown", "unattributed_change", "inspect")
