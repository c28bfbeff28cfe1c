// Every page works without this script. It adds local times, fragments that load in place, and live updates.
const POLL_MS = 2000;
/** A server that takes longer than this over one update is shown as not answering. */
const PATIENCE_MS = 4000;

const CLOCKS = {
  clock: new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' }),
  date: new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' }),
};

function ago(date) {
  const minutes = Math.floor((Date.now() - date) / 60_000);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / (24 * 60))} days ago`;
}

function localise(root) {
  for (const time of root.querySelectorAll('time[data-as]')) {
    const date = new Date(time.dateTime);
    const text = CLOCKS[time.dataset.as]?.format(date) ?? ago(date);
    if (time.textContent !== text) time.textContent = text;
  }
}

async function parsePage(response) {
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  localise(page);
  return page;
}

/** For each fragment, the state of its line when it was loaded: a call is loaded again once it has a result. */
const loaded = new WeakMap();

async function loadFragment(line) {
  if (!line.open || loaded.get(line) === line.dataset.state) return;
  loaded.set(line, line.dataset.state);
  try {
    const fragment = (await parsePage(await fetch(line.dataset.fragment))).querySelector('#fragment');
    line.lastElementChild.replaceChildren(...fragment.childNodes);
  } catch {
    // Its link is still there, and leads to the reason.
    loaded.delete(line);
  }
}

/** Makes `old` like `fresh`, but leaves what the reader has opened, loaded, focused or selected as it is. */
function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return old.replaceWith(fresh);
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === 'open' || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (old.dataset.fragment) {
    morph(old.firstElementChild, fresh.firstElementChild);
    return loadFragment(old);
  }
  const named = new Map([...old.children].map((child) => [child.id, child]));
  const wanted = new Set([...fresh.children].map(({ id }) => id));
  for (const [id, child] of named) if (id && !wanted.has(id)) child.remove();
  const children = [...fresh.childNodes];
  for (const [index, child] of children.entries()) {
    const here = old.childNodes[index] ?? null;
    const match = child.id ? named.get(child.id) : !here?.id && here;
    if (match !== here || !match) old.insertBefore(match || child, here);
    if (match) morph(match, child);
  }
  while (old.childNodes.length > children.length) old.lastChild.remove();
}

/** Polls the page and updates `region`, for as long as it is marked as live. `button` shows the state, and pauses. */
async function follow(region, button) {
  let [paused, version] = [false, ''];
  const show = (text, tone) => Object.assign(button, { textContent: text, className: `dot ${tone}` });
  button.addEventListener('click', () => {
    paused = !paused;
    show(...(paused ? ['Paused', 'grey'] : ['Live', 'green']));
  });
  button.hidden = false;
  while ('live' in region.dataset) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (paused || document.hidden) continue;
    try {
      const response = await fetch(location.href, {
        headers: { 'if-none-match': version, 'x-live': '1' },
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
      if (response.status === 401) return show('Signed out', 'red');
      if (response.status !== 304) morph(region, (await parsePage(response)).getElementById(region.id));
      version = response.headers.get('etag');
      localise(region);
      if (!paused) show('Live', 'green');
    } catch {
      if (!paused) show('Reconnecting', 'amber');
    }
  }
  button.hidden = true;
}

localise(document);
document.addEventListener('toggle', ({ target }) => target.dataset.fragment && loadFragment(target), true);
for (const line of document.querySelectorAll('[data-fragment][open]')) loadFragment(line);
const region = document.querySelector('[data-live]');
if (region) follow(region, document.querySelector('#live'));
