/* Fills in deferred widgets, sends their forms in the background, and reports reads, impressions and clicks. */
(() => {
  "use strict";
  // Turbo and htmx may run the script again; one copy watches the whole document.
  if (window.djangoRecommender) return;
  window.djangoRecommender = true;

  const settings = { ...document.currentScript.dataset };
  const WIDGET = "[data-recommender]";
  const ENTRY = "[data-recommender-token]";
  const WIDGETS_PER_REQUEST = 500;
  const TOKENS_PER_REQUEST = 200;
  const IN_VIEW_MS = 1000;
  const GATHER_MS = 200;
  const TIMEOUT_MS = 15000;

  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const announce = (widget, name) => widget.dispatchEvent(new CustomEvent(`recommender:${name}`, { bubbles: true }));

  async function post(url, body, headers = {}, keepalive = false) {
    const isForm = body instanceof URLSearchParams;
    const response = await fetch(url, {
      method: "POST",
      headers: { Accept: "application/json", ...(isForm ? {} : { "Content-Type": "application/json" }), ...headers },
      body: isForm ? body : JSON.stringify(body),
      redirect: "error",
      signal: AbortSignal.timeout(TIMEOUT_MS),
      keepalive,
    });
    if (response.ok) return response.status === 204 ? {} : response.json();
    const { detail } = await response.json().catch(() => ({}));
    throw Object.assign(new Error(response.statusText), { detail, status: response.status });
  }

  let fetchedToken;

  // A login in another tab outdates the token that the page came with.
  async function renewToken() {
    fetchedToken = (await post(settings.fill, {})).csrf;
    if (!fetchedToken) return "";
    for (const widget of all(`${WIDGET}[data-csrf]`)) widget.dataset.csrf = fetchedToken;
    for (const input of all(`${WIDGET} [name=csrfmiddlewaretoken]`)) input.value = fetchedToken;
    return fetchedToken;
  }

  // Writes go one at a time: the last click must stand, and a visitor's first write starts the session.
  let lastWrite = Promise.resolve();
  const inTurn = (write) => (lastWrite = lastWrite.then(write, write));

  /* Updating a widget in place, so that it keeps the focus and a screen reader its place. */

  function morph(node, wanted) {
    if (node.nodeName !== wanted.nodeName) return node.replaceWith(wanted);
    if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = wanted.nodeValue);
    for (const name of node.getAttributeNames()) if (!wanted.hasAttribute(name)) node.removeAttribute(name);
    for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    if (node.type === "number") node.value = node.defaultValue;
    // Hidden inputs come and go, and would shift everything after them.
    for (const input of all(":scope > input[type=hidden]", node)) input.remove();
    const inputs = all(":scope > input[type=hidden]", wanted).map((input) => wanted.removeChild(input));
    const [children, wantedChildren] = [[...node.childNodes], [...wanted.childNodes]];
    wantedChildren.forEach((child, at) => (children[at] ? morph(children[at], child) : node.append(child)));
    children.slice(wantedChildren.length).forEach((child) => child.remove());
    node.prepend(...inputs);
  }

  function show(widget, html) {
    const template = document.createElement("template");
    template.innerHTML = html;
    const wanted = template.content.firstElementChild;
    widget.id ? (wanted.id = widget.id) : wanted.removeAttribute("id");
    morph(widget, wanted);
  }

  /* Deferred widgets */

  const filling = new WeakMap();
  const asked = new WeakSet();

  function fill() {
    const widgets = all(`${WIDGET}[data-deferred]`).filter((widget) => !asked.has(widget));
    while (widgets.length) {
      const batch = widgets.splice(0, WIDGETS_PER_REQUEST);
      const done = post(settings.fill, { widgets: batch.map((widget) => widget.dataset.widget) })
        .then((answer) => {
          fetchedToken = answer.csrf;
          batch.forEach((widget, at) => {
            if (!answer.widgets[at]) return;
            show(widget, answer.widgets[at]);
            asked.delete(widget); // a morphing page refresh may make it deferred again
            announce(widget, "filled");
          });
        })
        .catch(() => {}) // the anonymous version stays, and its forms still lead somewhere
        .then(() => {
          batch.forEach((widget) => filling.delete(widget));
          scan();
        });
      for (const widget of batch) {
        asked.add(widget);
        filling.set(widget, done);
      }
    }
  }

  /* Forms */

  const unsaved = new WeakMap();

  function count(button, change) {
    const number = button.querySelector("[data-count]");
    // A number with separators, or in other digits, waits for the server's version.
    if (number && /^\d+$/.test(number.textContent)) number.textContent = Number(number.textContent) + change;
  }

  // A pressed button has an empty value, which takes the choice back.
  function press(button, isPressed) {
    button.setAttribute("aria-pressed", isPressed);
    button.value = isPressed ? "" : button.dataset.value;
    count(button, isPressed ? 1 : -1);
  }

  function swapDismissal(form) {
    const hadFocus = form.contains(document.activeElement);
    for (const button of all("[name=dismiss], [name=restore]", form)) button.hidden = !button.hidden;
    if (hadFocus) form.querySelector("button:not([hidden])")?.focus();
  }

  function showAtOnce(form, button) {
    if (button?.matches("[name=dismiss], [name=restore]")) return swapDismissal(form);
    if (!button?.matches("[aria-pressed][data-value]")) return;
    const pressed = form.querySelector(`[name="${button.name}"][aria-pressed=true]`);
    if (pressed) press(pressed, false);
    if (pressed !== button) press(button, true);
  }

  function complain(widget, text) {
    const message = Object.assign(document.createElement("p"), { className: "recommender-message", textContent: text });
    message.setAttribute("role", "alert");
    widget.append(message);
  }

  async function postForm(url, body) {
    try {
      return await post(url, body, {}, true);
    } catch (error) {
      // The app's own refusals have a detail, and Django's CSRF check gives none.
      if (error.status !== 403 || error.detail) throw error;
      body.set("csrfmiddlewaretoken", await renewToken());
      return post(url, body, {}, true);
    }
  }

  async function send(widget, form, button) {
    const body = new URLSearchParams(new FormData(form));
    if (button?.name) body.append(button.name, button.value);
    all(".recommender-message", widget).forEach((message) => message.remove());
    const isList = body.has("dismiss") || body.has("restore");
    const state = unsaved.get(form) ?? { writes: 0, saved: widget.outerHTML, dismissed: body.has("restore") };
    unsaved.set(form, state);
    state.writes += 1;
    showAtOnce(form, button);
    let failure;
    try {
      const answer = await inTurn(() => postForm(form.getAttribute("action"), body));
      Object.assign(state, { saved: answer.html, dismissed: body.has("dismiss") });
    } catch (error) {
      failure = error.detail ?? settings.failed;
    }
    if (--state.writes) return;
    unsaved.delete(form);
    if (!isList) {
      for (const twin of all(WIDGET)) if (twin.dataset.widget === widget.dataset.widget) show(twin, state.saved);
    } else if (form.querySelector("[name=dismiss]").hidden !== state.dismissed) swapDismissal(form);
    if (failure) complain(widget, failure);
    announce(widget, failure ? "failed" : "saved");
  }

  async function submitOnceFilled(widget, button) {
    await filling.get(widget);
    // The reader meant to choose this, not to take back a choice that they could not see yet.
    if (button?.isConnected && button.getAttribute("aria-pressed") !== "true") button.form.requestSubmit(button);
  }

  function onSubmit(event) {
    const form = event.target;
    const widget = form.closest(WIDGET);
    if (!widget || !form.elements.widget) return;
    if (form.method !== "post" && !filling.has(widget)) {
      const next = form.elements.next ?? form.appendChild(document.createElement("input"));
      Object.assign(next, { type: "hidden", name: "next", value: location.pathname + location.search });
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    filling.has(widget) ? submitOnceFilled(widget, event.submitter) : send(widget, form, event.submitter);
  }

  function onArrowKey(event) {
    const stars = event.target.closest?.(".recommender-stars");
    if (!stars || event.altKey || event.ctrlKey || event.metaKey) return;
    const buttons = all("button", stars);
    const at = buttons.indexOf(event.target);
    const right = getComputedStyle(stars).direction === "rtl" ? -1 : 1;
    const to = { ArrowRight: at + right, ArrowLeft: at - right, Home: 0, End: buttons.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    buttons[to]?.focus();
  }

  /* Reads, impressions and clicks */

  const waiting = { read: new Set(), seen: new Set(), clicked: new Set() };
  const reported = new WeakMap();
  const dwelling = new Map();
  const observed = new WeakMap();
  let timer;

  const isWatched = () =>
    document.visibilityState === "visible" &&
    !document.prerendering &&
    !document.documentElement.hasAttribute("data-turbo-preview");

  function knownToken() {
    const tokens = all(`${WIDGET}[data-csrf]`).map((widget) => widget.dataset.csrf);
    return tokens.findLast(Boolean) ?? fetchedToken ?? tokens[0];
  }

  async function flush() {
    timer = clearTimeout(timer);
    if (!Object.values(waiting).some((values) => values.size)) return;
    const token = knownToken() ?? (await renewToken());
    const body = {};
    for (const [name, values] of Object.entries(waiting)) {
      body[name] = [...values].slice(0, TOKENS_PER_REQUEST);
      body[name].forEach((value) => values.delete(value));
    }
    const report = (csrf) => post(settings.report, body, csrf ? { "X-CSRFToken": csrf } : {}, true);
    if ((await report(token)).detail) await report(await renewToken());
    return flush();
  }

  const flushQuietly = () => flush().catch(() => {});

  function reportOnce(name, element, value) {
    if (reported.get(element) === value) return;
    reported.set(element, value);
    waiting[name].add(value);
    timer ??= setTimeout(() => inTurn(flushQuietly), GATHER_MS);
  }

  // An entry is seen once half of it has been in view for a second.
  const viewport = new IntersectionObserver(
    (changes) => {
      for (const { target, intersectionRatio } of changes) {
        clearTimeout(dwelling.get(target));
        dwelling.delete(target);
        if (intersectionRatio < 0.5) continue;
        const seen = () => {
          dwelling.delete(target);
          if (!isWatched()) observed.delete(target);
          else if (target.isConnected) reportOnce("seen", target, target.dataset.recommenderToken);
        };
        dwelling.set(target, setTimeout(seen, IN_VIEW_MS));
      }
    },
    { threshold: 0.5 },
  );

  function onClick(event) {
    const entry = event.target.closest?.("a[href]")?.closest(ENTRY);
    if (!entry || event.button > 1) return;
    waiting.clicked.add(entry.dataset.recommenderToken);
    flushQuietly();
  }

  function scan() {
    if (document.documentElement.hasAttribute("data-turbo-preview")) return;
    fill();
    if (!isWatched()) return;
    for (const widget of all("[data-recommender=track_read]")) {
      if (!filling.has(widget)) reportOnce("read", widget, widget.dataset.widget);
    }
    for (const entry of all(ENTRY)) {
      const token = entry.dataset.recommenderToken;
      if (filling.has(entry.closest(WIDGET)) || observed.get(entry) === token) continue;
      observed.set(entry, token);
      viewport.unobserve(entry);
      viewport.observe(entry);
    }
  }

  // In the capture phase, ahead of htmx's and Turbo's own handlers.
  document.addEventListener("submit", onSubmit, true);
  document.addEventListener("click", onClick, true);
  document.addEventListener("auxclick", onClick, true);
  document.addEventListener("keydown", onArrowKey);
  document.addEventListener("prerenderingchange", scan);
  document.addEventListener("turbo:load", scan);
  document.addEventListener("visibilitychange", () => (isWatched() ? scan() : flushQuietly()));
  new MutationObserver((changes) => {
    const matters = (change) => change.attributeName || [...change.addedNodes].some((node) => node instanceof Element);
    if (changes.some(matters)) scan();
  }).observe(document.documentElement, { childList: true, subtree: true, attributeFilter: ["data-deferred"] });
  scan();
})();
