"""The tracker works whatever a page does to the built-ins, and its faults never reach the page."""

import pytest

from tests.support.agent import verdict

# The page takes what it needs first. Each round then replaces one built-in, uses every road that the tracker
# follows, and puts the built-in back. A replacement notes that it was used, which only the tracker can have done.
REPLACING = """<button id=go>Go</button><p id=out></p><input id=field><script>
const {apply, ownKeys, defineProperty, getOwnPropertyDescriptor} = Reflect;
const own = (owner, name) => owner[name].bind(owner);
const later = own(window, 'setTimeout'), cancel = own(window, 'clearTimeout'), get = own(window, 'fetch');
const frame = own(window, 'requestAnimationFrame'), unframe = own(window, 'cancelAnimationFrame');
const Channel = MessageChannel, Xhr = XMLHttpRequest, {open, abort} = Xhr.prototype, post = MessagePort.prototype.postMessage;
const store = own(sessionStorage, 'setItem'), listen = own(out, 'addEventListener'), signal = own(AbortSignal, 'timeout');
const worker = own(new Worker('data:text/javascript,'), 'postMessage'), roll = own(window, 'scrollTo'), idle = () => {};
const OWNERS = ['Array', 'String', 'Number', 'Object', 'Function', 'RegExp', 'Promise', 'Map', 'Set', 'WeakMap', 'WeakSet', 'Math',
  'JSON', 'Reflect', 'Symbol', 'URL', 'EventTarget', 'Event', 'MessagePort', 'Storage', 'Performance', 'Node', 'Document', 'TextDecoder'];
const iterators = [[], new Map, new Set].map(each => Object.getPrototypeOf(each.values()));
const owners = [window, ...iterators, ...OWNERS.flatMap(name => [window[name], window[name].prototype ?? {}])];
const builtins = owners.flatMap(owner => ownKeys(owner).map(key => ({owner, key, was: getOwnPropertyDescriptor(owner, key)})))
  .filter(({key, was}) => was.configurable && key !== 'constructor' && (typeof was.value === 'function' || OWNERS.includes(key)))
  .map(each => ({...each, name: String(each.key)}));
const {port1} = new Channel, xhr = new Xhr;
let used = '', rounds = 0;
function replace(builtin) {
  defineProperty(builtin.owner, builtin.key, {value: new Spy(idle, {get: note(builtin), apply: note(builtin), construct: note(builtin)})});
}
const Spy = Proxy, note = builtin => () => { used += ' ' + builtin.name; throw 'replaced' };
const restore = builtin => defineProperty(builtin.owner, builtin.key, builtin.was);
function eachInTurn() {
  for (let at = 0; at < builtins.length; at++, rounds++) {
    replace(builtins[at]);
    cancel(later(idle, 5)); unframe(frame(idle)); apply(open, xhr, ['get', '/x']); apply(abort, xhr, []);
    store('round', at); listen('click', idle); signal(1); worker(1); roll(0, 0); field.value = ''; apply(post, port1, [1]);
    restore(builtins[at]);
  }
}
function allAtOnce() { for (let at = 0; at < builtins.length; at++) replace(builtins[at]) }
function restoreAll() { for (let at = 0; at < builtins.length; at++) restore(builtins[at]) }
const save = () => later(async () => { await get('/save?status=500', {method: 'POST'}); out.textContent = 'Done' }, 30);
</script>"""


def test_each_builtin_replaced_in_turn(agent):
    agent.open(REPLACING + "<script>go.onclick = () => { eachInTurn(); save() }</script>")
    reply = agent.click(selector="#go")
    assert agent.js("used") == "" and agent.js("rounds") > 1000
    assert verdict(reply) == ("changed", "request_failed", "confirm") and '"Done"' in reply["delta"]


def test_all_builtins_replaced_for_a_whole_action(agent):
    agent.open(
        REPLACING + "<button id=back onclick=restoreAll()>Back</button>"
        "<script>go.onclick = () => { allAtOnce(); save() }</script>"
    )
    reply = agent.click(selector="#go")
    agent.click(selector="#back")
    assert agent.js("used") == ""
    assert verdict(reply) == ("changed", "request_failed", "confirm") and '"Done"' in reply["delta"]


@pytest.mark.parametrize(
    "own",
    [
        "<script>const URL = 1, Set = 2, Math = 3, Proxy = 4</script>",
        "<img name=baseURI><img name=readyState>",
    ],
)
def test_names_that_hide_a_builtin(agent, own):
    save = "setTimeout(() => fetch('/save?status=500', {method: 'POST'}), 30)"
    agent.open(f'{own}<button id=go onclick="{save}">Go</button>')
    assert verdict(agent.click(selector="#go")) == ("changed", "request_failed", "confirm")


def test_a_fault_is_kept_from_the_page_and_shows_in_the_verdict(agent, site):
    agent.open(
        "<button id=go>Go</button><button id=next onclick=out.append(1)>Next</button><p id=out></p><script>"
        "reads = 0; onerror = () => window.threw = true;"
        "go.onclick = () => { fetch('/once', {get method() { if (reads++) throw 1; return 'POST' }})"
        ".then(response => window.answer = response.status); out.append('Sent') }</script>"
    )
    assert verdict(agent.click(selector="#go")) == ("unknown", "tracker_failed", "inspect")
    agent.wait(js="window.answer === 200 && !window.threw")
    assert [each["method"] for each in site.seen if each["path"] == "/once"] == ["POST"]
    assert verdict(agent.click(selector="#next")) == ("changed", "tree_delta", "proceed")


def test_fields_named_after_every_property_of_a_form(agent):
    agent.open(
        "<form id=f><label>Name <input id=first></label><select id=size><option>S<option>M</select>"
        "<button id=go>Go</button><p id=out>Some words to read.</p></form><script>"
        "const names = []; for (const name in f) names.push(name);"
        "f.onsubmit = () => { out.textContent = 'Sent'; return false };"
        "out.insertAdjacentHTML('afterend', names.map(name => `<input type=hidden name=${name}>`).join(''))</script>"
    )
    assert '"Name"' in agent.snapshot()
    assert agent.fill(selector="#first", value="Ada")["next"] == "proceed"
    assert agent.select(selector="#size", value="M")["next"] == "proceed"
    reply = agent.click(selector="#go")
    assert reply["next"] == "proceed" and '"Sent"' in reply["delta"]
    assert "Sent" in agent.text(selector="form")["text"]
    assert agent.hover(selector="form")["delivery"] == "target_hit"
    for cmd in ("read", "extract", "screenshot"):
        assert agent.send(cmd).get("code") != "internal", cmd
